//! Barriers, which in OpenCL C every thread must reach together, and in dx need not.

use dx_std::prelude::*;

use super::MAX_THREADS;

/// The input on which `panic_before_barrier` panics.
pub const POISON: u32 = 0xdead;

/// The number of rounds comes from memory, and differs between blocks.
#[dx_global]
pub fn barriers_in_a_loop(x: &[u32], out: &[DxCell<u32>]) {
    let (t, i, threads) = (dx_thread_idx_x!(), dx_global_idx_x!(), dx_block_dim_x!());
    let tile = dx_shared!([u32; MAX_THREADS]);
    let mut value = x[i];
    for round in 0..3 + x[i - t] as usize % 8 {
        tile[t].set(value);
        dx_syncthreads!();
        value = value.rotate_left(1) ^ tile[(t + 37 + round) % threads].get();
        dx_syncthreads!();
    }
    out[i].set(value);
}

#[dx_global]
pub fn return_before_barrier(x: &[u32], out: &[DxCell<u32>]) {
    let (t, i, threads) = (dx_thread_idx_x!(), dx_global_idx_x!(), dx_block_dim_x!());
    let tile = dx_shared!([u32; MAX_THREADS]);
    tile[t].set(x[i]);
    // The second warp leaves whole, and the others in part.
    if x[i].is_multiple_of(3) || warp::id() == 1 {
        return;
    }
    dx_syncthreads!();
    out[i].set(tile[threads - 1 - t].get());
}

#[dx_global]
pub fn panic_before_barrier(x: &[u32], out: &[DxCell<u32>]) {
    let (t, i, threads) = (dx_thread_idx_x!(), dx_global_idx_x!(), dx_block_dim_x!());
    let tile = dx_shared!([u32; MAX_THREADS]);
    tile[t].set(x[i]);
    assert!(x[i] != POISON, "the input is poisoned");
    dx_syncthreads!();
    out[i].set(tile[threads - 1 - t].get());
}

/// Threads of one warp meet at different barriers, and leave the loop in different rounds.
#[dx_global]
pub fn divergent_barriers(x: &[u32], out: &[DxCell<u32>]) {
    let (t, i, threads) = (dx_thread_idx_x!(), dx_global_idx_x!(), dx_block_dim_x!());
    let tile = dx_shared!([u32; MAX_THREADS]);
    let mut value = x[i];
    for _ in 0..1 + x[i] % 4 {
        if value & 16 == 0 {
            tile[t].set(value);
            dx_syncthreads!();
            value = value.wrapping_add(tile[(t + 1) % threads].get());
        } else {
            tile[t].set(!value);
            dx_syncthreads!();
            value = value.rotate_left(3) ^ tile[threads - 1 - t].get();
        }
        dx_syncthreads!();
    }
    out[i].set(value);
}
