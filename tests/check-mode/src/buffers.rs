//! Races on a buffer.

use dx_std::prelude::*;

/// Threads increment shared counters in a buffer without atomics.
#[dx_global]
pub fn histogram(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    let bin = dx_global_idx_x!() % 8;
    if fixed {
        counts[bin].fetch_add(1);
    } else {
        data[bin].update(|count| count + 1);
    }
}

/// A stencil writes what its neighbours read.
#[dx_global]
pub fn stencil_in_place(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let i = dx_global_idx_x!() + 1;
    let out = if fixed { &data[256..] } else { data };
    out[i].set(data[i - 1].get() + data[i + 1].get());
}

/// The kernel assumes that a barrier also orders the accesses of other blocks.
#[dx_global]
pub fn barrier_across_blocks(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let i = dx_global_idx_x!();
    data[i].set(2 * i as u32);
    dx_syncthreads!();
    data[128 + i].set(data[i ^ if fixed { 32 } else { 64 }].get());
}

/// Every block writes the same elements.
#[dx_global]
pub fn wrong_index(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let i = if fixed { dx_global_idx_x!() } else { dx_thread_idx_x!() };
    data[i].set(7);
}

/// `store4` covers an element that the thread before has written.
#[dx_global]
pub fn vector_overlap(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let i = dx_global_idx_x!();
    data.store4(4 * i, Vec4::splat(7));
    data[4 * i + if fixed { 3 } else { 7 }].set(9);
}

/// The last block clears an element that all blocks read. Its barrier orders only its own reads.
#[dx_global]
pub fn parameter_cleared(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let i = dx_global_idx_x!();
    data[1 + i].set(data[0].get() + 7);
    dx_syncthreads!();
    if !fixed && i == 127 {
        data[0].set(0);
    }
}
