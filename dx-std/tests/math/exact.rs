//! Functions with only one right answer, beside std's.

use dx_std::math;
use fastrand::Rng;

use crate::float::{Float, between, edges, for_both_widths, same};

for_both_widths!(
    one_operand,
    two_operands,
    min_and_max,
    mul_add_rounds_once,
    sincos_is_sin_and_cos
);

/// Every pair of edges, then random pairs, half of them with a moderate quotient.
fn pairs<T: Float>() -> Vec<(T, T)> {
    let (edges, rng) = (edges::<T>(), &mut Rng::with_seed(2));
    let mut pairs: Vec<_> =
        edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).collect();
    for _ in 0..50_000 {
        let y = T::any(rng);
        let limit = 2f64.powi(rng.i32(0..T::DIGITS + 4));
        let quotient = between::<f64>(rng, -limit, limit);
        let almost_multiple = (y * T::from_f64(quotient.round())).step(rng.i32(-1..=1));
        pairs.extend([(T::any(rng), y), (almost_multiple, y), (T::from_f64(quotient), T::PI)]);
    }
    pairs
}

// Going through `f64` changes none of these results for an `f32`.
fn one_operand<T: Float>() {
    for (x, _) in pairs::<T>() {
        let check = |name, ours: T, std: fn(f64) -> f64| {
            assert!(same(ours, T::from_f64(std(x.to_f64()))), "{name}({x:?}) = {ours:?}");
        };
        check("sqrt", math::sqrt(x), f64::sqrt);
        check("abs", math::abs(x), f64::abs);
        check("floor", math::floor(x), f64::floor);
        check("ceil", math::ceil(x), f64::ceil);
        check("trunc", math::trunc(x), f64::trunc);
        check("round", math::round(x), f64::round);
        check("round_ties_even", math::round_ties_even(x), f64::round_ties_even);
        check("fract", math::fract(x), f64::fract);
        check("signum", math::signum(x), f64::signum);
        check("recip", math::recip(x), f64::recip);
        check("clamp", math::clamp(x, -T::ONE, T::ONE), |x| x.clamp(-1.0, 1.0));
    }
}

fn two_operands<T: Float>() {
    for (x, y) in pairs::<T>() {
        assert!(same(math::fmod(x, y), x % y), "fmod({x:?}, {y:?})");
        if !y.to_f64().is_nan() {
            let signed = T::from_f64(x.to_f64().copysign(y.to_f64()));
            assert!(same(math::copysign(x, y), signed), "copysign({x:?}, {y:?})");
        }
    }
}

fn min_and_max<T: Float>() {
    let (one, two) = (T::ONE, T::from_f64(2.0));
    let signalling = T::INFINITY.step(1);
    for function in [math::min::<T>, math::max::<T>] {
        for nan in [T::from_f64(f64::NAN), signalling, -signalling] {
            assert_eq!((function(nan, one), function(one, nan)), (one, one));
            assert!(function(nan, nan).to_f64().is_nan());
        }
    }
    assert_eq!((math::min(one, two), math::min(two, one)), (one, one));
    assert_eq!((math::max(one, two), math::max(two, one)), (two, two));
    for (x, y) in [(T::ZERO, -T::ZERO), (-T::ZERO, T::ZERO)] {
        assert!(same(math::min(x, y), -T::ZERO) && same(math::max(x, y), T::ZERO));
    }
}

#[test]
fn quotients_and_angles_have_stds_bits() {
    macro_rules! compare {
        ($($float:ty),*) => {$(
            for (x, y) in pairs::<$float>() {
                assert!(same(math::div_euclid(x, y), x.div_euclid(y)), "{x:?}, {y:?}");
                assert!(same(math::rem_euclid(x, y), x.rem_euclid(y)), "{x:?}, {y:?}");
                assert!(same(math::to_degrees(x), x.to_degrees()), "{x:?}");
                assert!(same(math::to_radians(x), x.to_radians()), "{x:?}");
            }
        )*};
    }
    compare!(f32, f64);
}

fn mul_add_rounds_once<T: Float>() {
    let (above, below) = (T::ONE + T::EPSILON, T::ONE - T::EPSILON);
    assert_eq!(math::mul_add(above, below, -T::ONE), -T::EPSILON * T::EPSILON);
}

fn sincos_is_sin_and_cos<T: Float>() {
    for (x, _) in pairs::<T>() {
        let (sin, cos) = math::sincos(x);
        assert!(same(sin, math::sin(x)) && same(cos, math::cos(x)), "{x:?}");
    }
}
