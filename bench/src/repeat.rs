//! One function of `math`, applied over and over, to time it.

use dx_std::prelude::*;

/// The distance from one point to the next.
pub const STEP: f32 = 0.015625;

/// What one thread computes: the sum of exp, ln, sin or cos at `terms` points from `x` on.
#[dx_device]
fn sum<const FUNCTION: usize>(mut x: f32, terms: u32) -> f32 {
    let mut sum = 0.0;
    for _ in 0..terms {
        sum += match FUNCTION {
            0 => math::exp(x),
            1 => math::ln(x),
            2 => math::sin(x),
            _ => math::cos(x),
        };
        x += STEP;
    }
    sum
}

/// For each element of `x`, a sum of exp, ln, sin or cos, for a `FUNCTION` of 0, 1, 2 or 3.
#[dx_global(block = 256, FUNCTION = [0, 1, 2, 3])]
pub fn sums<const FUNCTION: usize>(terms: u32, x: &[f32], out: &[DxCell<f32>]) {
    let i = dx_global_idx_x!();
    out[i].set(sum::<FUNCTION>(x[i], terms));
}
