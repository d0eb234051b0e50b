//! Zeros, infinities, NaNs, and results that must come out exact.

use dx_std::math;

use crate::float::{Float, edges, for_both_widths, same};

for_both_widths!(one_operand, two_operands, exact_powers, multiples_of_a_half_turn);

/// Zeros, infinities and NaNs must match C's; any other result must be near it.
fn agrees<T: Float>(ours: T, c: f64) -> bool {
    let c = T::from_f64(c);
    if c == T::ZERO || !c.to_f64().is_finite() {
        same(ours, c)
    } else {
        (-3..=3).any(|steps| c.step(steps) == ours)
    }
}

fn one_operand<T: Float>() {
    for special in [0.0, 1.0, 2.0, f64::INFINITY, f64::NAN] {
        for x in [special, -special] {
            let check = |name, ours: fn(T) -> T, c: fn(f64) -> f64| {
                let ours = ours(T::from_f64(x));
                assert!(agrees(ours, c(x)), "{name}({x:?}) = {ours:?}");
            };
            check("exp", math::exp, libm::exp);
            check("exp2", math::exp2, libm::exp2);
            check("ln", math::ln, libm::log);
            check("log2", math::log2, libm::log2);
            check("sin", math::sin, libm::sin);
            check("cos", math::cos, libm::cos);
            check("tan", math::tan, libm::tan);
            check("asin", math::asin, libm::asin);
            check("acos", math::acos, libm::acos);
            check("atan", math::atan, libm::atan);
            check("tanh", math::tanh, libm::tanh);
            check("cbrt", math::cbrt, libm::cbrt);
            check("exp_m1", math::exp_m1, libm::expm1);
            check("ln_1p", math::ln_1p, libm::log1p);
            check("log10", math::log10, libm::log10);
            check("sinh", math::sinh, libm::sinh);
            check("cosh", math::cosh, libm::cosh);
            check("asinh", math::asinh, libm::asinh);
            check("acosh", math::acosh, f64::acosh);
            check("atanh", math::atanh, libm::atanh);
            check("erf", math::erf, libm::erf);
        }
    }
    assert_eq!([math::exp(T::ZERO), math::cos(T::ZERO)], [T::ONE; 2]);
    assert_eq!([math::tanh(T::INFINITY), math::erf(T::INFINITY)], [T::ONE; 2]);
}

fn two_operands<T: Float>() {
    // C leaves signalling NaNs open, so the reference sees only quiet ones.
    let quiet = |x: T| Some(x.to_f64()).filter(|x| !x.is_nan()).unwrap_or(f64::NAN);
    let edges = edges::<T>();
    for &x in &edges {
        for &y in &edges {
            let check = |name, ours: T, c: fn(f64, f64) -> f64| {
                assert!(agrees(ours, c(quiet(x), quiet(y))), "{name}({x:?}, {y:?}) = {ours:?}");
            };
            check("pow", math::pow(x, y), f64::powf);
            check("log", math::log(x, y), f64::log);
            check("atan2", math::atan2(x, y), f64::atan2);
            check("hypot", math::hypot(x, y), f64::hypot);
        }
    }
}

fn exact_powers<T: Float>() {
    let mut power = T::ZERO.step(1);
    let mut n = T::from_f64(T::LEAST_EXPONENT.into());
    while power < T::INFINITY {
        assert_eq!((math::exp2(n), math::log2(power)), (power, n));
        assert_eq!(math::pow(T::from_f64(2.0), n), power);
        power += power;
        n += T::ONE;
    }
    for n in 0..=if T::IS_F32 { 10 } else { 22 } {
        assert_eq!(math::log10(T::from_f64(10u128.pow(n) as f64)).to_f64(), n.into());
    }
    for base in -25..=25i32 {
        let x = T::from_f64(base.into());
        for n in 0..=5 {
            assert_eq!(math::pow(x, T::from_f64(n.into())).to_f64(), base.pow(n).into());
            assert_eq!(math::powi(x, n as i32).to_f64(), base.pow(n).into());
            if base > 1 {
                assert_eq!(math::log(T::from_f64(base.pow(n).into()), x).to_f64(), n.into());
            }
        }
        assert_eq!(math::cbrt(x * x * x), x);
    }
}

fn multiples_of_a_half_turn<T: Float>() {
    let table = [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)];
    for shift in 2..T::DIGITS + 4 {
        for offset in -4..8 {
            let x = T::from_f64(((1i64 << shift) + offset) as f64 / 2.0);
            let (sin, cos) = table[(2.0 * x.to_f64() % 4.0) as usize];
            for (x, sin) in [(x, sin), (-x, -sin)] {
                let (s, c) = math::sincospi(x);
                assert!(same(s.to_f64(), sin) && same(c.to_f64(), cos), "{x:?}: {s:?}, {c:?}");
            }
        }
    }
}
