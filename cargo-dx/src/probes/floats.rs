//! Floating-point arithmetic, which OpenCL allows a driver to do less exactly than dx promises.

use dx_std::math::fast;
use dx_std::prelude::*;

pub fn f32_subnormals([a, b, _]: [f32; 3]) -> [f32; 4] {
    [a + b, a - b, a * b, if a < b { 1.0 } else { 0.0 }]
}

/// A compiler may turn division by a constant into a product, which rounds differently.
pub fn f32_division([a, b, _]: [f32; 3]) -> [f32; 3] {
    [a / b, 1.0 / b, a / 3.0]
}

pub fn f32_square_root([a, _, _]: [f32; 3]) -> [f32; 1] {
    [a.sqrt()]
}

/// Each product has one use, so that fusing it would pay.
pub fn f32_unfused([a, b, c]: [f32; 3]) -> [f32; 3] {
    [a * b + c, b - a * c, (a + b) - a]
}

pub fn f32_mul_add([a, b, c]: [f32; 3]) -> [f32; 2] {
    [a.mul_add(b, c), a.mul_add(-c, b)]
}

pub fn f32_min_max([a, b, _]: [f32; 3]) -> [f32; 4] {
    [math::min(a, b), math::max(a, b), -a, a.abs()]
}

pub fn f32_roundings([a, _, _]: [f32; 3]) -> [f32; 5] {
    [a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even()]
}

pub fn f32_to_integers([a, _, _]: [f32; 3]) -> [u64; 6] {
    let signed = [i64::from(a as i16), i64::from(a as i32), a as i64].map(i64::cast_unsigned);
    [u64::from(a as u8), u64::from(a as u32), a as u64, signed[0], signed[1], signed[2]]
}

pub fn integers_to_f32([a, _, _]: [u64; 3]) -> [f32; 4] {
    [a as u32 as f32, a as i32 as f32, a as f32, a as i64 as f32]
}

pub fn f32_math([a, _, _]: [f32; 3]) -> [f32; 3] {
    [math::exp(a), math::ln(a), math::sin(a)]
}

pub fn f32_fast_math([angle, power, size]: [f32; 3]) -> [f32; 11] {
    [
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
    ]
}

pub fn f64_arithmetic([a, b, c]: [f64; 3]) -> [f64; 6] {
    [a + b, a * c, a * b + c, a.mul_add(b, c), math::min(a, b), math::max(a, b)]
}

pub fn f64_division_and_root([a, b, _]: [f64; 3]) -> [f64; 3] {
    [a / b, a / 3.0, a.sqrt()]
}

pub fn f64_roundings_and_casts([a, _, _]: [f64; 3]) -> [f64; 7] {
    let narrowed = f64::from(a as f32);
    let (int, long, unsigned) = (f64::from(a as i32), a as i64 as f64, a as u64 as f64);
    [a.floor(), a.round(), a.round_ties_even(), narrowed, int, long, unsigned]
}

pub fn f64_math([a, _, _]: [f64; 3]) -> [f64; 2] {
    [math::exp(a), math::ln(a)]
}
