//! The operations that IEEE 754 defines to the last bit.

use super::real::lit;
use super::{Real, target};

/// Calls the `f32` or the `f64` version, whichever `T` is.
macro_rules! by_width {
    ($name:ident($($arg:ident),*)) => {
        by_width!(target::single::$name, target::double::$name, $($arg),*)
    };
    ($single:path, $double:path, $($arg:ident),*) => {
        if T::IS_SINGLE {
            T::from_single($single($(T::into_single($arg)),*))
        } else {
            T::from_f64($double($($arg.to_f64()),*))
        }
    };
}

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt<T: Real>(x: T) -> T {
    by_width!(sqrt(x))
}

/// `x * y + z` with a single rounding. dx never fuses the two unless asked this way.
#[inline(always)]
pub fn mul_add<T: Real>(x: T, y: T, z: T) -> T {
    by_width!(mul_add(x, y, z))
}

/// The absolute value.
#[inline(always)]
pub fn abs<T: Real>(x: T) -> T {
    by_width!(f32::abs, f64::abs, x)
}

/// The magnitude of `x` with the sign of `sign`.
#[inline(always)]
pub fn copysign<T: Real>(x: T, sign: T) -> T {
    by_width!(f32::copysign, f64::copysign, x, sign)
}

/// The largest integer that is not above `x`.
#[inline(always)]
pub fn floor<T: Real>(x: T) -> T {
    by_width!(floor(x))
}

/// The smallest integer that is not below `x`.
#[inline(always)]
pub fn ceil<T: Real>(x: T) -> T {
    by_width!(ceil(x))
}

/// `x` without its fractional part.
#[inline(always)]
pub fn trunc<T: Real>(x: T) -> T {
    by_width!(trunc(x))
}

/// `x - trunc(x)`, which has the sign of `x` unless it is zero.
///
/// ```
/// assert_eq!(dx_std::math::fract(-4.25), -0.25);
/// ```
#[inline(always)]
pub fn fract<T: Real>(x: T) -> T {
    x - trunc(x)
}

/// The nearest integer; a tie goes away from zero.
#[inline(always)]
pub fn round<T: Real>(x: T) -> T {
    // Adding a full half would carry the number just below 0.5 up to 1.
    let almost_half = lit::<T>(0.5) - T::EPSILON * lit(0.25);
    trunc(x + copysign(almost_half, x))
}

/// The nearest integer; a tie goes to the even one.
#[inline(always)]
pub fn round_ties_even<T: Real>(x: T) -> T {
    by_width!(round_ties_even(x))
}

/// The smaller operand. If one is a NaN, quiet or signalling, the result is the other.
///
/// -0 counts as smaller than +0.
#[inline(always)]
pub fn min<T: Real>(x: T, y: T) -> T {
    by_width!(min(x, y))
}

/// The larger operand. If one is a NaN, quiet or signalling, the result is the other.
///
/// -0 counts as smaller than +0.
#[inline(always)]
pub fn max<T: Real>(x: T, y: T) -> T {
    by_width!(max(x, y))
}

/// `x` if it lies between the limits or is a NaN, and otherwise the limit that it has passed.
///
/// Unlike [`f32::clamp`] it does not panic: if `low` is above `high`, a number gives `high`.
///
/// ```
/// assert_eq!(dx_std::math::clamp(1.5, 0.0, 1.0), 1.0);
/// ```
#[inline(always)]
pub fn clamp<T: Real>(x: T, low: T, high: T) -> T {
    let x = if x < low { low } else { x };
    if x > high { high } else { x }
}

/// One with the sign of `x`, even of a zero. A NaN gives NaN.
///
/// ```
/// assert_eq!(dx_std::math::signum(-0.0), -1.0);
/// ```
#[inline(always)]
pub fn signum<T: Real>(x: T) -> T {
    by_width!(f32::signum, f64::signum, x)
}

/// `1 / x`, correctly rounded.
///
/// ```
/// assert_eq!(dx_std::math::recip(4.0), 0.25);
/// ```
#[inline(always)]
pub fn recip<T: Real>(x: T) -> T {
    T::ONE / x
}

/// An angle in radians as degrees, with the bits of [`f32::to_degrees`].
///
/// ```
/// assert_eq!(dx_std::math::to_degrees(std::f64::consts::PI), 180.0);
/// ```
#[inline(always)]
pub fn to_degrees<T: Real>(x: T) -> T {
    by_width!(f32::to_degrees, f64::to_degrees, x)
}

/// An angle in degrees as radians, with the bits of [`f32::to_radians`].
///
/// ```
/// assert_eq!(dx_std::math::to_radians(180.0), std::f64::consts::PI);
/// ```
#[inline(always)]
pub fn to_radians<T: Real>(x: T) -> T {
    by_width!(f32::to_radians, f64::to_radians, x)
}
