//! The order that fences and atomics give.
//!
//! It is release-acquire ordering, with vector clocks. A fence takes a clock of the accesses before
//! it. An atomic write that follows releases that clock at its address, an atomic read picks it up,
//! and the reader's next fence acquires it.

use std::collections::HashMap;

use dx_std::__private::watch::Atomically;

use super::clock::Clock;
use super::stamp::{Stamp, Time};
use crate::types::shape::MAX_THREADS;

/// The thread number in a clock's key that stands for all the threads of a block.
pub const EVERY_THREAD: usize = MAX_THREADS;

fn key(block: usize, thread: usize) -> usize {
    block * (EVERY_THREAD + 1) + thread
}

/// Whether the access `stamp`, which `block` made, happens before the clock.
pub fn covers(clock: &Clock, block: usize, stamp: Stamp) -> bool {
    let threads = [EVERY_THREAD, stamp.thread()];
    threads.into_iter().any(|thread| stamp.is_before(clock.get(key(block, thread))))
}

#[derive(Clone, Default)]
struct ThreadClocks {
    /// The accesses before the thread's last fence, which its atomic writes release.
    fenced: Clock,
    /// What its atomic reads have picked up, which its next fence acquires.
    seen: Clock,
    /// What its fences have acquired, which happens before its own accesses.
    known: Clock,
}

#[derive(Default)]
pub struct Fences {
    block_threads: usize,
    /// The running block's threads. It is empty until one of them has a fence, or an atomic after
    /// any block's fence.
    threads: Vec<ThreadClocks>,
    /// The clock that has been released at each atomic's address, in buffers and in shared memory.
    in_buffers: HashMap<usize, Clock>,
    in_shared: HashMap<usize, Clock>,
    /// The join of all the fences' clocks. Nothing else can come before another block's access.
    pub all: Clock,
}

impl Fences {
    pub fn new(block_threads: usize) -> Self {
        Self { block_threads, ..Self::default() }
    }

    pub fn begin_block(&mut self) {
        self.threads.clear();
        self.in_shared.clear();
    }

    #[inline(always)]
    pub fn known(&self, thread: usize) -> Option<&Clock> {
        self.threads.get(thread).map(|own| &own.known)
    }

    /// Records a fence. `before` has threads of this block, each with the time up to which it
    /// precedes the fence.
    pub fn fence(
        &mut self,
        block: usize,
        thread: usize,
        before: impl Iterator<Item = (usize, Time)>,
    ) {
        self.threads.resize_with(self.block_threads, ThreadClocks::default);
        let ThreadClocks { fenced, seen, known } = &mut self.threads[thread];
        known.join(seen);
        fenced.join(known);
        for (other, time) in before {
            fenced.raise(key(block, other), time);
            self.all.raise(key(block, other), time);
        }
    }

    /// Records an atomic access. The caller skips it while the launch has had no fence.
    pub fn atomic(&mut self, thread: usize, address: usize, is_shared: bool, how: Atomically) {
        self.threads.resize_with(self.block_threads, ThreadClocks::default);
        let ThreadClocks { fenced, seen, .. } = &mut self.threads[thread];
        let atomics = if is_shared { &mut self.in_shared } else { &mut self.in_buffers };
        if how == Atomically::Store {
            // A store ends the release sequence, so its readers acquire nothing from earlier
            // writers.
            atomics.remove(&address);
        } else if let Some(carried) = atomics.get(&address) {
            seen.join(carried);
        }
        if how != Atomically::Load && !fenced.is_empty() {
            atomics.entry(address).or_default().join(fenced);
        }
    }

    /// Threads that synchronise pool all three clocks, so one may fence and another do the atomic.
    pub fn share(&mut self, threads: impl Iterator<Item = usize> + Clone) {
        if self.threads.is_empty() {
            return;
        }
        let mut pooled = ThreadClocks::default();
        for own in threads.clone().map(|thread| &self.threads[thread]) {
            pooled.fenced.join(&own.fenced);
            pooled.seen.join(&own.seen);
            pooled.known.join(&own.known);
        }
        threads.for_each(|thread| self.threads[thread] = pooled.clone());
    }
}
