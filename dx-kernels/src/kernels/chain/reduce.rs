//! The total of each tile or chunk of a chain, in the order of [`tree`].
//!
//! The identity stands in for the items that a filter drops, and in a tile for those past the end.
//! In each kernel, `len` must be that of the chain's inputs.

use core::ops::Range;

use dx_std::__private::Env;
use dx_std::prelude::*;

use super::operation::Operation;
use super::{Chain, Yields, is_whole, rows};
use crate::kernels::reduce::total_of_tile;
use crate::kernels::run;
use crate::kernels::source::GROUP;
use crate::kernels::tile::{self, THREADS};
use crate::kernels::tree::{self, Combine, Path};

/// The rows of a tile, whose totals fit in shared memory, or 0 if `T` is too large for tiles.
pub const fn tile_rows<T>() -> usize {
    match size_of::<T>() {
        1..=4 => 16,
        5..=8 => 8,
        9..=32 => 4,
        33..=128 => 1,
        _ => 0,
    }
}

/// Sets each of `totals` to the reduction of one tile. The launch needs a block for each tile.
#[dx_global(block = THREADS)]
pub unsafe fn reduce_tiles<S: Yields<T>, T: Pod, O: Operation<T>>(
    chain: Chain<'_, S>,
    len: usize,
    op: Env<'_, O>,
    totals: &[DxCell<T>],
) {
    // SAFETY: passed on from the launch.
    unsafe {
        if const { tile_rows::<T>() == 16 } {
            reduce_tile::<S, T, 16, 4>(chain, len, op, totals);
        } else if const { tile_rows::<T>() == 8 } {
            reduce_tile::<S, T, 8, 4>(chain, len, op, totals);
        } else if const { tile_rows::<T>() == 4 } {
            reduce_tile::<S, T, 4, 2>(chain, len, op, totals);
        } else if const { tile_rows::<T>() == 1 } {
            reduce_tile::<S, T, 1, 1>(chain, len, op, totals);
        }
    }
}

#[dx_device]
unsafe fn reduce_tile<S: Yields<T>, T: Pod, const ROWS: usize, const BATCH: usize>(
    chain: Chain<'_, S>,
    len: usize,
    op: impl Combine<T>,
    totals: &[DxCell<T>],
) {
    let own = run(dx_block_idx_x!(), tile::size(ROWS), len);
    // SAFETY: the launch has no empty tile.
    unsafe {
        if is_whole::<S>(chain, &own, ROWS) {
            give_groups::<S, T, ROWS, BATCH, true>(chain, &own, op);
        } else {
            give_groups::<S, T, ROWS, BATCH, false>(chain, &own, op);
        }
    }
    total_of_tile(op, tile::take::<T, ROWS>(op.identity()), tile::size(ROWS) as u32, totals);
}

/// Writes the total of each of the thread's groups to shared memory for [`tile::take`], with the
/// loads of `BATCH` rows in flight.
#[dx_device]
unsafe fn give_groups<
    S: Yields<T>,
    T: Pod,
    const ROWS: usize,
    const BATCH: usize,
    const WHOLE: bool,
>(
    chain: Chain<'_, S>,
    own: &Range<usize>,
    op: impl Combine<T>,
) {
    for batch in 0..ROWS / BATCH {
        let first = tile::group::<ROWS>(batch * BATCH);
        // SAFETY: passed on from the caller, and each group has one thread and row.
        let rows = unsafe { rows::<S, T, BATCH, WHOLE>(chain, own, first, op.identity()) };
        repeat!(for row in 0..BATCH {
            tile::give::<T, ROWS>(batch * BATCH + row, tree::root(op, rows[row], GROUP));
        });
    }
}

/// Sets each of `totals` to the reduction of one chunk of `size` items, which is a power of two.
#[dx_global]
pub unsafe fn reduce_chunks<S: Yields<T>, T: Pod, O: Operation<T>>(
    chain: Chain<'_, S>,
    len: usize,
    op: Env<'_, O>,
    totals: &[DxCell<T>],
    size: usize,
) {
    let number = dx_global_idx_x!();
    let Some(total) = totals.get(number) else { return };
    let own = run(number, size, len);
    // SAFETY: no other thread has these indices, and each is visited once.
    unsafe {
        if const { O::IS_EXACT } {
            let mut sum = op.identity();
            for i in own {
                sum = op.combine(sum, S::item_at(chain.0, i).unwrap_or(op.identity()));
            }
            total.set(sum);
        } else if const { size_of::<T>() <= 8 && !cfg!(target_arch = "nvptx64") } {
            total.set(pairwise::<S, T, 512>(chain, own, op));
        } else {
            total.set(pairwise::<S, T, 16>(chain, own, op));
        }
    }
}

/// The pairwise reduction of the items at `indices`. It reduces `N` of them at a time, one level of
/// the tree after another, as each level is a loop that a CPU can vectorise.
#[dx_device]
unsafe fn pairwise<S: Yields<T>, T: Pod, const N: usize>(
    chain: Chain<'_, S>,
    indices: Range<usize>,
    op: impl Combine<T>,
) -> T {
    let padding = op.identity();
    let (mut path, mut start) = (Path::new(padding), indices.start);
    let (mut nodes, mut parents) = (&mut [padding; N], &mut [padding; N]);
    while start < indices.end {
        let mut count = N.min(indices.end - start);
        for (i, node) in nodes[..count].iter_mut().enumerate() {
            // SAFETY: passed on from the caller.
            *node = unsafe { S::item_at(chain.0, start + i) }.unwrap_or(padding);
        }
        start += count;
        while count > 1 {
            let (pairs, left_over) = nodes[..count].as_chunks::<2>();
            for (parent, &[left, right]) in parents.iter_mut().zip(pairs) {
                *parent = op.combine(left, right);
            }
            if let &[last] = left_over {
                parents[pairs.len()] = last;
            }
            count = count.div_ceil(2);
            (nodes, parents) = (parents, nodes);
        }
        path.push(op, nodes[0], padding);
    }
    path.root(op)
}
