#![no_std]
use dx_std::prelude::*;

#[dx_global(block = 256, T = [u32, f64])]
pub fn reverse<T: Pod>(x: &[T], out: &[DxCell<T>]) {
    let tile = dx_shared!([T; 256]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(x[i]);
    dx_syncthreads!();
    out[i].set(tile[255 - t].get());
}

pub mod sparse {
    use dx_std::prelude::*;

    #[dx_global]
    pub fn gather(n: u32, at: &[u32], x: &[f32], y: Split<f32>) {
        for (i, y) in y {
            let j = at[i];
            assert!(j != 7, "seven");
            *y = x[j as usize] + (j / n) as f32 + x[i..][0];
        }
    }
}

#[dx_global(T = [core::num::Wrapping<u8>])]
pub fn count<T>(x: &[u8], out: Split<u32>) {
    let mut counts = [0u32; 256];
    x.iter().for_each(|&x| counts[x as usize] += 1);
    for (i, out) in out {
        *out = counts[i % 256];
    }
}

#[dx_global(cuda_only, registers = 24)]
pub fn crowded(x: &[[f32; 64]], y: Split<[f32; 64]>) {
    let mut sums = [0.0; 64];
    for x in x {
        dx_unroll!(for i in 0..64 {
            sums[i] += x[i];
        });
    }
    y.into_iter().for_each(|(_, y)| *y = sums);
}

#[dx_global]
pub fn rows(n: usize, at: &[u32], x: &[f32], y: Split<f32>) {
    for (row, y) in y {
        for k in 0..n {
            *y += x[row * n + k];
        }
        for &k in at {
            *y += x[k as usize];
        }
    }
}
