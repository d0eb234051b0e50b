//! Float operators, and the exact methods.

use crate::mirror::Record;

macro_rules! floats {
    ($float:ty: $operators:ident, $remainder:ident) => {
        #[allow(clippy::neg_cmp_op_on_partial_ord)]
        fn $operators([a, b, c]: [$float; 3], out: &mut impl Record) {
            record!(
                out,
                a + b,
                a - b,
                a * b,
                a / b,
                -a,
                1.0 / a,
                -1.0 / b,
                a / 3.0,
                a / 4.0,
                a * 2.0
            );
            // None of these may be fused, regrouped or simplified.
            record!(
                out,
                a * b + c,
                a * b - c,
                c - a * b,
                a * b + b * c,
                a + b + c,
                a + (b + c),
                a * b / b
            );
            record!(out, a + 0.0, a * 0.0, 0.0 - a, a + b - b, [a, b, c].iter().sum::<$float>());

            record!(
                out,
                a == b,
                a != b,
                a < b,
                a <= b,
                a > b,
                a >= b,
                !(a < b),
                !(a <= b),
                !(a > b),
                !(a >= b)
            );
            record!(out, a.partial_cmp(&b).map(|order| order as i8), a.total_cmp(&b));
            record!(out, if a < b { a } else { b }, if a >= b { a } else { c }, a.clamp(0.0, 1.0));
            // Adding zero drops the sign of a zero, which is not promised. rustc 1.96 would
            // leave a literal zero out.
            let zero: $float = core::hint::black_box(0.0);
            record!(
                out,
                a.min(b) + zero,
                a.max(b) + zero,
                a.min(b).min(c) + zero,
                a.max(0.0).min(1.0) + zero
            );

            record!(
                out,
                a.is_nan(),
                a.is_nan() || b.is_nan(),
                a.is_finite(),
                a.is_infinite(),
                a.is_normal()
            );
            record!(out, a.is_subnormal(), a.classify() as u8, a.is_sign_negative());
            record!(out, a.abs(), -a.abs(), a.copysign(b), a.signum(), a.recip(), a.midpoint(b));
            record!(out, a.to_degrees(), a.to_radians(), a.next_up(), a.next_down());
            record!(out, a.floor(), a.ceil(), a.round(), a.round_ties_even(), a.trunc(), a.fract());
            record!(out, a.floor() as u64, a.ceil() as usize, a.round() as u64, a.trunc() as i64);
            record!(out, a.round_ties_even() as u64, a.round() as i32, a.floor() as i64);
            record!(out, a.sqrt(), a.mul_add(b, c), a.div_euclid(b), a.rem_euclid(b));
            #[expect(deprecated, reason = "num-traits calls it")]
            let difference = a.abs_sub(b);
            record!(out, difference);
        }

        #[allow(clippy::modulo_one)]
        fn $remainder([a, b, c]: [$float; 3], out: &mut impl Record) {
            record!(out, a % b, -a % c, a % b % c, (a * b) % c + a);
            record!(
                out,
                a % 1.0,
                a % -1.0,
                a % 2.0,
                a % 0.5,
                a % 0.1,
                a % -3.0,
                a % 360.0,
                a % 1e-40
            );
            record!(
                out,
                a % 0.0,
                a % <$float>::MAX,
                a % <$float>::INFINITY,
                a % -<$float>::INFINITY
            );
            record!(out, 1.0 % b, -7.5 % b, 1e30 % b, 0.0 % b, -0.0 % b, <$float>::INFINITY % b);
            // These look like a GPU's inexact remainder, and must be left as they are.
            let quotient = dx_std::math::trunc(a / b);
            record!(out, a - quotient * b, dx_std::math::mul_add(-quotient, b, a));
        }
    };
}

floats!(f32: f32_operators, f32_remainder);
floats!(f64: f64_operators, f64_remainder);

#[inline(never)]
fn roundings<T: dx_std::math::Real>(x: T) -> [T; 4] {
    use dx_std::math::{ceil, floor, round_ties_even, trunc};
    [floor(x), ceil(x), trunc(x), round_ties_even(x)]
}

/// Only a driver's compiler sees that these arguments are constants.
fn rounded_constants([a, ..]: [f64; 3], out: &mut impl Record) {
    record!(out, roundings(f64::NEG_INFINITY), roundings(1e300f64), roundings(a));
    record!(out, roundings(f32::INFINITY), roundings(-1e30f32), roundings(a as f32));
}

mirrored! {
    rounded_constants: [f64; 3] = inputs::doubles();
    f32_operators: [f32; 3] = inputs::singles();
    f64_operators: [f64; 3] = inputs::doubles();
    f32_remainder: [f32; 3] = inputs::singles();
    f64_remainder: [f64; 3] = inputs::doubles();
}
