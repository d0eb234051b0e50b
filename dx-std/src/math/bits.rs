//! The fields of a float, through 32-bit words, since a GPU has no wider integer unit.
//!
//! The high word holds the sign, the exponent and the top of the fraction. An `f32` is both its
//! high and its low word.

use super::Real;
use super::real::{lit, pick};

const SIGN: u32 = 1 << 31;

/// Where the exponent field starts in the high word.
#[inline(always)]
pub(super) const fn exponent_shift<T: Real>() -> u32 {
    if T::IS_SINGLE { 23 } else { 20 }
}

/// The number of bits after the binary point.
#[inline(always)]
pub(super) const fn fraction_bits<T: Real>() -> i32 {
    if T::IS_SINGLE { 23 } else { 52 }
}

#[inline(always)]
pub(super) fn high<T: Real>(x: T) -> u32 {
    if T::IS_SINGLE { T::into_single(x).to_bits() } else { (x.to_f64().to_bits() >> 32) as u32 }
}

#[inline(always)]
pub(super) fn low<T: Real>(x: T) -> u32 {
    if T::IS_SINGLE { T::into_single(x).to_bits() } else { x.to_f64().to_bits() as u32 }
}

#[inline(always)]
fn with_high<T: Real>(x: T, word: u32) -> T {
    let double = u64::from(word) << 32 | u64::from(low(x));
    pick(f32::from_bits(word), f64::from_bits(double))
}

/// Negates `x` if the top bit of `word` is set.
#[inline(always)]
pub(super) fn flip_sign<T: Real>(x: T, word: u32) -> T {
    with_high(x, high(x) ^ (word & SIGN))
}

#[inline(always)]
pub(super) fn nan<T: Real>() -> T {
    pick(f32::NAN, f64::NAN)
}

#[inline(always)]
pub(super) fn is_nan<T: Real>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

#[inline(always)]
pub(super) fn from_int<T: Real>(n: i32) -> T {
    pick(n as f32, f64::from(n))
}

/// `x · 2^n`, where both `x` and the result are normal.
#[inline(always)]
pub(super) fn add_exponent<T: Real>(x: T, n: i32) -> T {
    with_high(x, high(x).wrapping_add((n as u32) << exponent_shift::<T>()))
}

/// `x · 2^n` for `x` near 1, rounded once. `n` may reach nearly twice the range of exponents.
#[inline(always)]
pub(super) fn scale<T: Real>(x: T, n: i32) -> T {
    let half = n >> 1;
    add_exponent(x, half) * add_exponent(T::ONE, n.wrapping_sub(half))
}

/// Writes a positive, finite `x` as `m · 2^n`, with `m` from `least` up to twice that.
///
/// Only the high word of `least` counts.
#[inline(always)]
pub(super) fn split<T: Real>(x: T, least: T) -> (T, i32) {
    let subnormal = high(x) < 1 << exponent_shift::<T>();
    let (x, offset) =
        if subnormal { (x * (T::ONE / T::EPSILON), fraction_bits::<T>()) } else { (x, 0) };
    let n = high(x).wrapping_sub(high(least)) as i32 >> exponent_shift::<T>();
    (add_exponent(x, n.wrapping_neg()), n.wrapping_sub(offset))
}

/// Rounds `x · factor`, which must be below a quarter of `1 / EPSILON`, to an integer.
///
/// Returns it as a float and in the low bits of a word: 22 for `f32`, all for `f64`. Adding a large
/// constant does both jobs faster than a GPU's conversion instructions.
#[inline(always)]
pub(super) fn nearest_integer<T: Real>(x: T, factor: T) -> (T, u32) {
    biased_nearest_integer(x, factor, 0)
}

/// The same, with `bias` added to the word at no cost. An even bias rounds ties the same way.
#[inline(always)]
pub(super) fn biased_nearest_integer<T: Real>(x: T, factor: T, bias: i32) -> (T, u32) {
    let shifter = lit::<T>(1.5) / T::EPSILON + from_int(bias);
    let shifted = super::mul_add(x, factor, shifter);
    (shifted - shifter, low(shifted))
}
