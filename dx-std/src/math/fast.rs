//! The GPU's own approximations, for `f32`. **Their bits differ between backends.**
//!
//! On CUDA each is one instruction of the special function unit and at most a few ordinary ones.
//! Expect about six good digits, and subnormal operands and results to count as zero. On the CPU
//! they are std's functions.

use super::target::approximate;

/// The sine. The error is absolute, and grows with `|x|` beyond π.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    approximate::sin(x)
}

/// The cosine. The error is absolute, and grows with `|x|` beyond π.
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    approximate::cos(x)
}

/// `e^x`. The relative error grows with `|x|`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    approximate::exp(x)
}

/// `2^x`.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    approximate::exp2(x)
}

/// The natural logarithm. Near 1 the error is absolute.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    approximate::ln(x)
}

/// The base-2 logarithm. Near 1 the error is absolute.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    approximate::log2(x)
}

/// The hyperbolic tangent. The error is absolute, so tiny arguments give zero.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    approximate::tanh(x)
}

/// The square root.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    approximate::sqrt(x)
}

/// `1 / sqrt(x)`.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    approximate::rsqrt(x)
}

/// `1 / x`.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    approximate::recip(x)
}

/// `x / y`, for `|y|` between 2^-126 and 2^126.
#[inline(always)]
pub fn div(x: f32, y: f32) -> f32 {
    approximate::div(x, y)
}
