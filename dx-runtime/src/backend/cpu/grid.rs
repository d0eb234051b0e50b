//! Running the blocks of a launch: inline when that is quick, else in parallel.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use dx_std::__private::Instance;
use rayon::prelude::*;

use super::crew::{Crew, Failure};
use crate::Error;
use crate::backend::{Limits, Program, Shape};
use crate::launch::count;
use crate::print::Log;

/// Waking other cores costs about this much.
const INLINE_PICOSECONDS: u64 = 30_000_000;
/// Enough pieces to even out blocks that differ in cost.
const PIECES_PER_CORE: usize = 32;

pub struct Native {
    kernel: &'static Instance,
    /// What a thread took last time.
    picoseconds: AtomicU64,
}

impl Program for Native {
    fn limits(&self) -> &Limits {
        &Limits::NONE
    }
}

impl Native {
    pub fn new(kernel: &'static Instance) -> Self {
        Self { kernel, picoseconds: AtomicU64::new(u64::MAX) }
    }

    /// Runs every thread. Of those that panic, the error names one in the lowest block.
    ///
    /// # Safety
    ///
    /// The words must be the kernel's arguments, and meet its safety conditions.
    pub unsafe fn run(&self, shape: &Shape, words: &[MaybeUninit<u64>]) -> (Option<Error>, Log) {
        let (blocks, threads) = (count(shape.grid), count(shape.block));
        let piece = |range: Range<usize>| {
            let (start, total) = (Instant::now(), range.len() * threads);
            let crew = Crew::new(self.kernel, shape, words);
            // SAFETY: passed on from the caller, and the pieces do not overlap.
            let outcome = unsafe { crew.run(range) };
            let spent = start.elapsed().as_nanos() as u64;
            self.picoseconds.store(spent.saturating_mul(1000) / total as u64, Relaxed);
            outcome
        };
        let join = |(first, mut log): (Option<Failure>, Log), (second, later)| {
            log.append(&later);
            (first.or(second), log)
        };
        let in_parallel = |from: usize| {
            let size = blocks.div_ceil(PIECES_PER_CORE * rayon::current_num_threads());
            let starts = (from..blocks).into_par_iter().step_by(size).with_max_len(1);
            starts
                .map(|start| piece(start..blocks.min(start + size)))
                .reduce(Default::default, join)
        };
        let is_quick = || {
            self.picoseconds.load(Relaxed).saturating_mul((blocks * threads) as u64)
                < INLINE_PICOSECONDS
        };
        let (failure, log) = match blocks {
            1 => piece(0..1),
            // The last launch may have had far less to do, so time one block of this one.
            _ if is_quick() => {
                join(piece(0..1), if is_quick() { piece(1..blocks) } else { in_parallel(1) })
            }
            _ => in_parallel(0),
        };
        (failure.map(|failure| failure.into_error(self.kernel, shape)), log)
    }
}
