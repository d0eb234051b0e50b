//! The inverse trigonometric functions.

use core::f64::consts::FRAC_PI_2;

use super::coefficients::{ASIN, ATAN};
use super::real::{lit, pick};
use super::{Real, abs, copysign, mul_add, sqrt};

/// The arcsine, from -π/2 to π/2, within 2.5 ulp. NaN outside `-1..=1`.
#[inline(always)]
pub fn asin<T: Real>(x: T) -> T {
    let a = abs(x);
    let (r, rest) = reduced_asin(a);
    let y = if a <= lit(0.5) { r + rest } else { from_axis(T::ONE, lit(-2.0), r, rest) };
    copysign(y, x)
}

/// The arccosine, from 0 to π, within 1.5 ulp. NaN outside `-1..=1`.
#[inline(always)]
pub fn acos<T: Real>(x: T) -> T {
    let a = abs(x);
    let (r, rest) = reduced_asin(a);
    let (quarters, factor) = if a <= lit(0.5) {
        (T::ONE, copysign(T::ONE, -x))
    } else if x < T::ZERO {
        (lit(2.0), lit(-2.0))
    } else {
        (T::ZERO, lit(2.0))
    };
    from_axis(quarters, factor, r, rest)
}

/// The arctangent, from -π/2 to π/2, within 1.5 ulp.
#[inline(always)]
pub fn atan<T: Real>(x: T) -> T {
    let a = abs(x);
    let steep = a > T::ONE;
    let r = if steep { T::ONE / a } else { a };
    let rest = atan_rest(r);
    copysign(if steep { from_axis(T::ONE, -T::ONE, r, rest) } else { r + rest }, x)
}

/// The angle of the point `(x, y)`, from -π to π, within 2 ulp.
///
/// Zeros and infinities follow C's `atan2`.
#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let (a, b) = (abs(x), abs(y));
    let steep = b > a;
    let (small, large) = if steep { (a, b) } else { (b, a) };
    // Two zeros lie on the x axis and two infinities on the diagonal, but their quotients are NaN.
    let r = if a != b {
        small / large
    } else if a == T::ZERO {
        T::ZERO
    } else {
        T::ONE
    };
    let side = copysign(T::ONE, x);
    let (quarters, factor) = if steep { (T::ONE, -side) } else { (T::ONE - side, side) };
    copysign(from_axis(quarters, factor, r, atan_rest(r)), y)
}

/// As an unrounded sum: `asin(a)` up to ½, and above that `acos(a) / 2 = asin(sqrt((1 - a) / 2))`.
#[inline(always)]
fn reduced_asin<T: Real>(a: T) -> (T, T) {
    let (r, z) = if a <= lit(0.5) {
        (a, a * a)
    } else {
        let z = mul_add(a, lit(-0.5), lit(0.5));
        (sqrt(z), z)
    };
    (r, r * z * ASIN.at(z))
}

/// `atan(r) - r`, for `r` from 0 to 1.
#[inline(always)]
fn atan_rest<T: Real>(r: T) -> T {
    let z = r * r;
    r * z * ATAN.at(z)
}

/// `quarters · π/2 + factor · (r + rest)`, adding the large and the small parts separately.
#[inline(always)]
fn from_axis<T: Real>(quarters: T, factor: T, r: T, rest: T) -> T {
    let half_pi_rest = pick(-4.371_139e-8, 6.123_233_995_736_766e-17);
    mul_add(factor, r, quarters * lit(FRAC_PI_2)) + mul_add(factor, rest, quarters * half_pi_rest)
}
