//! One level of a reduction: the total of each tile or chunk.

use dx_std::prelude::*;

use super::source::{Encoded, GROUP, Source, index, ragged_rows};
use super::tile::{self, LANE_LEVELS, WARP_LEVELS, WARPS};
use super::tree::{self, Combine, Path};
use super::{array_of, run};

/// The values that a chunk's thread combines with no loop. A chunk is a power of two of them.
pub const LEAF: usize = 16;

#[derive(DxParams)]
pub struct Job<'a, T> {
    pub x: &'a [T],
    pub totals: &'a [DxCell<T>],
}

/// Sets the block's element of `totals` to the reduction of its tile of `x`.
#[dx_device]
pub fn tile<T: Pod, O: Combine<T>, const ROWS: usize>(
    op: O,
    x: impl Source<T>,
    totals: &[DxCell<T>],
) {
    // The host never launches this for a type that is too large for tiles, whose arrays might not
    // fit.
    if const { tile::fits::<T>() } {
        let (x, number) = (Encoded(x, op), dx_block_idx_x!());
        let first = number * tile::size(ROWS) / GROUP + tile::group::<ROWS>(0);
        let groups: [T; ROWS] = match x.rows::<ROWS>(first) {
            Some(rows) => array_of(op.identity(), |row| tree::root(op, rows[row], GROUP)),
            None => {
                let rows = ragged_rows::<T, ROWS>(x, first, op.identity());
                let present = |row| x.count().saturating_sub(index(first, row, 0));
                array_of(op.identity(), |row| tree::root(op, rows[row], present(row)))
            }
        };
        let len = run(number, tile::size(ROWS), x.count()).len() as u32;
        total_of_tile(op, tile::to_neighbours(groups), len, totals);
    }
}

/// Combines a tile of `len` values, from the totals of each thread's neighbouring `groups`, and
/// sets the block's element of `totals`.
#[dx_device]
pub fn total_of_tile<T: Pod, O: Combine<T>, const ROWS: usize>(
    op: O,
    groups: [T; ROWS],
    len: u32,
    totals: &[DxCell<T>],
) {
    let thread = dx_thread_idx_x!();
    let (warp, lane) = (thread / warp::SIZE, thread % warp::SIZE);
    // How many nodes of `size` values the tile has, from node number `node` on.
    let nodes_from = |node, size: usize| (len.div_ceil(size as u32) as usize).saturating_sub(node);
    let own = tree::root(op, groups, nodes_from(thread * ROWS, GROUP));
    let own =
        tree::lane_node::<T, O, LANE_LEVELS>(op, own, nodes_from(thread - lane, ROWS * GROUP));
    let warps = dx_shared!([T; WARPS]);
    if lane == warp::SIZE - 1 {
        warps[warp].set(own);
    }
    dx_syncthreads!();
    if warp == 0 {
        let present = nodes_from(0, warp::SIZE * ROWS * GROUP);
        let total = tree::lane_node::<T, O, WARP_LEVELS>(op, warps[lane % WARPS].get(), present);
        if lane == WARPS - 1 {
            totals[dx_block_idx_x!()].set(op.decode(total));
        }
    }
}

/// Sets the thread's element of `totals` to the reduction of its chunk of `size` values.
#[dx_device]
pub fn chunk<T: Pod, O: Combine<T>>(op: O, x: impl Source<T>, totals: &[DxCell<T>], size: usize) {
    let (x, number) = (Encoded(x, op), dx_global_idx_x!());
    let Some(total) = totals.get(number) else { return };
    let (mut path, own) = (Path::new(op.identity()), run(number, size, x.count()));
    // `Path::push` costs more than reducing `LEAF` small values does, so it takes four such leaves
    // at a time.
    let (mut start, step) = (own.start, if size_of::<T>() <= 8 { 4 * LEAF } else { LEAF });
    while own.end - start >= step {
        let leaf = |i| tree::root::<T, O, LEAF>(op, x.array(start + i * LEAF), LEAF);
        let node = if step == LEAF {
            leaf(0)
        } else {
            tree::root::<T, O, 4>(op, array_of(op.identity(), leaf), 4)
        };
        path.push(op, node, op.identity());
        start += step;
    }
    if start < own.end {
        let mut rest = Path::new(op.identity());
        for i in start..own.end {
            rest.push(op, x.get(i), op.identity());
        }
        path.push(op, rest.root(op), op.identity());
    }
    total.set(op.decode(path.root(op)));
}
