//! Atomics and fences. No result depends on the order of the threads.

use dx_std::prelude::*;

use super::MAX_THREADS;

#[dx_global]
pub fn atomics_32(x: &[u32], out: &[DxAtomic<u32>]) {
    let value = x[dx_global_idx_x!()];
    out[0].fetch_add(value);
    out[1].fetch_max(value);
    out[2].fetch_xor(value);
    out[3].update(|product| product.wrapping_mul(value | 1));
    // Every value but the last is swapped out once, so these two add up to the sum of the inputs.
    out[4].fetch_add(out[5].swap(value));
}

#[dx_global]
pub fn atomics_64(x: &[u64], out: &[DxAtomic<u64>]) {
    let value = x[dx_global_idx_x!()];
    out[0].fetch_add(value);
    out[1].fetch_max(value);
    out[2].fetch_xor(value);
    out[3].update(|product| product.wrapping_mul(value | 1));
}

/// The inputs are small whole numbers, so every sum is exact. NVIDIA's own atomic addition flushes
/// subnormals, which the second sum is made of.
#[dx_global]
pub fn atomics_f32(x: &[f32], out: &[DxAtomic<f32>]) {
    let value = x[dx_global_idx_x!()];
    out[0].fetch_add(value);
    out[1].fetch_add(value * f32::from_bits(1));
    out[2].fetch_min(value);
    out[3].fetch_max(value);
}

/// The signed minimum differs from the unsigned one, which a driver may confuse it with.
#[dx_global]
pub fn shared_atomics(x: &[u32], out: &[DxCell<[u32; 2]>]) {
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    let (counts, least) = (dx_shared!([DxAtomic<u32>; 8]), dx_shared!([DxAtomic<i32>; 8]));
    if t < 8 {
        counts[t].store(0);
        least[t].store(i32::MAX);
    }
    dx_syncthreads!();
    let bin = x[i] as usize % 8;
    counts[bin].fetch_add(1);
    least[bin].fetch_min(x[i].cast_signed());
    dx_syncthreads!();
    out[i].set([counts[bin].load(), least[bin].load().cast_unsigned()]);
}

/// Each block publishes its sum, and the last to finish adds them up into the last output.
#[dx_global]
pub fn fence_between_blocks(x: &[u32], out: &[DxCell<u32>], finished: &[DxAtomic<u32>]) {
    let (t, blocks, tile) = (dx_thread_idx_x!(), dx_grid_dim_x!(), dx_shared!([u32; MAX_THREADS]));
    tile[t].set(x[dx_global_idx_x!()]);
    dx_syncthreads!();
    if t != 0 {
        return;
    }
    let sum = |cells: &[DxCell<u32>]| cells.iter().map(DxCell::get).fold(0, u32::wrapping_add);
    out[dx_block_idx_x!()].set(sum(&tile[..dx_block_dim_x!()]));
    dx_threadfence!();
    if finished[0].fetch_add(1) as usize == blocks - 1 {
        dx_threadfence!();
        out[blocks].set(sum(&out[..blocks]));
    }
}
