//! `f32` division and square root, which dx computes itself on a device that does not round them,
//! and on NVIDIA's GPUs where several are close together.

use dx_std::prelude::*;

#[dx_global]
fn divide(pairs: &[[f32; 2]], out: Split<[f32; 3]>) {
    for (i, out) in out {
        let [a, b] = pairs[i];
        *out = [a / b, 1.0 / b, a.abs().sqrt()];
    }
}

/// The forms of [`sweep`].
const FORMS: usize = 7;
const PATTERNS_OF_A_THREAD: u32 = 1 << 12;

/// Gives each form every bit pattern, and counts the results that differ from those in `f64`. That
/// has enough bits that rounding twice does no harm. `one` keeps LLVM from using that fact itself.
#[dx_global]
fn sweep(one: f64, misses: &[DxAtomic<u32>]) {
    let quotient = |a: f32, b: f32| (f64::from(a) * one / f64::from(b)) as f32;
    let root = |x: f32| (f64::from(x) * one).sqrt() as f32;
    let first = dx_global_idx_x!() as u32 * PATTERNS_OF_A_THREAD;
    for bits in first..=first + (PATTERNS_OF_A_THREAD - 1) {
        let (x, hashed) = (f32::from_bits(bits), f32::from_bits(bits.wrapping_mul(0x9e37_79b1)));
        // One unusual operand would send a whole form to the slow path, so these are usual.
        let near = f32::from_bits(hashed.to_bits() >> 9 | 0x3f80_0000);
        let (below, above) = (near.next_down(), near.next_up());
        // The branch to the atomic keeps each form apart from the next.
        macro_rules! compare {
            ($form:literal, $got:expr, $want:expr) => {
                let is_same =
                    |(a, b): (f32, f32)| (a.to_bits() == b.to_bits()) | a.is_nan() & b.is_nan();
                if $got.into_iter().zip($want).fold(false, |differs, it| differs | !is_same(it)) {
                    misses[$form].fetch_or(1);
                }
            };
        }
        compare!(0, [1.0 / x], [quotient(1.0, x)]);
        compare!(1, [x.sqrt(), near.sqrt()], [root(x), root(near)]);
        compare!(2, [1.0 / (-x).sqrt()], [quotient(1.0, root(-x))]);
        compare!(3, [x / 3.0, x / -255.0], [quotient(x, 3.0), quotient(x, -255.0)]);
        compare!(4, [x / 3e38, 7.0 / x], [quotient(x, 3e38), quotient(7.0, x)]);
        compare!(
            5,
            [below, near, above].map(|a| a / x),
            [below, near, above].map(|a| quotient(a, x))
        );
        compare!(6, [x / hashed, 1.0 / near], [quotient(x, hashed), quotient(1.0, near)]);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![rounds_correctly, every_operand];

    fn every_operand(queue: &Queue) -> Check {
        if queue.device().info().compute_capability.is_none() {
            return Err(Stop::Skipped("only NVIDIA's GPUs refine their own estimates"));
        }
        let mut misses = queue.zeros(FORMS)?;
        let threads = (1 << 32) / PATTERNS_OF_A_THREAD as usize;
        queue.launch(Launch::new(threads / 256, 256), sweep, (1.0, &mut misses))?;
        same(&queue.download(&misses)?, [0; FORMS]);
        Ok(())
    }

    fn rounds_correctly(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        let mut pairs = Vec::new();
        for _ in 0..50_000 {
            let [a, b] = [(); 2].map(|()| f32::from_bits(rng.u32(..)));
            let (subnormal, near_one) = (f32::from_bits(rng.u32(..1 << 23)), 1.0 + rng.f32());
            // Products that are halfway between two floats give the hardest quotients and roots.
            let halfway = f64::from(near_one) + f64::from(f32::EPSILON) / 2.0;
            pairs.extend([[a, b], [subnormal, near_one], [a, subnormal]]);
            pairs.extend([[(halfway * f64::from(b)) as f32, b], [(halfway * halfway) as f32, a]]);
            // Only a subnormal quotient can be a tie.
            pairs.push([subnormal, (1 << rng.u32(..26)) as f32]);
        }
        let mut out = queue.zeros(pairs.len())?;
        queue.launch(Launch::cover(pairs.len()), divide, (&queue.upload(&pairs)?, &mut out))?;
        let bits =
            |results: [f32; 3]| results.map(|x| if x.is_nan() { u32::MAX } else { x.to_bits() });
        let got = Vec::from_iter(queue.download(&out)?.into_iter().map(bits));
        same(&got, pairs.iter().map(|&[a, b]| bits([a / b, 1.0 / b, a.abs().sqrt()])));
        Ok(())
    }
}
