//! Products whose factors come from buffers and from shared memory, as they lie and transposed.

use dx_std::prelude::*;
use dx_std::tile::{Factor, Left, Right, Tile};
use dx_std::{Pipeline, Window};
use half::bf16;

const SIDE: usize = 48;

/// Two warps each make 16 by 32 elements of `x · x + xᵀ · xᵀ`, over the last 32 of `k`. The second
/// term is from shared memory, and so is the first if `corner` is not 0.
#[dx_global(block = 64, T = [i8, f64, bf16])]
fn both_ways<T: Factor<Sum: Default>>(
    corner: usize,
    x: NdSlice<T, 2>,
    out: NdSlice<DxCell<T::Sum>, 2>,
) {
    let shared = dx_shared!([[T; SIDE]; SIDE]);
    for i in (dx_thread_idx_x!()..SIDE * SIDE).step_by(64) {
        shared[i / SIDE][i % SIDE].set(x[[i / SIDE, i % SIDE]]);
    }
    dx_syncthreads!();
    let (row, transposed) = (16 * warp::id(), NdSlice::from(shared).transposed());
    let (left, right) = if corner == 0 {
        (Left::<T, 16, 32>::load(x, [row, 16]), Right::load(x, [16, 0]))
    } else {
        (Left::load(shared, [row, 16]), Right::load(shared, [16, corner]))
    };
    let mut sums = Tile::<T::Sum, 16, 32>::splat(Default::default());
    sums.add_product(&left, &right);
    sums.add_product(
        &Left::<T, 16, 32>::load(transposed, [row, 16]),
        &Right::load(transposed, [16, corner]),
    );
    sums.store(out, [row, 0]);
}

#[dx_global]
fn misused(lanes: usize, column: usize, x: NdSlice<i8, 2>, out: NdSlice<DxCell<i32>, 2>) {
    if warp::lane_id() >= lanes {
        return;
    }
    let mut sums = Tile::<i32, 16, 16>::splat(0);
    let left = Left::<i8, 16, 16>::load(x, [0, column]);
    sums.add_product(&left, &Right::from_fn(|_| 1));
    sums.store(out, [0, 0]);
}

/// The lanes past the end of `checked` panic before their warp loads from shared memory and
/// multiplies.
#[dx_global(block = 32)]
fn after_a_panic(checked: &[u32], x: NdSlice<bf16, 2>, out: NdSlice<DxCell<f32>, 2>) {
    let mut stages = Pipeline::<2, _>::new(2, |_| Window::<_, 16, 16>::new(x, [0, 0]));
    let mut sums = Tile::<f32, 16, 16>::splat(0.0);
    while let Some(x) = stages.next() {
        let offset = checked[dx_thread_idx_x!()] as f32;
        sums.add_product(&Left::<bf16, 16, 16>::load(x, [0, 0]), &Right::load(x, [0, 0]));
        sums = sums.map(|sum| sum + offset);
    }
    sums.store(out, [0, 0]);
}

#[dx_host]
mod check {
    use core::fmt::Debug;

    use super::*;
    use crate::harness::*;

    cases![of_bytes, of_doubles, of_bf16, misuse_panics, a_lanes_own_panic_is_reported];

    fn check<T: Factor<Sum: Default + PartialEq + Debug>>(
        queue: &Queue,
        from_word: fn(u32) -> T,
        add: fn(T::Sum, T, T) -> T::Sum,
    ) -> Check {
        let x = Vec::from_iter(inputs::random(SIDE * SIDE).into_iter().map(from_word));
        let (on_device, mut out) = (queue.upload_nd([SIDE; 2], &x)?, queue.zeros_nd([32, 32])?);
        // The last corner is not aligned.
        for corner in [0, 8, 3] {
            queue.launch(Launch::new(1, 64), both_ways::<T>, (corner, &on_device, &mut out))?;
            let element = |i: usize| {
                let (row, column) = (i / 32, corner + i % 32);
                let plain = (16..SIDE).map(|k| (x[row * SIDE + k], x[k * SIDE + column]));
                let transposed = (16..SIDE).map(|k| (x[k * SIDE + row], x[column * SIDE + k]));
                plain.chain(transposed).fold(Default::default(), |sum, (a, b)| add(sum, a, b))
            };
            same(&queue.download(&out)?, (0..32 * 32).map(element));
        }
        Ok(())
    }

    fn of_bytes(queue: &Queue) -> Check {
        check(queue, |word| word as i8, |sum, a, b| sum + i32::from(a) * i32::from(b))
    }

    fn of_doubles(queue: &Queue) -> Check {
        check(queue, |word| f64::from(word as i32) / 3.0, |sum, a, b| a.mul_add(b, sum))
    }

    /// Sums of small integers are exact.
    fn of_bf16(queue: &Queue) -> Check {
        check(queue, |word| bf16::from(word as i8), |sum, a, b| sum + a.to_f32() * b.to_f32())
    }

    fn a_lanes_own_panic_is_reported(queue: &Queue) -> Check {
        let (x, mut out) = (queue.filled_nd([16, 16], bf16::ONE)?, queue.zeros_nd([16, 16])?);
        queue.launch(Launch::new(1, 32), after_a_panic, (&queue.zeros(27)?, &x, &mut out))?;
        rejected(queue.wait(), ErrorKind::Panic, "index out of bounds");
        let mut out = queue.zeros_nd([16, 16])?;
        queue.launch(Launch::new(1, 32), after_a_panic, (&queue.zeros(32)?, &x, &mut out))?;
        same(&queue.download(&out)?, [32.0; 256]);
        Ok(())
    }

    fn misuse_panics(queue: &Queue) -> Check {
        let (x, mut out) = (queue.filled_nd([16, 20], 3i8)?, queue.zeros_nd([16, 16])?);
        for (threads, lanes, column, words) in [
            (32, 32, 5, "tile out of bounds"),
            (32, 32, usize::MAX - 3, "tile out of bounds"),
            (32, 31, 0, "all 32 lanes"),
            (20, 32, 0, "all 32 lanes"),
        ] {
            queue.launch(Launch::new(1, threads), misused, (lanes, column, &x, &mut out))?;
            rejected(queue.wait(), ErrorKind::Panic, words);
        }
        let mut out = queue.zeros_nd([16, 16])?;
        queue.launch(Launch::new(1, 32), misused, (32usize, 4usize, &x, &mut out))?;
        same(&queue.download(&out)?, [48; 256]);
        Ok(())
    }
}
