//! What dx-llvm needs for a kernel that gives up the same bits: the marker functions that identify
//! such a kernel, and the functions that replace the platform's libm and dx's exact ones.

use super::support::support;
use crate::math::{self, fast};

// Each marks the kernel that calls it, directly or not. dx-llvm removes the call.
unsafe extern "C" {
    /// The option `fast_math`.
    #[link_name = "dx.allow_fast_math"]
    pub safe fn allow_fast_math();
    /// The option `platform_math`.
    #[link_name = "dx.allow_platform_math"]
    pub safe fn allow_platform_math();
    /// The same with a warning for each call of the platform's libm, as a `#[kernel]` gets.
    #[link_name = "dx.warn_of_platform_math"]
    pub safe fn warn_of_platform_math();
}

// The names are those of the C library, which has `f` at the end for `f32`.
support! {
    approximate_sinf(x: f32) -> f32 = fast::sin(x);
    approximate_cosf(x: f32) -> f32 = fast::cos(x);
    approximate_tanf(x: f32) -> f32 = fast::div(fast::sin(x), fast::cos(x));
    approximate_expf(x: f32) -> f32 = fast::exp(x);
    approximate_exp2f(x: f32) -> f32 = fast::exp2(x);
    approximate_logf(x: f32) -> f32 = fast::ln(x);
    approximate_log2f(x: f32) -> f32 = fast::log2(x);
    // The logarithm is of use only for a positive, normal base. `&` makes the tests one branch.
    approximate_powf(x: f32, y: f32) -> f32 = if (x >= f32::MIN_POSITIVE) & (x < f32::INFINITY) {
        fast::exp2(y * fast::log2(x))
    } else {
        core::hint::cold_path();
        math::pow(x, y)
    };
    approximate_tanhf(x: f32) -> f32 = fast::tanh(x);
    approximate_sqrtf(x: f32) -> f32 = fast::sqrt(x);
    approximate_rsqrtf(x: f32) -> f32 = fast::rsqrt(x);
    approximate_recipf(x: f32) -> f32 = fast::recip(x);
}

macro_rules! portable {
    ($($single:ident, $double:ident = $function:ident($($x:ident),*);)*) => {
        support! {$(
            $single($($x: f32),*) -> f32 = math::$function($($x),*);
            $double($($x: f64),*) -> f64 = math::$function($($x),*);
        )*}
    };
}

portable! {
    sinf, sin = sin(x);
    cosf, cos = cos(x);
    tanf, tan = tan(x);
    asinf, asin = asin(x);
    acosf, acos = acos(x);
    atanf, atan = atan(x);
    atan2f, atan2 = atan2(y, x);
    expf, exp = exp(x);
    exp2f, exp2 = exp2(x);
    logf, log = ln(x);
    log2f, log2 = log2(x);
    powf, pow = pow(x, y);
    tanhf, tanh = tanh(x);
    cbrtf, cbrt = cbrt(x);
    hypotf, hypot = hypot(x, y);
    expm1f, expm1 = exp_m1(x);
    log1pf, log1p = ln_1p(x);
    log10f, log10 = log10(x);
    sinhf, sinh = sinh(x);
    coshf, cosh = cosh(x);
    asinhf, asinh = asinh(x);
    acoshf, acosh = acosh(x);
    atanhf, atanh = atanh(x);
}

support! {
    powif(x: f32, n: i32) -> f32 = math::powi(x, n);
    powi(x: f64, n: i32) -> f64 = math::powi(x, n);
}
