//! One thread works out a square of the product, in patches that fill its vector registers.

use dx_std::prelude::*;

use super::{Job, Sizes};
use crate::kernels::{array_of, run};

pub const SIDE: usize = 64;
/// How much of `b` is copied at a time, so that it stays in the cache whatever its stride.
const DEPTH: usize = 64;
const PATCH_ROWS: usize = 4;

#[dx_global(block = 1, T = [f32, f64], __only_listed)]
pub fn gemm_chunks<T: Real>(job: Job<'_, T>) {
    if const { size_of::<T>() == 4 } { square::<T, 16>(job) } else { square::<T, 8>(job) }
}

#[dx_device]
fn square<T: Real, const PATCH: usize>(job: Job<'_, T>) {
    let (Sizes { n, k, .. }, [rows, columns]) = (job.sizes, job.tile(SIDE, SIDE));
    let (mut sums, mut b) = ([[T::ZERO; SIDE]; SIDE], [[T::ZERO; SIDE]; DEPTH]);
    for steps in (0..k.div_ceil(DEPTH)).map(|number| run(number, DEPTH, k)) {
        for (line, step) in b.iter_mut().zip(steps.clone()) {
            line[..columns.len()].copy_from_slice(&job.b[step * n..][columns.clone()]);
        }
        let bands = sums.as_chunks_mut::<PATCH_ROWS>().0.iter_mut();
        for (band, top) in bands.zip(rows.clone().step_by(PATCH_ROWS)) {
            let row = |i: usize| (top + i).min(rows.end - 1);
            let a: [&[T]; PATCH_ROWS] = array_of(job.a, |i| &job.a[row(i) * k..][steps.clone()]);
            for across in 0..columns.len().div_ceil(PATCH) {
                let part = |line: &[T; SIDE]| line.as_chunks::<PATCH>().0[across];
                let mut patch: [_; PATCH_ROWS] = array_of([T::ZERO; PATCH], |i| part(&band[i]));
                for (step, line) in b[..steps.len()].iter().enumerate() {
                    let b = part(line);
                    repeat!(for i in 0..PATCH_ROWS {
                        patch[i] =
                            array_of(T::ZERO, |j| math::mul_add(a[i][step], b[j], patch[i][j]));
                    });
                }
                repeat!(for i in 0..PATCH_ROWS {
                    band[i].as_chunks_mut::<PATCH>().0[across] = patch[i];
                });
            }
        }
    }
    for (line, row) in sums.iter().zip(rows) {
        for (cell, &sum) in job.c[row * n..][columns.clone()].iter().zip(line) {
            cell.set(job.result(sum, || cell.get()));
        }
    }
}
