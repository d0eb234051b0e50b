//! Reductions and scans over a warp and over a block.

use dx_std::prelude::*;

trait Monoid: Pod {
    const IDENTITY: Self;
    fn then(self, next: Self) -> Self;
}

/// Float addition, whose bits depend on the grouping.
impl Monoid for f32 {
    const IDENTITY: Self = 0.0;
    fn then(self, next: Self) -> Self {
        self + next
    }
}

/// The map `x -> a * x + b`. Composing them is associative but not commutative.
#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Affine(u32, u32);

impl Monoid for Affine {
    const IDENTITY: Self = Self(1, 0);
    fn then(self, next: Self) -> Self {
        Self(next.0.wrapping_mul(self.0), next.0.wrapping_mul(self.1).wrapping_add(next.1))
    }
}

#[dx_global(T = [f32, Affine])]
fn over_warps<T: Monoid>(masks: &[u32], x: &[T], out: Split<[T; 3]>) {
    let (mask, value) = (masks[dx_global_idx_x!()], x[dx_global_idx_x!()]);
    if mask == 0 {
        return;
    }
    let results = [
        warp::reduce(mask, value, T::then),
        warp::inclusive_scan(mask, value, T::then),
        warp::exclusive_scan(mask, value, T::IDENTITY, T::then),
    ];
    out.into_iter().for_each(|(_, out)| *out = results);
}

#[dx_global(T = [f32, Affine])]
fn over_blocks<T: Monoid>(masks: &[u32], x: &[T], out: Split<[T; 3]>) {
    let Some((i, out)) = out.into_iter().next().filter(|&(i, _)| masks[i] != 0) else { return };
    *out = [
        block::reduce(x[i], T::then),
        block::inclusive_scan(x[i], T::then),
        block::exclusive_scan(x[i], T::IDENTITY, T::then),
    ];
}

#[dx_host]
mod check {
    use core::fmt::Debug;

    use super::*;
    use crate::block::lane_masks::{BLOCKS, LaneMasks, THREADS};
    use crate::harness::*;

    cases![
        warp_keeps_the_order,
        warp_float_bits,
        warp_with_exited_lanes,
        warp_with_masks,
        block_keeps_the_order,
        block_float_bits,
        block_with_exited_threads,
        block_of_1024_in_three_axes,
    ];

    trait Sample: Monoid + PartialEq + Debug {
        fn sample(word: u32) -> Self;
        /// The inclusive scan of one warp's values.
        fn scan(values: Vec<Self>) -> Vec<Self>;
    }

    impl Sample for Affine {
        fn sample(word: u32) -> Self {
            Self(word | 1, word.rotate_left(11))
        }

        fn scan(mut values: Vec<Self>) -> Vec<Self> {
            (1..values.len()).for_each(|i| values[i] = values[i - 1].then(values[i]));
            values
        }
    }

    impl Sample for f32 {
        fn sample(word: u32) -> Self {
            word as i32 as f32 / (1 << (word % 16)) as f32
        }

        /// A Hillis-Steele scan, which groups the additions as a warp does.
        fn scan(mut values: Vec<Self>) -> Vec<Self> {
            for step in [1, 2, 4, 8, 16] {
                (step..values.len()).rev().for_each(|i| values[i] += values[i - step]);
            }
            values
        }
    }

    /// The results of the threads in `warps`, whose totals are joined from left to right.
    fn model<T: Sample>(x: &[T], warps: &[Vec<usize>], want: &mut [[T; 3]]) {
        let mut before = T::IDENTITY;
        for warp in warps.iter().filter(|warp| !warp.is_empty()) {
            let mut previous = before;
            for (&i, within) in warp.iter().zip(T::scan(warp.iter().map(|&i| x[i]).collect())) {
                want[i] = [T::IDENTITY, before.then(within), previous];
                previous = want[i][1];
            }
            before = previous;
        }
        warps.iter().flatten().for_each(|&i| want[i][0] = before);
    }

    type Collective<T> = Kernel<(&'static [u32], &'static [T], Split<'static, [T; 3]>)>;

    /// Each of `groups` is the warps of one set of threads that combine their values.
    fn run<T: Sample>(
        queue: &Queue,
        launch: Launch,
        kernel: Collective<T>,
        masks: &[u32],
        groups: impl Iterator<Item = Vec<Vec<usize>>>,
    ) -> Check {
        let x: Vec<T> = inputs::random(masks.len()).into_iter().map(T::sample).collect();
        let mut want = vec![[T::sample(UNTOUCHED); 3]; x.len()];
        let mut out = queue.upload(&want)?;
        queue.launch(launch, kernel, (&queue.upload(masks)?, &queue.upload(&x)?, &mut out))?;
        groups.for_each(|warps| model(&x, &warps, &mut want));
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn warps<T: Sample>(queue: &Queue, all: Vec<LaneMasks>) -> Check {
        all.iter().try_for_each(|masks| {
            let groups = (0..masks.of_threads.len()).filter_map(|i| Some(vec![masks.group_of(i)?]));
            run(
                queue,
                Launch::new(BLOCKS, THREADS),
                Kernel::of(over_warps::<T>),
                &masks.of_threads,
                groups,
            )
        })
    }

    fn blocks_of<T: Sample>(queue: &Queue, size: Dim3, masks: &[u32]) -> Check {
        let (numbers, threads) = (Vec::from_iter(0..masks.len()), size.x * size.y * size.z);
        let running = |warp: &[usize]| warp.iter().copied().filter(|&i| masks[i] != 0).collect();
        let groups = numbers.chunks(threads).map(|block| block.chunks(32).map(running).collect());
        run(
            queue,
            Launch::new(masks.len() / threads, size),
            Kernel::of(over_blocks::<T>),
            masks,
            groups,
        )
    }

    fn blocks<T: Sample>(queue: &Queue, all: Vec<LaneMasks>) -> Check {
        all.iter().try_for_each(|masks| blocks_of::<T>(queue, THREADS.into(), &masks.of_threads))
    }

    fn warp_keeps_the_order(queue: &Queue) -> Check {
        warps::<Affine>(queue, LaneMasks::whole())
    }

    fn warp_float_bits(queue: &Queue) -> Check {
        warps::<f32>(queue, LaneMasks::whole())
    }

    fn warp_with_exited_lanes(queue: &Queue) -> Check {
        warps::<Affine>(queue, LaneMasks::with_exits())?;
        warps::<f32>(queue, LaneMasks::with_exits())
    }

    fn warp_with_masks(queue: &Queue) -> Check {
        warps::<Affine>(queue, LaneMasks::with_masks())?;
        warps::<f32>(queue, LaneMasks::with_masks())
    }

    fn block_keeps_the_order(queue: &Queue) -> Check {
        blocks::<Affine>(queue, LaneMasks::whole())
    }

    fn block_float_bits(queue: &Queue) -> Check {
        blocks::<f32>(queue, LaneMasks::whole())
    }

    fn block_with_exited_threads(queue: &Queue) -> Check {
        blocks::<Affine>(queue, LaneMasks::with_exits())?;
        blocks::<f32>(queue, LaneMasks::with_exits())
    }

    fn block_of_1024_in_three_axes(queue: &Queue) -> Check {
        blocks_of::<Affine>(queue, Dim3::new(8, 16, 8), &[warp::ALL; 2048])
    }
}
