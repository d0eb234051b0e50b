//! The scan of a chain with no filter and no mutable input. In each kernel, `out` must have the
//! length of the chain's inputs.

use dx_std::__private::Env;
use dx_std::prelude::*;

use super::operation::Operation;
use super::{Chain, Yields, is_whole, rows};
use crate::kernels::board::Board;
use crate::kernels::tile::{self, THREADS};
use crate::kernels::tree::Combine;
use crate::kernels::{run, scan};

/// The rows of a tile, or 0 if `T` does not suit tiles.
pub const fn tile_rows<T>() -> usize {
    match size_of::<T>() {
        _ if !tile::suits::<T>() => 0,
        0 => 0,
        1..=4 => 8,
        5..=8 => 4,
        _ => 1,
    }
}

/// It needs a block for each tile.
#[dx_global(block = THREADS, registers = 128)]
pub unsafe fn scan_tiles<S: Yields<T>, T: Pod, O: Operation<T>>(
    chain: Chain<'_, S>,
    op: Env<'_, O>,
    out: &[DxCell<T>],
    inclusive: bool,
    board: &[DxAtomic<u64>],
) {
    // SAFETY: passed on from the launch.
    unsafe {
        if const { tile_rows::<T>() == 8 } {
            scan_tile::<S, T, 8>(chain, op, out, inclusive, Board(board));
        } else if const { tile_rows::<T>() == 4 } {
            scan_tile::<S, T, 4>(chain, op, out, inclusive, Board(board));
        } else if const { tile_rows::<T>() == 1 } {
            scan_tile::<S, T, 1>(chain, op, out, inclusive, Board(board));
        }
    }
}

#[dx_device]
unsafe fn scan_tile<S: Yields<T>, T: Pod, const ROWS: usize>(
    chain: Chain<'_, S>,
    op: impl Combine<T>,
    out: &[DxCell<T>],
    inclusive: bool,
    board: Board<'_>,
) {
    let number = board.take_tile();
    let (own, first) = (run(number, tile::size(ROWS), out.len()), tile::group::<ROWS>(0));
    // SAFETY: the launch has no empty tile, and each group has one thread.
    let rows = unsafe {
        if is_whole::<S>(chain, &own, ROWS) {
            rows::<S, T, ROWS, true>(chain, &own, first, op.identity())
        } else {
            rows::<S, T, ROWS, false>(chain, &own, first, op.identity())
        }
    };
    scan::scan_rows(op, rows, board, number, &out[own], inclusive);
}

/// `starts` has the combination of all that precedes each chunk, unless there is only one.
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
