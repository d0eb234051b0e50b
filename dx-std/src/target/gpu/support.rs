//! The routines that dx-llvm adds calls to, in place of what the back end cannot do exactly and of
//! what a Rust program's final crate would provide. It finds them by their symbols.

use core::arch::asm;
use core::ffi::{c_char, c_int};

use super::native;
use crate::math;

macro_rules! support {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[unsafe(export_name = concat!("__dx_support_", stringify!($name)))]
        fn $name($($parameter: $type),*) -> $result {
            $body
        }
    )*};
}
pub(super) use support;

support! {
    remainder_f32(x: f32, y: f32) -> f32 = math::fmod(x, y);
    remainder_f64(x: f64, y: f64) -> f64 = math::fmod(x, y);
    fdimf(x: f32, y: f32) -> f32 = if x <= y { 0.0 } else { x - y };
    fdim(x: f64, y: f64) -> f64 = if x <= y { 0.0 } else { x - y };

    f32_to_u128(x: f32) -> u128 = if x > 0.0 { f32::magnitude(x) } else { 0 };
    f64_to_u128(x: f64) -> u128 = if x > 0.0 { f64::magnitude(x) } else { 0 };
    f32_to_i128(x: f32) -> i128 = if x.is_nan() { 0 } else { signed(f32::magnitude(x), x < 0.0) };
    f64_to_i128(x: f64) -> i128 = if x.is_nan() { 0 } else { signed(f64::magnitude(x), x < 0.0) };

    u128_to_f32(x: u128) -> f32 = f32::nearest(x);
    u128_to_f64(x: u128) -> f64 = f64::nearest(x);
    i128_to_f32(x: i128) -> f32 = f32::nearest(x.unsigned_abs()) * if x < 0 { -1.0 } else { 1.0 };
    i128_to_f64(x: i128) -> f64 = f64::nearest(x.unsigned_abs()) * if x < 0 { -1.0 } else { 1.0 };
}

// These take the place of the software routines of the crates libm and half.
macro_rules! exact_functions {
    (
        $float:ident:
        $sqrt:ident $fma:ident $floor:ident $ceil:ident $trunc:ident $round:ident $even:ident
    ) => {
        support! {
            $sqrt(x: $float) -> $float = math::sqrt(x);
            $fma(x: $float, y: $float, z: $float) -> $float = math::mul_add(x, y, z);
            $floor(x: $float) -> $float = math::floor(x);
            $ceil(x: $float) -> $float = math::ceil(x);
            $trunc(x: $float) -> $float = math::trunc(x);
            $round(x: $float) -> $float = math::round(x);
            $even(x: $float) -> $float = math::round_ties_even(x);
        }
    };
}

exact_functions!(f32: sqrtf fmaf floorf ceilf truncf roundf rintf);
exact_functions!(f64: sqrt fma floor ceil trunc round rint);

#[unsafe(export_name = "__dx_support_f16_to_f32")]
fn f16_to_f32(bits: u16) -> f32 {
    let x;
    // SAFETY: the instruction reads and writes only its register operands.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) x, in(reg16) bits, options(pure, nomem, nostack))
    };
    x
}

#[unsafe(export_name = "__dx_support_f32_to_bf16")]
fn f32_to_bf16(x: f32) -> u16 {
    native::or_to_bf16_pair(native::to_bf16(x), [x, 0.0]) as u16
}

#[unsafe(export_name = "__dx_support_f32_to_f16")]
fn f32_to_f16(x: f32) -> u16 {
    let bits;
    // SAFETY: the instruction reads and writes only its register operands.
    unsafe {
        asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) x, options(pure, nomem, nostack))
    };
    bits
}

/// Conversions to and from 128 bits, which use no wider float, since a device may lack `f64`.
trait Wide {
    /// The absolute value rounded towards zero, or `u128::MAX` if that is larger.
    fn magnitude(self) -> u128;
    /// The nearest float, with ties to even.
    fn nearest(x: u128) -> Self;
}

macro_rules! wide {
    ($float:ty, $bits:ty) => {
        impl Wide for $float {
            #[inline(always)]
            fn magnitude(self) -> u128 {
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                const BIAS: u32 = <$float>::MAX_EXP as u32 - 1;
                let bits = self.abs().to_bits();
                let Some(exponent) = ((bits >> FRACTION_BITS) as u32).checked_sub(BIAS) else {
                    return 0;
                };
                if exponent >= 128 {
                    return u128::MAX;
                }
                // The implicit one goes to bit 127, where it stands for an exponent of 127.
                let mantissa = (bits as u128) << (128 - <$float>::MANTISSA_DIGITS) | 1 << 127;
                mantissa.wrapping_shr(127u32.wrapping_sub(exponent))
            }

            #[inline(always)]
            fn nearest(x: u128) -> Self {
                const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
                const BIAS: u32 = <$float>::MAX_EXP as u32 - 1;
                // The top 64 bits round as the whole does, if a sticky bit stands for the rest.
                let dropped = 64u32.wrapping_sub(((x >> 64) as u64).leading_zeros());
                let top = x.wrapping_shr(dropped);
                let sticky = u64::from(top.wrapping_shl(dropped) != x);
                let scale =
                    <$float>::from_bits((BIAS.wrapping_add(dropped) as $bits) << FRACTION_BITS);
                (top as u64 | sticky) as $float * scale
            }
        }
    };
}

wide!(f32, u32);
wide!(f64, u64);

/// The `i128` with this magnitude and sign, or the nearest that there is.
#[inline(always)]
fn signed(magnitude: u128, is_negative: bool) -> i128 {
    if is_negative {
        (magnitude.min(i128::MIN.unsigned_abs()) as i128).wrapping_neg()
    } else {
        magnitude.min(i128::MAX as u128) as i128
    }
}

#[unsafe(export_name = "__dx_support_memcmp")]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> c_int {
    for i in 0..len {
        // SAFETY: both have `len` bytes.
        let (left, right) = unsafe { (*left.add(i), *right.add(i)) };
        if left != right {
            return c_int::from(left).wrapping_sub(c_int::from(right));
        }
    }
    0
}

#[unsafe(export_name = "__dx_support_strlen")]
unsafe extern "C" fn strlen(text: *const c_char) -> usize {
    let mut len = 0usize;
    // SAFETY: a zero ends the text.
    while unsafe { *text.add(len) } != 0 {
        len = len.wrapping_add(1);
    }
    len
}
