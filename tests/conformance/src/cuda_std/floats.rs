//! `GpuFloat` and glam give the same bits on every backend, although std's methods are in scope.
//!
//! dx-cuda-std's own tests compare those bits with std's.

use cuda_std::glam::{Quat, Vec3, Vec4, Vec4Swizzles};
use cuda_std::{FloatExt, GpuFloat, gpu_only, kernel};

const RESULTS: usize = 50;

/// These are std's in both builds.
fn exact(x: f32, y: f32) -> [f32; 12] {
    #[rustfmt::skip]
    let all = [
        x.floor(), x.ceil(), x.round(), x.trunc(), x.fract(), x.abs(), x.signum(), x.sqrt(),
        x.copysign(if y < 0.0 { -1.0 } else { 1.0 }), x.div_euclid(y), x.rem_euclid(y),
        x.mul_add(y, x),
    ];
    all
}

#[gpu_only]
fn inexact(x: &f32, y: f32) -> [f32; 30] {
    let (sin, cos) = x.sin_cos();
    #[rustfmt::skip]
    let all = [
        x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.cbrt(),
        x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), sin, cos,
        x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
        x.powi(y as i32), x.powf(y), x.log(y), x.hypot(y), x.atan2(y),
        Some(y).map(f32::exp).unwrap(), (f64::from(*x).sin().exp() * 1e12).fract() as f32,
        // Another type keeps its own method.
        Vec3::splat(y).exp().x,
    ];
    all
}

fn others(x: f32, y: f32) -> [f32; 8] {
    let v = Vec4::new(x, y, 0.1, x * y);
    let turned = Quat::from_rotation_y(y).mul_vec3(v.truncate());
    let (mantissa, exponent) = FloatExt::frexp(x);
    let (below, quantile) = (x.norm_cdf(), x.inv_norm_cdf());
    [v.dot(v.wzyx()), turned.z, x.sinpi(), x.saturate(), mantissa, exponent as f32, below, quantile]
}

#[kernel]
unsafe fn evaluate(inputs: &[[f32; 3]], out: *mut [f32; RESULTS]) {
    let i = cuda_std::thread::index_1d() as usize;
    let Some(&[x, y, _]) = inputs.get(i) else { return };
    // SAFETY: `out` has a row for each input.
    let row = unsafe { &mut *out.add(i) };
    row[..12].copy_from_slice(&exact(x, y));
    row[12..42].copy_from_slice(&inexact(&x, y));
    row[42..].copy_from_slice(&others(x, y));
}

#[dx_std::prelude::dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![methods_have_the_traits_bits];

    fn through_the_trait(x: f32, y: f32) -> [f32; 30] {
        use GpuFloat as F;
        #[rustfmt::skip]
        let all = [
            F::exp(x), F::exp2(x), F::exp_m1(x), F::ln(x), F::ln_1p(x), F::log2(x), F::log10(x),
            F::cbrt(x), F::sin(x), F::cos(x), F::tan(x), F::asin(x), F::acos(x), F::atan(x),
            F::sin_cos(x).0, F::sin_cos(x).1, F::sinh(x), F::cosh(x), F::tanh(x), F::asinh(x),
            F::acosh(x), F::atanh(x), F::powi(x, y as i32), F::powf(x, y), F::log(x, y),
            F::hypot(x, y), F::atan2(x, y), F::exp(y),
            (F::exp(F::sin(f64::from(x))) * 1e12).fract() as f32, libm::expf(y),
        ];
        all
    }

    fn methods_have_the_traits_bits(queue: &Queue) -> Check {
        let inputs = inputs::singles();
        let mut out = queue.zeros::<[f32; RESULTS]>(inputs.len())?;
        let launch = Launch::new(inputs.len().div_ceil(50), 50);
        // SAFETY: `out` has a row for each input.
        unsafe { queue.launch_unsafe(launch, evaluate, (&queue.upload(&inputs)?, &mut out))? };
        let bits = |x: f32| if x.is_nan() { u32::MAX } else { x.to_bits() };
        for (&[x, y, _], got) in inputs.iter().zip(queue.download(&out)?) {
            let want = [&exact(x, y)[..], &through_the_trait(x, y), &others(x, y)].concat();
            for (i, (got, want)) in got.into_iter().zip(want).enumerate() {
                assert_eq!(
                    bits(got),
                    bits(want),
                    "result {i} of {x:e} and {y:e}: {got:e}, not {want:e}"
                );
            }
        }
        Ok(())
    }
}
