//! The prices of options, for an interest rate `r` and a volatility `v`.

use core::f32::consts::TAU;

use dx_std::prelude::*;

use super::dx_global;

/// The cumulative normal distribution, by the polynomial of Abramowitz and Stegun.
fn cnd(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.231_641_9 * math::abs(d));
    let high = 1.781_477_9 + k * (-1.821_255_9 + k * 1.330_274_5);
    let poly = k * (0.319_381_54 + k * (-0.356_563_78 + k * high));
    let tail = 0.398_942_3 * math::exp(-0.5 * d * d) * poly;
    if d > 0.0 { 1.0 - tail } else { tail }
}

/// European calls and puts, by the Black-Scholes formula.
#[dx_global]
pub fn black_scholes(
    r: f32,
    v: f32,
    spot: &[f32],
    strike: &[f32],
    years: &[f32],
    call: Split<f32>,
    put: Split<f32>,
) {
    for ((i, call), (_, put)) in call.into_iter().zip(put) {
        let (s, x, t) = (spot[i], strike[i], years[i]);
        let vt = v * math::sqrt(t);
        let d1 = (math::ln(s / x) + (r + 0.5 * v * v) * t) / vt;
        let (c1, c2) = (cnd(d1), cnd(d1 - vt));
        let xd = x * math::exp(-r * t);
        *call = s * c1 - xd * c2;
        *put = xd * (1.0 - c2) - s * (1.0 - c1);
    }
}

/// A European call in each block, by a binomial tree of fewer than 256 steps.
#[dx_global(block = 256)]
pub fn binomial_tree(
    steps: usize,
    r: f32,
    v: f32,
    spot: &[f32],
    strike: &[f32],
    years: &[f32],
    call: &[DxCell<f32>],
) {
    let values = dx_shared!([f32; 256]);
    let (option, t) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let dt = years[option] / steps as f32;
    let jump = v * math::sqrt(dt);
    let (up, down, growth) = (math::exp(jump), math::exp(-jump), math::exp(r * dt));
    let chance = (growth - down) / (up - down);
    let (if_up, if_down) = (chance / growth, (1.0 - chance) / growth);
    let price = spot[option] * math::exp(jump * (2.0 * t as f32 - steps as f32));
    let mut value = math::max(price - strike[option], 0.0);
    for level in (1..=steps).rev() {
        values[t].set(value);
        dx_syncthreads!();
        if t < level {
            value = if_up * values[t + 1].get() + if_down * value;
        }
        dx_syncthreads!();
    }
    if t == 0 {
        call[option].set(value);
    }
}

/// The SplitMix64 generator of random numbers.
struct Random(u64);

impl Random {
    /// A number in (0, 1], whose logarithm is therefore finite.
    fn uniform(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z >> 40) as u32 + 1) as f32 / 16_777_216.0
    }

    /// A standard normal number, by the Box-Muller transform.
    fn normal(&mut self) -> f32 {
        let radius = math::sqrt(-2.0 * math::ln(self.uniform()));
        radius * math::cos(TAU * self.uniform())
    }
}

/// The payoff of an Asian call over one year, on a random path in each thread.
#[dx_global]
pub fn monte_carlo(steps: usize, r: f32, v: f32, spot: f32, strike: f32, payoffs: Split<f32>) {
    let dt = 1.0 / steps as f32;
    let (drift, spread) = ((r - 0.5 * v * v) * dt, v * math::sqrt(dt));
    for (path, payoff) in payoffs {
        let mut random = Random(path as u64);
        let (mut price, mut sum) = (spot, 0.0);
        for _ in 0..steps {
            price *= math::exp(drift + spread * random.normal());
            sum += price;
        }
        *payoff = math::max(sum * dt - strike, 0.0);
    }
}
