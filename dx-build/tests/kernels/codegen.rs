#![no_std]
use core::sync::atomic::{AtomicU32, Ordering};

use dx_std::prelude::*;

// rust-lang/rust#137086: stock rustc copies the barrier into both arms of the branch.
#[dx_global]
pub fn guarded_copy(n: usize, x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let inside = i < n;
    let mut value = 0;
    if inside {
        value = x[i];
    }
    dx_syncthreads!();
    if inside {
        out[i].set(value);
    }
}

#[inline(never)]
fn meet() {
    dx_syncthreads!();
}

#[dx_global]
pub fn guarded_copy_by_helper(n: usize, x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let inside = i < n;
    let mut value = 0;
    if inside {
        value = x[i];
    }
    meet();
    if inside {
        out[i].set(value);
    }
}

#[dx_global(cuda_only)]
pub fn guarded_copy_by_asm(n: usize, x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let inside = i < n;
    let mut value = 0;
    if inside {
        value = x[i];
    }
    unsafe { core::arch::asm!("bar.sync 0;") };
    if inside {
        out[i].set(value);
    }
}

// NVlabs/cuda-oxide#229: the same for a shuffle.
#[dx_global]
pub fn guarded_shuffle(n: usize, x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let inside = i < n;
    let mut value = 0;
    if inside {
        value = x[i];
    }
    let neighbour = warp::shuffle_xor(warp::ALL, value, 1);
    if inside {
        out[i].set(neighbour);
    }
}

#[dx_global]
pub fn first_copy(out: Split<u32>) {
    out.into_iter().for_each(|(_, out)| *out = 7);
}

#[dx_global]
pub fn second_copy(out: Split<u32>) {
    out.into_iter().for_each(|(_, out)| *out = 7);
}

#[dx_global]
pub unsafe fn acquire(flag: *mut u32, out: Split<u32>) {
    for (_, out) in out {
        *out = unsafe { AtomicU32::from_ptr(flag) }.load(Ordering::Acquire);
    }
}

#[dx_global]
pub unsafe fn ordered(counter: *mut u32) {
    unsafe { AtomicU32::from_ptr(counter) }.fetch_add(1, Ordering::SeqCst);
}

#[dx_global(block = 64)]
pub fn neighbours(row: u8, out: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32; 1024]), dx_thread_idx_x!());
    tile[t].set(7);
    dx_syncthreads!();
    let at = |k: u16| tile[usize::from(u16::from(row) * 4 + k)].get();
    out[t].set(at(0) ^ at(1) ^ at(2) ^ at(3));
}

#[dx_global]
pub fn panics(x: &[u32], out: Split<u32>) {
    for (i, out) in out {
        *out = match x[i] {
            0 => panic!("zero"),
            1 => unreachable!("one at {i}"),
            2 => x[i..x[2] as usize].iter().copied().max().unwrap(),
            3 => u8::try_from(x[3]).expect("a byte").into(),
            other => 100 / (other - x[4]),
        };
    }
}

#[dx_global]
pub fn library_calls(x: &[u8], y: &[u8], wide: u128, out: &[DxCell<f64>]) {
    out[0].set(x.cmp(y) as i8 as f64);
    out[1].set(wide as f64);
    out[2].set(unsafe { core::ffi::CStr::from_ptr(x.as_ptr().cast()) }.count_bytes() as f64);
}

#[dx_global(block = (16, 16))]
pub fn matmul(n: usize, a: &[f32], b: &[f32], c: &[DxCell<f32>]) {
    let (tile_a, tile_b) = (dx_shared!([[f32; 16]; 16]), dx_shared!([[f32; 16]; 16]));
    let (x, y) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (column, row) = (dx_global_idx_x!(), dx_global_idx_y!());
    let mut sum = 0.0;
    for k in (0..n).step_by(16) {
        tile_a[y][x].set(a[row * n + k + x]);
        tile_b[y][x].set(b[(k + y) * n + column]);
        dx_syncthreads!();
        for j in 0..16 {
            sum = math::mul_add(tile_a[y][j].get(), tile_b[j][x].get(), sum);
        }
        dx_syncthreads!();
    }
    c[row * n + column].set(sum);
}

#[dx_global]
pub fn copy4(x: &[f32], out: &[DxCell<f32>]) {
    let i = 4 * dx_global_idx_x!();
    out.store4(i, x.load4(i));
}

#[dx_constant]
static WEIGHTS: [f32; 8] = [0.5, 1.25, 2.0, 4.5, 8.0, 17.0, 32.0, 65.0];

#[dx_global]
pub fn weights(out: Split<f32>) {
    for (i, out) in out {
        *out = WEIGHTS[i % 8];
    }
}

#[dx_global(block = 64)]
pub fn cells_on_three_lines(out: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(7);
    dx_syncthreads!();
    let far = tile[63 - t].get();
    let near = tile[t ^ 1].get();
    out[t].set(far ^ near);
}

#[dx_global]
pub fn perhaps_aligned(rows: &[[u32; 5]], x: &[u32], out: &[DxCell<u32>]) {
    let row = &rows[dx_global_idx_x!()];
    let to = &out[row[4] as usize];
    let four = row.load4(0);
    to.set(x[four.x as usize] ^ x[four.y as usize] ^ four.z ^ four.w);
}

/// Each instance repeats the label.
#[dx_global(cuda_only, N = [1, 2])]
pub fn labelled<const N: usize>(out: &[DxCell<usize>]) {
    // SAFETY: it only jumps to its own end.
    unsafe { core::arch::asm!("{{", "bra done;", "done:", "}}") };
    out[0].set(N);
}

#[dx_global]
pub fn two_ends(edges: &[[u32; 3]], x: &[u32], out: &[DxCell<u32>]) {
    let [a, b, to] = edges[dx_global_idx_x!()];
    out[to as usize].set(x[a as usize] ^ x[b as usize]);
}

#[dx_global]
pub fn saturate(x: &[f32], out: &[DxCell<i32>]) {
    out[0].set(x[0] as i32);
}

#[dx_global(block = 64)]
pub fn ragged_tiles(x: &[u32], out: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    let mut sum = 0;
    for first in (0..x.len()).step_by(64) {
        if t < (x.len() - first).min(64) {
            tile[t].set(x[first + t]);
        }
        dx_syncthreads!();
        sum ^= tile[t / 2].get();
        dx_syncthreads!();
    }
    out[t].set(sum);
}
