//! The exact remainder of a division.

use super::bits::{fraction_bits, nan, scale, split};
use super::{Real, abs, copysign, floor, mul_add, trunc};

/// The exact remainder of `x / y`, with the sign of `x`: what `x % y` gives.
///
/// The time taken grows with the logarithm of quotients beyond `1 / EPSILON`.
#[inline(always)]
pub fn fmod<T: Real>(x: T, y: T) -> T {
    let (a, b) = (abs(x), abs(y));
    let quotient = a / b;
    let rest = if quotient < T::ONE / T::EPSILON && b < T::INFINITY {
        subtract_multiple(a, b, quotient)
    } else {
        long_division(a, b)
    };
    copysign(rest, x)
}

/// `a mod b`, given their rounded quotient, which must be small enough to resolve integers.
#[inline(always)]
fn subtract_multiple<T: Real>(a: T, b: T, quotient: T) -> T {
    // The quotient may have rounded up to the next integer. Both steps are exact either way.
    let rest = mul_add(-floor(quotient), b, a);
    if rest < T::ZERO { rest + b } else { rest }
}

#[cold]
#[inline(never)]
fn long_division<T: Real>(mut a: T, b: T) -> T {
    if !(a < T::INFINITY && b > T::ZERO) {
        return nan();
    }
    let (mantissa, least) = split(b, T::ONE);
    while a >= b {
        // The multiple of `b` that takes almost a whole mantissa of quotient bits at once.
        let n = split(a, T::ONE).1.wrapping_sub(fraction_bits::<T>());
        let divisor = scale(mantissa, n.max(least));
        a = subtract_multiple(a, divisor, a / divisor);
    }
    a
}

/// The remainder that is not negative, with the bits of [`f32::rem_euclid`].
///
/// ```
/// assert_eq!(dx_std::math::rem_euclid(-7.0, 4.0), 1.0);
/// ```
#[inline(always)]
pub fn rem_euclid<T: Real>(x: T, y: T) -> T {
    let remainder = fmod(x, y);
    if remainder < T::ZERO { remainder + abs(y) } else { remainder }
}

/// The quotient that goes with [`rem_euclid`], with the bits of [`f32::div_euclid`].
///
/// ```
/// assert_eq!(dx_std::math::div_euclid(-7.0, 4.0), -2.0);
/// ```
#[inline(always)]
pub fn div_euclid<T: Real>(x: T, y: T) -> T {
    let quotient = trunc(x / y);
    if fmod(x, y) < T::ZERO { quotient - copysign(T::ONE, y) } else { quotient }
}
