//! The process-wide pool of coroutine stacks.

use std::sync::{Condvar, Mutex, PoisonError};

use corosensei::stack::{DefaultStack, StackPointer};

use crate::error::fail;
use crate::{Result, lock};

/// Twice what a GPU thread may use. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;
/// A stack is two mappings, and Linux allows a process 65530 by default.
const MAX_STACKS: usize = 16 * 1024;

struct Pool {
    free: Vec<Stack>,
    made: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { free: Vec::new(), made: 0 });
static RETURNED: Condvar = Condvar::new();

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

/// Stacks that go back to the pool when it is dropped.
pub struct Lease(Vec<Stack>);

impl Lease {
    /// Takes all that a block needs at once, so that no two blocks can each hold half and wait.
    pub fn take(count: usize) -> Result<Self> {
        let short = |pool: &mut Pool| pool.free.len() + (MAX_STACKS - pool.made) < count;
        let mut pool =
            RETURNED.wait_while(lock(&POOL), short).unwrap_or_else(PoisonError::into_inner);
        while pool.free.len() < count {
            let memory = match DefaultStack::new(STACK_BYTES) {
                Ok(memory) => memory,
                Err(error) => fail!(
                    OutOfMemory,
                    "cannot map stacks for {count} threads at a barrier ({error}); use smaller blocks"
                ),
            };
            // Windows tracks how much of a stack is committed, from its true top.
            let skew = if cfg!(windows) { 0 } else { pool.made * 7 % 64 * 64 };
            pool.free.push(Stack { memory, skew });
            pool.made += 1;
        }
        let keep = pool.free.len() - count;
        Ok(Self(pool.free.split_off(keep)))
    }

    pub fn pop(&mut self) -> Stack {
        self.0.pop().expect("there is a stack for every thread but the driver")
    }

    pub fn extend(&mut self, stack: Option<Stack>) {
        self.0.extend(stack);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&POOL).free.append(&mut self.0);
        RETURNED.notify_all();
    }
}
