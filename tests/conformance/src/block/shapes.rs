//! The block shapes that the cases of irregular control flow share. Several have a partial warp.

use dx_std::prelude::*;

/// The thread's number in its block, the size of the block, and the thread's number in the launch.
#[dx_device]
pub fn position() -> (usize, usize, usize) {
    let (thread, size) = (dx_thread_idx!(), dx_block_dim!());
    let (t, n) = (thread.y * size.x + thread.x, size.x * size.y);
    (t, n, dx_block_idx_x!() * n + t)
}

/// A launch of three blocks in each shape, and the number of threads in one block.
#[dx_host]
pub fn launches() -> impl Iterator<Item = (dx_runtime::Launch, usize)> {
    const SHAPES: [(usize, usize); 6] = [(1, 1), (48, 1), (20, 5), (64, 1), (1, 33), (16, 16)];
    SHAPES.into_iter().map(|(x, y)| (dx_runtime::Launch::new(3, (x, y)), x * y))
}
