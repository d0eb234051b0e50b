//! The float methods that `core` lacks.

pub(crate) mod extra;
mod special;

use dx_std::math;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

macro_rules! gpu_float {
    ($($name:ident($x:ident $(, $parameter:ident: $type:ty)*) -> $result:ty = $body:expr;)*) => {
        /// The methods of std's `f32` and `f64`, with the same bits on every backend. The trait is
        /// sealed.
        ///
        /// Rust prefers std's own `x.sin()` to any trait's, and on the CPU backend its last bits
        /// depend on the platform. `#[kernel]` and `#[gpu_only]` give such calls this trait's bits.
        /// In any other function, write `GpuFloat::sin(x)`; the GPU build warns of each place that
        /// does not. Exact methods, such as `sqrt` and `floor`, agree anyway.
        pub trait GpuFloat: Copy + PartialOrd + sealed::Sealed {$(
            #[doc = concat!("As [`f32::", stringify!($name), "`].")]
            #[must_use]
            fn $name(self $(, $parameter: $type)*) -> $result;
        )*}

        gpu_float!(f32: $($name($x $(, $parameter: $type)*) -> $result = $body;)*);
        gpu_float!(f64: $($name($x $(, $parameter: $type)*) -> $result = $body;)*);
    };
    (
        $float:ty:
        $($name:ident($x:ident $(, $parameter:ident: $type:ty)*) -> $result:ty = $body:expr;)*
    ) => {
        impl GpuFloat for $float {$(
            #[inline(always)]
            fn $name(self $(, $parameter: $type)*) -> $result {
                let $x = self;
                $body
            }
        )*}
    };
}

gpu_float! {
    floor(x) -> Self = math::floor(x);
    ceil(x) -> Self = math::ceil(x);
    round(x) -> Self = math::round(x);
    trunc(x) -> Self = math::trunc(x);
    fract(x) -> Self = math::fract(x);
    abs(x) -> Self = math::abs(x);
    signum(x) -> Self = math::signum(x);
    copysign(x, sign: Self) -> Self = math::copysign(x, sign);
    mul_add(x, a: Self, b: Self) -> Self = math::mul_add(x, a, b);
    div_euclid(x, rhs: Self) -> Self = math::div_euclid(x, rhs);
    rem_euclid(x, rhs: Self) -> Self = math::rem_euclid(x, rhs);
    sqrt(x) -> Self = math::sqrt(x);

    powi(x, n: i32) -> Self = math::powi(x, n);
    powf(x, n: Self) -> Self = math::pow(x, n);
    exp(x) -> Self = math::exp(x);
    exp2(x) -> Self = math::exp2(x);
    exp_m1(x) -> Self = math::exp_m1(x);
    ln(x) -> Self = math::ln(x);
    ln_1p(x) -> Self = math::ln_1p(x);
    log(x, base: Self) -> Self = math::log(x, base);
    log2(x) -> Self = math::log2(x);
    log10(x) -> Self = math::log10(x);
    cbrt(x) -> Self = math::cbrt(x);
    hypot(x, other: Self) -> Self = math::hypot(x, other);
    sin(x) -> Self = math::sin(x);
    cos(x) -> Self = math::cos(x);
    tan(x) -> Self = math::tan(x);
    asin(x) -> Self = math::asin(x);
    acos(x) -> Self = math::acos(x);
    atan(x) -> Self = math::atan(x);
    atan2(y, other: Self) -> Self = math::atan2(y, other);
    sin_cos(x) -> (Self, Self) = math::sincos(x);
    sinh(x) -> Self = math::sinh(x);
    cosh(x) -> Self = math::cosh(x);
    tanh(x) -> Self = math::tanh(x);
    asinh(x) -> Self = math::asinh(x);
    acosh(x) -> Self = math::acosh(x);
    atanh(x) -> Self = math::atanh(x);
}
