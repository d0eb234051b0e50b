//! Scans: of tiles in a single pass, or of chunks whose prefixes are known.

use dx_std::prelude::*;

use super::board::{self, Board};
use super::reduce::LEAF;
use super::source::{GROUP, Source, ragged_rows, set_rows};
use super::tile::{self, LANE_LEVELS, THREADS, WARP_LEVELS, WARPS};
use super::tree::{self, Path};
use super::{each, run};
use crate::Operator;

#[derive(DxParams)]
pub struct Job<'a, T> {
    pub x: &'a [T],
    pub out: &'a [DxCell<T>],
    pub inclusive: bool,
}

/// The results for a run of values, given what precedes it.
#[dx_device]
fn results<T: Pod, O: Operator<T>, const N: usize>(
    x: [T; N],
    before: T,
    inclusive: bool,
) -> [T; N] {
    let prefixes = tree::prefixes::<T, O, N>(tree::nodes::<T, O, N>(x, N), before);
    each(before, |i| if inclusive { O::combine(prefixes[i], x[i]) } else { prefixes[i] })
}

/// It waits for earlier blocks, so the device must guarantee their progress.
#[dx_device]
pub fn tile<T: Pod, O: Operator<T>, const ROWS: usize>(job: Job<'_, T>, board: &[DxAtomic<u64>]) {
    if const { tile::suits::<T>() } {
        let number = Board(board).take_tile();
        let (own, first) = (run(number, tile::size(ROWS), job.x.len()), tile::group::<ROWS>(0));
        let (x, out) = (&job.x[own.clone()], &job.out[own]);
        let rows = match x.rows::<ROWS>(first) {
            Some(rows) => rows,
            None => ragged_rows(x, first, O::IDENTITY),
        };
        let groups: [T; ROWS] = each(O::IDENTITY, |row| tree::root::<T, O, _>(rows[row], GROUP));
        let nodes = tree::nodes::<T, O, _>(tile::to_neighbours(groups), ROWS);
        let before = before_thread::<T, O>(Board(board), number, nodes[ROWS - 1]);
        let before = tile::from_neighbours(tree::prefixes::<T, O, _>(nodes, before));
        let finish = |row| results::<T, O, _>(rows[row], before(row), job.inclusive);
        set_rows::<T, ROWS>(out, first, finish);
    }
}

/// The combination of the totals of all earlier threads, in this tile and those before it.
#[dx_device]
fn before_thread<T: Pod, O: Operator<T>>(board: Board<'_>, number: usize, total: T) -> T {
    let (tiles, threads) = (dx_shared!([T; 32]), dx_shared!([T; THREADS]));
    let thread = dx_thread_idx_x!();
    let (warp, lane) = (thread / warp::SIZE, thread % warp::SIZE);
    threads[thread].set(tree::lane_node::<T, O, LANE_LEVELS>(total, warp::SIZE));
    dx_syncthreads!();
    if warp == 0 {
        let last = threads.get(lane * warp::SIZE + warp::SIZE - 1);
        let node =
            tree::lane_node::<T, O, WARP_LEVELS>(last.map_or(O::IDENTITY, DxCell::get), WARPS);
        if let Some(last) = last {
            last.set(node);
        }
        board.post_total::<T, O>(number, warp::shuffle(warp::ALL, node, WARPS - 1));
    } else if warp <= board::LEVELS {
        board.read_level::<T, O>(number, warp - 1, tiles);
    }
    dx_syncthreads!();

    let (mut before, mut bits) = (O::IDENTITY, number as u32);
    while let Some(bit) = bits.checked_ilog2() {
        before = O::combine(before, tiles[bit as usize].get());
        bits ^= 1 << bit;
    }
    repeat!(for level in 0..(LANE_LEVELS + WARP_LEVELS) {
        let size = (THREADS / 2) >> level;
        if thread & size != 0 {
            before = O::combine(before, threads[(thread & !size) | (size - 1)].get());
        }
    });
    before
}

/// `starts` has the combination of all that precedes each chunk, unless there is only one.
#[dx_device]
pub fn chunk<T: Pod, O: Operator<T>>(job: Job<'_, T>, starts: &[T], size: usize) {
    let number = dx_global_idx_x!();
    let own = run(number, size, job.x.len());
    let (leaves, rest) = job.x[own.clone()].as_chunks::<LEAF>();
    let (out, out_rest) = job.out[own].as_chunks::<LEAF>();
    let mut before = starts.get(number).copied().unwrap_or(O::IDENTITY);
    let mut path = Path::new(before);
    for (&leaf, out) in leaves.iter().zip(out) {
        let results = results::<T, O, LEAF>(leaf, before, job.inclusive);
        repeat!(for i in 0..LEAF {
            out[i].set(results[i]);
        });
        let (node, earlier) = path.push::<O>(tree::root::<T, O, LEAF>(leaf, LEAF), before);
        before = O::combine(earlier, node);
    }
    let mut path = Path::new(before);
    for (&value, out) in rest.iter().zip(out_rest) {
        out.set(if job.inclusive { O::combine(before, value) } else { before });
        let (node, earlier) = path.push::<O>(value, before);
        before = O::combine(earlier, node);
    }
}
