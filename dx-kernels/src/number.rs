//! The element types that the built-in primitives take, and their order as bits.

use core::ops::{BitAnd, BitXor, Not};

use dx_std::Scalar;
use dx_std::prelude::*;

use crate::{Compiled, Sum};

/// `u32`, `i32`, `u64`, `i64`, `usize`, `isize`, `f32` or `f64`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a 32- or 64-bit integer or float",
    note = "in a chain, `map` the items to such a number first, or use `reduce`"
)]
pub trait Number: Scalar + Sealed {}

/// What the primitives need to know of a [`Number`]. Types of one size share the kernels that see
/// only bits.
pub trait Sealed: Pod {
    /// [`Sum`], so that a caller's `T: Number` needs no other bound.
    #[doc(hidden)]
    type __Sum: Compiled<Self> + Default;
    #[doc(hidden)]
    type __Word: Bits;
    /// The type whose `iota` has the same bits.
    #[doc(hidden)]
    type __Counter: Counter;
    #[doc(hidden)]
    const __ORDER: Order<Self::__Word>;
    /// Every whole number up to this one has a value of its own.
    #[doc(hidden)]
    const __LAST_EXACT: u64;
    #[doc(hidden)]
    const __IS_FLOAT: bool;
    /// The exact identity of addition. For floats that is -0.0, since -0.0 + 0.0 is 0.0.
    #[doc(hidden)]
    const __NO_TERM: Self;
    #[doc(hidden)]
    fn __number(bits: Self::__Word) -> Self;
    #[doc(hidden)]
    fn __bits(self) -> Self::__Word;
}

/// `u32` or `u64`, as the bits of any number of that size.
pub trait Bits:
    Scalar + Ord + Into<u64> + BitXor<Output = Self> + BitAnd<Output = Self> + Not<Output = Self>
{
    const ZERO: Self;
    const TOP: Self;
    /// Truncates `wide`.
    fn low(wide: u64) -> Self;
    /// All ones if the top bit is set, else zero.
    fn spread_top(self) -> Self;
    /// `shift` must be below the type's width.
    fn shifted_right(self, shift: u32) -> Self;
    fn low_word(self) -> u32;
}

macro_rules! bits {
    ($($type:ty: $signed:ty),*) => {$(
        impl Bits for $type {
            const ZERO: Self = 0;
            const TOP: Self = <$signed>::MIN as Self;

            #[inline(always)]
            fn low(wide: u64) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn spread_top(self) -> Self {
                (self as $signed >> (Self::BITS - 1)) as Self
            }

            #[inline(always)]
            fn shifted_right(self, shift: u32) -> Self {
                self.wrapping_shr(shift)
            }

            #[inline(always)]
            fn low_word(self) -> u32 {
                self as u32
            }
        }
    )*};
}

bits!(u32: i32, u64: i64);

/// A type for which `iota` has a kernel.
pub trait Counter: Scalar {
    fn of(index: usize) -> Self;
}

macro_rules! counters {
    ($($type:ty),*) => {$(
        impl Counter for $type {
            #[inline(always)]
            fn of(index: usize) -> Self {
                index as Self
            }
        }
    )*};
}

counters!(u32, u64, f32, f64);

/// A map from a number's bits to a key, such that keys compare as unsigned integers do.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Order<B> {
    /// The bits to flip in every number.
    pub flip: B,
    /// The bits to flip as well if the top bit is set. They never include the top bit.
    pub flip_negative: B,
    /// Apart from the top bit, anything above this is a NaN.
    pub largest: B,
}

impl<B: Bits> Order<B> {
    pub fn unsigned() -> Self {
        Self { flip: B::ZERO, flip_negative: B::ZERO, largest: !B::ZERO }
    }

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { flip: !self.flip, ..self }
    }

    #[inline(always)]
    pub fn key(self, bits: B) -> B {
        bits ^ (bits.spread_top() & self.flip_negative) ^ self.flip
    }

    #[inline(always)]
    pub fn bits(self, key: B) -> B {
        let bits = key ^ self.flip;
        bits ^ (bits.spread_top() & self.flip_negative)
    }

    #[inline(always)]
    pub fn is_nan(self, bits: B) -> bool {
        bits & !B::TOP > self.largest
    }
}

macro_rules! numbers {
    ($($type:ty: $bits:ty, $counter:ty, $last:expr, [$flip:expr, $negative:expr, $largest:expr];)*) => {$(
        impl Number for $type {}
        impl Sealed for $type {
            type __Sum = Sum;
            type __Word = $bits;
            type __Counter = $counter;
            const __ORDER: Order<$bits> =
                Order { flip: $flip, flip_negative: $negative, largest: $largest };
            const __LAST_EXACT: u64 = $last as u64;
            const __IS_FLOAT: bool = Self::__ORDER.flip_negative != 0;
            const __NO_TERM: Self = -0.0f32 as Self;

            #[inline(always)]
            fn __number(bits: $bits) -> Self {
                Self::from_ne_bytes(bits.to_ne_bytes())
            }

            #[inline(always)]
            fn __bits(self) -> $bits {
                <$bits>::from_ne_bytes(self.to_ne_bytes())
            }
        }
    )*};
}

numbers! {
    u32: u32, u32, u32::MAX, [0, 0, !0];
    u64: u64, u64, u64::MAX, [0, 0, !0];
    usize: u64, u64, u64::MAX, [0, 0, !0];
    i32: u32, u32, i32::MAX, [u32::TOP, 0, !0];
    i64: u64, u64, i64::MAX, [u64::TOP, 0, !0];
    isize: u64, u64, i64::MAX, [u64::TOP, 0, !0];
    f32: u32, f32, 1u64 << f32::MANTISSA_DIGITS, [u32::TOP, !u32::TOP, f32::INFINITY.to_bits()];
    f64: u64, f64, 1u64 << f64::MANTISSA_DIGITS, [u64::TOP, !u64::TOP, f64::INFINITY.to_bits()];
}
