//! True values for `f64` arguments, to 128 bits.

use std::cell::RefCell;

use astro_float_num::{BigFloat, Consts, RoundingMode};

const BITS: usize = 128;
const MODE: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTS: RefCell<Consts> = RefCell::new(Consts::new().unwrap());
}

pub fn big(x: f64) -> BigFloat {
    // `from_f64` mishandles subnormals.
    if x.is_subnormal() {
        let factor = 2f64.powi(100);
        return big(x * factor).div(&big(factor), BITS, MODE);
    }
    BigFloat::from_f64(x, BITS)
}

/// The distance of `value` from `truth` in ulp of an `f64`.
pub fn ulps(value: f64, truth: &BigFloat) -> f64 {
    let exponent = truth.exponent().expect("a finite reference");
    let ulp = if truth.is_zero() { -1074 } else { (exponent - 53).max(-1074) };
    let error = big(value).sub(truth, BITS, MODE);
    let (words, _, _, exponent, _) = error.as_raw_parts().expect("a finite result");
    match words.last() {
        Some(&top) if top != 0 => top as f64 * 2f64.powi(exponent - 64 - ulp),
        _ => 0.0,
    }
}

macro_rules! forward {
    ($($name:ident),*) => {$(
        pub fn $name(x: f64) -> BigFloat {
            CONSTS.with_borrow_mut(|consts| big(x).$name(BITS, MODE, consts))
        }
    )*};
}

forward!(exp, ln, log2, sin, cos, tan, asin, acos, atan, tanh, sinh, cosh);

fn big_ln(x: &BigFloat) -> BigFloat {
    CONSTS.with_borrow_mut(|consts| x.ln(2 * BITS, MODE, consts))
}

/// Below this size, each of the functions that use it is within 2^-70 of its argument.
const TINY: f64 = 1e-22;

pub fn exp_m1(x: f64) -> BigFloat {
    if x.abs() < TINY {
        return big(x);
    }
    // Below -200, the result is within 2^-288 of its limit.
    let power = CONSTS.with_borrow_mut(|consts| big(x.max(-200.0)).exp(2 * BITS, MODE, consts));
    power.sub(&big(1.0), BITS, MODE)
}

pub fn ln_1p(x: f64) -> BigFloat {
    if x.abs() < TINY { big(x) } else { big_ln(&big(x).add(&big(1.0), 2 * BITS, MODE)) }
}

pub fn log(x: f64, base: f64) -> BigFloat {
    ln(x).div(&ln(base), BITS, MODE)
}

pub fn log10(x: f64) -> BigFloat {
    log(x, 10.0)
}

/// `ln(x + sqrt(x² + offset))`.
fn area(x: f64, offset: f64) -> BigFloat {
    let square = big(x).mul(&big(x), 2 * BITS, MODE);
    let root = square.add(&big(offset), 2 * BITS, MODE).sqrt(2 * BITS, MODE);
    big_ln(&root.add(&big(x), 2 * BITS, MODE))
}

pub fn asinh(x: f64) -> BigFloat {
    if x.abs() < TINY { big(x) } else { area(x.abs(), 1.0).mul(&big(x.signum()), BITS, MODE) }
}

pub fn acosh(x: f64) -> BigFloat {
    area(x, -1.0)
}

pub fn atanh(x: f64) -> BigFloat {
    ln_1p(x).sub(&ln_1p(-x), BITS, MODE).mul(&big(0.5), BITS, MODE)
}

fn pi() -> BigFloat {
    CONSTS.with_borrow_mut(|consts| consts.pi(BITS, MODE))
}

pub fn exp2(x: f64) -> BigFloat {
    pow(2.0, x)
}

/// For a positive `x`.
pub fn pow(x: f64, y: f64) -> BigFloat {
    let exponent = ln(x).mul(&big(y), BITS, MODE);
    CONSTS.with_borrow_mut(|consts| exponent.exp(BITS, MODE, consts))
}

pub fn cbrt(x: f64) -> BigFloat {
    big(x).cbrt(BITS, MODE)
}

pub fn hypot(x: f64, y: f64) -> BigFloat {
    let square = |x| big(x).mul(&big(x), BITS, MODE);
    square(x).add(&square(y), BITS, MODE).sqrt(BITS, MODE)
}

pub fn atan2(y: f64, x: f64) -> BigFloat {
    let slope = big(y).div(&big(x), BITS, MODE);
    let angle = CONSTS.with_borrow_mut(|consts| slope.atan(BITS, MODE, consts));
    match (x < 0.0, y < 0.0) {
        (false, _) => angle,
        (true, false) => angle.add(&pi(), BITS, MODE),
        (true, true) => angle.sub(&pi(), BITS, MODE),
    }
}

/// An exact `r` between -½ and ½ with `sin(πr) = sin(πx)`.
pub fn fold_half_turns(x: f64) -> f64 {
    let whole = x.round();
    if whole % 2.0 == 0.0 { x - whole } else { whole - x }
}

pub fn sinpi(x: f64) -> BigFloat {
    let angle = big(fold_half_turns(x)).mul(&pi(), BITS, MODE);
    CONSTS.with_borrow_mut(|consts| angle.sin(BITS, MODE, consts))
}

pub fn cospi(x: f64) -> BigFloat {
    let turns = (x % 2.0).abs();
    let from_zero = big(0.5).sub(&big(turns.min(2.0 - turns)), BITS, MODE);
    let angle = from_zero.mul(&pi(), BITS, MODE);
    CONSTS.with_borrow_mut(|consts| angle.sin(BITS, MODE, consts))
}

/// By the series `2/√π · e^-x² · Σ x (2x²)^n / (2n + 1)!!`, whose terms never cancel.
pub fn erf(x: f64) -> BigFloat {
    // Beyond 8, erf is within 2^-96 of its limit.
    let x = big(x.clamp(-8.0, 8.0));
    let square = x.mul(&x, BITS, MODE);
    let (mut term, mut sum) = (x.clone(), x);
    for n in 1..250 {
        term = term.mul(&square, BITS, MODE).div(&big(f64::from(n) + 0.5), BITS, MODE);
        sum = sum.add(&term, BITS, MODE);
    }
    let growth = CONSTS.with_borrow_mut(|consts| square.exp(BITS, MODE, consts));
    let divisor = growth.mul(&pi().sqrt(BITS, MODE), BITS, MODE);
    sum.add(&sum, BITS, MODE).div(&divisor, BITS, MODE)
}
