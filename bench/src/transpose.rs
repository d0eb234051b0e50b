//! A transpose through tiles in shared memory.

use dx_std::prelude::*;

/// A block moves `TILE` by `TILE` elements.
pub const TILE: usize = 32;
/// A block has `TILE` by `ROWS` threads.
pub const ROWS: usize = 8;

/// `to` becomes the transpose of `from`, which has `height` rows of `width`.
#[dx_global(block = (TILE, ROWS))]
pub fn transpose(width: usize, height: usize, from: &[f32], to: &[DxCell<f32>]) {
    // The padding column avoids bank conflicts when a warp reads a column.
    let tile = dx_shared!([[f32; TILE + 1]; TILE]);
    let (x, y) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (left, top) = (dx_block_idx_x!() * TILE, dx_block_idx_y!() * TILE);
    for step in 0..TILE / ROWS {
        let y = y + step * ROWS;
        if left + x < width && top + y < height {
            tile[y][x].set(from[(top + y) * width + left + x]);
        }
    }
    dx_syncthreads!();
    for step in 0..TILE / ROWS {
        let y = y + step * ROWS;
        if top + x < height && left + y < width {
            to[(left + y) * height + top + x].set(tile[x][y].get());
        }
    }
}
