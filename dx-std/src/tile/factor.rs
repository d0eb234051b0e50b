//! The types that tensor cores multiply, and the arithmetic of each.

#[cfg(target_arch = "nvptx64")]
use crate::target::native;
use crate::{Pod, math};

/// An element of a [`Left`](super::Left) or a [`Right`](super::Right). The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "tensor cores cannot multiply tiles of `{Self}`",
    note = "use `f16`, `bf16`, `i8` or `f64`; the first two need dx-std's feature `half`"
)]
pub trait Factor: Pod + Sealed<<Self as Factor>::Sum> {
    /// The type in which products are added up.
    type Sum: Pod;

    /// `sum` plus the dot product of `a` and `b`: one step of a tile's product, with the same bits.
    /// It works on the host too.
    ///
    /// | Type | Arithmetic |
    /// |---|---|
    /// | `i8` | Exact, and the sum wraps |
    /// | `f64` | One `mul_add` for each pair, in order |
    /// | `f16`, `bf16` | That of Hopper's tensor cores. The products are exact. They and `sum` are truncated 25 bits below the largest exponent of a term that is not zero, or below -133 if that is larger, and added exactly, and the total is truncated to an `f32` |
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_std::tile::Factor;
    ///
    /// assert_eq!(i8::add_products(1, &[2; 16], &[-3; 16]), -95);
    /// ```
    fn add_products(sum: Self::Sum, a: &[Self; 16], b: &[Self; 16]) -> Self::Sum;
}

pub trait Sealed<Sum>: Copy {
    /// The registers that hold a lane's eight elements of a block, with the same bytes.
    #[doc(hidden)]
    type __Fragment: Pod;
    /// How many consecutive elements of the fragment are adjacent in a row.
    #[doc(hidden)]
    const __RUN: usize;

    /// Packs the elements into a fragment. It must compute whole words, because a copy of the bytes
    /// would have LLVM keep each element in a register of its own.
    #[doc(hidden)]
    fn __pack(elements: [Self; 8]) -> Self::__Fragment;

    #[doc(hidden)]
    #[inline(always)]
    fn __unpack(fragment: Self::__Fragment) -> [Self; 8] {
        // SAFETY: both are plain data of one size.
        unsafe { core::mem::transmute_copy(&fragment) }
    }

    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    fn __has_tensor_cores() -> bool {
        native::is_present()
    }

    /// Adds `a` times half of the transpose of `b`: its upper rows if `half` is 0, and else its
    /// lower.
    ///
    /// # Safety
    ///
    /// The whole warp must run it, on a device that has the tensor cores.
    #[cfg(target_arch = "nvptx64")]
    unsafe fn __mma(
        sums: [Sum; 4],
        a: Self::__Fragment,
        b: Self::__Fragment,
        half: usize,
    ) -> [Sum; 4];
}

impl Factor for i8 {
    type Sum = i32;

    #[inline]
    fn add_products(sum: i32, a: &[i8; 16], b: &[i8; 16]) -> i32 {
        (0..16).fold(sum, |sum, k| sum.wrapping_add(i32::from(a[k]).wrapping_mul(b[k].into())))
    }
}

impl Sealed<i32> for i8 {
    type __Fragment = [u32; 2];
    const __RUN: usize = 4;

    #[inline(always)]
    fn __pack([a, b, c, d, e, f, g, h]: [i8; 8]) -> [u32; 2] {
        let byte = |x: i8| u32::from(x as u8);
        let word = |a, b, c, d| byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
        [word(a, b, c, d), word(e, f, g, h)]
    }

    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    unsafe fn __mma(sums: [i32; 4], a: [u32; 2], b: [u32; 2], half: usize) -> [i32; 4] {
        // SAFETY: passed on from the caller.
        unsafe { native::mma_i8(sums, a, [b[half]]) }
    }
}

impl Factor for f64 {
    type Sum = f64;

    #[inline]
    fn add_products(sum: f64, a: &[f64; 16], b: &[f64; 16]) -> f64 {
        (0..16).fold(sum, |sum, k| math::mul_add(a[k], b[k], sum))
    }
}

impl Sealed<f64> for f64 {
    type __Fragment = [f64; 8];
    const __RUN: usize = 1;

    #[inline(always)]
    fn __pack(elements: [f64; 8]) -> [f64; 8] {
        elements
    }

    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    unsafe fn __mma(sums: [f64; 4], a: [f64; 8], b: [f64; 8], half: usize) -> [f64; 4] {
        // SAFETY: passed on from the caller.
        unsafe {
            let sums = native::mma_f64(sums, [a[0], a[1], a[2], a[3]], [b[half], b[2 + half]]);
            native::mma_f64(sums, [a[4], a[5], a[6], a[7]], [b[4 + half], b[6 + half]])
        }
    }
}

/// `f16` or `bf16`, to which a tile of `f32` [converts](super::Tile::convert). The trait is sealed.
#[cfg(feature = "half")]
pub trait Half: Factor<Sum = f32> + Sealed<f32, __Fragment = [u32; 4]> {
    /// The bits of the nearest values, with the first in the low half.
    #[doc(hidden)]
    fn __from_pair(pair: [f32; 2]) -> u32;
}

#[cfg(feature = "half")]
macro_rules! halves {
    ($($type:ident: $fraction_bits:literal, $mma:ident, $shortcut:ident;)*) => {$(
        impl Factor for half::$type {
            type Sum = f32;

            #[inline]
            fn add_products(sum: f32, a: &[Self; 16], b: &[Self; 16]) -> f32 {
                let [a, b] = [a, b].map(|side| side.map(Self::to_bits));
                f32::from_bits(super::half_products::add::<$fraction_bits>(sum.to_bits(), &a, &b))
            }
        }

        impl Sealed<f32> for half::$type {
            type __Fragment = [u32; 4];
            const __RUN: usize = 2;

            #[inline(always)]
            fn __pack([a, b, c, d, e, f, g, h]: [Self; 8]) -> [u32; 4] {
                let word = |low: Self, high: Self|
                    u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16;
                [word(a, b), word(c, d), word(e, f), word(g, h)]
            }

            #[cfg(target_arch = "nvptx64")]
            #[inline(always)]
            fn __has_tensor_cores() -> bool {
                native::has_half_products()
            }

            #[cfg(target_arch = "nvptx64")]
            #[inline(always)]
            unsafe fn __mma(sums: [f32; 4], a: [u32; 4], b: [u32; 4], half: usize) -> [f32; 4] {
                // SAFETY: passed on from the caller.
                unsafe { native::$mma(sums, a, [b[half], b[2 + half]]) }
            }
        }

        impl Half for half::$type {
            #[inline(always)]
            fn __from_pair(pair: [f32; 2]) -> u32 {
                let bits = |x| u32::from(Self::from_f32(x).to_bits());
                let word = bits(pair[0]) | bits(pair[1]) << 16;
                #[cfg(target_arch = "nvptx64")]
                let word = native::$shortcut(word, pair);
                word
            }
        }
    )*};
}

#[cfg(feature = "half")]
halves! {
    f16: 10, mma_f16, or_to_f16_pair;
    bf16: 7, mma_bf16, or_to_bf16_pair;
}
