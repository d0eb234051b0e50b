//! Polynomials with one set of coefficients for each width.

use super::{Real, mul_add};

/// Coefficients, lowest power first.
pub(super) struct Polynomial {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Polynomial {
    /// The value at `x`. The loop unrolls, which leaves the coefficients as immediates.
    #[inline(always)]
    pub fn at<T: Real>(self, x: T) -> T {
        if T::IS_SINGLE {
            T::from_single(horner(self.single, T::into_single(x)))
        } else {
            T::from_f64(horner(self.double, x.to_f64()))
        }
    }
}

// No iterator adaptors: a closure that stayed out of line would lose its caller's FMA unit.
#[inline(always)]
fn horner<T: Real>(coefficients: &[T], x: T) -> T {
    let &[ref rest @ .., mut sum] = coefficients else {
        return T::ZERO;
    };
    let mut rest = rest;
    while let [lower @ .., coefficient] = rest {
        sum = mul_add(sum, x, *coefficient);
        rest = lower;
    }
    sum
}
