//! The common functions of CUDA's libdevice, by their names there.
//!
//! All but the `fast_` ones have the same bits on every backend. Those that round up, down or
//! towards zero are left out, and so are the conversions, for which Rust has `as` and `to_bits`.
//!
//! # Safety
//!
//! A pointer must be valid to write. The other functions are `unsafe` only because cuda_std's are.

#![expect(clippy::missing_safety_doc, reason = "stated once, above")]

use core::f32::consts::{LOG2_10, LOG10_2};

use dx_std::math::{self, fast};
use libm::Libm;

use crate::float::extra::{erfinv as wide_erfinv, widened};
use crate::{FloatExt, GpuFloat};

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[doc = concat!("libdevice's `", stringify!($name), "`.")]
        #[inline(always)]
        pub unsafe fn $name($($parameter: $type),*) -> $result {
            // SAFETY: passed on from the caller.
            #[allow(unused_unsafe)]
            unsafe { $body }
        }
    )*};
}

/// Defines each function for one width, `$F`. Its names end in `$f`.
macro_rules! floats {
    ($F:ident $($f:ident)?) => {
        floats!(@rows $F ($($f)?));
    };
    (@rows $F:ident $end:tt) => {
        floats! { @each $F $end (x):
            acos GpuFloat::acos, acosh GpuFloat::acosh, asin GpuFloat::asin, asinh GpuFloat::asinh,
            atan GpuFloat::atan, atanh GpuFloat::atanh, cos GpuFloat::cos, cosh GpuFloat::cosh,
            sin GpuFloat::sin, sinh GpuFloat::sinh, tan GpuFloat::tan, tanh GpuFloat::tanh,
            sinpi FloatExt::sinpi, cospi FloatExt::cospi,
            exp GpuFloat::exp, exp2 GpuFloat::exp2, exp10 |x| math::pow(10.0, x),
            expm1 GpuFloat::exp_m1, log GpuFloat::ln, log2 GpuFloat::log2, log10 GpuFloat::log10,
            log1p GpuFloat::ln_1p, sqrt math::sqrt, rsqrt |x| 1.0 / math::sqrt(x), cbrt math::cbrt,
            rcbrt FloatExt::rcbrt, fabs math::abs, ceil math::ceil, floor math::floor,
            round math::round, trunc math::trunc, rint math::round_ties_even,
            nearbyint math::round_ties_even, erf math::erf, erfinv |x| widened(x, wide_erfinv),
            erfc FloatExt::complementary_error_function,
            erfcinv FloatExt::inv_complementary_error_function,
            erfcx FloatExt::scaled_complementary_error_function,
            normcdf FloatExt::norm_cdf, normcdfinv FloatExt::inv_norm_cdf,
            tgamma FloatExt::gamma, lgamma FloatExt::log_gamma,
            j0 FloatExt::j0, j1 FloatExt::j1, y0 FloatExt::y0, y1 FloatExt::y1
        }
        floats! { @each $F $end (x y):
            atan2 math::atan2, copysign math::copysign, fmax math::max, fmin math::min,
            fmod math::fmod, hypot math::hypot, pow math::pow, fdim Libm::<$F>::fdim,
            nextafter Libm::<$F>::nextafter, remainder Libm::<$F>::remainder
        }
        floats!(@each $F $end (x y z): fma math::mul_add);
        floats!(@others $F $end);
    };
    (@each $F:ident $end:tt $parameters:tt: $($name:ident $function:expr),*) => {
        $(floats!(@one $F $end $parameters $name $function);)*
    };
    (@one $F:ident ($($f:ident)?) ($($x:ident)*) $name:ident $function:expr) => {pastey::paste! {
        functions!([<$name $($f)?>]($($x: $F),*) -> $F = ($function)($($x),*););
    }};
    (@others $F:ident ($($f:ident)?)) => {pastey::paste! {
        functions! {
            [<powi $($f)?>](x: $F, n: i32) -> $F = GpuFloat::powi(x, n);
            [<ldexp $($f)?>](x: $F, n: i32) -> $F = FloatExt::ldexp(x, n);
            [<scalbn $($f)?>](x: $F, n: i32) -> $F = FloatExt::ldexp(x, n);
            [<ilogb $($f)?>](x: $F) -> i32 = FloatExt::unbiased_exp(x);
            [<jn $($f)?>](n: i32, x: $F) -> $F = FloatExt::jn(x, n);
            [<yn $($f)?>](n: i32, x: $F) -> $F = FloatExt::yn(x, n);
            [<sincos $($f)?>](x: $F, sin: *mut $F, cos: *mut $F) -> () =
                (*sin, *cos) = math::sincos(x);
            [<sincospi $($f)?>](x: $F, sin: *mut $F, cos: *mut $F) -> () =
                (*sin, *cos) = math::sincospi(x);
            [<frexp $($f)?>](x: $F, exponent: *mut i32) -> $F = {
                let parts = FloatExt::frexp(x);
                *exponent = parts.1;
                parts.0
            };
        }
    }};
}

floats!(f32 f);
floats!(f64);

functions! {
    saturatef(x: f32) -> f32 = FloatExt::saturate(x);

    fast_sinf(x: f32) -> f32 = fast::sin(x);
    fast_cosf(x: f32) -> f32 = fast::cos(x);
    fast_tanf(x: f32) -> f32 = fast::div(fast::sin(x), fast::cos(x));
    fast_sincosf(x: f32, sin: *mut f32, cos: *mut f32) -> () =
        (*sin, *cos) = (fast::sin(x), fast::cos(x));
    fast_expf(x: f32) -> f32 = fast::exp(x);
    fast_exp10f(x: f32) -> f32 = fast::exp2(x * LOG2_10);
    fast_logf(x: f32) -> f32 = fast::ln(x);
    fast_log2f(x: f32) -> f32 = fast::log2(x);
    fast_log10f(x: f32) -> f32 = fast::log2(x) * LOG10_2;
    fast_powf(x: f32, y: f32) -> f32 = fast::exp2(y * fast::log2(x));
    fast_fdividef(x: f32, y: f32) -> f32 = fast::div(x, y);

    brev(x: i32) -> i32 = x.reverse_bits();
    brevll(x: i64) -> i64 = x.reverse_bits();
    clz(x: i32) -> i32 = x.leading_zeros() as i32;
    clzll(x: i64) -> i32 = x.leading_zeros() as i32;
    ffs(x: i32) -> i32 = if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 };
    ffsll(x: i64) -> i32 = if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 };
    popc(x: i32) -> i32 = x.count_ones() as i32;
    popcll(x: i64) -> i32 = x.count_ones() as i32;
    mulhi(x: i32, y: i32) -> i32 = ((i64::from(x) * i64::from(y)) >> 32) as i32;
    umulhi(x: i32, y: i32) -> i32 = (x as u32).carrying_mul(y as u32, 0).1 as i32;
    mul64hi(x: i64, y: i64) -> i64 = ((i128::from(x) * i128::from(y)) >> 64) as i64;
    umul64hi(x: i64, y: i64) -> i64 = (x as u64).carrying_mul(y as u64, 0).1 as i64;
}
