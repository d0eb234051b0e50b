//! Test inputs and comparisons for both widths.

use dx_std::math::Real;
use fastrand::Rng;

pub trait Float: Real {
    const IS_F32: bool;
    /// Binary digits in the mantissa.
    const DIGITS: i32;
    /// The base-2 logarithm of the smallest subnormal.
    const LEAST_EXPONENT: i32;
    const MAX: Self;

    /// Any bit pattern.
    fn any(rng: &mut Rng) -> Self;
    /// The number that is `steps` floats further from zero.
    fn step(self, steps: i32) -> Self;
}

macro_rules! impl_float {
    ($float:ident, $bits:ident) => {
        impl Float for $float {
            const IS_F32: bool = $bits::BITS == 32;
            const DIGITS: i32 = $float::MANTISSA_DIGITS as i32;
            const LEAST_EXPONENT: i32 = $float::MIN_EXP - <Self as Float>::DIGITS;
            const MAX: Self = $float::MAX;

            fn any(rng: &mut Rng) -> Self {
                Self::from_bits(rng.$bits(..))
            }

            fn step(self, steps: i32) -> Self {
                Self::from_bits(self.to_bits().wrapping_add_signed(steps as _))
            }
        }
    };
}

impl_float!(f32, u32);
impl_float!(f64, u64);

/// Uniform between the bounds, with random last bits even near zero.
pub fn between<T: Float>(rng: &mut Rng, low: f64, high: f64) -> T {
    T::from_f64(low + (high - low) * rng.f64()).step(rng.i32(0..64))
}

/// Zeros, extremes, NaNs and the places where functions change their method, with both signs.
pub fn edges<T: Float>() -> Vec<T> {
    let mut centres = vec![0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, 9.5, 19.5];
    centres.extend([86.5, 105.0, 128.0, 150.0, 707.0, 750.0, 1024.0, 1075.0]);
    centres.extend([17, 31].map(|n| 2f64.powi(n)));
    centres.extend((-3..=1).map(|n| 2f64.powi(T::DIGITS + n)));
    let least = T::ZERO.step(1).to_f64();
    let least_normal = least / T::EPSILON.to_f64();
    centres.extend([least_normal, T::MAX.to_f64(), f64::INFINITY, f64::NAN]);
    centres.extend([least.ln() - 2f64.ln(), least_normal.ln(), T::MAX.to_f64().ln()]);
    let near = |x| (-2..=2).map(move |steps| T::from_f64(x).step(steps));
    centres.into_iter().flat_map(near).flat_map(|x| [x, -x]).collect()
}

/// Whether the bits are equal, or both are NaN.
pub fn same<T: Float>(a: T, b: T) -> bool {
    let (a, b) = (a.to_f64(), b.to_f64());
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// Defines one test for each width from a generic function.
macro_rules! for_both_widths {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn f32() {
                super::$name::<f32>();
            }

            #[test]
            fn f64() {
                super::$name::<f64>();
            }
        }
    )*};
}
pub(crate) use for_both_widths;
