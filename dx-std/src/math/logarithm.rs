//! Logarithms.

use core::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_E};

use super::bits::{from_int, high, split};
use super::coefficients::{ATANH_TAIL, LN};
use super::real::{lit, pick};
use super::wide::{Wide, ln_2_rest};
use super::{Real, abs, mul_add};

/// The natural logarithm, within 1.5 ulp.
#[inline(always)]
pub fn ln<T: Real>(x: T) -> T {
    let (f, k) = reduce(x);
    or_special(x, mul_add(k, lit(LN_2), mul_add(f * LN.at(f), f, f)))
}

/// The base-2 logarithm, within 1.5 ulp. Powers of two give exact results.
#[inline(always)]
pub fn log2<T: Real>(x: T) -> T {
    let (f, k) = reduce(x);
    let log2_e_rest = pick(1.925_963e-8, 2.035_527_374_093_103_3e-17);
    let rest = f * mul_add(f * LN.at(f), lit(LOG2_E), log2_e_rest);
    or_special(x, k + mul_add(f, lit(LOG2_E), rest))
}

/// `ln(1 + x)`, within 1.5 ulp even where `x` is near zero.
///
/// ```
/// assert_eq!(dx_std::math::ln_1p(1e-20), 1e-20);
/// ```
#[inline(always)]
pub fn ln_1p<T: Real>(x: T) -> T {
    // What rounding the sum leaves out counts with the logarithm's slope.
    let sum = if x < T::ONE { Wide::ordered_sum(T::ONE, x) } else { Wide::ordered_sum(x, T::ONE) };
    let (f, k) = reduce(sum.head);
    let small = mul_add(f * LN.at(f), f, mul_add(k, ln_2_rest(), sum.tail / sum.head));
    let y = or_special(sum.head, mul_add(k, lit(LN_2), f + small));
    if x == T::ZERO { x } else { y }
}

/// The base-10 logarithm, within 0.6 ulp. Powers of ten give exact results.
///
/// ```
/// assert_eq!(dx_std::math::log10(1000.0f32), 3.0);
/// ```
#[inline(always)]
pub fn log10<T: Real>(x: T) -> T {
    let log10_e = Wide { head: lit(LOG10_E), tail: pick(-1.010_305e-8, 1.098_319_650_216_765e-17) };
    let y = ln_wide(x).times(log10_e);
    or_special(x, y.head + y.tail)
}

/// The logarithm of `x` to any base, within 0.6 ulp.
///
/// Zeros, infinities and a base of 1 give what `ln(x) / ln(base)` does.
///
/// ```
/// assert_eq!(dx_std::math::log(125.0, 5.0), 3.0);
/// ```
#[inline(always)]
pub fn log<T: Real>(x: T, base: T) -> T {
    let (above, below) = (ln_wide(x), ln_wide(base));
    let quotient = or_special(x, above.head) / or_special(base, below.head);
    // One step of long division brings in the tails.
    let remainder = mul_add(-quotient, below.head, above.head);
    let rest = mul_add(-quotient, below.tail, remainder + above.tail) / below.head;
    let is_ordinary = quotient != T::ZERO && abs(quotient) < T::INFINITY;
    if is_ordinary { quotient + rest } else { quotient }
}

/// The logarithm of a positive, finite `x`, with the extra bits that `pow` multiplies up.
#[inline(always)]
pub(super) fn ln_wide<T: Real>(x: T) -> Wide<T> {
    // ln(1 + f) = 2 atanh(s) = 2s + s³(2/3 + ...), where s = f / (2 + f).
    let (f, k) = reduce(x);
    let two = lit::<T>(2.0);
    let inverse = T::ONE / (two + f);
    let head = f * inverse;
    let tail = mul_add(-head, f, mul_add(-head, two, f)) * inverse;
    let s = Wide { head, tail };

    let square = s.times(s);
    let slope = two * ATANH_TAIL.at(square.head + square.tail);
    let two_thirds_rest = pick(-1.986_821_5e-8, 3.700_743_415_417_188e-17);
    let two_thirds = Wide { head: lit(2.0 / 3.0), tail: two_thirds_rest };
    let series = two_thirds.plus_smaller(square.scaled(slope));
    let linear = Wide { head: two * head, tail: two * tail };
    let fraction = linear.plus_smaller(square.times(s).times(series));

    let ln_2 = Wide { head: lit(LN_2), tail: ln_2_rest() };
    ln_2.scaled(k).plus_smaller(fraction)
}

/// Writes `x` as `(1 + f) · 2^k`, with `f` as near zero as can be.
#[inline(always)]
fn reduce<T: Real>(x: T) -> (T, T) {
    let (m, n) = split(x, lit(FRAC_1_SQRT_2));
    (m - T::ONE, from_int(n))
}

/// `y` if `x` is positive and finite, and otherwise the logarithm of `x`.
#[inline(always)]
pub(super) fn or_special<T: Real>(x: T, y: T) -> T {
    let y = if high(x) < high(T::INFINITY) { y } else { mul_add(x, T::INFINITY, T::INFINITY) };
    if x == T::ZERO { -T::INFINITY } else { y }
}
