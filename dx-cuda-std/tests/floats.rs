//! `GpuFloat` beside std, and `FloatExt` beside tables and identities.

use cuda_std::{FloatExt, GpuFloat, intrinsics};

/// Both signs of every size that matters to these functions, and the values with rules of their
/// own.
fn inputs() -> impl Iterator<Item = f64> + Clone {
    let sizes = (-60..60).map(|step| 1.37f64.powi(step));
    let special = [0.0, 0.5, 1.0, 2.0, 2.5, f64::INFINITY, f64::NAN];
    sizes.chain(special).flat_map(|x| [x, -x])
}

#[track_caller]
fn assert_near(what: &str, got: f64, want: f64, error: f64) {
    let holds = match want.is_normal() {
        true => (got - want).abs() <= error * want.abs(),
        false => got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan(),
    };
    assert!(holds, "{what} gives {got:e}, not {want:e}");
}

/// `$units` is the error in units of `EPSILON`, which covers std's own.
macro_rules! as_std {
    ($float:ident within $units:literal: $($unary:ident)*; $($binary:ident)*) => {
        let near = |what: String, got: $float, want: $float| {
            // A subnormal has too few bits for a relative bound.
            if $units == 0.0 || !want.is_subnormal() {
                assert_near(&what, got.into(), want.into(), $units * f64::from($float::EPSILON));
            }
        };
        for x in inputs().map(|x| x as $float) {
            $(near(format!("{}({x:e})", stringify!($unary)), GpuFloat::$unary(x), x.$unary());)*
            for y in inputs().step_by(3).map(|y| y as $float) {$(
                let what = format!("{}({x:e}, {y:e})", stringify!($binary));
                near(what, GpuFloat::$binary(x, y), x.$binary(y));
            )*}
        }
    };
}

macro_rules! for_each_width {
    ($($float:ident)*) => {$(
        mod $float {
            use super::*;

            #[test]
            fn exact_methods_have_stds_bits() {
                as_std!($float within 0.0: floor ceil round trunc fract abs signum sqrt;
                    copysign div_euclid rem_euclid);
            }

            #[test]
            fn the_others_are_close_to_stds() {
                as_std!($float within 4.0: exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin
                    acos atan sinh cosh tanh asinh acosh atanh; powf log hypot atan2);
            }

            #[test]
            fn whole_powers_of_small_numbers_are_exact() {
                let powers = [0, 1, 2, 7, -1, -4].map(|n| GpuFloat::powi(-2.0 as $float, n));
                assert_eq!(powers, [1.0, -2.0, 4.0, -128.0, -0.5, 0.0625]);
                assert_eq!(GpuFloat::powi(-1.0 as $float, i32::MIN), 1.0);
            }
        }
    )*};
}

for_each_width!(f32 f64);

#[test]
fn special_functions_have_their_known_values() {
    use std::f64::consts::{FRAC_1_SQRT_2, PI};
    for (what, got, want) in [
        ("gamma", FloatExt::gamma(0.5), PI.sqrt()),
        ("log_gamma", FloatExt::log_gamma(11.0), 3_628_800f64.ln()),
        ("sinpi", 1_000_000.25.sinpi(), FRAC_1_SQRT_2),
        ("cospi", (2.0 / 3.0).cospi(), -0.5),
        ("rcbrt", (-0.125).rcbrt(), -2.0),
        // These are from Abramowitz and Stegun's tables 7.1, 9.1 and 26.1, to ten places.
        ("erf", 1.0.error_function(), 0.842_700_792_9),
        ("j0", 1.0.j0(), 0.765_197_686_6),
        ("j1", 1.0.j1(), 0.440_050_585_7),
        ("jn", 1.0.jn(2), 0.114_903_484_9),
        ("y0", 1.0.y0(), 0.088_256_964_2),
        ("y1", 1.0.y1(), -0.781_212_821_3),
        ("norm_cdf", 1.0.norm_cdf(), 0.841_344_746_1),
    ] {
        assert_near(what, got, want, 1e-9);
    }
    assert_eq!([-1.0, 0.25, 9.0, f32::NAN].map(FloatExt::saturate), [0.0, 0.25, 1.0, 0.0]);
    assert_eq!(
        [-24.0, 0.0, f32::from_bits(1)].map(FloatExt::frexp),
        [(-0.75, 5), (0.0, 0), (0.5, -148)]
    );
}

#[test]
fn the_scaled_error_function_follows_its_definition_and_its_series() {
    for x in (-40..=96).map(|step| f64::from(step) / 4.0) {
        let want = (x * x).exp() * libm::erfc(x);
        assert_near("erfcx", x.scaled_complementary_error_function(), want, 2e-15);
    }
    for x in [1e4, 1e9, 1e200f64] {
        let want = (1.0 - 0.5 / (x * x)) / (x * std::f64::consts::PI.sqrt());
        assert_near("erfcx", x.scaled_complementary_error_function(), want, 1e-15);
    }
}

#[test]
fn inverses_undo_their_functions() {
    // SAFETY: it takes no pointer.
    let erfinv = |y| unsafe { intrinsics::erfinv(y) };
    for x in (1..=260).map(|step| f64::from(step) / 10.0) {
        assert_near("erfcinv", libm::erfc(x).inv_complementary_error_function(), x, 1e-14);
        assert_near("inv_norm_cdf", (-x).norm_cdf().inv_norm_cdf(), -x, 1e-14);
        let small = -x * x / 500.0;
        assert_near("erfinv", erfinv(libm::erf(small)), small, 1e-14);
    }
    let ends = [0.0, 0.5, 1.0].map(FloatExt::inv_norm_cdf);
    assert_eq!(ends, [f64::NEG_INFINITY, 0.0, f64::INFINITY]);
    assert!(
        [-0.1, 1.1, f64::NAN].iter().all(|p| p.inv_norm_cdf().is_nan()) && erfinv(1.5).is_nan()
    );
}
