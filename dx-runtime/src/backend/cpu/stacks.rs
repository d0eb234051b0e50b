//! The process-wide pool of coroutine stacks.

use std::sync::{Condvar, Mutex, PoisonError};
use std::{io, mem};

use corosensei::stack::{DefaultStack, StackPointer};
use dx_std::__private::{Answer, Wait};

use super::turns::Turns;
use crate::error::fail;
use crate::{Result, lock};

/// Twice what a GPU thread may use. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;
/// A stack is two mappings, and Linux allows a process 65530 by default.
const MAX_STACKS: usize = 16 * 1024;

struct Pool {
    idle: Vec<Idle>,
    /// Stacks that a `StackSet` had beyond its block's needs.
    loose: Vec<Stack>,
    made: usize,
    leased: usize,
    waiters: usize,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { idle: Vec::new(), loose: Vec::new(), made: 0, leased: 0, waiters: 0 });
static RETURNED: Condvar = Condvar::new();

pub type Coroutine = corosensei::Coroutine<Answer, Wait, (), Stack>;

pub struct Stack {
    memory: DefaultStack,
    /// Without it, the tops of all stacks would fall in the same few cache sets.
    skew: usize,
}

// SAFETY: it is the inner stack, less a multiple of 64 bytes that is far below its size.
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

/// What a block needs in order to wait. Whole sets are pooled, so that a warm launch allocates
/// nothing and a core tends to get back the stacks that are in its cache.
#[derive(Default)]
pub struct StackSet {
    pub stacks: Vec<Stack>,
    pub turns: Turns,
    /// One slot for each thread. All are empty while the set is in the pool.
    pub coroutines: Vec<Option<Coroutine>>,
}

struct Idle(StackSet);

// SAFETY: an idle set holds no coroutine, and its other parts are `Send`.
unsafe impl Send for Idle {}

/// A stack set that goes back to the pool when it is dropped.
pub struct Lease(pub StackSet);

// SAFETY: a stack that no coroutine uses is only memory.
unsafe impl Send for Stack {}

impl Lease {
    /// Whether this is one of rayon's threads, and they could empty the pool with such blocks.
    pub fn is_scarce(threads: usize) -> bool {
        rayon::current_thread_index().is_some()
            && rayon::current_num_threads() * (threads - 1) > MAX_STACKS
    }

    /// Takes all that a block needs at once, so that no two blocks can each hold half and wait.
    pub fn take(threads: usize) -> Result<Self> {
        // One thread stays on the OS thread's stack.
        let count = threads - 1;
        let mut pool = lock(&POOL);
        while MAX_STACKS - pool.leased < count {
            pool.waiters += 1;
            pool = RETURNED.wait(pool).unwrap_or_else(PoisonError::into_inner);
            pool.waiters -= 1;
        }
        let mut set = pool.idle.pop().map_or_else(StackSet::default, |idle| idle.0);
        pool.loose.extend(set.stacks.drain(count.min(set.stacks.len())..));
        while set.stacks.len() < count {
            match pool.stack() {
                Ok(stack) => set.stacks.push(stack),
                Err(error) => {
                    pool.idle.push(Idle(set));
                    fail!(
                        OutOfMemory,
                        "cannot map stacks for {count} threads at a barrier ({error}); use smaller \
                         blocks"
                    )
                }
            }
        }
        pool.leased += set.stacks.len();
        set.coroutines.resize_with(threads, || None);
        Ok(Self(set))
    }
}

impl Pool {
    /// A loose stack or a new one, or at the limit one from an idle set.
    fn stack(&mut self) -> io::Result<Stack> {
        if let Some(stack) = self.loose.pop() {
            return Ok(stack);
        }
        if self.made == MAX_STACKS {
            let spare = self.idle.iter_mut().find_map(|idle| idle.0.stacks.pop());
            return Ok(spare.expect("what is not leased is idle"));
        }
        let memory = DefaultStack::new(STACK_BYTES)?;
        // Each stack's top is 7 cache lines on from the last, which visits all 64 lines of a page.
        // Windows gets no skew, as it tracks how much of a stack is committed from its true top.
        let skew = if cfg!(windows) { 0 } else { self.made * 7 % 64 * 64 };
        self.made += 1;
        Ok(Stack { memory, skew })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        assert!(self.0.coroutines.iter().all(Option::is_none), "a strip ends its coroutines");
        let mut pool = lock(&POOL);
        pool.leased -= self.0.stacks.len();
        pool.idle.push(Idle(mem::take(&mut self.0)));
        // Notifying is a system call, even with nobody to hear it.
        if pool.waiters != 0 {
            RETURNED.notify_all();
        }
    }
}
