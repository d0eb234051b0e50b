//! The methods that CUDA's maths library has beyond std's.

use core::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use dx_std::math::{self, Real};
use libm::Libm;

pub(crate) use super::special::erfinv;
use super::{sealed, special};

/// Runs a function of `f64` for either width.
#[inline(always)]
pub(crate) fn widened<T: Real>(x: T, function: impl Fn(f64) -> f64) -> T {
    T::from_f64(function(x.to_f64()))
}

macro_rules! float_ext {
    ($($doc:literal $name:ident($x:ident $(, $parameter:ident)?) -> $result:ty = $body:expr;)*) => {
        /// More functions of `f32` and `f64`, with the same bits on every backend. The trait is
        /// sealed.
        pub trait FloatExt: Sized + sealed::Sealed {$(
            #[doc = $doc]
            #[must_use]
            fn $name(self $(, $parameter: i32)?) -> $result;
        )*}

        float_ext!(f32: $($name($x $(, $parameter)?) -> $result = $body;)*);
        float_ext!(f64: $($name($x $(, $parameter)?) -> $result = $body;)*);
    };
    ($float:ty: $($name:ident($x:ident $(, $parameter:ident)?) -> $result:ty = $body:expr;)*) => {
        impl FloatExt for $float {$(
            #[inline]
            fn $name(self $(, $parameter: i32)?) -> $result {
                let $x = self;
                $body
            }
        )*}
    };
}

float_ext! {
    "`sin(πx)`." sinpi(x) -> Self = math::sincospi(x).0;
    "`cos(πx)`." cospi(x) -> Self = math::sincospi(x).1;
    "`(sin(πx), cos(πx))`." sincospi(x) -> (Self, Self) = math::sincospi(x);
    "`ln(1 + x)`." log1p(x) -> Self = math::ln_1p(x);
    "`1 / cbrt(x)`." rcbrt(x) -> Self = 1.0 / math::cbrt(x);
    "The nearest number from 0 to 1, and 0 for a NaN."
    saturate(x) -> Self = if x > 0.0 { math::min(x, 1.0) } else { 0.0 };

    "`erf(x)`." error_function(x) -> Self = math::erf(x);
    "`erfc(x)`, which is `1 - erf(x)`."
    complementary_error_function(x) -> Self = Libm::<Self>::erfc(x);
    "The inverse of `erfc`."
    inv_complementary_error_function(x) -> Self = widened(x, special::erfcinv);
    "`exp(x²) erfc(x)`."
    scaled_complementary_error_function(x) -> Self = widened(x, special::erfcx);
    "The standard normal distribution function."
    norm_cdf(x) -> Self = widened(x, |x| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2));
    "The inverse of the standard normal distribution function."
    inv_norm_cdf(x) -> Self = widened(x, |p| 0.0 - SQRT_2 * special::erfcinv(2.0 * p));
    "`Γ(x)`." gamma(x) -> Self = Libm::<Self>::tgamma(x);
    "`ln |Γ(x)|`." log_gamma(x) -> Self = Libm::<Self>::lgamma(x);

    "`(m, e)` with `x = m 2^e`, where the size of `m` is at least ½ and below 1, or `(x, 0)`."
    frexp(x) -> (Self, i32) = {
        let (mantissa, exponent) = special::frexp(x.to_f64());
        (Self::from_f64(mantissa), exponent)
    };
    "`log2 |x|`, rounded down." unbiased_exp(x) -> i32 = Libm::<Self>::ilogb(x);
    "`x 2^exp`." ldexp(x, exp) -> Self = Libm::<Self>::scalbn(x, exp);
    "`x 2^exp`." scale_by_n(x, exp) -> Self = Libm::<Self>::scalbn(x, exp);

    "The Bessel function of the first kind and order 0." j0(x) -> Self = Libm::<Self>::j0(x);
    "The Bessel function of the first kind and order 1." j1(x) -> Self = Libm::<Self>::j1(x);
    "The Bessel function of the first kind." jn(x, order) -> Self = Libm::<Self>::jn(order, x);
    "The Bessel function of the second kind and order 0." y0(x) -> Self = Libm::<Self>::y0(x);
    "The Bessel function of the second kind and order 1." y1(x) -> Self = Libm::<Self>::y1(x);
    "The Bessel function of the second kind." yn(x, order) -> Self = Libm::<Self>::yn(order, x);
}
