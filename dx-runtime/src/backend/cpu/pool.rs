//! The process-wide pool of coroutine stacks.
//!
//! A page of a stack keeps its memory once it has been touched. So a set of stacks that a kernel
//! has used deeply is unmapped when its launch ends, and all are when the last CPU device is
//! closed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem};

use dx_std::__private::{Answer, Wait};

use super::scheduler::Scheduler;
use super::stack::{Guard, Stack};
use crate::error::fail;
use crate::{Result, lock};

/// A stack is two mappings, and Linux allows a process 65530 by default.
const MAX_STACKS: usize = 16 * 1024;
/// The memory that a stack may keep between launches.
const MAX_RESIDENT_BYTES: usize = 64 << 10;
/// A shorter lease has had no time to fault in much memory, and measuring would slow it down.
const MIN_MEASURED_LEASE: Duration = Duration::from_micros(500);

struct Pool {
    idle: Vec<Idle>,
    /// Stacks that a `StackSet` had beyond its block's needs.
    loose: Vec<Stack>,
    /// The stacks that exist, and those of them that executors hold.
    mapped: usize,
    leased: usize,
    waiters: usize,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { idle: Vec::new(), loose: Vec::new(), mapped: 0, leased: 0, waiters: 0 });
static RETURNED: Condvar = Condvar::new();
/// Whether an idle set may be deep. It spares most launches the pool's lock.
static HAS_DEEP_SETS: AtomicBool = AtomicBool::new(false);

pub type Coroutine = corosensei::Coroutine<Answer, Wait, (), Stack>;

/// What a block needs for its barriers and warp collectives. Whole sets are pooled, so that a warm
/// launch allocates nothing and a core tends to get back the stacks that are in its cache.
#[derive(Default)]
pub struct StackSet {
    /// The stacks that no coroutine is using.
    pub stacks: Vec<Stack>,
    /// The guards of all its stacks.
    pub guards: Vec<Guard>,
    pub scheduler: Scheduler,
    /// One slot for each thread. All are empty while the set is in the pool.
    pub coroutines: Vec<Option<Coroutine>>,
    /// Its stacks hold too much memory to be kept after the launch.
    pub is_deep: bool,
    /// How often it has been measured, which picks the next stack to sample.
    samples: usize,
}

struct Idle(StackSet);

// SAFETY: an idle set holds no coroutine, and its other parts are `Send`.
unsafe impl Send for Idle {}

/// A stack set that goes back to the pool when it is dropped.
pub struct Lease {
    pub set: StackSet,
    start: Instant,
}

impl Lease {
    /// Whether the caller is a rayon worker, and the workers could empty the pool with blocks of
    /// `threads`.
    pub fn is_scarce(threads: usize) -> bool {
        rayon::current_thread_index().is_some()
            && rayon::current_num_threads() * (threads - 1) > MAX_STACKS
    }

    /// Takes all that a block needs at once, so that no two blocks can each hold half and wait.
    ///
    /// A launch from inside a kernel `is_nested`. It exceeds the pool's limit if it must, because
    /// the stacks that it would wait for may be those of the outer kernel.
    pub fn take(threads: usize, is_nested: bool) -> Result<Self> {
        // One thread stays on the executor's stack.
        let count = threads - 1;
        let mut pool = lock(&POOL);
        while !is_nested && pool.leased + count > MAX_STACKS {
            pool.waiters += 1;
            pool = RETURNED.wait(pool).unwrap_or_else(PoisonError::into_inner);
            pool.waiters -= 1;
        }
        let mut set = pool.idle.pop().map_or_else(StackSet::default, |idle| idle.0);
        if !set.is_deep && set.stacks.len() > count {
            pool.loose.extend(set.stacks.drain(count..));
        }
        pool.mapped -= set.stacks.len().saturating_sub(count);
        set.stacks.truncate(count);
        while set.stacks.len() < count {
            match pool.stack() {
                Ok(stack) => set.stacks.push(stack),
                Err(error) => {
                    pool.mapped -= set.stacks.len();
                    fail!(
                        OutOfMemory,
                        "cannot map stacks for {count} threads at a barrier ({error}); use smaller \
                         blocks"
                    )
                }
            }
        }
        pool.leased += count;
        drop(pool);
        set.coroutines.resize_with(threads, || None);
        set.guards.clear();
        set.guards.extend(set.stacks.iter().map(Stack::guard));
        Ok(Self { set, start: Instant::now() })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut set = mem::take(&mut self.set);
        assert!(set.coroutines.iter().all(Option::is_none), "a block row ends its coroutines");
        if !set.is_deep && !set.stacks.is_empty() && self.start.elapsed() >= MIN_MEASURED_LEASE {
            // The threads of a block run the same code, so one stack stands for all. Coroutines
            // take theirs from the end, and so the first sample is sure to have been used.
            let sample = set.stacks.len() - 1 - set.samples % set.stacks.len();
            set.samples += 1;
            set.is_deep = set.stacks[sample].resident_bytes() > MAX_RESIDENT_BYTES;
        }
        let mut pool = lock(&POOL);
        if set.is_deep {
            HAS_DEEP_SETS.store(true, Relaxed);
        }
        pool.leased -= set.stacks.len();
        pool.idle.push(Idle(set));
        // Notifying is a system call, even when nothing waits.
        if pool.waiters != 0 {
            RETURNED.notify_all();
        }
    }
}

impl Pool {
    /// A loose stack, or else a new one. At the limit it takes one from an idle set.
    fn stack(&mut self) -> io::Result<Stack> {
        if let Some(stack) = self.loose.pop() {
            return Ok(stack);
        }
        if self.mapped >= MAX_STACKS
            && let Some(stack) = self.idle.iter_mut().find_map(|idle| idle.0.stacks.pop())
        {
            return Ok(stack);
        }
        let stack = Stack::for_coroutine(self.mapped)?;
        self.mapped += 1;
        Ok(stack)
    }
}

/// Unmaps the idle sets that are deep. A launch calls it at its end, so that its pieces reuse them.
#[inline]
pub fn release_deep_sets() {
    if !HAS_DEEP_SETS.load(Relaxed) {
        return;
    }
    let mut pool = lock(&POOL);
    HAS_DEEP_SETS.store(false, Relaxed);
    let deep = Vec::from_iter(pool.idle.extract_if(.., |idle| idle.0.is_deep));
    pool.mapped -= deep.iter().map(|idle| idle.0.stacks.len()).sum::<usize>();
    // Unmapping is slow, so the sets are dropped after the lock is.
    drop(pool);
}

/// Unmaps every stack that no executor holds.
pub fn release_all() {
    let mut pool = lock(&POOL);
    let _unused = (mem::take(&mut pool.idle), mem::take(&mut pool.loose));
    pool.mapped = pool.leased;
    drop(pool);
}
