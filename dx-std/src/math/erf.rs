//! The error function.

use super::bits::add_exponent;
use super::coefficients::{ERF, LN_ERFC};
use super::exponential::exp_parts;
use super::real::pick;
use super::{Real, abs, copysign, mul_add};

/// The error function, within 1.5 ulp.
#[inline(always)]
pub fn erf<T: Real>(x: T) -> T {
    let a = abs(x);
    if a >= pick(4.0, 6.0) {
        copysign(T::ONE, x)
    } else if a >= T::ONE {
        let (m, n) = exp_parts(LN_ERFC.at(a - T::ONE), 0);
        copysign(T::ONE - add_exponent(m, n), x)
    } else {
        mul_add(x, ERF.at(x * x), x)
    }
}
