//! Every `DxAtomic` operation, for each type, in global and shared memory.

use dx_std::Scalar;
use dx_std::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Load,
    Store,
    Swap,
    Exchange,
    Update,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

const OPS: [Op; 12] = {
    use Op::*;
    [Load, Store, Swap, Exchange, Update, Add, Sub, Min, Max, And, Or, Xor]
};

trait Number: Scalar {
    const OPS: &[Op];
    /// The operation in plain Rust: the new value.
    fn model(self, op: Op, operand: Self) -> Self;
    fn bitwise(atomic: &DxAtomic<Self>, op: Op, operand: Self) -> Self;
    /// The value's bits, with all NaNs counted as one.
    fn key(self) -> u64;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const OPS: &[Op] = &OPS;
            fn model(self, op: Op, x: Self) -> Self {
                match op {
                    Op::Update => self.wrapping_mul(3).wrapping_add(x),
                    Op::Add => self.wrapping_add(x),
                    Op::Sub => self.wrapping_sub(x),
                    Op::Min => self.min(x),
                    Op::Max => self.max(x),
                    Op::And => self & x,
                    Op::Or => self | x,
                    Op::Xor => self ^ x,
                    Op::Load => self,
                    Op::Store | Op::Swap | Op::Exchange => x,
                }
            }
            fn bitwise(atomic: &DxAtomic<Self>, op: Op, x: Self) -> Self {
                match op {
                    Op::And => atomic.fetch_and(x),
                    Op::Or => atomic.fetch_or(x),
                    _ => atomic.fetch_xor(x),
                }
            }
            fn key(self) -> u64 {
                self as u64
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const OPS: &[Op] = OPS.split_at(Op::And as usize).0;
            fn model(self, op: Op, x: Self) -> Self {
                match op {
                    Op::Update => self * 0.5 + x,
                    Op::Add => self + x,
                    Op::Sub => self - x,
                    Op::Min => self.min(x),
                    Op::Max => self.max(x),
                    Op::Load => self,
                    _ => x,
                }
            }
            fn bitwise(_: &DxAtomic<Self>, _: Op, _: Self) -> Self {
                unreachable!()
            }
            fn key(self) -> u64 {
                if self.is_nan() { u64::MAX } else { self.to_bits() as u64 }
            }
        }
    )*};
}

integers!(u32, i32, u64, i64, usize, isize);
floats!(f32, f64);

/// The old value, and 1 if the operation took place.
#[dx_device]
fn apply<T: Number>(atomic: &DxAtomic<T>, op: Op, [x, expected]: [T; 2]) -> (T, u32) {
    let old = match op {
        Op::Exchange => {
            return atomic
                .compare_exchange(expected, x)
                .map_or_else(|old| (old, 0), |old| (old, 1));
        }
        Op::Load => atomic.load(),
        Op::Store => {
            let old = atomic.load();
            atomic.store(x);
            old
        }
        Op::Swap => atomic.swap(x),
        Op::Update => atomic.update(|old| old.model(Op::Update, x)),
        Op::Add => atomic.fetch_add(x),
        Op::Sub => atomic.fetch_sub(x),
        Op::Min => atomic.fetch_min(x),
        Op::Max => atomic.fetch_max(x),
        Op::And | Op::Or | Op::Xor => T::bitwise(atomic, op, x),
    };
    (old, 1)
}

/// Thread `i` works on `global[i % slots]`, and on the same slot of its block's part of `shared`.
#[dx_global(block = 64, T = [u32, i32, u64, i64, usize, isize, f32, f64])]
fn operate<T: Number>(
    op: usize,
    slots: usize,
    operands: &[[T; 2]],
    global: &[DxAtomic<T>],
    shared: &[DxCell<T>],
    old: &[DxCell<[T; 2]>],
    done: &[DxCell<[u32; 2]>],
) {
    let (tile, t, i) = (dx_shared!([DxAtomic<T>; 64]), dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].store(shared[i].get());
    dx_syncthreads!();
    let far = apply(&global[i % slots], OPS[op], operands[i]);
    let near = apply(&tile[t % slots], OPS[op], operands[i]);
    dx_syncthreads!();
    shared[i].set(tile[t].load());
    old[i].set([far.0, near.0]);
    done[i].set([far.1, near.1]);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        on_u32,
        on_i32,
        on_u64,
        on_i64,
        on_usize_and_isize,
        on_f32,
        on_f64,
        subnormals,
        zeros_differ_in_an_exchange
    ];

    const LEN: usize = 1024;

    /// Checks that each slot went through its threads' operations one at a time: every value that
    /// it held was either replaced by exactly one operation, or is its last.
    fn run<T: Number>(
        queue: &Queue,
        op: Op,
        slots: usize,
        start: &[T],
        operands: &[[T; 2]],
    ) -> Check {
        let (mut global, mut shared) = (queue.upload(start)?, queue.upload(start)?);
        let (mut old, mut done) = (queue.zeros(LEN)?, queue.zeros(LEN)?);
        let args = (
            op as usize,
            slots,
            &queue.upload(operands)?,
            &mut global,
            &mut shared,
            &mut old,
            &mut done,
        );
        queue.launch(Launch::cover(LEN), operate::<T>, args)?;
        let (old, done) = (queue.download(&old)?, queue.download(&done)?);

        for (space, name, end) in [(0, "global", &global), (1, "shared", &shared)] {
            let mut made: Vec<_> = start.iter().map(|value| value.key()).enumerate().collect();
            let mut seen: Vec<_> =
                queue.download(end)?.iter().map(|value| value.key()).enumerate().collect();
            let mut folded = start.to_vec();
            for (i, &[x, expected]) in operands.iter().enumerate() {
                let slot = if space == 0 { i % slots } else { i - i % 64 + i % 64 % slots };
                let old = old[i][space];
                let applies = op != Op::Exchange || old.key() == expected.key();
                assert_eq!(
                    done[i][space],
                    u32::from(applies),
                    "{op:?} in {name} memory, thread {i}"
                );
                seen.push((slot, old.key()));
                made.push((slot, if applies { old.model(op, x) } else { old }.key()));
                folded[slot] = folded[slot].model(op, x);
            }
            // These often change nothing, so a lost update could pass the check below. They
            // commute, so the final values are known.
            if matches!(op, Op::Min | Op::Max | Op::And | Op::Or) {
                same(&seen[..LEN], folded.iter().map(|value| value.key()).enumerate());
            }
            made.sort();
            seen.sort();
            let wrong = made.iter().zip(&seen).find(|(made, seen)| made != seen);
            assert_eq!(
                wrong, None,
                "{op:?} on {slots} slots of {name} memory: (slot, bits) made and seen"
            );
        }
        Ok(())
    }

    fn every_op<T: Number>(queue: &Queue, edges: &[T], random: fn(u64) -> T) -> Check {
        let mut rng = inputs::rng();
        let mut any = || random(rng.u64(..));
        let (mut start, mut operands): (Vec<_>, Vec<_>) =
            (0..LEN).map(|_| (any(), [any(), any()])).unzip();
        operands
            .iter_mut()
            .zip(&start)
            .step_by(3)
            .for_each(|(operands, &value)| operands[1] = value);
        for &op in T::OPS.iter().filter(|&&op| op != Op::Store) {
            run(queue, op, 1, &start, &operands)?;
            run(queue, op, 5, &start, &operands)?;
        }
        // Then a slot for each thread, and every pair of edges.
        for i in 0..edges.len().pow(2) {
            let (value, x) = (edges[i / edges.len()], edges[i % edges.len()]);
            (start[i], operands[i]) = (value, [x, if i % 2 == 0 { value } else { x }]);
        }
        T::OPS.iter().try_for_each(|&op| run(queue, op, LEN, &start, &operands))
    }

    fn on_u32(queue: &Queue) -> Check {
        every_op(queue, &[0, 1, (1 << 31) - 1, 1 << 31, u32::MAX], |bits| bits as u32)
    }

    fn on_i32(queue: &Queue) -> Check {
        every_op(queue, &[0, 1, -1, i32::MIN, i32::MAX], |bits| bits as i32)
    }

    fn on_u64(queue: &Queue) -> Check {
        every_op(queue, &[0, 1, (1 << 32) - 1, 1 << 32, (1 << 63) - 1, 1 << 63, u64::MAX], |bits| {
            bits
        })
    }

    fn on_i64(queue: &Queue) -> Check {
        every_op(queue, &[0, 1, -1, 1 << 31, -1 << 32, i64::MIN, i64::MAX], |bits| bits as i64)
    }

    fn on_usize_and_isize(queue: &Queue) -> Check {
        every_op(queue, &[0, 1, usize::MAX], |bits| bits as usize)?;
        every_op(queue, &[0, -1, isize::MIN], |bits| bits as isize)
    }

    fn on_f32(queue: &Queue) -> Check {
        let edges =
            [0.0, 1.0, -1.0, 1e-8, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -2.5];
        every_op(queue, &edges, |bits| bits as i32 as f32 / 1000.0)
    }

    fn on_f64(queue: &Queue) -> Check {
        let edges =
            [0.0, 1.0, -1.0, 5e-324, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -2.5];
        every_op(queue, &edges, |bits| bits as i64 as f64 / 1000.0)
    }

    /// NVIDIA's own atomic `f32` sum would flush them.
    fn subnormals(queue: &Queue) -> Check {
        let (start, operands) = ([3e-45f32; LEN], [[-1e-40, 3e-45]; LEN]);
        for op in [Op::Swap, Op::Exchange, Op::Update, Op::Min, Op::Max] {
            run(queue, op, LEN, &start, &operands)?;
        }
        // Every pair of values around the magnitude from which dx uses the hardware's atomic add.
        let edge = 2f32.powi(-100);
        let sizes = [0.0, 3e-45, 1.1e-38, f32::MIN_POSITIVE, edge.next_down(), edge, 1.0];
        let values = Vec::from_iter(sizes.into_iter().flat_map(|x| [x, -x]));
        for &operand in &values {
            let start: [f32; LEN] = core::array::from_fn(|i| values[i % values.len()]);
            let (mut global, mut shared) = (queue.upload(&start)?, queue.upload(&start)?);
            let (mut old, mut done) = (queue.zeros(LEN)?, queue.zeros(LEN)?);
            let operands = queue.upload(&[[operand, 0.0]; LEN])?;
            let args =
                (Op::Add as usize, LEN, &operands, &mut global, &mut shared, &mut old, &mut done);
            queue.launch(Launch::cover(LEN), operate::<f32>, args)?;
            for sums in [queue.download(&global)?, queue.download(&shared)?] {
                let bits = Vec::from_iter(sums.into_iter().map(f32::to_bits));
                same(&bits, start.map(|start| (start + operand).to_bits()));
            }
        }
        Ok(())
    }

    fn zeros_differ_in_an_exchange(queue: &Queue) -> Check {
        run(queue, Op::Exchange, LEN, &[0.0f32; LEN], &[[1.0, -0.0]; LEN])?;
        run(queue, Op::Exchange, LEN, &[-0.0f64; LEN], &[[1.0, 0.0]; LEN])
    }
}
