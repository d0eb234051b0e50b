//! The functions that neither dx's `math` nor libm has in a form that a kernel can call.

use core::f64::consts::FRAC_2_SQRT_PI;

use dx_std::math;

/// Splits `x` into a mantissa and an exponent. libm's `frexp` is recursive for a subnormal, which a
/// kernel may not be.
#[inline]
pub fn frexp(x: f64) -> (f64, i32) {
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let exponent = libm::ilogb(x) + 1;
    (libm::scalbn(x, -exponent), exponent)
}

/// `exp(x²) erfc(x)`.
#[inline]
pub fn erfcx(x: f64) -> f64 {
    if x >= 10.0 {
        // Laplace's continued fraction, which converges in 16 terms for such an `x`.
        let fraction = (1..=16).rfold(x, |tail, k| x + 0.5 * f64::from(k) / tail);
        return 0.5 * FRAC_2_SQRT_PI / fraction;
    }
    if x < -27.0 {
        return f64::INFINITY;
    }
    // The exponential would magnify the rounding error of the square, so that error is added back.
    let square = x * x;
    math::exp(square) * (1.0 + math::mul_add(x, x, -square)) * libm::erfc(x)
}

/// The `x` with `erfc(x) = y`.
#[inline]
pub fn erfcinv(y: f64) -> f64 {
    if (0.5..=1.5).contains(&y) {
        return central_erfinv(1.0 - y);
    }
    let (tail, sign) = if y < 1.0 { (y, 1.0) } else { (2.0 - y, -1.0) };
    if tail == 0.0 {
        return sign * f64::INFINITY;
    }
    // Newton's method on `ln erfc`, which is concave and does not underflow.
    let target = math::ln(tail);
    let step = |x: f64, _| {
        let scaled = erfcx(x);
        x + (math::ln(scaled) - math::mul_add(x, x, target)) * scaled / FRAC_2_SQRT_PI
    };
    sign * (0..6).fold(math::sqrt(-target), step)
}

/// The `x` with `erf(x) = y`.
#[inline]
pub fn erfinv(y: f64) -> f64 {
    match math::abs(y) {
        ..=0.5 => central_erfinv(y),
        size => math::copysign(erfcinv(1.0 - size), y),
    }
}

/// Newton's method, for `|y|` up to a half.
#[inline]
fn central_erfinv(y: f64) -> f64 {
    let step = |x: f64, _| x - (math::erf(x) - y) * math::exp(x * x) / FRAC_2_SQRT_PI;
    math::copysign((0..5).fold(y / FRAC_2_SQRT_PI, step), y)
}
