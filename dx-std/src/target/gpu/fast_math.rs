//! What dx-llvm needs for a `fast_math` kernel: the mark of one, and the functions that take the place
//! of std's and of the exact ones.

use super::support::support;
use crate::math::{self, fast};

unsafe extern "C" {
    /// Marks the kernel that calls it. dx-llvm removes the call.
    #[link_name = "dx.allow_fast_math"]
    pub safe fn allow_fast_math();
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
}
