//! The matrix product for a GPU's ordinary cores. A block computes a tile of `c`, and each thread
//! keeps a patch of that tile in registers.
//!
//! Slabs of `a` and `b` are double-buffered in shared memory, so that the next is loaded while one
//! is multiplied. A patch is made of squares of 4 by 4 that lie apart, so that a warp's 16-byte
//! loads from shared memory have no bank conflicts.

use dx_std::__private::Env;
use dx_std::Scalar;
use dx_std::prelude::*;

use super::{ClosureOf, Dense, Epilogue, Output, Scale, store, tile_corner};
use crate::kernels::array_of;
use crate::kernels::source::vectors;

/// The warps of a block, down and across.
const WARPS: (usize, usize) = (2, 2);
pub const THREADS: usize = WARPS.0 * WARPS.1 * warp::SIZE;
/// The squares down a patch.
const DOWN: usize = 2;
pub const HEIGHT: usize = WARPS.0 * 8 * DOWN * 4;
/// The steps along `k` in a slab.
pub const DEPTH: usize = 8;
/// The groups of `a` that a thread loads for a slab.
const A_LOADS: usize = HEIGHT * DEPTH / 4 / THREADS;

/// The squares across a patch, whose rows have 64 bytes.
const fn across<T>() -> usize {
    16 / size_of::<T>()
}

/// The groups of 4 elements across a tile.
const fn groups_across<T>() -> usize {
    WARPS.1 * 4 * across::<T>()
}

pub const fn width<T>() -> usize {
    4 * groups_across::<T>()
}

/// `WHOLE` needs `k` to be a multiple of `DEPTH`, and every row to be contiguous, to be aligned
/// to 4 elements and to have a multiple of 4. That goes for `c` too.
#[dx_global(block = THREADS, registers = 255, T = [f32, f64], WHOLE = [false, true], __only_listed)]
pub fn gemm_tiles<T: Real + Scalar, const WHOLE: bool>(
    job: Dense<'_, T>,
    c: Output<'_, T>,
    scale: Scale<T>,
) {
    product::<T, T, WHOLE>(job, c, scale);
}

#[dx_global(block = THREADS, registers = 255)]
pub fn gemm_tiles_with<T: Real + Scalar, U: Pod, E: ClosureOf<T, U>, const WHOLE: bool>(
    job: Dense<'_, T>,
    c: Output<'_, U>,
    epilogue: Env<'_, E>,
) {
    product::<T, U, WHOLE>(job, c, epilogue);
}

#[dx_device]
fn product<T: Real + Scalar, U: Pod, const WHOLE: bool>(
    job: Dense<'_, T>,
    c: Output<'_, U>,
    epilogue: impl Epilogue<T, U>,
) {
    macro_rules! tile_of {
        ($type:ty) => {{
            const GROUPS: usize = groups_across::<$type>();
            const B_LOADS: usize = GROUPS * DEPTH / THREADS;
            tile::<T, U, WHOLE, GROUPS, { across::<$type>() }, B_LOADS>(job, c, epilogue)
        }};
    }
    if const { size_of::<T>() == 4 } { tile_of!(f32) } else { tile_of!(f64) }
}

/// The tile is `GROUPS` groups of 4 elements wide. A thread has `ACROSS` of those, and loads
/// `B_LOADS` groups of `b` for each slab.
#[dx_device]
fn tile<T, U, const WHOLE: bool, const GROUPS: usize, const ACROSS: usize, const B_LOADS: usize>(
    job: Dense<'_, T>,
    c: Output<'_, U>,
    epilogue: impl Epilogue<T, U>,
) where
    T: Real + Scalar,
    U: Pod,
{
    // `a` is stored transposed. The extra four keep the groups of a row in different banks.
    let a_stages = dx_shared!([[[T; HEIGHT + 4]; DEPTH]; 2]);
    let b_stages = dx_shared!([[[Vec4<T>; GROUPS]; DEPTH]; 2]);
    let (k, shape @ [_, m, n]) = (job.k, c.shape());
    let [batch, first_row, first_column] =
        tile_corner(dx_block_idx_x!(), shape, [HEIGHT, 4 * GROUPS]);
    let [a_first, b_first] = job.steps.map(|step| batch * step);
    let (thread, zeros) = (dx_thread_idx_x!(), Vec4::splat(T::ZERO));

    // Where each of the thread's loads lies in a slab. Past an edge it loads what is at the edge.
    let a_step = thread % (DEPTH / 4) * 4;
    let a_row = |i: usize| (thread + i * THREADS) / (DEPTH / 4);
    let (b_step, b_group) = (|i: usize| (thread + i * THREADS) / GROUPS, thread % GROUPS);
    let (unit, column) = (if WHOLE { 4 } else { 1 }, first_column + 4 * b_group);
    let a_start = |i| (a_first + (first_row + a_row(i)).min(m - 1) * k + a_step) / unit;
    let b_start = |i| (b_first + b_step(i) * n + column.min(n - unit)) / unit;
    let mut at: ([usize; A_LOADS], [usize; B_LOADS]) = (array_of(0, a_start), array_of(0, b_start));
    let (a_groups, b_groups) = (vectors(job.a), vectors(job.b));
    let mut fetch = |slab: usize| -> ([Vec4<T>; A_LOADS], [Vec4<T>; B_LOADS]) {
        let (a_at, b_at) = at;
        at = (array_of(0, |i| a_at[i] + DEPTH / unit), array_of(0, |i| b_at[i] + n / unit * DEPTH));
        if WHOLE {
            // The fields are copied one by one, as LLVM would pass a whole `Vec4` through the
            // stack.
            let get = |&Vec4 { x, y, z, w }| Vec4::new(x, y, z, w);
            return (
                array_of(zeros, |i| get(&a_groups[a_at[i]])),
                array_of(zeros, |i| get(&b_groups[b_at[i]])),
            );
        }
        // Past `k` the product must be -0, which alone changes no sum.
        let (steps, last) = (k - slab * DEPTH, (n - 1).saturating_sub(column));
        let a = |i: usize, x| if a_step + x < steps { job.a[a_at[i] + x] } else { -T::ZERO };
        let b = |i, x| if b_step(i) < steps { job.b[b_at[i] + last.min(x)] } else { T::ZERO };
        (
            array_of(zeros, |i| array_of(T::ZERO, |x| a(i, x)).into()),
            array_of(zeros, |i| array_of(T::ZERO, |x| b(i, x)).into()),
        )
    };
    let stage = |stage: usize, (a, b): ([Vec4<T>; A_LOADS], [Vec4<T>; B_LOADS])| {
        repeat!(for i in 0..(4 * A_LOADS) {
            a_stages[stage][a_step + i % 4][a_row(i / 4)].set(a[i / 4].to_array()[i % 4]);
        });
        repeat!(for i in 0..B_LOADS {
            b_stages[stage][b_step(i)][b_group].set(b[i]);
        });
    };

    // The first row and the group of each square. Lanes that are 1 or 2 apart share one of the
    // two, which lets the hardware serve 16 lanes at once.
    let (warp, lane) = (thread / warp::SIZE, thread % warp::SIZE);
    let top = |i: usize| ((warp / WARPS.1 * DOWN + i) * 8 + lane / 2 % 8) * 4;
    let left = |j: usize| (warp % WARPS.1 * ACROSS + j) * 4 + lane / 16 * 2 + lane % 2;
    let factors = |stage: usize, step: usize| -> ([Vec4<T>; DOWN], [Vec4<T>; ACROSS]) {
        let a = array_of(zeros, |i| a_stages[stage][step].load4(top(i)));
        (a, array_of(zeros, |j| b_stages[stage][step][left(j)].get()))
    };

    let mut sums = [[[T::ZERO; 4]; ACROSS]; 4 * DOWN];
    let slabs = k.div_ceil(DEPTH);
    if slabs != 0 {
        let mut coming = fetch(0);
        stage(0, coming);
        dx_syncthreads!();
        let mut next = factors(0, 0);
        for slab in 0..slabs {
            let now = slab % 2;
            if slab + 1 < slabs {
                coming = fetch(slab + 1);
            }
            repeat!(for step in 0..DEPTH {
                let (a, b) = next;
                next = if step + 1 < DEPTH {
                    factors(now, step + 1)
                } else {
                    stage(1 - now, coming);
                    dx_syncthreads!();
                    factors(1 - now, 0)
                };
                // A bound cannot use `ACROSS`, so it counts the 16 columns of the widest patch.
                repeat!(for product in 0..(16 * DOWN * 4) {
                    // Every other row runs backwards, so each product reuses a factor of the last.
                    let (i, j) = (product / 16, product % 16);
                    let j = if i % 2 == 0 { j } else { 15 - j };
                    if j < 4 * ACROSS {
                        let sum = &mut sums[i][j / 4][j % 4];
                        *sum = math::mul_add(
                            a[i / 4].to_array()[i % 4],
                            b[j / 4].to_array()[j % 4],
                            *sum,
                        );
                    }
                });
            });
        }
    }

    repeat!(for i in 0..(4 * DOWN) {
        let row = first_row + top(i / 4) + i % 4;
        if row < m {
            repeat!(for j in 0..ACROSS {
                let index = [batch, row, first_column + 4 * left(j)];
                store_four::<T, U, WHOLE>(c, index, sums[i][j], epilogue);
            });
        }
    });
}

#[dx_device]
fn store_four<T: Copy, U: Pod, const WHOLE: bool>(
    c: Output<'_, U>,
    [batch, row, column]: [usize; 3],
    sums: [T; 4],
    epilogue: impl Epilogue<T, U>,
) {
    let n = c.shape()[2];
    if const { !WHOLE || !matches!(size_of::<U>(), 1 | 2 | 4 | 8) } {
        repeat!(for x in 0..4 {
            if column + x < n {
                store(c, [batch, row, column + x], sums[x], epilogue);
            }
        });
    } else if column < n {
        let cells = &c.matrix(batch).row(row).expect("the rows are contiguous")[column..][..4];
        let result =
            |x: usize| epilogue.apply(sums[x], || cells[x].get(), [batch, row, column + x]);
        cells.store_wide(0, [result(0), result(1), result(2), result(3)]);
    }
}
