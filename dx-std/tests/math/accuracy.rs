//! The documented error bounds: `f32` beside `f64` functions, and `f64` beside 128-bit arithmetic.
//!
//! `DX_MATH_EFFORT=n` multiplies the number of samples, and `--nocapture` shows the worst errors.

use std::f64::consts::{FRAC_PI_2, PI};

use astro_float_num::BigFloat;
use dx_std::math;
use fastrand::Rng;

use crate::float::{Float, between, edges, same};
use crate::reference::{self, fold_half_turns};

/// A function's references. Functions of one argument ignore the second.
struct Truth {
    double: fn(f64, f64) -> f64,
    big: fn(f64, f64) -> BigFloat,
}

impl Truth {
    fn ulps<T: Float>(&self, value: T, x: f64, y: f64) -> f64 {
        let double = (self.double)(x, y);
        let rounded = T::from_f64(double);
        if !rounded.to_f64().is_finite() || !value.to_f64().is_finite() {
            return if same(value, rounded) { 0.0 } else { f64::INFINITY };
        }
        if T::IS_F32 || double == 0.0 || !x.is_finite() || !y.is_finite() {
            let ulp = (libm::frexp(double).1 - T::DIGITS).max(T::LEAST_EXPONENT);
            let ulp = if double == 0.0 { T::LEAST_EXPONENT } else { ulp };
            libm::ldexp((value.to_f64() - double).abs(), -ulp)
        } else {
            reference::ulps(value.to_f64(), &(self.big)(x, y))
        }
    }
}

fn samples<T: Float>(mut draw: impl FnMut(&mut Rng) -> (T, T)) -> impl Iterator<Item = (T, T)> {
    let effort = std::env::var("DX_MATH_EFFORT").map_or(1, |n| n.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    (0..effort * if T::IS_F32 { 400_000u64 } else { 3_000 }).map(move |_| draw(&mut rng))
}

fn check<T: Float>(
    function: fn(T, T) -> T,
    truth: Truth,
    bound: f64,
    inputs: impl Iterator<Item = (T, T)>,
) {
    let mut worst = (0.0, T::ZERO, T::ZERO);
    for (x, y) in inputs {
        let error = truth.ulps(function(x, y), x.to_f64(), y.to_f64());
        if error > worst.0 {
            worst = (error, x, y);
        }
    }
    let (error, x, y) = worst;
    println!("{error:.3} ulp at ({x:?}, {y:?})");
    assert!(error <= bound, "the bound is {bound} ulp");
}

macro_rules! unary {
    ($($name:ident: $function:expr, $double:expr, $bounds:expr, [$($draw:expr),*];)*) => {$(
        mod $name {
            use super::*;

            fn run<T: Float>(bound: f64) {
                let draws: &[fn(&mut Rng) -> T] = &[T::any, $($draw),*];
                let random = samples(|rng| (draws[rng.usize(..draws.len())](rng), T::ZERO));
                let inputs = edges().into_iter().map(|x| (x, T::ZERO)).chain(random);
                let truth = Truth { double: |x, _| $double(x), big: |x, _| reference::$name(x) };
                check(|x, _| $function(x), truth, bound, inputs);
            }

            #[test]
            fn f32() {
                run::<f32>($bounds.0);
            }

            #[test]
            fn f64() {
                run::<f64>($bounds.1);
            }
        }
    )*};
}

macro_rules! binary {
    ($($name:ident: $double:expr, $bound:expr, $draw:ident;)*) => {$(
        mod $name {
            use super::*;

            const TRUTH: Truth = Truth { double: $double, big: reference::$name };

            #[test]
            fn f32() {
                check::<f32>(math::$name, TRUTH, $bound, samples($draw));
            }

            #[test]
            fn f64() {
                check::<f64>(math::$name, TRUTH, $bound, samples($draw));
            }
        }
    )*};
}

unary! {
    exp: math::exp, f64::exp, (2.0, 1.0), [within::<_, 2>, within::<_, 110>, within::<_, 760>];
    exp2: math::exp2, f64::exp2, (1.0, 1.0), [within::<_, 2>, within::<_, 160>, within::<_, 1090>];
    tanh: math::tanh, f64::tanh, (3.0, 3.0), [within::<_, 1>, within::<_, 20>];
    ln: math::ln, f64::ln, (1.5, 1.5), [near_one, positive];
    log2: math::log2, f64::log2, (1.5, 1.5), [near_one, positive];
    exp_m1: math::exp_m1, f64::exp_m1, (1.5, 1.5), [small, within::<_, 2>, within::<_, 110>, within::<_, 760>];
    ln_1p: math::ln_1p, f64::ln_1p, (1.5, 1.5), [small, within::<_, 1>, positive];
    log10: math::log10, f64::log10, (0.6, 0.6), [near_one, positive];
    sinh: math::sinh, f64::sinh, (2.5, 2.5), [small, within::<_, 2>, within::<_, 25>, within::<_, 760>];
    cosh: math::cosh, f64::cosh, (2.5, 2.5), [small, within::<_, 2>, within::<_, 100>, within::<_, 760>];
    asinh: math::asinh, libm::asinh, (2.5, 2.5), [small, within::<_, 2>, coarse];
    acosh: math::acosh, acosh, (2.5, 2.5), [near_one, positive, coarse];
    atanh: math::atanh, libm::atanh, (2.5, 2.5), [small, within::<_, 1>, near_one];
    sin: math::sin, f64::sin, (2.0, 2.0), [within::<_, 7>, within::<_, 200_000>, near_axis];
    cos: math::cos, f64::cos, (2.0, 2.0), [within::<_, 7>, within::<_, 200_000>, near_axis];
    tan: math::tan, f64::tan, (4.0, 4.0), [within::<_, 7>, within::<_, 200_000>, near_axis];
    sinpi: |x| math::sincospi(x).0, sinpi, (1.1, 1.1), [within::<_, 2>, coarse];
    cospi: |x| math::sincospi(x).1, cospi, (1.1, 1.1), [within::<_, 2>, coarse];
    asin: math::asin, f64::asin, (2.5, 2.5), [within::<_, 1>, near_one];
    acos: math::acos, f64::acos, (1.5, 1.5), [within::<_, 1>, near_one];
    atan: math::atan, f64::atan, (1.5, 1.5), [within::<_, 2>, within::<_, 20>];
    cbrt: math::cbrt, f64::cbrt, (0.6, 0.6), [within::<_, 8>];
    erf: math::erf, libm::erf, (1.5, 1.5), [within::<_, 2>, within::<_, 7>];
}

binary! {
    pow: f64::powf, 1.0, base_and_exponent;
    log: f64::log, 0.6, number_and_base;
    atan2: f64::atan2, 2.0, point;
    hypot: f64::hypot, 1.25, point;
}

#[test]
fn the_double_nearest_to_a_multiple_of_half_pi() {
    let x = 6_381_956_970_095_103.0 * 2f64.powi(797);
    assert!(reference::ulps(math::cos(x), &reference::cos(x)) < 1.0);
}

#[test]
fn powi_is_within_its_exponent() {
    fn run<T: Float>() {
        for n in [-20, -3, -1, 0, 1, 2, 3, 7, 20] {
            let truth = Truth { double: f64::powf, big: reference::pow };
            let inputs = samples(|rng| (positive::<T>(rng), T::from_f64(n.into()))).step_by(10);
            check(|x, n| math::powi(x, n.to_f64() as i32), truth, f64::from(n).abs(), inputs);
        }
    }
    run::<f32>();
    run::<f64>();
}

/// libm's is not NaN for every negative number.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn sinpi(x: f64) -> f64 {
    (PI * fold_half_turns(x)).sin()
}

fn cospi(x: f64) -> f64 {
    sinpi(0.5 - (x % 2.0).abs())
}

fn within<T: Float, const LIMIT: i32>(rng: &mut Rng) -> T {
    between(rng, -f64::from(LIMIT), f64::from(LIMIT))
}

fn positive<T: Float>(rng: &mut Rng) -> T {
    between(rng, 0.25, 4.0)
}

fn small<T: Float>(rng: &mut Rng) -> T {
    let limit = 0.5f64.powi(rng.i32(0..T::DIGITS + 4));
    between(rng, -limit, limit)
}

fn number_and_base<T: Float>(rng: &mut Rng) -> (T, T) {
    let mut draw = || math::abs([T::any, positive, near_one][rng.usize(..3)](rng));
    (draw(), draw())
}

fn near_one<T: Float>(rng: &mut Rng) -> T {
    let distance = 0.5f64.powi(rng.i32(1..T::DIGITS));
    between(rng, 1.0 - distance, 1.0 + distance)
}

/// Where reducing an angle cancels the most.
fn near_axis<T: Float>(rng: &mut Rng) -> T {
    T::from_f64((rng.u64(..) >> rng.u32(24..64)) as f64 * FRAC_PI_2)
}

/// Numbers with few bits after the point, or none.
fn coarse<T: Float>(rng: &mut Rng) -> T {
    let limit = 2f64.powi(T::DIGITS + rng.i32(-8..4));
    between(rng, -limit, limit)
}

/// Pairs whose power spreads over the whole range, where an error in the logarithm counts most.
fn base_and_exponent<T: Float>(rng: &mut Rng) -> (T, T) {
    let x = [T::any, positive, near_one][rng.usize(..3)](rng).to_f64().abs();
    let range = f64::from(-T::LEAST_EXPONENT) * if rng.bool() { 1.01 } else { 0.01 };
    let y = between::<f64>(rng, -range, range) / x.log2();
    (T::from_f64(x), T::from_f64(y))
}

fn point<T: Float>(rng: &mut Rng) -> (T, T) {
    let (x, y) = (within::<T, 1>(rng), within::<T, 1>(rng));
    let size = T::any(rng);
    match rng.u8(..3) {
        0 => (x, y),
        1 => (x * size, y * size),
        _ => (size, T::any(rng)),
    }
}
