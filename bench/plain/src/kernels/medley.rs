//! A medley of kernels that were written without sight of dx's compiler or of the other kernels.

use core::f32::consts::PI;

use dx_std::prelude::*;
use glam::{Quat, Vec2, Vec3, Vec4};
use half::f16;

use super::dx_global;

/// Finds the velocity that a vortex filament of unit circulation induces at each target. The
/// filament runs straight between its nodes, and `radius` smooths the field close to it.
#[dx_global]
pub fn biot_savart(radius: f32, nodes: &[Vec3], targets: &[Vec3], out: Split<Vec3>) {
    for (i, out) in out {
        let target = targets[i];
        let mut velocity = Vec3::ZERO;
        for ends in nodes.windows(2) {
            let (a, b) = (target - ends[0], target - ends[1]);
            let (to_a, to_b) = (a.length(), b.length());
            let smoothing = radius * radius * ends[0].distance_squared(ends[1]);
            let product = to_a * to_b;
            velocity += a.cross(b) * ((to_a + to_b) / (product * (product + a.dot(b)) + smoothing));
        }
        *out = velocity * (0.25 / PI);
    }
}

/// Takes one step of Chambolle's iteration on the dual field of total variation denoising.
#[dx_global]
pub fn chambolle_dual(tau: f32, fidelity: f32, image: &[f32], dual: &[Vec2], out: Split2<Vec2>) {
    let (w, h) = (out.width(), out.height());
    let residual = |x: usize, y: usize| {
        let i = y * w + x;
        let left = if x > 0 { dual[i - 1].x } else { 0.0 };
        let above = if y > 0 { dual[i - w].y } else { 0.0 };
        dual[i].x - left + dual[i].y - above - fidelity * image[i]
    };
    for ((x, y), out) in out {
        let here = residual(x, y);
        let gradient = Vec2::new(
            if x + 1 < w { residual(x + 1, y) - here } else { 0.0 },
            if y + 1 < h { residual(x, y + 1) - here } else { 0.0 },
        );
        *out = (dual[y * w + x] + tau * gradient) / (1.0 + tau * gradient.length());
    }
}

/// A variance gamma model of an asset whose price is now one, up to one maturity.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Market {
    /// The volatility of the Brownian motion.
    pub sigma: f64,
    /// The drift of the Brownian motion.
    pub theta: f64,
    /// The variance rate of the gamma clock.
    pub nu: f64,
    /// The rate of interest.
    pub rate: f64,
    /// The time to maturity, in years.
    pub years: f64,
}

/// Prices a European put for each strike and market by a Fourier cosine expansion.
#[dx_global]
pub fn variance_gamma(terms: u32, strikes: &[f64], markets: &[Market], out: Split2<f64>) {
    for ((x, y), out) in out {
        let (strike, Market { sigma, theta, nu, rate, years }) = (strikes[x], markets[y]);
        let (spread, shape) = (0.5 * sigma * sigma * nu, years / nu);
        let drift = rate * years + shape * (1.0 - theta * nu - spread).ln() - strike.ln();
        let reach = 10.0 * ((sigma * sigma + nu * theta * theta) * years).sqrt();
        let low = drift + theta * years - reach;
        let (floor, spacing) = (low.exp(), core::f64::consts::PI / (2.0 * reach));
        let mut sum = 0.5 * (floor - 1.0 - low);
        for k in 1..terms {
            let u = k as f64 * spacing;
            let (re, im) = (1.0 + spread * u * u, -theta * nu * u);
            let size = (-0.5 * shape * (re * re + im * im).ln()).exp();
            let phase = u * (drift - low) - shape * im.atan2(re);
            let (sin, cos) = (-u * low).sin_cos();
            let payoff = sin / u - (cos - floor + u * sin) / (1.0 + u * u);
            sum += size * phase.cos() * payoff;
        }
        *out = strike * (-rate * years).exp() * sum / reach;
    }
}

/// Changes the basis along the last axis of a tensor, as multiresolution analysis does.
#[dx_global]
pub fn doitgen(n: usize, tensor: &[f32], basis: &[f32], out: Split<f32>) {
    for (i, out) in out {
        let (fibre, p) = (i / n, i % n);
        let mut sum = 0.0;
        for s in 0..n {
            sum += tensor[fibre * n + s] * basis[s * n + p];
        }
        *out = sum;
    }
}

/// Measures the power of each tone in each frame of a signal by Goertzel's recurrence. A tone is
/// given as twice the cosine of its angular frequency.
#[dx_global]
pub fn goertzel_bank(hop: usize, tones: &[f32], window: &[f32], signal: &[f32], out: Split2<f32>) {
    for ((tone, frame), out) in out {
        let coefficient = tones[tone];
        let samples = &signal[frame * hop..][..window.len()];
        let (mut last, mut before) = (0.0, 0.0);
        for (sample, weight) in samples.iter().zip(window) {
            (last, before) = (sample * weight + coefficient * last - before, last);
        }
        *out = last * last + before * before - coefficient * last * before;
    }
}

/// Gives each position of a genome the best score that any weight matrix has there, on either
/// strand. The bases A, C, G and T are numbered from zero.
#[dx_global]
pub fn motif_scan(starts: &[u32], weights: &[[f32; 4]], genome: &[u8], out: Split<f32>) {
    for (position, out) in out {
        let mut best = f32::NEG_INFINITY;
        for motif in 0..starts.len() - 1 {
            let (start, end) = (starts[motif] as usize, starts[motif + 1] as usize);
            let (mut forward, mut reverse) = (0.0f32, 0.0f32);
            for k in 0..end - start {
                let base = genome[position + k] as usize;
                forward += weights[start + k][base];
                reverse += weights[end - 1 - k][3 - base];
            }
            best = best.max(forward.max(reverse));
        }
        *out = best;
    }
}

/// Makes a Sobol sequence with a digital shift. Each row is a dimension, and has 32 directions.
#[dx_global]
pub fn sobol_points(directions: &[u32], shifts: &[u32], out: Split2<f32>) {
    for ((point, dimension), out) in out {
        let mut gray = (point ^ (point >> 1)) as u32;
        let mut bits = shifts[dimension];
        while gray != 0 {
            bits ^= directions[dimension * 32 + gray.trailing_zeros() as usize];
            gray &= gray - 1;
        }
        *out = (bits >> 8) as f32 / 16_777_216.0;
    }
}

/// Rotates each row by flipping signs and taking the fast Walsh-Hadamard transform. A block does
/// one row, whose length is a power of two up to 4096.
#[dx_global(block = 256)]
pub fn walsh_rotation(signs: &[f32], rows: &[f16], out: &[DxCell<f16>]) {
    let values = dx_shared!([f32; 4096]);
    let (len, row, thread) = (signs.len(), dx_block_idx_x!(), dx_thread_idx_x!());
    for i in (thread..len).step_by(256) {
        values[i].set(signs[i] * rows[row * len + i].to_f32());
    }
    dx_syncthreads!();
    let mut stride = 1;
    while stride < len {
        for pair in (thread..len / 2).step_by(256) {
            let i = 2 * pair - (pair & (stride - 1));
            let (a, b) = (values[i].get(), values[i + stride].get());
            values[i].set(a + b);
            values[i + stride].set(a - b);
        }
        dx_syncthreads!();
        stride *= 2;
    }
    let scale = 1.0 / (len as f32).sqrt();
    for i in (thread..len).step_by(256) {
        out[row * len + i].set(f16::from_f32(scale * values[i].get()));
    }
}

/// A revolute joint and the rigid part that follows it.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Link {
    /// The unit vector that the joint turns about.
    pub axis: Vec3,
    /// The way to the next joint, in the turned frame.
    pub offset: Vec3,
}

/// Finds the tip of a robot's arm in each pose. `angles` has a row for each joint.
#[dx_global]
pub fn arm_kinematics(links: &[Link], angles: &[f32], out: Split<Vec3>) {
    let poses = out.len();
    for (pose, out) in out {
        let (mut rotation, mut tip) = (Quat::IDENTITY, Vec3::ZERO);
        for (joint, link) in links.iter().enumerate() {
            let (sin, cos) = (0.5 * angles[joint * poses + pose]).sin_cos();
            rotation *= Quat::from_vec4((link.axis * sin).extend(cos));
            tip += rotation * link.offset;
        }
        *out = tip;
    }
}

/// Finds the share of vapour in each cell of a reservoir, by Newton's method with bisection as a
/// safeguard. The amounts and the equilibrium ratios have a row for each component.
#[dx_global]
pub fn rachford_rice(components: usize, amounts: &[f64], ratios: &[f64], out: Split<f64>) {
    let cells = out.len();
    for (cell, out) in out {
        let balance = |vapour: f64| {
            (0..components).fold((0.0, 0.0), |(value, slope): (f64, f64), c| {
                let (amount, excess) = (amounts[c * cells + cell], ratios[c * cells + cell] - 1.0);
                let term = excess / (1.0 + vapour * excess);
                (value + amount * term, slope - amount * term * term)
            })
        };
        *out = if balance(0.0).0 <= 0.0 {
            0.0
        } else if balance(1.0).0 >= 0.0 {
            1.0
        } else {
            let (mut low, mut high, mut vapour) = (0.0, 1.0, 0.5);
            for _ in 0..50 {
                let (value, slope) = balance(vapour);
                if value > 0.0 {
                    low = vapour;
                } else {
                    high = vapour;
                }
                let step = value / slope;
                vapour -= step;
                if step.abs() < 1e-9 {
                    break;
                }
                if vapour <= low || vapour >= high {
                    vapour = 0.5 * (low + high);
                }
            }
            vapour
        };
    }
}

/// Marks the later boxes that each box suppresses, for non-maximum suppression. A box is its lower
/// and upper corner, and each row of the output has the bits for 32 of the later boxes.
#[dx_global]
pub fn overlap_masks(threshold: f32, boxes: &[Vec4], out: Split2<u32>) {
    let area = |b: Vec4| (b.z - b.x) * (b.w - b.y);
    for ((i, word), out) in out {
        let (own, first) = (boxes[i], 32 * word);
        let mut mask = 0;
        for j in first.max(i + 1)..boxes.len().min(first + 32) {
            let other = boxes[j];
            let width = (own.z.min(other.z) - own.x.max(other.x)).max(0.0);
            let height = (own.w.min(other.w) - own.y.max(other.y)).max(0.0);
            let shared = width * height;
            if shared > threshold * (area(own) + area(other) - shared) {
                mask |= 1 << (j - first);
            }
        }
        *out = mask;
    }
}

/// Updates the row potentials of an optimal transport problem from those of the columns, by half a
/// step of Sinkhorn's iteration on logarithms. A warp does one row.
#[dx_global]
pub fn sinkhorn_update(epsilon: f32, costs: &[f32], potentials: &[f32], out: &[DxCell<f32>]) {
    let (columns, row, lane) = (potentials.len(), dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if row >= out.len() {
        return;
    }
    let gain = |j: usize| potentials[j] - costs[row * columns + j];
    let most = (lane..columns).step_by(32).map(gain).fold(f32::NEG_INFINITY, f32::max);
    let most = warp::reduce(warp::ALL, most, f32::max);
    let sum: f32 = (lane..columns).step_by(32).map(|j| ((gain(j) - most) / epsilon).exp()).sum();
    let sum = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        out[row].set(-most - epsilon * (sum / columns as f32).ln());
    }
}
