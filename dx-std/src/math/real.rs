//! The trait that the functions are generic over.

use core::fmt::Debug;
use core::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use crate::Scalar;

/// `f32` or `f64`. The trait is sealed.
///
/// It has no `sin` or `sqrt` methods, so it can stand beside a bound that has, such as
/// `num_traits::Float`. Generic code calls the functions of [`math`](super).
#[expect(private_bounds, reason = "seals the trait")]
pub trait Real:
    Width
    + Scalar
    + PartialOrd
    + Debug
    + Default
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// Positive zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// The distance from 1 to the next larger number.
    const EPSILON: Self;
    /// The number nearest to π.
    const PI: Self;

    /// The number nearest to `x`. For a literal this costs nothing at run time.
    fn from_f64(x: f64) -> Self;

    /// The same number as an `f64`.
    fn to_f64(self) -> f64;
}

/// Lets generic code reach `f32` code without passing through `f64`.
pub(super) trait Width {
    const IS_SINGLE: bool;

    fn from_single(x: f32) -> Self;
    fn into_single(x: Self) -> f32;
}

macro_rules! impl_real {
    ($float:ident) => {
        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $float::INFINITY;
            const EPSILON: Self = $float::EPSILON;
            const PI: Self = core::$float::consts::PI;

            #[inline(always)]
            fn from_f64(x: f64) -> Self {
                x as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }

        impl Width for $float {
            const IS_SINGLE: bool = size_of::<Self>() == 4;

            #[inline(always)]
            fn from_single(x: f32) -> Self {
                x as Self
            }

            #[inline(always)]
            fn into_single(x: Self) -> f32 {
                x as f32
            }
        }
    };
}

impl_real!(f32);
impl_real!(f64);

/// A constant that is the same in both widths, up to rounding.
#[inline(always)]
pub(super) fn lit<T: Real>(x: f64) -> T {
    T::from_f64(x)
}

/// A constant that differs between the widths.
#[inline(always)]
pub(super) fn pick<T: Real>(single: f32, double: f64) -> T {
    if T::IS_SINGLE { T::from_single(single) } else { T::from_f64(double) }
}
