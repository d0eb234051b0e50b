//! A kernel that does next to nothing but wait at barriers.

use dx_std::prelude::*;

/// The threads in a block.
pub const BLOCK: usize = 256;

/// Hands each thread's value to the thread before it in the block, `steps` times over.
#[dx_global(block = BLOCK)]
pub fn rotate(steps: usize, from: &[u32], to: &[DxCell<u32>]) {
    // With two rows in turn, a step takes one barrier.
    let rows = dx_shared!([[u32; BLOCK]; 2]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    let mut value = from[i];
    for step in 0..steps {
        rows[step % 2][t].set(value);
        dx_syncthreads!();
        value = rows[step % 2][(t + 1) % BLOCK].get();
    }
    to[i].set(value);
}
