//! A block works out a tile of the product, and each thread keeps a patch of it in registers.
//!
//! Slabs of `a` and `b` pass through two stages of shared memory, so that the next is on its way
//! while one is multiplied. A patch is made of squares of 4 by 4 that lie apart, so that a warp's
//! 16-byte loads from a stage never collide.

use dx_std::Scalar;
use dx_std::prelude::*;

use super::{Job, Sizes};
use crate::kernels::array_of;
use crate::kernels::source::vectors;

/// The warps of a block, down and across.
const WARPS: (usize, usize) = (2, 2);
pub const THREADS: usize = WARPS.0 * WARPS.1 * warp::SIZE;
/// The squares down a patch. Across, it has 64 bytes.
const DOWN: usize = 2;
pub const HEIGHT: usize = WARPS.0 * 8 * DOWN * 4;
/// The steps along `k` in a slab.
pub const DEPTH: usize = 8;
/// The groups of `a` that a thread loads for a slab.
const A_LOADS: usize = HEIGHT * DEPTH / 4 / THREADS;

const fn across<T>() -> usize {
    16 / size_of::<T>()
}

const fn groups_across<T>() -> usize {
    WARPS.1 * 4 * across::<T>()
}

pub const fn width<T>() -> usize {
    4 * groups_across::<T>()
}

/// `WHOLE` needs `k` to be a multiple of `DEPTH`, and every row to be aligned to 16 bytes and to
/// have a multiple of 4 elements.
#[dx_global(block = THREADS, registers = 255, T = [f32, f64], WHOLE = [false, true], __only_listed)]
pub fn gemm_tiles<T: Real + Scalar, const WHOLE: bool>(job: Job<'_, T>) {
    macro_rules! tile_of {
        ($type:ty) => {{
            const GROUPS: usize = groups_across::<$type>();
            tile::<T, WHOLE, GROUPS, { across::<$type>() }, { GROUPS * DEPTH / THREADS }>(job)
        }};
    }
    if const { size_of::<T>() == 4 } { tile_of!(f32) } else { tile_of!(f64) }
}

/// The tile is `GROUPS` wide. A thread has `ACROSS` of those, and loads `B_LOADS` for a slab.
#[dx_device]
fn tile<T, const WHOLE: bool, const GROUPS: usize, const ACROSS: usize, const B_LOADS: usize>(
    job: Job<'_, T>,
) where
    T: Real + Scalar,
{
    // `a` is stored transposed. The extra four keep the groups of a row in different banks.
    let a_stages = dx_shared!([[[T; HEIGHT + 4]; DEPTH]; 2]);
    let b_stages = dx_shared!([[[Vec4<T>; GROUPS]; DEPTH]; 2]);
    let (Sizes { n, k, .. }, [rows, columns]) = (job.sizes, job.tile(HEIGHT, 4 * GROUPS));
    let (thread, zeros) = (dx_thread_idx_x!(), Vec4::splat(T::ZERO));

    // Where each of the thread's loads lies in a slab. Past an edge it loads what is at the edge.
    let a_step = thread % (DEPTH / 4) * 4;
    let a_row = |i: usize| (thread + i * THREADS) / (DEPTH / 4);
    let (b_step, b_group) = (|i: usize| (thread + i * THREADS) / GROUPS, thread % GROUPS);
    let (unit, column) = (if WHOLE { 4 } else { 1 }, columns.start + 4 * b_group);
    let a_start = |i| ((rows.start + a_row(i)).min(rows.end - 1) * k + a_step) / unit;
    let b_start = |i| (b_step(i) * n + column.min(n - unit)) / unit;
    let mut at: ([usize; A_LOADS], [usize; B_LOADS]) = (array_of(0, a_start), array_of(0, b_start));
    let (a_groups, b_groups) = (vectors(job.a), vectors(job.b));
    let mut fetch = |slab: usize| -> ([Vec4<T>; A_LOADS], [Vec4<T>; B_LOADS]) {
        let (a_at, b_at) = at;
        at = (array_of(0, |i| a_at[i] + DEPTH / unit), array_of(0, |i| b_at[i] + n / unit * DEPTH));
        if WHOLE {
            // LLVM would pass a whole copy through the stack.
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
        let row = rows.start + top(i / 4) + i % 4;
        if row < rows.end {
            let line = &job.c[row * n..][columns.clone()];
            repeat!(for j in 0..ACROSS {
                store::<T, WHOLE>(&job, line, 4 * left(j), sums[i][j]);
            });
        }
    });
}

#[dx_device]
fn store<T: Real + Scalar, const WHOLE: bool>(
    job: &Job<'_, T>,
    line: &[DxCell<T>],
    at: usize,
    sums: [T; 4],
) {
    if !WHOLE {
        repeat!(for x in 0..4 {
            if let Some(cell) = line.get(at + x) {
                cell.set(job.result(sums[x], || cell.get()));
            }
        });
    } else if at < line.len() {
        let old = if job.beta == T::ZERO { sums } else { line.load4(at).to_array() };
        line.store4(at, array_of(T::ZERO, |x| job.result(sums[x], || old[x])).into());
    }
}
