//! Sine, cosine and tangent of an angle in radians.

use super::bits::flip_sign;
use super::coefficients::{COS, SIN};
use super::quadrant::reduce;
use super::{Real, mul_add};

/// The sine, within 2 ulp for arguments of any size.
#[inline(always)]
pub fn sin<T: Real>(x: T) -> T {
    let (r, quadrant) = reduce(x);
    rotate(near_zero(r), quadrant)
}

/// The cosine, within 2 ulp for arguments of any size.
#[inline(always)]
pub fn cos<T: Real>(x: T) -> T {
    let (r, quadrant) = reduce(x);
    rotate(near_zero(r), quadrant.wrapping_add(1))
}

/// The same bits as `(sin(x), cos(x))`, for little more than the cost of one.
#[inline(always)]
pub fn sincos<T: Real>(x: T) -> (T, T) {
    let (r, quadrant) = reduce(x);
    let pair = near_zero(r);
    (rotate(pair, quadrant), rotate(pair, quadrant.wrapping_add(1)))
}

/// The tangent, within 4 ulp for arguments of any size.
#[inline(always)]
pub fn tan<T: Real>(x: T) -> T {
    let (r, quadrant) = reduce(x);
    let (s, c) = near_zero(r);
    let (above, below) = if quadrant & 1 == 0 { (s, c) } else { (-c, s) };
    above / below
}

/// Sine and cosine together: on a GPU that is cheaper than choosing between their coefficients.
#[inline(always)]
fn near_zero<T: Real>(r: T) -> (T, T) {
    let z = r * r;
    // Adding zero makes a zero factor positive, so that the sine of -0 stays -0.
    let s = mul_add(r, mul_add(z, SIN.at(z), T::ZERO), r);
    (s, mul_add(z, COS.at(z), T::ONE))
}

/// The sine of an angle that is `quadrant` quarter turns further on.
#[inline(always)]
fn rotate<T: Real>((s, c): (T, T), quadrant: u32) -> T {
    flip_sign(if quadrant & 1 == 0 { s } else { c }, quadrant << 30)
}
