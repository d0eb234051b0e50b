//! `gemm_nd`: its types, layouts, batches and epilogues.

use std::fmt::Debug;

use dx_kernels::__private::Plan;
use dx_kernels::Primitives;
use dx_std::Pod;
use dx_std::tile::Factor;
use half::{bf16, f16};

use super::gemm_calls::{self, Operands, mix};
use crate::harness::*;

cases![of_bf16, of_f16, of_bytes, of_singles, of_doubles, is_recorded, wrong_shapes_are_refused];
cases![with_a_broadcast_factor];

/// How a batch lies in its buffer.
#[derive(Clone, Copy, Debug)]
enum Layout {
    Rows,
    Columns,
    /// Every other element, from the second on.
    Sparse,
}

use Layout::*;

/// The batches of `a` and `b`, then `m`, `n` and `k`; and the layouts of `a`, `b` and `c`.
type Shape = ([usize; 5], [Layout; 3]);

const SHAPES: [Shape; 7] = [
    ([1, 1, 0, 8, 8], [Rows; 3]),
    ([1, 1, 3, 5, 0], [Rows; 3]),
    ([1, 1, 1, 1, 1], [Rows; 3]),
    ([2, 2, 64, 64, 32], [Rows; 3]),
    ([1, 2, 24, 72, 40], [Columns, Rows, Columns]),
    ([3, 1, 17, 8, 104], [Rows, Columns, Sparse]),
    ([1, 1, 66, 13, 19], [Sparse, Columns, Rows]),
];

/// Enough for the large tiles, for tuning, and for several tiles in one block.
const LARGE_SHAPES: [Shape; 6] = [
    ([1, 1, 1160, 2056, 328], [Rows; 3]),
    ([1, 1, 1160, 2056, 72], [Columns, Rows, Rows]),
    ([1, 1, 1160, 2056, 72], [Rows, Columns, Columns]),
    ([3, 1, 1160, 776, 16], [Columns, Columns, Rows]),
    ([2, 2, 1025, 1031, 75], [Sparse, Rows, Rows]),
    ([1, 1, 3000, 4352, 136], [Rows; 3]),
];

/// A batch on the device, with its elements in row-major order on the host.
struct Batch<T: Pod> {
    values: Vec<T>,
    buffer: NdBuffer<T, 3>,
    layout: Layout,
}

impl<T: Pod> Batch<T> {
    fn new(
        queue: &Queue,
        shape: [usize; 3],
        layout: Layout,
        seed: u64,
        make: fn(f64) -> T,
    ) -> Check<Self> {
        let ([count, rows, columns], mut rng) = (shape, fastrand::Rng::with_seed(seed));
        let values =
            Vec::from_iter((0..count * rows * columns).map(|_| make(200.0 * rng.f64() - 100.0)));
        let buffer = queue.zeros_nd(match layout {
            Rows => shape,
            Columns => [count, columns, rows],
            Sparse => [count, rows, 2 * columns + 1],
        })?;
        let mut batch = Self { values, buffer, layout };
        let dense = queue.upload_nd(shape, &batch.values)?;
        queue.copy(&dense, batch.view()?)?;
        Ok(batch)
    }

    fn view(&mut self) -> dx_runtime::Result<NdViewMut<'_, T, 3>> {
        let whole = self.buffer.view_mut();
        match self.layout {
            Rows => Ok(whole),
            Columns => whole.permuted_axes([0, 2, 1]),
            Sparse => whole.slice((.., .., 1..))?.step_by(2, 2),
        }
    }
}

/// The device's own plan, and the one with the other choice about tensor cores if it can run that.
fn plans(queue: &Queue) -> Vec<Plan> {
    let own = Plan::of(queue.device());
    if own.tensor_cores {
        vec![own, Plan { tensor_cores: false, ..own }]
    } else if queue.device().backend() == Backend::Cpu {
        vec![own, Plan { gpu: true, tensor_cores: true, ..own }]
    } else {
        vec![own]
    }
}

/// Runs `multiply` for every shape and plan. `expect` computes an element of `c` from its row of
/// `a`, its column of `b`, its old value and its index.
fn check<T: Pod, U: Pod + PartialEq + Debug>(
    queue: &Queue,
    factor: fn(f64) -> T,
    output: fn(f64) -> U,
    multiply: impl Fn(&mut Primitives, Operands<'_, T, U>) -> dx_runtime::Result<()>,
    expect: impl Fn(&[T], &[T], U, [usize; 3]) -> U,
) -> Check {
    let own = Plan::of(queue.device());
    let mut runs = Vec::from_iter(plans(queue).into_iter().map(|plan| (plan, &SHAPES[..])));
    if own.tensor_cores {
        runs.push((own, &LARGE_SHAPES[..]));
    }
    for (plan, shapes) in runs {
        let mut primitives = Primitives::__with_plan(queue, plan);
        for shape @ &([a_count, b_count, m, n, k], layouts) in shapes {
            let mut a = Batch::new(queue, [a_count, m, k], layouts[0], 1, factor)?;
            let mut b = Batch::new(queue, [b_count, k, n], layouts[1], 2, factor)?;
            let mut c = Batch::new(queue, [a_count.max(b_count), m, n], layouts[2], 3, output)?;
            multiply(&mut primitives, (a.view()?.view(), b.view()?.view(), c.view()?))?;
            let found = queue.download(c.view()?)?;
            for i in sampled_indices(found.len()) {
                let index @ [batch, row, column] = [i / n / m, i / n % m, i % n];
                let row = &a.values[(batch % a_count * m + row) * k..][..k];
                let column = Vec::from_iter(
                    (0..k).map(|x| b.values[(batch % b_count * k + x) * n + column]),
                );
                let wanted = expect(row, &column, c.values[i], index);
                assert_eq!(found[i], wanted, "at {index:?} of {shape:?}, with {plan:?}");
            }
        }
    }
    Ok(())
}

/// About 9000 of the indices below `len`, or all. An odd step visits every position in a tile.
fn sampled_indices(len: usize) -> impl Iterator<Item = usize> {
    (0..len).rev().step_by((len / 9000) | 1)
}

/// A dot product as tensor cores round it. The cases of `tiles::hardware` check `add_products`
/// against a GPU's recorded results.
fn half_sum<T: Factor<Sum = f32> + Default>(row: &[T], column: &[T]) -> f32 {
    let padded = |part: &[T]| core::array::from_fn(|k| part.get(k).copied().unwrap_or_default());
    let steps = row.chunks(16).zip(column.chunks(16));
    steps.fold(0.0, |sum, (a, b)| T::add_products(sum, &padded(a), &padded(b)))
}

fn of_bf16(queue: &Queue) -> Check {
    check(queue, bf16::from_f64, bf16::from_f64, gemm_calls::of_bf16, |row, column, _, _| {
        bf16::from_f32(half_sum(row, column))
    })
}

fn of_f16(queue: &Queue) -> Check {
    let add_bias = |primitives: &mut Primitives, operands: Operands<'_, f16, f32>, len: usize| {
        let bias = queue.upload(&Vec::from_iter((0..len).map(|column| column as f32)))?;
        gemm_calls::with_bias(primitives, operands, &bias)
    };
    // A panic in the epilogue must leave no thread waiting.
    let side = if queue.device().info().tensor_cores { 4096 } else { 40 };
    let (x, mut c) = (queue.zeros_nd([1, side, 8])?, queue.zeros_nd([1, side, side])?);
    let operands = (x.view(), x.view().permuted_axes([0, 2, 1])?, c.view_mut());
    add_bias(&mut Primitives::new(queue), operands, 35)?;
    rejected(queue.wait(), ErrorKind::Panic, "out of bounds");

    check(
        queue,
        f16::from_f64,
        |x| x as f32,
        |primitives, (a, b, c)| {
            let columns = c.shape()[2];
            add_bias(primitives, (a, b, c), columns)
        },
        |row, column, old, index| half_sum(row, column) + index[2] as f32 - old,
    )
}

fn of_bytes(queue: &Queue) -> Check {
    check(
        queue,
        |x| x as i8,
        |x| x as i32,
        gemm_calls::of_bytes,
        |row, column, _, _| {
            row.iter().zip(column).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
        },
    )
}

fn of_singles(queue: &Queue) -> Check {
    check(
        queue,
        |x| x as f32,
        |x| x as u16,
        gemm_calls::with_mix,
        |row, column, old, index| {
            mix(row.iter().zip(column).fold(0.0, |sum, (a, &b)| a.mul_add(b, sum)), old, index)
        },
    )
}

fn of_doubles(queue: &Queue) -> Check {
    check(
        queue,
        |x| x,
        |x| x,
        gemm_calls::of_doubles,
        |row, column, _, _| row.iter().zip(column).fold(0.0, |sum, (a, &b)| a.mul_add(b, sum)),
    )?;
    // The sum is -0, which the steps that pad `k` must not turn into 0.
    let (a, b) = (queue.upload_nd([1, 1], &[1e-200])?, queue.upload_nd([1, 1], &[-1e-200])?);
    let mut c = queue.zeros_nd::<f64, 2>([1, 1])?;
    Primitives::new(queue).gemm_nd(&a, &b, &mut c)?;
    assert_eq!(queue.download(&c)?[0].to_bits(), (-0.0f64).to_bits());
    Ok(())
}

/// Gives each axis of each factor a stride of 0 in turn. The elements are small integers, so every
/// sum is exact in `T`.
fn check_broadcasts<T: Pod + PartialEq + Debug>(
    queue: &Queue,
    from_f64: fn(f64) -> T,
    multiply: impl Fn(&mut Primitives, Operands<'_, T, T>) -> dx_runtime::Result<()>,
) -> Check {
    const BATCHES: usize = 2;
    const K: usize = 8;
    // Hopper's bulk copies, which take no stride of 0, serve only products that fill the GPU.
    let side = if Plan::of(queue.device()).tensor_cores { 1536 } else { 24 };
    let len = BATCHES * side * K;
    let values = Vec::from_iter(inputs::random(2 * len).iter().map(|x| f64::from(x % 7) - 3.0));
    let buffer = queue.upload(&Vec::from_iter(values.iter().copied().map(from_f64)))?;
    let element = |start: usize, strides: [usize; 3], index: [usize; 3]| {
        values[start + (0..3).map(|axis| index[axis] * strides[axis]).sum::<usize>()]
    };
    for plan in plans(queue) {
        let mut primitives = Primitives::__with_plan(queue, plan);
        for (factor, axis) in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)] {
            let mut strides = [[side * K, K, 1], [K * side, side, 1]];
            strides[factor][axis] = 0;
            let [a_strides, b_strides] = strides;
            let a = buffer.view(..len)?.strided([BATCHES, side, K], a_strides)?;
            let b = buffer.view(len..)?.strided([BATCHES, K, side], b_strides)?;
            let mut c = queue.filled_nd([BATCHES, side, side], from_f64(1000.0))?;
            multiply(&mut primitives, (a, b, c.view_mut()))?;
            let found = queue.download(&c)?;
            for i in sampled_indices(found.len()) {
                let index @ [batch, row, column] = [i / side / side, i / side % side, i % side];
                let term = |k| {
                    element(0, a_strides, [batch, row, k])
                        * element(len, b_strides, [batch, k, column])
                };
                let wanted = from_f64((0..K).map(term).sum());
                assert_eq!(found[i], wanted, "at {index:?}, with strides {strides:?} and {plan:?}");
            }
        }
    }
    Ok(())
}

/// Between them, the two types reach each way in which `gemm_nd` prepares its factors.
fn with_a_broadcast_factor(queue: &Queue) -> Check {
    check_broadcasts(queue, bf16::from_f64, gemm_calls::of_bf16)?;
    check_broadcasts(queue, |x| x, gemm_calls::of_doubles)
}

fn is_recorded(queue: &Queue) -> Check {
    let side = if queue.device().info().tensor_cores { 2048 } else { 9 };
    let (mut x, mut c) = (queue.zeros_nd([side, 5])?, queue.zeros_nd::<bf16, 2>([side, side])?);
    let mut recording = queue.recording();
    Primitives::new(queue).record(&mut recording).gemm_nd(
        &x,
        x.view().permuted_axes([1, 0])?,
        &mut c,
    )?;
    let mut replay = recording.finish()?;
    for value in [2.0, 3.0] {
        queue.fill(&mut x, bf16::from_f32(value))?;
        replay.run()?;
        same(&queue.download(&c)?, vec![bf16::from_f32(5.0 * value * value); side * side]);
    }
    Ok(())
}

fn wrong_shapes_are_refused(queue: &Queue) -> Check {
    let (x, mut c) = (queue.zeros_nd::<i8, 3>([2, 3, 4])?, queue.filled_nd([3, 3, 3], 9i32)?);
    let mut primitives = Primitives::new(queue);
    rejected(primitives.gemm_nd(&x, &x, &mut c), ErrorKind::InvalidArgument, "3x4 by 3x4 into 3x3");
    let transposed = x.view().permuted_axes([0, 2, 1])?;
    let outcome = primitives.gemm_nd(&x, transposed, &mut c);
    rejected(outcome, ErrorKind::InvalidArgument, "batches of 2 and 2 matrices for 3");
    same(&queue.download(&c)?, [9; 27]);
    Ok(())
}
