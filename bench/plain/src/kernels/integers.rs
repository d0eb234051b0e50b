//! Sorting, searching, counting and comparing integers.

use dx_std::prelude::*;

use super::dx_global;

/// Sorts each run of 1024 keys with a bitonic network in shared memory.
#[dx_global(block = 512)]
pub fn bitonic(keys: &[u32], out: &[DxCell<u32>]) {
    let tile = dx_shared!([u32; 1024]);
    let (t, base) = (dx_thread_idx_x!(), dx_block_idx_x!() * 1024);
    tile[t].set(keys[base + t]);
    tile[t + 512].set(keys[base + t + 512]);
    let mut size = 2;
    while size <= 1024 {
        let up = t & (size / 2) == 0;
        let mut stride = size / 2;
        while stride > 0 {
            dx_syncthreads!();
            let p = 2 * t - (t & (stride - 1));
            let (a, b) = (tile[p].get(), tile[p + stride].get());
            if (a > b) == up {
                tile[p].set(b);
                tile[p + stride].set(a);
            }
            stride /= 2;
        }
        size *= 2;
    }
    dx_syncthreads!();
    out[base + t].set(tile[t].get());
    out[base + t + 512].set(tile[t + 512].get());
}

/// For each query, how many of the sorted keys are smaller, by binary search.
#[dx_global]
pub fn lower_bound(keys: &[u32], queries: &[u32], places: Split<u32>) {
    for (i, place) in places {
        let (mut low, mut high) = (0, keys.len());
        while low < high {
            let middle = (low + high) / 2;
            if keys[middle] < queries[i] {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        *place = low as u32;
    }
}

/// Adds the count of each byte value to `counts`. A block first counts its share in shared memory.
#[dx_global(block = 256)]
pub fn count_bytes(bytes: &[u8], counts: &[DxAtomic<u32>]) {
    let bins = dx_shared!([DxAtomic<u32>; 256]);
    let t = dx_thread_idx_x!();
    bins[t].store(0);
    dx_syncthreads!();
    let threads = dx_grid_dim_x!() * dx_block_dim_x!();
    for i in (dx_global_idx_x!()..bytes.len()).step_by(threads) {
        bins[bytes[i] as usize].fetch_add(1);
    }
    dx_syncthreads!();
    counts[t].fetch_add(bins[t].load());
}

/// The running sums along each row, as for an integral image. A block takes a row, 256 elements at
/// a time.
#[dx_global(block = 256)]
pub fn row_prefix(cols: usize, x: &[u32], sums: &[DxCell<u32>]) {
    let total = dx_shared!([u32; 1]);
    let (base, t) = (dx_block_idx_x!() * cols, dx_thread_idx_x!());
    let mut carry = 0;
    for start in (0..cols).step_by(256) {
        let c = start + t;
        let value = if c < cols { x[base + c] } else { 0 };
        let sum = carry + block::inclusive_scan(value, |a, b| a + b);
        if c < cols {
            sums[base + c].set(sum);
        }
        if t == 255 {
            total[0].set(sum);
        }
        dx_syncthreads!();
        carry = total[0].get();
    }
}

/// The Levenshtein distance from `pattern`, of at most 64 letters, to each text of `len` letters.
#[dx_global]
pub fn edit_distance(len: usize, pattern: &[u8], texts: &[u8], distances: Split<u32>) {
    for (text, distance) in distances {
        let mut row = [0; 65];
        for j in 0..=pattern.len() {
            row[j] = j as u32;
        }
        for (i, &letter) in texts[text * len..(text + 1) * len].iter().enumerate() {
            let mut diagonal = row[0];
            row[0] = i as u32 + 1;
            for j in 1..=pattern.len() {
                let replaced = diagonal + u32::from(pattern[j - 1] != letter);
                diagonal = row[j];
                row[j] = replaced.min(row[j] + 1).min(row[j - 1] + 1);
            }
        }
        *distance = row[pattern.len()];
    }
}
