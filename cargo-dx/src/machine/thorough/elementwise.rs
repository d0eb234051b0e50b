//! The checks of kernels that apply a pure function to each input.

use anyhow::Result;

use super::compare::{self, Value};
use super::{Runner, inputs};

/// The relative error that stands for the "six good digits" of `math::fast`.
const TOLERANCE: f64 = 4e-6;

/// The kernel must give the bits that `function` gives on the host.
pub fn exact<I: Value, O: Value>(runner: &Runner<'_>, function: fn(I) -> O, x: &[I]) -> Result<()> {
    let got = runner.map(x)?;
    compare::each(x, &got, &Vec::from_iter(x.iter().copied().map(function)))
}

pub fn f32_fast_math(runner: &Runner<'_>) -> Result<()> {
    let mut x = vec![[0.0, 0.0, 1.0], [1.0, 1.0, 2.0]];
    for bits in inputs::random().take(1000) {
        let within = |limit: f32, shift: u32| limit * f32::from((bits >> shift) as i16) / 32768.0;
        x.push([within(3.1, 0), within(10.0, 16), within(30.0, 32).exp2()]);
    }
    let got: Vec<[f32; 11]> = runner.map(&x)?;
    let mut right = got.clone();
    for (x, results) in x.iter().zip(&mut right) {
        let [angle, power, size] = x.map(f64::from);
        let absolute = [angle.sin(), angle.cos(), power.tanh(), size.ln(), size.log2()];
        let relative = [
            power.exp(),
            power.exp2(),
            size.sqrt(),
            size.sqrt().recip(),
            size.recip(),
            power / size,
        ];
        // The error of the first five functions is absolute while their result is below 1.
        let absolute = absolute.map(|truth| (truth, truth.abs().max(1.0)));
        let truths = absolute.into_iter().chain(relative.map(|truth| (truth, truth.abs())));
        // A result that is near enough counts as the right one.
        for (result, (truth, scale)) in results.iter_mut().zip(truths) {
            if result.is_nan() || (f64::from(*result) - truth).abs() > TOLERANCE * scale {
                *result = truth as f32;
            }
        }
    }
    compare::each(&x, &got, &right)
}
