//! The running kernel thread: its indices, barriers, warp collectives and shared memory.

use core::alloc::Layout;
use core::cell::Cell;
use core::ptr;
use core::sync::atomic::{self, Ordering};

use dx_abi::Header;

use super::block_row::BlockRow;
use super::hooks::{Answer, On, SharedArray, Wait, Yielder};
use crate::dim::mad;
use crate::index::ThreadPosition;
use crate::shared::{Site, alignment};
use crate::{Dim3, warp};

/// The state of the running kernel thread. It lives in the entry's own stack frame and holds copies
/// of values, so that the optimiser can keep the indices in registers.
pub(super) struct Frame<'a> {
    /// Whether the loop over threads must stop after this one, and let the executor choose the
    /// next.
    pub stop: Cell<bool>,
    pub yielder: Option<&'a Yielder>,
    pub block_row: &'a BlockRow<'a>,
    pub x: &'a Cell<u32>,
    /// The first thread of the row.
    pub start: ThreadPosition,
    pub reciprocal: usize,
    pub header: Header,
    #[cfg(dx_check)]
    pub watched: super::watch::Watched<'a>,
}

std::thread_local! {
    static FRAME: Cell<*const Frame<'static>> = const { Cell::new(ptr::null()) };
}

impl Frame<'_> {
    /// Makes this the current frame. The [`FrameGuard`] in `Job::run` undoes that.
    #[inline(always)]
    pub fn enter(&self) {
        FRAME.set(ptr::from_ref(self).cast());
    }

    /// On a coroutine, suspends until the executor reuses it for the same thread of another block,
    /// and returns that thread's `x`.
    #[inline(always)]
    pub fn next_block(&self) -> Option<usize> {
        let block = self.yielder?.suspend(On::Block.into()).get()?;
        Some(mad(block as usize, self.start.block_dim.x, self.locate().1))
    }

    /// The thread's block in the block row, and its x in that block.
    #[inline(always)]
    fn locate(&self) -> (usize, usize) {
        let x = self.x.get() as usize;
        let block = x.wrapping_mul(self.reciprocal) >> 32;
        (block, x.wrapping_sub(block.wrapping_mul(self.start.block_dim.x)))
    }

    #[inline(always)]
    fn thread(&self) -> Dim3 {
        Dim3 { x: self.locate().1, ..self.start.thread }
    }

    #[inline(always)]
    pub fn number(&self) -> usize {
        self.thread().number_in(self.start.block_dim)
    }

    /// Makes this OS thread finish the current block before it runs any thread of another.
    fn keep_to_block(&self) {
        if self.block_row.sweeping.replace(false) {
            self.stop.set(true);
        }
    }
}

/// Restores the current frame when it is dropped.
pub(super) struct FrameGuard(*const Frame<'static>);

impl FrameGuard {
    /// A coroutine returns to its scheduler, which is not kernel code.
    pub const NONE: Self = Self(ptr::null());

    #[inline]
    pub fn leave() -> Self {
        Self(FRAME.replace(ptr::null()))
    }
}

impl Drop for FrameGuard {
    #[inline]
    fn drop(&mut self) {
        FRAME.set(self.0);
    }
}

/// Runs `body` outside any kernel, and then returns to the kernel that this OS thread was running.
#[inline]
pub fn outside_kernel<T>(body: impl FnOnce() -> T) -> T {
    let _outer = FrameGuard::leave();
    body()
}

/// Whether this OS thread is running a kernel.
pub fn in_kernel() -> bool {
    !FRAME.get().is_null()
}

#[inline(always)]
pub(super) fn current<'a>() -> Option<&'a Frame<'a>> {
    // SAFETY: kernel code runs only while its frame lives, and no caller keeps the reference.
    unsafe { FRAME.get().cast::<Frame<'a>>().as_ref() }
}

#[inline(always)]
#[track_caller]
fn frame<'a>() -> &'a Frame<'a> {
    match current() {
        Some(frame) => frame,
        None => outside(),
    }
}

#[cold]
#[track_caller]
fn outside() -> ! {
    panic!("this dx operation only works inside a kernel; launch one with dx-runtime")
}

/// Suspends the thread at a barrier or warp collective, and returns the scheduler's answer.
#[inline]
#[track_caller]
fn wait(wait: Wait, mask: Option<u32>) -> Answer {
    let Some(frame @ Frame { yielder: Some(yielder), .. }) = current() else {
        return drive(wait, mask.unwrap_or(0));
    };
    if let Some(mask) = mask {
        frame.block_row.mask.set(mask);
    }
    frame.stop.set(true);
    let answer = yielder.suspend(wait);
    frame.enter();
    answer
}

/// As [`wait`], for the one thread of a block that has no coroutine. The scheduler runs the block's
/// other threads from within this call.
#[cold]
#[inline(never)]
#[track_caller]
fn drive(wait: Wait, mask: u32) -> Answer {
    let frame = frame();
    frame.keep_to_block();
    frame.stop.set(true);
    frame.block_row.mask.set(mask);
    let _resume = FrameGuard::leave();
    frame.block_row.hooks.wait(frame.locate().0, frame.number(), wait)
}

#[inline(always)]
#[track_caller]
pub fn thread_idx() -> Dim3 {
    frame().thread()
}

#[inline(always)]
#[track_caller]
pub fn block_idx() -> Dim3 {
    let frame = frame();
    Dim3 { x: frame.start.block.x.wrapping_add(frame.locate().0), ..frame.start.block }
}

#[inline(always)]
#[track_caller]
pub fn block_dim() -> Dim3 {
    frame().start.block_dim
}

#[inline(always)]
#[track_caller]
pub fn grid_dim() -> Dim3 {
    frame().start.grid_dim
}

/// The word of the header at byte `OFFSET`.
#[inline(always)]
#[track_caller]
pub fn header<const OFFSET: usize>() -> usize {
    const { assert!(OFFSET < size_of::<Header>() && OFFSET.is_multiple_of(8)) };
    // SAFETY: the header is all words, and this one lies inside it.
    unsafe { ptr::from_ref(&frame().header).byte_add(OFFSET).cast::<usize>().read() }
}

#[inline(always)]
#[track_caller]
pub fn lane() -> usize {
    frame().number() % warp::SIZE
}

#[inline(always)]
#[track_caller]
pub fn barrier() {
    watch!(arrive(On::Barrier, 0));
    wait(On::Barrier.into(), None);
    watch!(resume());
}

#[track_caller]
pub fn reserve_in_log(words: usize) -> *mut u64 {
    frame().block_row.hooks.reserve_in_log(words)
}

/// Whether a thread of this launch has panicked.
#[track_caller]
pub fn has_panicked() -> bool {
    frame().block_row.hooks.has_panicked()
}

#[inline(always)]
pub fn fence() {
    watch!(fence());
    atomic::fence(Ordering::SeqCst);
}

/// Runs a warp collective among the lanes of `mask`, and returns this lane's result.
#[inline]
#[cfg_attr(dx_check, track_caller)]
fn exchange(mask: u32, call: Wait) -> u32 {
    watch!(arrive(call.on, mask));
    let answer = wait(call, Some(mask)).get().unwrap_or_else(|| deadlock());
    watch!(resume());
    answer
}

#[cold]
#[inline(never)]
fn deadlock() -> ! {
    watch!(deadlock());
    frame().block_row.hooks.deadlock()
}

#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn warp_barrier(mask: u32) {
    exchange(mask, On::WarpBarrier.into());
}

#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    exchange(mask, Wait { on: On::Ballot, from: 0, word: vote.into() })
}

#[inline(always)]
pub fn shuffle(mask: u32, word: u32, from: u32) -> u32 {
    exchange(mask, Wait { on: On::Shuffle, from: from as u16, word })
}

#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn active_lanes() -> u32 {
    exchange(0, On::ActiveLanes.into())
}

/// Makes this the only running block of all that call it, so that it may use the process's statics.
#[inline(never)]
pub fn run_alone() {
    let frame = frame();
    frame.keep_to_block();
    frame.block_row.hooks.run_alone();
}

/// Room for `count` values of `C`. The count must be the same at each call with one site and
/// instance.
#[inline(always)]
#[track_caller]
pub fn shared_array<C, Instance>(site: &'static Site, count: usize) -> *const C {
    let array = const {
        let Ok(layout) = Layout::from_size_align(size_of::<C>(), alignment::<C>()) else {
            panic!("the shared array is too large")
        };
        &SharedArray { instance: typeid::of::<(Instance, C)>, layout }
    };
    storage(site, array, count).cast()
}

#[inline(never)]
#[track_caller]
fn storage(site: &'static Site, array: &'static SharedArray, count: usize) -> *const u8 {
    let frame = frame();
    frame.keep_to_block();
    match frame.block_row.hooks.shared(site, array, count) {
        Some(storage) => storage,
        None => panic!("the block needs more than 48 KiB of shared memory; use smaller arrays"),
    }
}

#[inline(always)]
pub fn launch_shared<C>() -> *const C {
    const { alignment::<C>() };
    launch_storage().cast()
}

#[inline(never)]
fn launch_storage() -> *const u8 {
    let frame = frame();
    frame.keep_to_block();
    frame.block_row.hooks.launch_shared()
}

/// Whether every thread of the block is known to be here. Only a GPU's compiler can tell.
#[inline(always)]
pub fn is_whole_block() -> bool {
    false
}

/// Whether all 32 lanes are here. It is a warp collective.
#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn is_whole_warp() -> bool {
    ballot(warp::ALL, true) == warp::ALL
}

/// Returns `counter`. Only the GPU build needs to keep a loop from being unrolled.
#[inline(always)]
pub fn keep_rolled(counter: usize) -> usize {
    counter
}
