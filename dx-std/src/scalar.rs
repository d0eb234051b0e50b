//! The numbers that hardware loads in vectors and updates atomically.

use crate::target::Atomic;
use crate::{Pod, math};

/// A 32- or 64-bit integer or float: an element of [`DxAtomic`](crate::DxAtomic) or
/// [`Vec4`](crate::Vec4). The trait is sealed.
///
/// # Examples
///
/// ```
/// # use dx_std::{DxAtomic, Scalar};
/// fn accumulate<T: Scalar>(values: &[T], total: &DxAtomic<T>) {
///     for &value in values {
///         total.fetch_add(value);
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a 32- or 64-bit integer or float",
    note = "`DxAtomic` and `Vec4` hold `u32`, `i32`, `u64`, `i64`, `usize`, `isize`, `f32` or `f64`"
)]
pub trait Scalar: Pod + Sealed {}

/// A [`Scalar`] that is an integer. The trait is sealed.
pub trait Integer: Scalar {}

/// The operations behind [`Scalar`]. Each `__fetch` function needs `at` to be valid for atomic
/// access.
pub trait Sealed: Copy {
    #[doc(hidden)]
    type __Bits: Atomic;
    #[doc(hidden)]
    fn __to_bits(self) -> Self::__Bits;
    #[doc(hidden)]
    fn __from_bits(bits: Self::__Bits) -> Self;
    #[doc(hidden)]
    fn __negated(self) -> Self;
    #[doc(hidden)]
    unsafe fn __fetch_add(self, at: *mut Self::__Bits) -> Self::__Bits;
    #[doc(hidden)]
    unsafe fn __fetch_min(self, at: *mut Self::__Bits) -> Self::__Bits;
    #[doc(hidden)]
    unsafe fn __fetch_max(self, at: *mut Self::__Bits) -> Self::__Bits;
}

macro_rules! integers {
    ($($type:ty: $bits:ty, $min:ident, $max:ident;)*) => {$(
        impl Scalar for $type {}
        impl Integer for $type {}
        impl Sealed for $type {
            type __Bits = $bits;
            #[inline(always)]
            fn __to_bits(self) -> $bits {
                self as $bits
            }
            #[inline(always)]
            fn __from_bits(bits: $bits) -> Self {
                bits as Self
            }
            #[inline(always)]
            fn __negated(self) -> Self {
                self.wrapping_neg()
            }
            integers!(@forward $bits: __fetch_add add, __fetch_min $min, __fetch_max $max);
        }
    )*};
    (@forward $bits:ty: $($name:ident $op:ident),*) => {$(
        #[inline(always)]
        unsafe fn $name(self, at: *mut $bits) -> $bits {
            // SAFETY: passed on from the caller.
            unsafe { Atomic::$op(at, self as $bits) }
        }
    )*};
}

integers! {
    u32: u32, min_unsigned, max_unsigned;
    u64: u64, min_unsigned, max_unsigned;
    usize: u64, min_unsigned, max_unsigned;
    i32: u32, min_signed, max_signed;
    i64: u64, min_signed, max_signed;
    isize: u64, min_signed, max_signed;
}

macro_rules! floats {
    ($($type:ty: $bits:ty;)*) => {$(
        impl Scalar for $type {}
        impl Sealed for $type {
            type __Bits = $bits;
            #[inline(always)]
            fn __to_bits(self) -> $bits {
                self.to_bits()
            }
            #[inline(always)]
            fn __from_bits(bits: $bits) -> Self {
                Self::from_bits(bits)
            }
            #[inline(always)]
            fn __negated(self) -> Self {
                -self
            }
            #[inline(always)]
            unsafe fn __fetch_add(self, at: *mut $bits) -> $bits {
                // SAFETY: passed on from the caller.
                unsafe { Atomic::add_float(at, self.to_bits()) }
            }
            floats!(@loop $bits: __fetch_min min, __fetch_max max);
        }
    )*};
    (@loop $bits:ty: $($name:ident $op:ident),*) => {$(
        #[inline(always)]
        unsafe fn $name(self, at: *mut $bits) -> $bits {
            // SAFETY: passed on from the caller.
            unsafe { Atomic::update(at, |old| math::$op(Self::from_bits(old), self).to_bits()) }
        }
    )*};
}

floats! {
    f32: u32;
    f64: u64;
}
