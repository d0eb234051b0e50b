//! `math::fast` is close to the truth.

use dx_std::math::fast;
use dx_std::prelude::*;

/// Each input is an angle, an exponent and a positive number.
#[dx_global]
fn approximate(x: &[[f32; 3]], out: Split<[f32; 11]>) {
    for (i, out) in out {
        let [angle, power, size] = x[i];
        *out = [
            fast::sin(angle),
            fast::cos(angle),
            fast::tanh(power),
            fast::ln(size),
            fast::log2(size),
            fast::exp(power),
            fast::exp2(power),
            fast::sqrt(size),
            fast::rsqrt(size),
            fast::recip(size),
            fast::div(power, size),
        ];
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![within_tolerance];

    fn within_tolerance(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        let mut within = |limit: f32| (rng.f32() * 2.0 - 1.0) * limit;
        let mut x = vec![[0.0, 0.0, 1.0]];
        x.extend((0..2000).map(|_| [within(3.1), within(10.0), within(30.0).exp2()]));
        let mut out = queue.zeros(x.len())?;
        queue.launch(Launch::cover(x.len()), approximate, (&queue.upload(&x)?, &mut out))?;

        for (x, got) in x.iter().zip(queue.download(&out)?) {
            let [angle, power, size] = x.map(f64::from);
            // The last number is the size below which the error counts as absolute.
            let want = [
                ("sin", angle.sin(), 1.0),
                ("cos", angle.cos(), 1.0),
                ("tanh", power.tanh(), 1.0),
                ("ln", size.ln(), 1.0),
                ("log2", size.log2(), 1.0),
                ("exp", power.exp(), 0.0),
                ("exp2", power.exp2(), 0.0),
                ("sqrt", size.sqrt(), 0.0),
                ("rsqrt", size.sqrt().recip(), 0.0),
                ("recip", size.recip(), 0.0),
                ("div", power / size, 0.0),
            ];
            for (got, (name, want, floor)) in got.into_iter().zip(want) {
                let error = (f64::from(got) - want).abs();
                assert!(
                    error <= 4e-6 * want.abs().max(floor),
                    "{name} of {x:?} is {got}, not {want}"
                );
            }
        }
        Ok(())
    }
}
