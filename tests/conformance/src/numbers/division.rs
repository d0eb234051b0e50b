//! `f32` division and square root, which dx computes itself on a device that does not round them.

use dx_std::prelude::*;

#[dx_global]
fn divide(pairs: &[[f32; 2]], out: Split<[f32; 3]>) {
    for (i, out) in out {
        let [a, b] = pairs[i];
        *out = [a / b, 1.0 / b, a.abs().sqrt()];
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![rounds_correctly];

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
