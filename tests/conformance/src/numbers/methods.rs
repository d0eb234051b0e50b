//! A float's method means one thing in both builds, and the inexact ones are `math`'s.

use dx_std::prelude::*;
#[expect(unused_imports, reason = "the usual `no_std` idiom, over which std's methods win")]
use num_traits::Float as _;

use crate::mirror::Record;

/// A trait whose method differs from std's of that name.
mod own_trait {
    #[expect(dead_code, reason = "std's method wins in both builds")]
    trait Glsl {
        fn fract(self) -> Self;
    }

    impl Glsl for f32 {
        fn fract(self) -> f32 {
            self - dx_std::math::floor(self)
        }
    }

    pub fn wrap(x: f32) -> f32 {
        x.fract()
    }
}

fn with_a_trait_in_scope([x, ..]: [f32; 3], out: &mut impl Record) {
    record!(out, own_trait::wrap(x), own_trait::wrap(-4.25));
}

mirrored! {
    with_a_trait_in_scope: [f32; 3] = inputs::singles();
}

#[dx_device]
fn damped(x: &f32) -> f32 {
    x.cos() * (-x.abs()).exp()
}

#[dx_global]
fn wave(x: &[f32], out: Split<[f32; 5]>) {
    for (i, out) in out {
        let wide = f64::from(x[i]).tanh().ln_1p().to_bits() as u16;
        let mut sum = 0.0;
        dx_unroll!(for n in 0..2 {
            sum += x[i].powi(n as i32 + 2);
        });
        let [by_path] = [x[i]].map(f32::atan);
        *out = [x[i].sin() * x[i].exp(), damped(&x[i]), by_path, sum, wide.into()];
    }
}

/// No macro sees this, as none sees a dependency's code.
#[inline(never)]
fn unmarked(y: f64) -> [f64; 12] {
    #[rustfmt::skip]
    let all = [
        y.sin(), y.exp_m1(), y.ln_1p(), y.log10(), y.sinh(), y.cosh(), y.cbrt(), y.powi(y as i32),
        y.powf(0.3), y.asinh(), y.log(3.0), (y as f32).tan().into(),
    ];
    all
}

#[dx_global(platform_math)]
fn loose(x: &[f32], out: Split<[f64; 12]>) {
    for (i, out) in out {
        *out = unmarked(x[i].into());
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![inexact_methods_are_maths, platform_math_allows_std_anywhere];

    fn arguments() -> Vec<f32> {
        Vec::from_iter((1..=1000).map(|i| i as f32 * 0.0137))
    }

    fn inexact_methods_are_maths(queue: &Queue) -> Check {
        let (x, mut out) = (arguments(), queue.zeros(1000)?);
        queue.launch(Launch::cover(x.len()), wave, (&queue.upload(&x)?, &mut out))?;
        let want = x.iter().map(|&x| {
            let wide = math::ln_1p(math::tanh(f64::from(x))).to_bits() as u16;
            let (wave, damped) = (math::sin(x) * math::exp(x), math::cos(x) * math::exp(-x));
            [wave, damped, math::atan(x), x * x + x * (x * x), wide.into()]
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn platform_math_allows_std_anywhere(queue: &Queue) -> Check {
        let (x, mut out) = (arguments(), queue.zeros(1000)?);
        queue.launch(Launch::cover(x.len()), loose, (&queue.upload(&x)?, &mut out))?;
        for (found, x) in queue.download(&out)?.into_iter().zip(x) {
            let of_std = unmarked(x.into());
            if queue.device().backend() == Backend::Cpu {
                assert_eq!(found, of_std);
            } else {
                assert_eq!(found[0], math::sin(f64::from(x)));
            }
            for (i, (found, want)) in found.into_iter().zip(of_std).enumerate() {
                let tolerance = if i == 11 { 1e-6 } else { 1e-14 };
                assert!((found - want).abs() <= tolerance * want.abs(), "{i}: {found}, not {want}");
            }
        }
        Ok(())
    }
}
