//! Exponentials, and the hyperbolic tangent that is built on them.

use core::f64::consts::{LN_2, LOG2_E};
use core::hint::cold_path;

use super::bits::{add_exponent, biased_nearest_integer, nearest_integer, scale};
use super::coefficients::{EXP, EXP_TAIL, EXP2};
use super::real::{lit, pick};
use super::wide::{Wide, ln_2_rest};
use super::{Real, abs, copysign, max, mul_add};

/// `e^x`, within 2 ulp for `f32` and 1 ulp for `f64`.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    if T::IS_SINGLE {
        return T::from_single(exp_single(T::into_single(x)));
    }
    let (m, n) = exp_parts(x, 0);
    if has_normal_exp(x) {
        add_exponent(m, n)
    } else {
        cold_path();
        finish_exp(x, m, n)
    }
}

/// An `f32` often underflows, as in the tail of a Gaussian, so that takes no branch.
#[inline(always)]
fn exp_single(x: f32) -> f32 {
    // The result rounds to zero from here down. It is built this many binades too high, where it
    // is still normal, and the product that scales it back rounds it.
    const LEAST: f32 = -104.0;
    const SHIFT: i32 = 26;
    let (m, n) = exp_parts(max(x, LEAST), SHIFT);
    if x < 69.0 {
        add_exponent(m, n) * add_exponent(1.0, -SHIFT)
    } else {
        cold_path();
        finish_exp(x, m, n.wrapping_sub(SHIFT))
    }
}

/// Whether `e^x` is sure to be a normal number.
#[inline(always)]
pub(super) fn has_normal_exp<T: Real>(x: T) -> bool {
    abs(x) < pick(86.5, 707.0)
}

/// `e^x` as `m · 2^(n - bias)`, for `x` below 10 000 in size. Only 16 low bits of `n` are right.
#[inline(always)]
pub(super) fn exp_parts<T: Real>(x: T, bias: i32) -> (T, i32) {
    let (r, n) = reduce(x, bias);
    (mul_add(r, EXP.at(r), T::ONE), n)
}

/// Writes `x` as `r + (n - bias) · ln 2`.
#[inline(always)]
fn reduce<T: Real>(x: T, bias: i32) -> (T, i32) {
    let (k, n) = biased_nearest_integer(x, lit(LOG2_E), bias);
    (mul_add(-k, ln_2_rest(), mul_add(-k, lit(LN_2), x)), n as i32)
}

/// `e^x` from its parts, where it may overflow or underflow.
#[inline(always)]
pub(super) fn finish_exp<T: Real>(x: T, m: T, n: i32) -> T {
    if abs(x) < pick(105.0, 750.0) { scale(m, n as i16 as i32) } else { saturate(x) }
}

/// `e^x / 2` for a positive `x`, which is finite a little further than `e^x` is.
#[inline(always)]
pub(super) fn half_exp<T: Real>(x: T) -> T {
    let (m, n) = exp_parts(x, 0);
    finish_exp(x, m, n.wrapping_sub(1))
}

/// `e^x - 1`, within 1.5 ulp even where `x` is near zero.
///
/// ```
/// assert_eq!(dx_std::math::exp_m1(1e-20), 1e-20);
/// ```
#[inline(always)]
pub fn exp_m1<T: Real>(x: T) -> T {
    // With x = r + n ln 2, it is (2^n - 1) + 2^n (r + r²/2 + ...). The first two terms may cancel,
    // so they are added exactly. Both are halved, because 2^n may overflow before the result does.
    let (k, n) = nearest_integer(x, lit(LOG2_E));
    let exact = mul_add(-k, lit(LN_2), x);
    let rest = -k * ln_2_rest();
    let r = exact + rest;
    let power = add_exponent(lit::<T>(0.5), n as i32);
    let constant = Wide::sum(power, lit(-0.5));
    let linear = constant.plus_smaller(Wide { head: power * exact, tail: T::ZERO });
    let half = linear.head + mul_add(power, mul_add(r * r, EXP_TAIL.at(r), rest), linear.tail);
    if x < pick(-18.0, -38.0) {
        -T::ONE
    } else if x > pick(89.0, 710.0) {
        T::INFINITY
    } else if abs(x) < T::EPSILON * lit(0.25) {
        x
    } else {
        half + half
    }
}

/// `2^x`, within 1 ulp. Integers give exact results.
#[inline(always)]
pub fn exp2<T: Real>(x: T) -> T {
    let (k, n) = nearest_integer(x, T::ONE);
    let r = x - k;
    let y = scale(mul_add(r, EXP2.at(r), T::ONE), n as i16 as i32);
    if abs(x) < pick(152.0, 1077.0) { y } else { saturate(x) }
}

/// The exponential of a NaN, or of a number so far from zero that only its sign matters.
#[inline(always)]
fn saturate<T: Real>(x: T) -> T {
    if x < T::ZERO { T::ZERO } else { x + T::INFINITY }
}

/// Like [`exp_parts`], but to little over half an ulp, for an exponent with more precision than `T`
/// holds.
#[inline(always)]
pub(super) fn exp_wide_parts<T: Real>(x: Wide<T>) -> (T, i32) {
    let (k, n) = nearest_integer(x.head, lit(LOG2_E));
    let exact = mul_add(-k, lit(LN_2), x.head);
    let rest = mul_add(-k, ln_2_rest(), x.tail);
    let r = exact + rest;
    let linear = Wide::ordered_sum(T::ONE, exact);
    let m = linear.head + mul_add(r * r, EXP_TAIL.at(r), linear.tail + rest);
    (m, n as i32)
}

/// The hyperbolic tangent, within 3 ulp.
#[inline(always)]
pub fn tanh<T: Real>(x: T) -> T {
    // tanh(a) = g / (g + 2), where g = e^2a - 1 is found without subtracting 1 from a rounded e^2a.
    let twice = abs(x) * lit(2.0);
    let (r, n) = reduce(twice, 0);
    let power = add_exponent(T::ONE, n);
    let g = mul_add(power, mul_add(r * r, EXP_TAIL.at(r), r), power - T::ONE);
    let y = if twice > pick(19.0, 39.0) { T::ONE } else { g / (g + lit(2.0)) };
    copysign(y, x)
}
