//! Powers and roots.

use core::hint::cold_path;

use super::bits::{add_exponent, flip_sign, high, is_nan, nan, split};
use super::coefficients::INVERSE_CBRT;
use super::exponential::{exp_wide_parts, finish_exp, has_normal_exp};
use super::logarithm::{ln_wide, or_special};
use super::real::{lit, pick};
use super::wide::Wide;
use super::{Real, abs, copysign, floor, mul_add, sqrt};

/// `x` to the power `y`, within 1 ulp.
///
/// Special cases follow C's `pow`: `pow(x, 0)` and `pow(1, y)` are 1 even for a NaN, and a finite
/// negative `x` gives NaN unless `y` is an integer.
#[inline(always)]
pub fn pow<T: Real>(x: T, y: T) -> T {
    let a = abs(x);
    let log = ln_wide(a);
    let exponent = log.scaled(y);
    let (m, n) = exp_wide_parts(exponent);
    // With `&&` each test would be a branch of its own.
    if (x > T::ZERO) & (x < T::INFINITY) & has_normal_exp(exponent.head) {
        return add_exponent(m, n);
    }
    cold_path();

    // An infinite or NaN exponent decides the result without its parts.
    let exponent = or_special(a, log.head) * y;
    let magnitude = if a == T::ONE && !is_nan(y) { T::ONE } else { finish_exp(exponent, m, n) };
    let whole = floor(y);
    let half = whole * lit(0.5);
    if y == T::ZERO || x == T::ONE {
        T::ONE
    } else if whole != y {
        if x < T::ZERO && a < T::INFINITY { nan() } else { magnitude }
    } else if floor(half) != half {
        flip_sign(magnitude, high(x))
    } else {
        magnitude
    }
}

/// `x` to the power `n`, by repeated squaring, so a constant `n` leaves only a few products.
///
/// The error grows with the exponent, up to `|n|` ulp; [`pow`] stays within 1. A negative `n` gives
/// the reciprocal of `x^|n|`, which is zero if that overflows and loses bits if that is subnormal.
///
/// ```
/// assert_eq!(dx_std::math::powi(-2.0, -3), -0.125);
/// ```
#[inline(always)]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let (mut square, mut power, mut bits) = (x, T::ONE, n.unsigned_abs());
    while bits != 0 {
        if bits & 1 != 0 {
            power *= square;
        }
        (square, bits) = (square * square, bits >> 1);
    }
    if n < 0 { T::ONE / power } else { power }
}

/// The cube root, within 0.6 ulp.
#[inline(always)]
pub fn cbrt<T: Real>(x: T) -> T {
    let a = abs(x);
    let (m, n) = split(a, T::ONE);
    let m = add_exponent(m, n.rem_euclid(3));

    // Newton's method on the inverse root needs no division.
    let mut inverse = refine_inverse_cbrt(m, refine_inverse_cbrt(m, INVERSE_CBRT.at(m)));
    if !T::IS_SINGLE {
        inverse = refine_inverse_cbrt(m, inverse);
    }
    let slope = inverse * inverse;
    let root = m * slope;
    let square = Wide::product(root, root);
    let excess = mul_add(square.tail, root, mul_add(square.head, root, -m));
    let root = mul_add(excess, slope * lit(-1.0 / 3.0), root);

    if a > T::ZERO && a < T::INFINITY {
        copysign(add_exponent(root, n.div_euclid(3)), x)
    } else {
        x
    }
}

#[inline(always)]
fn refine_inverse_cbrt<T: Real>(m: T, r: T) -> T {
    mul_add(mul_add(-m * r, r * r, T::ONE), r * lit(1.0 / 3.0), r)
}

/// `sqrt(x² + y²)` within 1.25 ulp, with no overflow or underflow on the way.
///
/// An infinite operand gives infinity even if the other is NaN.
#[inline(always)]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let (a, b) = (abs(x), abs(y));
    let (large, small) = if a < b { (b, a) } else { (a, b) };
    // Scaling by 2^±step is exact, and keeps the larger square from overflowing or underflowing.
    let step = if T::IS_SINGLE { 90 } else { 600 };
    let n: i32 = if large > pick(1e15, 1e135) {
        -step
    } else if large < pick(1e-12, 1e-135) {
        step
    } else {
        0
    };
    let factor = add_exponent(T::ONE, n);
    let (large, small) = (large * factor, small * factor);
    let length =
        sqrt(mul_add(large, large, small * small)) * add_exponent(T::ONE, n.wrapping_neg());
    if a == T::INFINITY || b == T::INFINITY { T::INFINITY } else { length }
}
