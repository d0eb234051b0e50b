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
/// Given zeros of both signs it may return either.
#[inline(always)]
pub fn min<T: Real>(x: T, y: T) -> T {
    by_width!(min(x, y))
}

/// The larger operand. If one is a NaN, quiet or signalling, the result is the other.
///
/// Given zeros of both signs it may return either.
#[inline(always)]
pub fn max<T: Real>(x: T, y: T) -> T {
    by_width!(max(x, y))
}
