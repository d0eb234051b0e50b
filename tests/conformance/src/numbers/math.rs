//! Every `math` function gives the host's bits. dx-std's own tests check their accuracy.

use dx_std::math::*;

use crate::mirror::{Record, Words};

fn exact<T: Real + Words>([x, y, z]: [T; 3], out: &mut impl Record) {
    record!(
        out,
        sqrt(x),
        T::ONE / sqrt(x),
        mul_add(x, y, z),
        mul_add(x, y, -(x * y)),
        abs(x),
        copysign(x, y)
    );
    record!(out, floor(x), ceil(x), trunc(x), round(x), round_ties_even(x), fmod(x, y));
    record!(out, min(x, y), max(x, y), min(x, -x), max(x, -x), min(x, T::ZERO), max(x, -T::ZERO));
    record!(out, fract(x), signum(x), recip(x), clamp(x, y, z), to_degrees(x), to_radians(x));
    record!(out, div_euclid(x, y), rem_euclid(x, y));
}

fn powers<T: Real + Words>([x, y, _]: [T; 3], out: &mut impl Record) {
    record!(out, exp(x), exp2(x), ln(x), log2(x), tanh(x), erf(x), cbrt(x), hypot(x, y));
    record!(out, pow(x, y), pow(abs(x), y), pow(x, round(y)));
}

fn logarithms<T: Real + Words>([x, y, _]: [T; 3], out: &mut impl Record) {
    record!(out, exp_m1(x), ln_1p(x), log10(x), log(abs(x), abs(y)));
    record!(out, powi(x, y.to_f64() as i32), powi(x, 3), powi(x, -2));
}

fn hyperbolic<T: Real + Words>([x, ..]: [T; 3], out: &mut impl Record) {
    record!(out, sinh(x), cosh(x), asinh(x), acosh(x), atanh(x));
}

fn angles<T: Real + Words>([x, y, _]: [T; 3], out: &mut impl Record) {
    record!(out, sin(x), cos(x), sincos(y), tan(x), sincospi(x));
    record!(out, asin(x), acos(x), atan(x), atan2(y, x));
}

macro_rules! widths {
    ($($function:ident: $single:ident, $double:ident;)*) => {
        use self::{$($function as $single, $function as $double),*};
        mirrored! {$(
            $single: [f32; 3] = inputs::singles();
            $double: [f64; 3] = inputs::doubles();
        )*}
    };
}

widths! {
    exact: f32_exact, f64_exact;
    powers: f32_powers, f64_powers;
    logarithms: f32_logarithms, f64_logarithms;
    hyperbolic: f32_hyperbolic, f64_hyperbolic;
    angles: f32_angles, f64_angles;
}
