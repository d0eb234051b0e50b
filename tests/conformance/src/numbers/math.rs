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
    // Adding zero drops the sign of a zero, which is not promised.
    record!(out, min(x, y) + T::ZERO, max(x, y) + T::ZERO);
}

fn powers<T: Real + Words>([x, y, _]: [T; 3], out: &mut impl Record) {
    record!(out, exp(x), exp2(x), ln(x), log2(x), tanh(x), erf(x), cbrt(x), hypot(x, y));
    record!(out, pow(x, y), pow(abs(x), y), pow(x, round(y)));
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
    angles: f32_angles, f64_angles;
}
