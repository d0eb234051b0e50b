//! The order that fences and atomics give.
//!
//! It is release-acquire ordering, with vector clocks. A fence takes a clock of the accesses before
//! it. An atomic write that follows releases that clock at its address, an atomic read picks it up,
//! and the reader's next fence acquires it.

use std::collections::HashMap;

use dx_std::__private::watch::Atomically;

use super::clock::Clock;
use super::stamp::{Stamp, Time};

/// Stands for all the threads of a block.
pub const EVERY_THREAD: usize = 1024;

fn key(block: usize, thread: usize) -> usize {
    block * (EVERY_THREAD + 1) + thread
}

/// Whether the clock knows of an access in this block.
pub fn covers(clock: &Clock, block: usize, stamp: Stamp) -> bool {
    let threads = [EVERY_THREAD, stamp.thread()];
    threads.into_iter().any(|thread| stamp.is_before(clock.get(key(block, thread))))
}

#[derive(Clone, Default)]
struct Knowledge {
    /// What the thread's atomic writes pass on.
    fenced: Clock,
    /// What its atomic reads have picked up.
    seen: Clock,
    /// What its own accesses come after.
    known: Clock,
}

#[derive(Default)]
pub struct Fences {
    block_threads: usize,
    /// Empty until a thread of the running block has something to know.
    threads: Vec<Knowledge>,
    /// What atomics carry, by their address.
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

    /// `before` has threads of this block, each with the time up to which it precedes the fence.
    pub fn fence(
        &mut self,
        block: usize,
        thread: usize,
        before: impl Iterator<Item = (usize, Time)>,
    ) {
        self.threads.resize_with(self.block_threads, Knowledge::default);
        let Knowledge { fenced, seen, known } = &mut self.threads[thread];
        known.join(seen);
        fenced.join(known);
        for (other, time) in before {
            fenced.raise(key(block, other), time);
            self.all.raise(key(block, other), time);
        }
    }

    /// There must have been a fence in the launch.
    pub fn atomic(&mut self, thread: usize, address: usize, is_shared: bool, how: Atomically) {
        self.threads.resize_with(self.block_threads, Knowledge::default);
        let Knowledge { fenced, seen, .. } = &mut self.threads[thread];
        let atomics = if is_shared { &mut self.in_shared } else { &mut self.in_buffers };
        if how == Atomically::Store {
            // Whoever reads this value learns nothing of earlier writers.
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
        let mut pooled = Knowledge::default();
        for own in threads.clone().map(|thread| &self.threads[thread]) {
            pooled.fenced.join(&own.fenced);
            pooled.seen.join(&own.seen);
            pooled.known.join(&own.known);
        }
        threads.for_each(|thread| self.threads[thread] = pooled.clone());
    }
}
