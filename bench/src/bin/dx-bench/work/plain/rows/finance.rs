//! The prices of options.

use super::kernels::finance;
use crate::work::plain::prelude::*;

rows![black_scholes, binomial_tree, monte_carlo];

/// The interest rate and the volatility.
const MARKET: (f32, f32) = (0.02, 0.3);

fn black_scholes(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1 << 25], [700]);
    let ((r, v), years) = (MARKET, on.floats(n, 0.25..10.0)?);
    let (spot, strike) = (on.floats(n, 5.0..30.0)?, on.floats(n, 1.0..100.0)?);
    let (call, put) = (on.output::<f32>(n, 1e-4)?, on.output::<f32>(n, 1e-4)?);
    race!(on, Shape::line(n), finance::black_scholes(r, v, spot, strike, years, call, put), [n])
}

fn binomial_tree(on: &Trial) -> Result<Times> {
    let [n, steps] = on.sizes([16384, 255], [3, 20]);
    let ((r, v), years) = (MARKET, on.floats(n, 0.25..10.0)?);
    let (spot, strike) = (on.floats(n, 5.0..30.0)?, on.floats(n, 1.0..40.0)?);
    // Every level multiplies by the same factors, so their rounding errors add up.
    let call = on.output::<f32>(n, 1e-3)?;
    race!(on, blocks(n), finance::binomial_tree(steps, r, v, spot, strike, years, call), [])
}

fn monte_carlo(on: &Trial) -> Result<Times> {
    let [n, steps] = on.sizes([1 << 21, 64], [300, 12]);
    let ((r, v), spot, strike) = (MARKET, 40.0f32, 35.0f32);
    let payoffs = on.output::<f32>(n, 2e-4)?;
    race!(on, Shape::line(n), finance::monte_carlo(steps, r, v, spot, strike, payoffs), [n])
}
