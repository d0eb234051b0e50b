//! Mathematical functions that give the same bits on every backend.
//!
//! ```
//! use dx_std::math::{self, Real};
//!
//! fn gaussian<T: Real>(x: T) -> T {
//!     math::exp(T::from_f64(-0.5) * x * x)
//! }
//!
//! assert_eq!(gaussian(0.0f32), 1.0);
//! assert_eq!(math::sincospi(0.5f64), (1.0, 0.0));
//! ```
//!
//! Everything outside [`fast`] is built from integer arithmetic and from operations that IEEE 754
//! rounds correctly. Only the sign and payload of a NaN may differ between backends.
//!
//! The inexact methods of `f32` and `f64`, such as `x.sin()`, call these functions in the body of a
//! kernel, a [`#[dx_device]`](crate::dx_device) function or a `dx_fn!` closure.
//!
//! An error bound is the distance from the true value in units in the last place (ulp). It covers
//! both widths and all arguments, subnormals included. No function panics: an argument outside the
//! domain gives NaN.

pub mod fast;

mod arc;
mod erf;
mod exact;
mod exponential;
mod hyperbolic;
mod logarithm;
mod power;
mod real;
mod remainder;
mod sincospi;
mod trigonometric;

// What the functions are built from.
mod bits;
mod coefficients;
mod polynomial;
mod quadrant;
mod target;
mod wide;

pub use arc::{acos, asin, atan, atan2};
pub use erf::erf;
pub use exact::{
    abs, ceil, clamp, copysign, floor, fract, max, min, mul_add, recip, round, round_ties_even,
    signum, sqrt, to_degrees, to_radians, trunc,
};
pub use exponential::{exp, exp_m1, exp2, tanh};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh};
pub use logarithm::{ln, ln_1p, log, log2, log10};
pub use power::{cbrt, hypot, pow, pow as powf, powi};
pub use real::Real;
pub use remainder::{div_euclid, fmod, rem_euclid};
pub use sincospi::sincospi;
pub use trigonometric::{cos, sin, sincos, sincos as sin_cos, tan};
