//! Intrinsics that LLVM executed speculatively, on the undefined payload of a `None`.

use dx_std::prelude::*;

/// The first element has no predecessor to be combined with.
#[inline(always)]
fn combine<T: Copy>(mut chosen: u32, x: &[T; 32], op: impl Fn(T, T) -> T) -> Option<T> {
    let mut result = None;
    while chosen != 0 {
        let next = x[chosen.trailing_zeros() as usize % 32];
        result = Some(result.map_or(next, |so_far| op(so_far, next)));
        chosen &= chosen - 1;
    }
    result
}

#[dx_global]
fn extremes(masks: &[u32], x: &[f32], out: Split<[f32; 3]>) {
    let x = x.first_chunk().unwrap();
    for (i, out) in out {
        out[0] = combine(masks[i], x, math::max).unwrap_or(-1.0);
        out[1] = combine(masks[i], x, math::min).unwrap_or(-1.0);
        out[2] = combine(masks[i], x, |a, b| math::floor(a) + b).unwrap_or(-1.0);
    }
}

#[dx_global(block = 256)]
fn block_maximum(x: &[f32], out: &[DxCell<f32>]) {
    let t = dx_thread_idx_x!();
    out[t].set(block::reduce(x[t], math::max));
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![fold_from_none, maximum_of_a_block];

    fn fold_from_none(queue: &Queue) -> Check {
        let x = Vec::from_iter((0..32).map(|i| (i * 11 % 32) as f32));
        let masks = [0, 1, 6, 0x8000_0001, 0x1234_5678, u32::MAX];
        let mut out = queue.zeros(masks.len())?;
        let arguments = (&queue.upload(&masks)?, &queue.upload(&x)?, &mut out);
        queue.launch(Launch::cover(masks.len()), extremes, arguments)?;

        let expected = masks.map(|mask| {
            let chosen = || (0..32).filter(|i| mask >> i & 1 == 1).map(|i| x[i]);
            [f32::max, f32::min, |a, b| a + b].map(|op| chosen().reduce(op).unwrap_or(-1.0))
        });
        same(&queue.download(&out)?, expected);
        Ok(())
    }

    fn maximum_of_a_block(queue: &Queue) -> Check {
        let x = Vec::from_iter((0..256).map(|i| (i * 77 % 256) as f32));
        let mut out = queue.zeros::<f32>(256)?;
        queue.launch(Launch::new(1, 256), block_maximum, (&queue.upload(&x)?, &mut out))?;
        same(&queue.download(&out)?, [255.0; 256]);
        Ok(())
    }
}
