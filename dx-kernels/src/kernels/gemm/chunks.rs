//! The matrix product for a CPU. One thread computes a square of `c`, with register blocking in
//! patches that fill its vector registers.

use dx_std::__private::Env;
use dx_std::prelude::*;

use super::{ClosureOf, Dense, Epilogue, Output, Scale, store, tile_corner};
use crate::kernels::{array_of, run};

pub const SIDE: usize = 64;
/// How many rows of `b` are packed at a time, so that they stay in the cache whatever their stride.
const DEPTH: usize = 64;
const PATCH_ROWS: usize = 4;

#[dx_global(block = 1, T = [f32, f64], __only_listed)]
pub fn gemm_chunks<T: Real>(job: Dense<'_, T>, c: Output<'_, T>, scale: Scale<T>) {
    product(job, c, scale);
}

#[dx_global(block = 1)]
pub fn gemm_chunks_with<T: Real, U: Pod, E: ClosureOf<T, U>>(
    job: Dense<'_, T>,
    c: Output<'_, U>,
    epilogue: Env<'_, E>,
) {
    product(job, c, epilogue);
}

#[dx_device]
fn product<T: Real, U: Pod>(job: Dense<'_, T>, c: Output<'_, U>, epilogue: impl Epilogue<T, U>) {
    if const { size_of::<T>() == 4 } {
        square::<T, U, 16>(job, c, epilogue)
    } else {
        square::<T, U, 8>(job, c, epilogue)
    }
}

#[dx_device]
fn square<T: Real, U: Pod, const PATCH: usize>(
    job: Dense<'_, T>,
    c: Output<'_, U>,
    epilogue: impl Epilogue<T, U>,
) {
    let (k, shape @ [_, m, n]) = (job.k, c.shape());
    let [batch, top, left] = tile_corner(dx_block_idx_x!(), shape, [SIDE; 2]);
    let (rows, columns) = (top..m.min(top + SIDE), left..n.min(left + SIDE));
    let job = Dense { a: &job.a[batch * job.steps[0]..], b: &job.b[batch * job.steps[1]..], ..job };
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
        for (&sum, column) in line.iter().zip(columns.clone()) {
            store(c, [batch, row, column], sum, epilogue);
        }
    }
}
