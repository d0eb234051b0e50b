//! The scan of a chain with no filter and no mutable input. In each kernel, `out` must have the
//! length of the chain's inputs.

use core::ops::Range;

use dx_std::__private::Env;
use dx_std::prelude::*;

use super::operation::Operation;
use super::{Chain, Yields, is_whole, rows};
use crate::kernels::look_back::TileStatus;
use crate::kernels::reduce::total_of_tile;
use crate::kernels::source::{GROUP, Rows};
use crate::kernels::tile::{self, THREADS};
use crate::kernels::tree::{self, Combine};
use crate::kernels::{array_of, run, scan};

/// The rows of a tile, or 0 if `T` is too large for tiles.
pub const fn tile_rows<T>() -> usize {
    match size_of::<T>() {
        _ if !tile::fits::<T>() => 0,
        0 => 0,
        1..=4 => 8,
        5..=8 => 4,
        _ => 1,
    }
}

/// A single-pass scan with look-back. The launch needs a block for each tile.
#[dx_global(block = THREADS, registers = 128)]
pub unsafe fn scan_tiles<S: Yields<T>, T: Pod, O: Operation<T>>(
    chain: Chain<'_, S>,
    op: Env<'_, O>,
    out: &[DxCell<T>],
    inclusive: bool,
    status: &[DxAtomic<u64>],
) {
    // SAFETY: passed on from the launch.
    unsafe {
        if const { tile_rows::<T>() == 8 } {
            scan_tile::<S, T, 8>(chain, op, out, inclusive, TileStatus(status));
        } else if const { tile_rows::<T>() == 4 } {
            scan_tile::<S, T, 4>(chain, op, out, inclusive, TileStatus(status));
        } else if const { tile_rows::<T>() == 1 } {
            scan_tile::<S, T, 1>(chain, op, out, inclusive, TileStatus(status));
        }
    }
}

#[dx_device]
unsafe fn scan_tile<S: Yields<T>, T: Pod, const ROWS: usize>(
    chain: Chain<'_, S>,
    op: impl Combine<T>,
    out: &[DxCell<T>],
    inclusive: bool,
    status: TileStatus<'_>,
) {
    let number = status.take_tile();
    let own = run(number, tile::size(ROWS), out.len());
    // SAFETY: passed on from the launch.
    let rows = unsafe { rows_of_tile::<S, T, ROWS>(chain, &own, op.identity()) };
    let before = |total| scan::before_thread(op, status, number, total);
    scan::scan_rows(op, rows, before, &out[own], inclusive);
}

/// # Safety
///
/// `tile` must be one of the chain's, and not empty.
#[dx_device]
unsafe fn rows_of_tile<S: Yields<T>, T: Pod, const ROWS: usize>(
    chain: Chain<'_, S>,
    tile: &Range<usize>,
    padding: T,
) -> Rows<T, ROWS> {
    let first = tile::group::<ROWS>(0);
    // SAFETY: passed on from the caller, and each group has one thread.
    unsafe {
        if is_whole::<S>(chain, tile, ROWS) {
            rows::<S, T, ROWS, true>(chain, tile, first, padding)
        } else {
            rows::<S, T, ROWS, false>(chain, tile, first, padding)
        }
    }
}

/// Either pass of a reduce-then-scan, with a block for each tile. The first pass sets `totals`. In
/// the second, `totals` is empty and `starts` has their exclusive scan.
#[dx_global(block = THREADS, registers = 128)]
pub unsafe fn scan_tiles_from<S: Yields<T>, T: Pod, O: Operation<T>>(
    chain: Chain<'_, S>,
    op: Env<'_, O>,
    out: &[DxCell<T>],
    inclusive: bool,
    starts: &[T],
    totals: &[DxCell<T>],
) {
    // SAFETY: passed on from the launch.
    unsafe {
        if const { tile_rows::<T>() == 8 } {
            scan_tile_from::<S, T, 8>(chain, op, out, inclusive, starts, totals);
        } else if const { tile_rows::<T>() == 4 } {
            scan_tile_from::<S, T, 4>(chain, op, out, inclusive, starts, totals);
        } else if const { tile_rows::<T>() == 1 } {
            scan_tile_from::<S, T, 1>(chain, op, out, inclusive, starts, totals);
        }
    }
}

#[dx_device]
unsafe fn scan_tile_from<S: Yields<T>, T: Pod, const ROWS: usize>(
    chain: Chain<'_, S>,
    op: impl Combine<T>,
    out: &[DxCell<T>],
    inclusive: bool,
    starts: &[T],
    totals: &[DxCell<T>],
) {
    let own = run(dx_block_idx_x!(), tile::size(ROWS), out.len());
    // SAFETY: passed on from the launch.
    let rows = unsafe { rows_of_tile::<S, T, ROWS>(chain, &own, op.identity()) };
    if totals.is_empty() {
        let before = |total| scan::before_thread_from(op, starts, total);
        scan::scan_rows(op, rows, before, &out[own], inclusive);
    } else {
        let groups: [T; ROWS] = array_of(op.identity(), |row| tree::root(op, rows[row], GROUP));
        total_of_tile(op, tile::to_neighbours(groups), own.len() as u32, totals);
    }
}

/// Scans each chunk of `size` items. `starts` has each chunk's exclusive prefix, or is empty if
/// there is only one chunk.
#[dx_global]
pub unsafe fn scan_chunks<S: Yields<T>, T: Pod, O: Operation<T>>(
    chain: Chain<'_, S>,
    op: Env<'_, O>,
    out: &[DxCell<T>],
    inclusive: bool,
    starts: &[T],
    size: usize,
) {
    // SAFETY: `chunk` asks only for indices of `out`.
    let item = |i| unsafe { S::item_at(chain.0, i) }.unwrap_or(op.identity());
    let leaf = |start: usize| {
        let mut leaf = [op.identity(); _];
        for (i, value) in leaf.iter_mut().enumerate() {
            *value = item(start + i);
        }
        leaf
    };
    scan::chunk(op, leaf, item, out, inclusive, starts, size);
}
