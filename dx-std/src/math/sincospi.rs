//! Sine and cosine of an angle in half turns.

use core::hint::select_unpredictable;

use super::bits::{exponent_shift, flip_sign, high, low};
use super::coefficients::{COS_PI, SIN_PI};
use super::real::lit;
use super::{Real, abs, mul_add};

/// `(sin(πx), cos(πx))`, each within 1.1 ulp.
///
/// This is faster and more accurate than `sincos(PI * x)`. Multiples of ½ give
/// exact results: a zero sine has the sign of `x`, and a zero cosine is positive.
#[inline(always)]
pub fn sincospi<T: Real>(x: T) -> (T, T) {
    // From `halves` up every float is a multiple of ½, so adding it rounds to one.
    let halves = lit::<T>(0.5) / T::EPSILON;
    let a = abs(x);
    let shifter = if high(x) << 1 < high(halves) << 1 { halves } else { T::ZERO };
    let shifted = a + shifter;
    let r = a - (shifted - shifter);

    // The quadrant, in the top two bits. The last bit of `shifted` is worth 2^excess quadrants.
    let excess = high(shifted).wrapping_sub(high(halves)) >> exponent_shift::<T>();
    let quadrant = (u64::from(low(shifted)) << excess.wrapping_add(30).min(32)) as u32;

    let z = r * r;
    let r = flip_sign(r, quadrant.wrapping_add(1 << 30));
    // Adding zero makes an exact zero positive in every quadrant.
    let s = mul_add(r, T::PI, mul_add(r, SIN_PI.at(z), T::ZERO));
    let c = flip_sign(mul_add(z, COS_PI.at(z), T::ONE), quadrant);
    let even = quadrant & 1 << 30 == 0;
    let (sin, cos) = (select_unpredictable(even, s, c), select_unpredictable(even, c, s));
    (flip_sign(sin, high(x)), cos)
}
