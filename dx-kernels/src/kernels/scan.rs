//! Scans: of tiles in a single pass, or of tiles or chunks whose prefixes are known.

use dx_std::prelude::*;

use super::look_back::{self, TileStatus};
use super::reduce::LEAF;
use super::source::{Encoded, GROUP, Rows, Source, ragged_rows, set_rows};
use super::tile::{self, LANE_LEVELS, THREADS, WARP_LEVELS, WARPS};
use super::tree::{self, Combine, Path};
use super::{array_of, run};

#[derive(DxParams)]
pub struct Job<'a, T> {
    pub x: &'a [T],
    pub out: &'a [DxCell<T>],
    pub inclusive: bool,
}

/// The decoded scan of `x`, given its exclusive prefix `before`.
#[dx_device]
pub fn results<T: Pod, O: Combine<T>, const N: usize>(
    op: O,
    x: [T; N],
    before: T,
    inclusive: bool,
) -> [T; N] {
    let prefixes = tree::prefixes::<T, O, N>(op, tree::nodes::<T, O, N>(op, x, N), before);
    array_of(before, |i| {
        op.decode(if inclusive { op.combine(prefixes[i], x[i]) } else { prefixes[i] })
    })
}

/// The exclusive prefix of tile or chunk `number`. `starts` is empty if there is only one.
#[dx_device]
pub fn start_of<T: Pod>(op: impl Combine<T>, starts: &[T], number: usize) -> T {
    starts.get(number).map_or(op.identity(), |&start| op.encode(start))
}

/// A single-pass scan with look-back. It waits for earlier blocks, so the device must guarantee
/// their progress.
#[dx_device]
pub fn tile<T: Pod, O: Combine<T>, const ROWS: usize>(
    op: O,
    job: Job<'_, T>,
    status: &[DxAtomic<u64>],
) {
    if const { tile::fits::<T>() } {
        let number = TileStatus(status).take_tile();
        let before = |total| before_thread(op, TileStatus(status), number, total);
        tile_of_slice::<T, O, ROWS>(op, job, number, before);
    }
}

/// The last pass of a reduce-then-scan, which waits for no other block. `starts` has each tile's
/// exclusive prefix, or is empty if there is only one tile.
#[dx_device]
pub fn tile_from<T: Pod, O: Combine<T>, const ROWS: usize>(op: O, job: Job<'_, T>, starts: &[T]) {
    if const { tile::fits::<T>() } {
        let before = |total| before_thread_from(op, starts, total);
        tile_of_slice::<T, O, ROWS>(op, job, dx_block_idx_x!(), before);
    }
}

#[dx_device]
fn tile_of_slice<T: Pod, O: Combine<T>, const ROWS: usize>(
    op: O,
    job: Job<'_, T>,
    number: usize,
    before_thread: impl FnOnce(T) -> T,
) {
    let (own, first) = (run(number, tile::size(ROWS), job.x.len()), tile::group::<ROWS>(0));
    let (x, out) = (Encoded(&job.x[own.clone()], op), &job.out[own]);
    let rows = match x.rows::<ROWS>(first) {
        Some(rows) => rows,
        None => ragged_rows(x, first, op.identity()),
    };
    scan_rows(op, rows, before_thread, out, job.inclusive);
}

/// Scans a tile, of which the thread has loaded its `rows`, into that tile's `out`. Given the
/// thread's total, `before_thread` returns the thread's exclusive prefix.
#[dx_device]
pub fn scan_rows<T: Pod, O: Combine<T>, const ROWS: usize>(
    op: O,
    rows: Rows<T, ROWS>,
    before_thread: impl FnOnce(T) -> T,
    out: &[DxCell<T>],
    inclusive: bool,
) {
    let groups: [T; ROWS] = array_of(op.identity(), |row| tree::root(op, rows[row], GROUP));
    let nodes = tree::nodes(op, tile::to_neighbours(groups), ROWS);
    let before = tile::from_neighbours(tree::prefixes(op, nodes, before_thread(nodes[ROWS - 1])));
    let finish = |row| results(op, rows[row], before(row), inclusive);
    set_rows::<T, ROWS>(out, tile::group::<ROWS>(0), finish);
}

/// As [`before_thread`], where `starts` is that of [`tile_from`]. It builds the tree in shared
/// memory, which takes fewer barriers than emulated shuffles would.
#[dx_device]
pub fn before_thread_from<T: Pod, O: Combine<T>>(op: O, starts: &[T], total: T) -> T {
    let (thread, threads) = (dx_thread_idx_x!(), dx_shared!([T; THREADS]));
    let before = start_of(op, starts, dx_block_idx_x!());
    let mut node = total;
    threads[thread].set(node);
    // No thread needs the root.
    repeat!(for level in 0..(LANE_LEVELS + WARP_LEVELS - 1) {
        let (width, ends_node) = (1 << level, (2 << level) - 1);
        dx_syncthreads!();
        if thread & ends_node == ends_node {
            node = op.combine(threads[thread ^ width].get(), node);
            threads[thread].set(node);
        }
    });
    dx_syncthreads!();
    with_earlier_threads(op, before, threads)
}

/// The thread's exclusive prefix: the combination of the totals of all earlier threads, in this
/// tile and those before it. It publishes the tile's total, and looks back for those of earlier
/// tiles.
#[dx_device]
pub fn before_thread<T: Pod, O: Combine<T>>(
    op: O,
    status: TileStatus<'_>,
    number: usize,
    total: T,
) -> T {
    let (tiles, threads) = (dx_shared!([T; 32]), dx_shared!([T; THREADS]));
    let thread = dx_thread_idx_x!();
    let (warp, lane) = (thread / warp::SIZE, thread % warp::SIZE);
    threads[thread].set(tree::lane_node::<T, O, LANE_LEVELS>(op, total, warp::SIZE));
    dx_syncthreads!();
    if warp == 0 {
        let last = threads.get(lane * warp::SIZE + warp::SIZE - 1);
        let node = tree::lane_node::<T, O, WARP_LEVELS>(
            op,
            last.map_or(op.identity(), DxCell::get),
            WARPS,
        );
        if let Some(last) = last {
            last.set(node);
        }
        status.publish_total(op, number, warp::shuffle(warp::ALL, node, WARPS - 1));
    } else if warp <= look_back::LEVELS {
        status.read_level(op, number, warp - 1, tiles);
    }
    dx_syncthreads!();

    let (mut before, mut bits) = (op.identity(), number as u32);
    while let Some(bit) = bits.checked_ilog2() {
        before = op.combine(before, tiles[bit as usize].get());
        bits ^= 1 << bit;
    }
    with_earlier_threads(op, before, threads)
}

/// Combines `before` with the totals of the tile's earlier threads. `threads` has the largest node
/// that ends with each.
#[dx_device]
fn with_earlier_threads<T: Pod, O: Combine<T>>(
    op: O,
    mut before: T,
    threads: &[DxCell<T>; THREADS],
) -> T {
    let thread = dx_thread_idx_x!();
    repeat!(for level in 0..(LANE_LEVELS + WARP_LEVELS) {
        let size = (THREADS / 2) >> level;
        if thread & size != 0 {
            before = op.combine(before, threads[(thread & !size) | (size - 1)].get());
        }
    });
    before
}

/// [`chunk`] for a slice.
#[dx_device]
pub fn chunk_of_slice<T: Pod>(op: impl Combine<T>, job: Job<'_, T>, starts: &[T], size: usize) {
    let x = Encoded(job.x, op);
    chunk(op, |i| x.array(i), |i| x.get(i), job.out, job.inclusive, starts, size);
}

/// Scans the thread's chunk of `size` values. `starts` has each chunk's exclusive prefix, or is
/// empty if there is only one chunk.
#[dx_device]
pub fn chunk<T: Pod, O: Combine<T>>(
    op: O,
    leaf_at: impl Fn(usize) -> [T; LEAF],
    value_at: impl Fn(usize) -> T,
    out: &[DxCell<T>],
    inclusive: bool,
    starts: &[T],
    size: usize,
) {
    let number = dx_global_idx_x!();
    let own = run(number, size, out.len());
    let (out, out_rest) = out[own.clone()].as_chunks::<LEAF>();
    let mut before = start_of(op, starts, number);
    let mut path = Path::new(before);
    for (i, out) in out.iter().enumerate() {
        let leaf = leaf_at(own.start + i * LEAF);
        let results = results::<T, O, LEAF>(op, leaf, before, inclusive);
        repeat!(for i in 0..LEAF {
            out[i].set(results[i]);
        });
        let (node, earlier) = path.push(op, tree::root::<T, O, LEAF>(op, leaf, LEAF), before);
        before = op.combine(earlier, node);
    }
    let mut path = Path::new(before);
    for (i, out) in (own.end - out_rest.len()..).zip(out_rest) {
        let value = value_at(i);
        out.set(op.decode(if inclusive { op.combine(before, value) } else { before }));
        let (node, earlier) = path.push(op, value, before);
        before = op.combine(earlier, node);
    }
}
