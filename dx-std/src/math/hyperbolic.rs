//! The hyperbolic sine and cosine, and the inverse hyperbolic functions.

use core::f64::consts::LN_2;

use super::bits::nan;
use super::exponential::half_exp;
use super::real::{lit, pick};
use super::{Real, abs, copysign, exp_m1, ln_1p, mul_add, sqrt};

/// The hyperbolic sine, within 2.5 ulp.
///
/// ```
/// assert!((dx_std::math::sinh(2f64.ln()) - 0.75).abs() < 1e-15);
/// ```
#[inline(always)]
pub fn sinh<T: Real>(x: T) -> T {
    let a = abs(x);
    let y = if a < pick(10.0, 20.0) {
        // e^a - e^-a would cancel. With g = e^a - 1 it is g + g / (g + 1).
        let g = exp_m1(a);
        (g + g / (g + T::ONE)) * lit(0.5)
    } else {
        half_exp(a)
    };
    copysign(y, x)
}

/// The hyperbolic cosine, within 2.5 ulp.
///
/// ```
/// assert_eq!(dx_std::math::cosh(0.0), 1.0);
/// ```
#[inline(always)]
pub fn cosh<T: Real>(x: T) -> T {
    let half = half_exp(abs(x));
    half + lit::<T>(0.25) / half
}

/// The inverse hyperbolic sine, within 2.5 ulp.
///
/// ```
/// assert!((dx_std::math::asinh(0.75) - 2f64.ln()).abs() < 1e-15);
/// ```
#[inline(always)]
pub fn asinh<T: Real>(x: T) -> T {
    // This is a + sqrt(a² + 1) - 1, with nothing subtracted.
    let a = abs(x);
    let excess = mul_add(a, a / (T::ONE + sqrt(mul_add(a, a, T::ONE))), a);
    copysign(ln_1p_or_ln_twice(excess, a), x)
}

/// The inverse hyperbolic cosine, within 2.5 ulp. An `x` below 1 gives NaN.
///
/// ```
/// assert_eq!(dx_std::math::acosh(1.0), 0.0);
/// ```
#[inline(always)]
pub fn acosh<T: Real>(x: T) -> T {
    // This is x + sqrt(x² - 1) - 1.
    let t = x - T::ONE;
    let excess = t + sqrt(mul_add(t, t, t + t));
    if x < T::ONE { nan() } else { ln_1p_or_ln_twice(excess, x) }
}

/// `ln(1 + excess)`, or `ln(2x)` for an `x` so large that they are equal and `excess` may have
/// overflowed.
#[inline(always)]
fn ln_1p_or_ln_twice<T: Real>(excess: T, x: T) -> T {
    let is_large = x > T::ONE / T::EPSILON;
    let (argument, offset) = if is_large { (x, lit(LN_2)) } else { (excess, T::ZERO) };
    ln_1p(argument) + offset
}

/// The inverse hyperbolic tangent, within 2.5 ulp. An `x` beyond ±1 gives NaN.
///
/// ```
/// assert_eq!(dx_std::math::atanh(-1.0), f64::NEG_INFINITY);
/// ```
#[inline(always)]
pub fn atanh<T: Real>(x: T) -> T {
    let a = abs(x);
    copysign(ln_1p((a + a) / (T::ONE - a)) * lit(0.5), x)
}
