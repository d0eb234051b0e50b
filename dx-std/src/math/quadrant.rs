//! Reduces an angle in radians to a number of quarter turns and a rest of at most about π/4.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::bits::{add_exponent, flip_sign, fraction_bits, high, low, nan, nearest_integer, split};
use super::real::{lit, pick};
use super::{Real, abs, mul_add};

/// The bits of 2/π, after one word for the zeros before the point.
static TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

const BELOW_HALF_PI: f32 = core::f32::consts::FRAC_PI_2.next_down();

/// π/2 · 2^62.
const HALF_PI: u64 = 0x6487_ed51_10b4_611a;

/// Returns `(r, n)` with `x = r + n · π/2`. Only the low two bits of `n` count.
#[inline(always)]
pub(super) fn reduce<T: Real>(x: T) -> (T, u32) {
    if abs(x) < pick(131_072.0, 2_147_483_648.0) {
        // Cody and Waite's method. The three parts of π/2 are all positive, so that -0 survives.
        let (k, n) = nearest_integer(x, lit(FRAC_2_PI));
        let r = mul_add(-k, pick(BELOW_HALF_PI, FRAC_PI_2), x);
        let r = mul_add(-k, pick(7.5497894e-8, 6.123233995736765e-17), r);
        (mul_add(-k, pick(5.390303e-15, 1.082856673921914e-32), r), n)
    } else {
        reduce_huge(x)
    }
}

/// Payne and Hanek's method: multiplies by only those bits of 2/π that do not give whole turns.
#[cold]
#[inline(never)]
fn reduce_huge<T: Real>(x: T) -> (T, u32) {
    let (mantissa, exponent) = match abs(x) {
        a if a < T::INFINITY => integer_parts(a),
        _ => return (nan(), 0),
    };

    // 192 bits, starting at the one that is worth a half turn for each unit of the mantissa.
    let start = exponent.wrapping_add(62) as u32;
    let term = |offset| u128::from(mantissa).wrapping_mul(bits_at(start.wrapping_add(offset)));
    let turns = (term(0) << 64).wrapping_add(term(64)).wrapping_add(term(128) >> 64);
    let quadrant = (turns.wrapping_add(1 << 125) >> 126) as u32;
    let fraction = (turns << 2) as i128;

    // No float is within 2^-63 quadrants of a multiple of π/2, so 64 good bits remain.
    let size = fraction.unsigned_abs();
    let zeros = size.leading_zeros();
    let radians = (size.wrapping_shl(zeros) >> 64).wrapping_mul(HALF_PI.into());
    let radians = (radians >> 64) as u64;
    let r: T = pick(radians as f32, radians as f64);
    let r = add_exponent(r, (-62i32).wrapping_sub_unsigned(zeros));
    let r = flip_sign(r, (fraction >> 96) as u32);
    if x < T::ZERO { (-r, quadrant.wrapping_neg()) } else { (r, quadrant) }
}

/// Writes a positive, finite `x` as `integer · 2^exponent`.
#[inline(always)]
fn integer_parts<T: Real>(x: T) -> (u64, i32) {
    let (m, n) = split(x, T::ONE);
    let bits = u64::from(high(m)) << 32 | u64::from(low(m));
    let one = 1u64 << fraction_bits::<T>();
    (bits & one.wrapping_sub(1) | one, n.wrapping_sub(fraction_bits::<T>()))
}

/// The 64 bits of the table from bit `start` on.
#[inline(always)]
fn bits_at(start: u32) -> u128 {
    match TWO_OVER_PI.get(start as usize / 64..) {
        Some(&[first, second, ..]) => {
            (u128::from(first) << 64 | u128::from(second)) << (start % 64) >> 64
        }
        _ => 0,
    }
}
