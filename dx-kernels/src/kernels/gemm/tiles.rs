//! A block works out a tile of the product, and each thread keeps a patch of it in registers.
//!
//! Slabs of `a` and `b` pass through two stages of shared memory, so that the next is on its way
//! while one is multiplied. A patch is made of squares of 4 by 4 that lie apart, so that a warp's
//! 16-byte loads from a stage never collide.

use dx_std::Scalar;
use dx_std::prelude::*;

use super::{Job, Sizes};
use crate::kernels::each;

pub const THREADS: usize = 256;
/// The steps along `k` in a slab.
pub const DEPTH: usize = 8;
pub const HEIGHT: usize = 128;

pub const fn width<T>() -> usize {
    1024 / size_of::<T>()
}

/// `WHOLE` needs `k` to be a multiple of `DEPTH`, and every row to be aligned to 16 bytes and to
/// have a multiple of 4 elements.
#[dx_global(block = THREADS, registers = 255, T = [f32, f64], WHOLE = [false, true])]
pub fn gemm_tiles<T: Real + Scalar, const WHOLE: bool>(job: Job<'_, T>) {
    if const { size_of::<T>() == 4 } {
        tile::<T, WHOLE, { width::<f32>() / 4 }, { width::<f32>() / 64 }, 2>(job);
    } else {
        tile::<T, WHOLE, { width::<f64>() / 4 }, { width::<f64>() / 64 }, 1>(job);
    }
}

/// The tile is `QUADS` fours wide. A thread has `ACROSS` of them, and loads `B_LOADS` of a slab.
#[dx_device]
fn tile<T, const WHOLE: bool, const QUADS: usize, const ACROSS: usize, const B_LOADS: usize>(
    job: Job<'_, T>,
) where
    T: Real + Scalar,
{
    // `a` is stored transposed. The extra four keep the two halves of a row in different banks.
    let a_stages = dx_shared!([[[T; HEIGHT + 4]; DEPTH]; 2]);
    let b_stages = dx_shared!([[[Vec4<T>; QUADS]; DEPTH]; 2]);
    let (Sizes { n, k, .. }, [rows, columns]) = (job.sizes, job.tile(HEIGHT, 4 * QUADS));
    let thread = dx_thread_idx_x!();
    let (warp, lane) = (thread / warp::SIZE, thread % warp::SIZE);
    let zeros = Vec4::splat(T::ZERO);

    // Past an edge, a thread loads what is at the edge. Past `k` the product must be -0, which
    // alone changes no sum.
    let (a_row, a_step) = (thread / 2, thread % 2 * 4);
    let (b_step, b_quad) = (thread / 32, thread % 32);
    let a_start = (rows.start + a_row).min(rows.end - 1) * k;
    let b_columns: [usize; B_LOADS] = each(0, |i| columns.start + 4 * (b_quad + 32 * i));
    let fetch = |slab: usize| -> (Vec4<T>, [Vec4<T>; B_LOADS]) {
        let (a_step, b_step) = (slab * DEPTH + a_step, slab * DEPTH + b_step);
        if WHOLE {
            let b = |i: usize| job.b.load4(b_step * n + b_columns[i].min(n - 4));
            return (job.a.load4(a_start + a_step), each(zeros, b));
        }
        let a = |step| if step < k { job.a[a_start + step] } else { -T::ZERO };
        let b = |at: usize| if b_step < k { job.b[b_step * n + at.min(n - 1)] } else { T::ZERO };
        let b = |i: usize| Vec4::from(each(T::ZERO, |j| b(b_columns[i] + j)));
        (Vec4::from(each(T::ZERO, |j| a(a_step + j))), each(zeros, b))
    };
    let stage = |stage: usize, (a, b): (Vec4<T>, [Vec4<T>; B_LOADS])| {
        repeat!(for j in 0..4 {
            a_stages[stage][a_step + j][a_row].set(a.to_array()[j]);
        });
        repeat!(for i in 0..B_LOADS {
            b_stages[stage][b_step][b_quad + 32 * i].set(b[i]);
        });
    };

    // The first row and the first four columns of each square of the patch.
    let top = |i: usize| warp / 4 * 64 + i * 32 + lane / 4 * 4;
    let left = |j: usize| (warp % 4 * ACROSS + j) * 4 + lane % 4;
    let factors = |stage: usize, step: usize| -> ([Vec4<T>; 2], [Vec4<T>; ACROSS]) {
        let a = each(zeros, |i| a_stages[stage][step].load4(top(i)));
        (a, each(zeros, |j| b_stages[stage][step][left(j)].get()))
    };

    let mut sums = [[[T::ZERO; 4]; ACROSS]; 8];
    let slabs = k.div_ceil(DEPTH);
    if slabs != 0 {
        stage(0, fetch(0));
        dx_syncthreads!();
        let mut next = factors(0, 0);
        for slab in 0..slabs {
            let (now, coming) = (slab % 2, fetch((slab + 1).min(slabs - 1)));
            repeat!(for step in 0..DEPTH {
                let (a, b) = next;
                next = if step + 1 < DEPTH {
                    factors(now, step + 1)
                } else {
                    stage(1 - now, coming);
                    dx_syncthreads!();
                    factors(1 - now, 0)
                };
                repeat!(for i in 0..8 {
                    let a = a[i / 4].to_array()[i % 4];
                    repeat!(for j in 0..ACROSS {
                        let (b, sums) = (b[j].to_array(), &mut sums[i][j]);
                        *sums = each(T::ZERO, |x| math::mul_add(a, b[x], sums[x]));
                    });
                });
            });
        }
    }

    repeat!(for i in 0..8 {
        let row = rows.start + top(i / 4) + i % 4;
        if row < rows.end {
            repeat!(for j in 0..ACROSS {
                store::<T, WHOLE>(&job, row, columns.start + 4 * left(j), sums[i][j]);
            });
        }
    });
}

#[dx_device]
fn store<T: Real + Scalar, const WHOLE: bool>(
    job: &Job<'_, T>,
    row: usize,
    column: usize,
    sums: [T; 4],
) {
    let (n, at) = (job.sizes.n, row * job.sizes.n + column);
    if WHOLE {
        if column < n {
            let old = if job.beta == T::ZERO { sums } else { job.c.load4(at).to_array() };
            job.c.store4(at, each(T::ZERO, |x| job.result(sums[x], || old[x])).into());
        }
    } else {
        repeat!(for x in 0..4 {
            if column + x < n {
                job.c[at + x].set(job.result(sums[x], || job.c[at + x].get()));
            }
        });
    }
}
