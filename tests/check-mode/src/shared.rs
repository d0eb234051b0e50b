//! Races and uninitialised reads in shared memory.

use dx_std::prelude::*;

/// No barrier between filling a tile and reading it.
#[dx_global]
pub fn tile_read_early(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    if fixed {
        dx_syncthreads!();
    }
    data[t].set(tile[63 - t].get());
}

/// No barrier before a tile is filled again.
#[dx_global]
pub fn tile_reused(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    let mut sum = 0;
    for round in 0..2 {
        tile[t].set(data[round * 64 + t].get());
        dx_syncthreads!();
        sum += tile[63 - t].get();
        if fixed {
            dx_syncthreads!();
        }
    }
    data[t].set(sum);
}

/// No barriers between the steps of a sum.
#[dx_global]
pub fn tree_without_barriers(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    dx_syncthreads!();
    for step in [32, 16, 8, 4, 2, 1] {
        if t < step {
            tile[t].update(|own| own + tile[t + step].get());
        }
        if fixed {
            dx_syncthreads!();
        }
    }
    data[t].set(tile[t].get());
}

/// Each step of a scan reads what the same step writes.
#[dx_global]
pub fn scan_in_place(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(data[t].get());
    dx_syncthreads!();
    for step in [1, 2, 4, 8, 16, 32] {
        let left = if t >= step { tile[t - step].get() } else { 0 };
        if fixed {
            dx_syncthreads!();
        }
        tile[t].update(|own| own + left);
        dx_syncthreads!();
    }
    data[t].set(tile[t].get());
}

/// Threads increment counters in shared memory without atomics.
#[dx_global]
pub fn shared_histogram(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (cells, atomics) = (dx_shared!([u32; 8]), dx_shared!([DxAtomic<u32>; 8]));
    let t = dx_thread_idx_x!();
    if t < 8 {
        cells[t].set(0);
        atomics[t].store(0);
    }
    dx_syncthreads!();
    if fixed {
        atomics[t % 8].fetch_add(1);
    } else {
        cells[t % 8].update(|count| count + 1);
    }
    dx_syncthreads!();
    data[t].set(cells[t % 8].get() + atomics[t % 8].load());
}

/// A transpose with no barrier, which tests reports of a nested array and a 2D block.
#[dx_global]
pub fn square_transposed(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let square = dx_shared!([[u32; 8]; 8]);
    let Dim3 { x, y, .. } = dx_thread_idx!();
    square[y][x].set(data[y * 8 + x].get());
    if fixed {
        dx_syncthreads!();
    }
    data[y * 8 + x].set(square[x][y].get());
}

/// The first block writes its halo element, and the second reads its own without writing it.
#[dx_global]
pub fn halo_forgotten(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (tile, t, i) = (dx_shared!([u32; 65]), dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(data[i].get());
    if (fixed && t == 63) || i == 63 {
        tile[64].set(data[i + 1].get());
    }
    dx_syncthreads!();
    data[129 + i].set(tile[t + 1].get());
}

/// The kernel assumes that shared memory starts as zeros.
#[dx_global]
pub fn counter_never_cleared(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (count, t) = (&dx_shared!([DxAtomic<u32>; 1])[0], dx_thread_idx_x!());
    if fixed && t == 0 {
        count.store(0);
    }
    dx_syncthreads!();
    count.fetch_add(1);
    dx_syncthreads!();
    data[t].set(count.load());
}

/// No barrier follows the clearing of the counter. The CPU backend happens to run thread 0 first,
/// so the result is right there.
#[dx_global]
pub fn counter_cleared_late(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (count, t) = (&dx_shared!([DxAtomic<u32>; 1])[0], dx_thread_idx_x!());
    if t == 0 {
        count.store(0);
    }
    if fixed {
        dx_syncthreads!();
    }
    count.fetch_add(1);
    dx_syncthreads!();
    data[t].set(count.load());
}

/// The kernel assumes that two arrays in dynamic shared memory are disjoint, but both start at its
/// first byte.
#[dx_global]
pub fn dynamic_shared_overlap(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (keys, t) = (dx_shared!([u64]), dx_thread_idx_x!());
    keys[t].set(t as u64);
    let values = &dx_shared!([u32])[if fixed { 128 } else { 0 }..];
    values[t].set(1000);
    dx_syncthreads!();
    data[t].set(keys[63 - t].get() as u32 + values[63 - t].get());
}

/// A cell reads what atomics are still adding to.
#[dx_global]
pub fn cell_over_atomic(fixed: bool, data: &[DxCell<u32>], _: &[DxAtomic<u32>]) {
    let (total, t) = (&dx_shared!([u32])[0], dx_thread_idx_x!());
    if t == 0 {
        total.set(0);
    }
    dx_syncthreads!();
    dx_shared!([DxAtomic<u32>])[0].fetch_add(1);
    if fixed {
        dx_syncthreads!();
    }
    data[t].set(total.get());
}
