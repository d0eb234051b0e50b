//! Races in passing data between blocks through fences and atomics.

use dx_std::prelude::*;

/// Each thread writes an element, and the block that ends last adds them up. Thread 0 fences for
/// its whole block, which is correct only after the barrier. The three flags enable the barrier,
/// the fence before the atomic and the fence after it.
#[dx_device]
fn last_block_sums(
    data: &[DxCell<u32>],
    ended: &DxAtomic<u32>,
    [barrier, before, after]: [bool; 3],
) {
    data[dx_global_idx_x!()].set(1);
    if barrier {
        dx_syncthreads!();
    }
    if dx_thread_idx_x!() == 0 {
        if before {
            dx_threadfence!();
        }
        if ended.fetch_add(1) as usize == dx_grid_dim_x!() - 1 {
            if after {
                dx_threadfence!();
            }
            data[256].set(data[..256].iter().map(|part| part.get()).sum());
        }
    }
}

/// With no barrier, thread 0's fence does not order the other threads' writes.
#[dx_global]
pub fn no_barrier_before_fence(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    last_block_sums(data, &counts[0], [fixed, true, true]);
}

/// No fence between the writes and the atomic.
#[dx_global]
pub fn no_fence_before_atomic(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    last_block_sums(data, &counts[0], [true, fixed, true]);
}

/// No fence between the atomic and the reads.
#[dx_global]
pub fn no_fence_after_atomic(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    last_block_sums(data, &counts[0], [true, true, fixed]);
}

/// Each block spins on the flag of the block before it, which sets that flag before it writes.
#[dx_global]
pub fn flag_raised_early(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    if dx_thread_idx_x!() == 0 {
        let turn = counts[0].fetch_add(1) as usize;
        while turn != 0 && counts[turn].load() == 0 {}
        dx_threadfence!();
        if !fixed {
            counts[turn + 1].store(1);
        }
        data[turn + 1].set(data[turn].get() + 10);
        dx_threadfence!();
        if fixed {
            counts[turn + 1].store(1);
        }
    }
}

/// A spin lock is released with no fence.
#[dx_global]
pub fn unlocked_without_fence(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    if dx_thread_idx_x!() == 0 {
        while counts[0].compare_exchange(0, 1).is_err() {}
        dx_threadfence!();
        data[0].update(|total| total + 10);
        if fixed {
            dx_threadfence!();
        }
        counts[0].store(0);
    }
}

/// The last thread to increment the counter overwrites an element that all threads read. One of
/// them reads it after its own fence, which therefore does not order that read.
#[dx_global]
pub fn read_after_fence(fixed: bool, data: &[DxCell<u32>], counts: &[DxAtomic<u32>]) {
    let i = dx_global_idx_x!();
    let is_late = !fixed && i == 70;
    let mut value = if is_late { 0 } else { data[0].get() };
    dx_threadfence!();
    if is_late {
        value += data[0].get();
    }
    if counts[0].fetch_add(1) == 255 {
        dx_threadfence!();
        data[0].set(value + 7);
    }
}
