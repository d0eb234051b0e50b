//! The textbook matrix product, with tiles in shared memory and one element for each thread.

use dx_std::prelude::*;

/// A block has `TILE` by `TILE` threads.
pub const TILE: usize = 16;

/// `c = a · b`, for square matrices whose side `n` is a multiple of [`TILE`].
#[dx_global(block = (TILE, TILE))]
pub fn matmul(n: usize, a: &[f32], b: &[f32], c: &[DxCell<f32>]) {
    let a_tile = dx_shared!([[f32; TILE]; TILE]);
    let b_tile = dx_shared!([[f32; TILE]; TILE]);
    let (x, y) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (column, row) = (dx_global_idx_x!(), dx_global_idx_y!());
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        a_tile[y][x].set(a[row * n + start + x]);
        b_tile[y][x].set(b[(start + y) * n + column]);
        dx_syncthreads!();
        for k in 0..TILE {
            sum = math::mul_add(a_tile[y][k].get(), b_tile[k][x].get(), sum);
        }
        dx_syncthreads!();
    }
    c[row * n + column].set(sum);
}
