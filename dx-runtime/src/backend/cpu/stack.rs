//! A stack on which kernel threads run.
//!
//! From its lowest address up, a stack has a guard page, a *reserve* and its usable part. The
//! reserve is address space with no memory behind it, in which [`overflow`](super::overflow) lets a
//! thread that has run out of stack finish.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack as _, StackPointer};

use crate::Result;
use crate::error::fail;

/// The usable part of a coroutine's stack, which is twice what a GPU thread may use. Only the pages
/// that are touched take memory.
pub const COROUTINE_BYTES: usize = 1 << 20;
/// Stacks that lie further apart make a barrier about 10% slower.
const COROUTINE_RESERVE_BYTES: usize = 3 << 20;
/// The usable part of an executor's stack, which is what Linux gives a main thread.
const EXECUTOR_BYTES: usize = 8 << 20;
const EXECUTOR_RESERVE_BYTES: usize = 56 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

pub struct Stack {
    memory: DefaultStack,
    reserve: Range<usize>,
    /// The unused bytes at the top. Without them, the tops of all stacks would fall in the same few
    /// cache sets.
    skew: usize,
}

// SAFETY: a stack that no thread is running on is only memory.
unsafe impl Send for Stack {}

/// The addresses below a stack's usable part, at which an access faults.
#[derive(Clone)]
#[cfg_attr(not(unix), expect(dead_code, reason = "only the signal handler reads it"))]
pub struct Guard {
    /// The guard page and the reserve.
    pub all: Range<usize>,
    pub reserve: Range<usize>,
}

thread_local! {
    /// The stack of this OS thread's executors, while none is using it.
    static EXECUTOR_STACK: Cell<Option<Stack>> = const { Cell::new(None) };
}

impl Stack {
    /// A coroutine's stack. Stacks with neighbouring numbers start in different cache and TLB sets.
    pub fn for_coroutine(number: usize) -> io::Result<Self> {
        // Each stack's top is 7 cache lines on from the last, which visits all 64 lines of a page.
        // Windows gets no skew, as it tracks how much of a stack is committed from its true top.
        let skew = if cfg!(windows) { 0 } else { number * 7 % 64 * 64 };
        let mut stack = Self::new(COROUTINE_BYTES, COROUTINE_RESERVE_BYTES, 0)?;
        // Some versions of Linux align every large mapping to a huge page. Equal sizes would then
        // put the tops of all stacks in one set of the TLB.
        if stack.memory.limit().get().is_multiple_of(HUGE_PAGE_BYTES) {
            stack = Self::new(COROUTINE_BYTES, COROUTINE_RESERVE_BYTES, number % 256)?;
        }
        Ok(Self { skew, ..stack })
    }

    /// A stack for an executor, so that the size of the launching thread's own does not matter.
    #[inline]
    pub fn for_executor() -> Result<Self> {
        if let Ok(Some(stack)) = EXECUTOR_STACK.try_with(Cell::take) {
            return Ok(stack);
        }
        match Self::new(EXECUTOR_BYTES, EXECUTOR_RESERVE_BYTES, 0) {
            Ok(stack) => Ok(stack),
            Err(error) => fail!(
                OutOfMemory,
                "cannot map a stack for the kernel ({error}); drop some buffers, or raise \
                 `ulimit -v`"
            ),
        }
    }

    /// Keeps an executor's stack for this OS thread's next launch, unless the thread is ending.
    #[inline]
    pub fn keep_for_executor(self) {
        _ = EXECUTOR_STACK.try_with(|slot| slot.set(Some(self)));
    }

    #[cold]
    fn new(bytes: usize, reserve_bytes: usize, extra_pages: usize) -> io::Result<Self> {
        let reserve_bytes = match os::reserve_page_bytes() {
            Some(page) => reserve_bytes + extra_pages * page,
            None => 0,
        };
        let memory = DefaultStack::new(bytes + reserve_bytes)?;
        let end = memory.base().get() - bytes;
        let reserve = end - reserve_bytes..end;
        if !reserve.is_empty() {
            // SAFETY: the range is a part of the new mapping, which nothing uses yet.
            unsafe { os::decommit(&reserve) }?;
        }
        Ok(Self { memory, reserve, skew: 0 })
    }

    #[inline]
    pub fn guard(&self) -> Guard {
        Guard { all: self.memory.limit().get()..self.reserve.end, reserve: self.reserve.clone() }
    }

    /// The bytes of the usable part that have memory behind them, or 0 if the system does not tell.
    pub fn resident_bytes(&self) -> usize {
        os::resident_bytes(self.reserve.end..self.memory.base().get())
    }
}

// SAFETY: it is the inner stack, less a multiple of 64 bytes that is far below its size. The
// reserve acts as a larger guard page.
unsafe impl corosensei::stack::Stack for Stack {
    #[inline]
    fn base(&self) -> StackPointer {
        StackPointer::new(self.memory.base().get() - self.skew).expect("a stack is not at 0")
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.memory.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}

#[cfg(unix)]
mod os {
    use std::ops::Range;
    use std::{io, ptr};

    /// No system has smaller pages.
    const MIN_PAGE_BYTES: usize = 4096;

    fn page_bytes() -> usize {
        // SAFETY: it takes only a number.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
    }

    /// The size of a page, if stacks get a reserve. Under `ulimit -v` it would crowd out buffers.
    pub fn reserve_page_bytes() -> Option<usize> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: it only writes the limit.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
        (limit.rlim_cur == libc::RLIM_INFINITY).then(page_bytes)
    }

    /// Makes the pages inaccessible. Unlike `mprotect`, it also takes them off the commit charge.
    ///
    /// # Safety
    ///
    /// The caller must own the pages, and have no use for their contents.
    pub unsafe fn decommit(pages: &Range<usize>) -> io::Result<()> {
        let start = ptr::without_provenance_mut(pages.start);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: passed on from the caller.
        match unsafe { libc::mmap(start, pages.len(), libc::PROT_NONE, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    pub fn resident_bytes(pages: Range<usize>) -> usize {
        let mut states = [0u8; super::COROUTINE_BYTES / MIN_PAGE_BYTES];
        let bytes = pages.len().min(super::COROUTINE_BYTES);
        let start = ptr::without_provenance_mut(pages.end - bytes);
        // SAFETY: it writes at most a byte for each page, and a failure leaves the zeros.
        unsafe { libc::mincore(start, bytes, states.as_mut_ptr().cast()) };
        states.iter().filter(|&state| state & 1 != 0).count() * page_bytes()
    }
}

#[cfg(not(unix))]
mod os {
    use std::io;
    use std::ops::Range;

    pub fn reserve_page_bytes() -> Option<usize> {
        None
    }

    pub unsafe fn decommit(_: &Range<usize>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn resident_bytes(_: Range<usize>) -> usize {
        0
    }
}
