//! Running the blocks of a launch: inline when that is quick, else in parallel.

use std::mem::MaybeUninit;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use dx_std::__private::Instance;
use rayon::prelude::*;

use super::executor::{Failure, run_blocks};
use super::pool;
use crate::backend::print::Log;
use crate::driver::{Limits, Program};
use crate::types::shape::{Shape, count};
use crate::{Error, Resources, Result};

/// Waking other cores costs about this much.
const INLINE_PICOSECONDS: u64 = 30_000_000;
/// The time to aim for in each piece of a launch. Starting a coroutine for each thread takes far
/// less.
const PIECE_PICOSECONDS: u64 = 200_000_000;
/// Enough pieces to even out blocks that differ in cost.
const PIECES_PER_CORE: RangeInclusive<usize> = 4..=32;
/// One part in this many of a launch is timed before the rest runs inline.
const PROBE: usize = 32;

type Outcome = (Option<Failure>, Log);

pub struct CpuProgram {
    kernel: &'static Instance,
    /// The time that each thread took in the last timed piece.
    picoseconds: AtomicU64,
}

impl Program for CpuProgram {
    fn limits(&self) -> &Limits {
        &Limits::PORTABLE
    }

    fn resources(&self) -> Result<Resources> {
        Ok(Resources::UNKNOWN)
    }
}

impl CpuProgram {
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
        let panicked = AtomicBool::new(false);
        // SAFETY: passed on from the caller, and the pieces do not overlap.
        let run = |piece| unsafe { run_blocks(self.kernel, shape, words, &panicked, piece) };
        let timed = |piece: Range<usize>| {
            let (start, total) = (Instant::now(), piece.len() * threads);
            let outcome = run(piece);
            let spent = start.elapsed().as_nanos() as u64;
            self.picoseconds.store(spent.saturating_mul(1000) / total as u64, Relaxed);
            outcome
        };
        // The time that the whole launch would take on one core.
        let forecast = || self.picoseconds.load(Relaxed).saturating_mul((blocks * threads) as u64);
        let in_order = cfg_select! {
            dx_check => super::check::needs_order(self.kernel),
            _ => false,
        };
        let (failure, log) = if blocks == 1 {
            run(0..1)
        } else if in_order {
            run(0..blocks)
        } else if forecast() >= INLINE_PICOSECONDS {
            in_parallel(0..blocks, forecast(), timed)
        } else {
            // The last launch may have had far less to do in each thread.
            let probe = blocks.div_ceil(PROBE);
            let first = timed(0..probe);
            match forecast() {
                ..INLINE_PICOSECONDS => join(first, timed(probe..blocks)),
                forecast => join(first, in_parallel(probe..blocks, forecast, timed)),
            }
        };
        pool::release_deep_sets();
        (failure.map(|failure| failure.into_error(self.kernel, shape)), log)
    }
}

fn in_parallel(
    blocks: Range<usize>,
    picoseconds: u64,
    run: impl Fn(Range<usize>) -> Outcome + Sync,
) -> Outcome {
    let cores = rayon::current_num_threads();
    let each = (picoseconds / PIECE_PICOSECONDS) as usize / cores;
    let pieces = cores * each.clamp(*PIECES_PER_CORE.start(), *PIECES_PER_CORE.end());
    let (size, longer) = (blocks.len() / pieces, blocks.len() % pieces);
    let start = |piece: usize| blocks.start + piece * size + piece.min(longer);
    let pieces = (0..pieces.min(blocks.len())).into_par_iter().with_max_len(1);
    pieces.map(|piece| run(start(piece)..start(piece + 1))).reduce(Outcome::default, join)
}

fn join((first, mut log): Outcome, (second, later): Outcome) -> Outcome {
    log.append(&later);
    (first.or(second), log)
}
