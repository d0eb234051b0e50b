//! The layers and steps of machine learning.

use core::array;

use dx_std::prelude::*;
use half::f16;

use super::dx_global;

/// The softmax of each row, with a block for each.
#[dx_global(block = 256)]
pub fn softmax(cols: usize, x: &[f32], y: &[DxCell<f32>]) {
    let (base, t) = (dx_block_idx_x!() * cols, dx_thread_idx_x!());
    let mut top = f32::NEG_INFINITY;
    for c in (t..cols).step_by(256) {
        top = math::max(top, x[base + c]);
    }
    let top = block::reduce(top, math::max);
    let mut sum = 0.0;
    for c in (t..cols).step_by(256) {
        sum += math::exp(x[base + c] - top);
    }
    let scale = 1.0 / block::reduce(sum, |a, b| a + b);
    for c in (t..cols).step_by(256) {
        y[base + c].set(math::exp(x[base + c] - top) * scale);
    }
}

/// Gives each row a mean of 0 and a variance of 1, and then scales and shifts each column. A block
/// of any size takes a row.
#[dx_global]
pub fn layer_norm(cols: usize, x: &[f16], gain: &[f16], bias: &[f16], y: &[DxCell<f16>]) {
    let base = dx_block_idx_x!() * cols;
    let row = &x[base..base + cols];
    let mine = || (dx_thread_idx_x!()..cols).step_by(dx_block_dim_x!());
    let sum: f32 = mine().map(|c| row[c].to_f32()).sum();
    let mean = block::reduce(sum, |a, b| a + b) / cols as f32;
    let squares: f32 = mine().map(|c| row[c].to_f32() - mean).map(|d| d * d).sum();
    let variance = block::reduce(squares, |a, b| a + b) / cols as f32;
    let scale = 1.0 / math::sqrt(variance + 1e-5);
    for c in mine() {
        let normal = (row[c].to_f32() - mean) * scale;
        y[base + c].set(f16::from_f32(normal * gain[c].to_f32() + bias[c].to_f32()));
    }
}

/// Scaled dot-product attention over vectors of 64, with an online softmax. A warp takes a query,
/// and each lane holds two elements of every vector.
#[dx_global(block = 256)]
pub fn attention(
    queries: usize,
    keys: usize,
    q: &[f32],
    k: &[f32],
    v: &[f32],
    out: &[DxCell<f32>],
) {
    let (query, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if query >= queries {
        return;
    }
    let mine: [f32; 2] = array::from_fn(|i| 0.125 * q[query * 64 + i * 32 + lane]);
    let (mut top, mut total, mut mix) = (f32::NEG_INFINITY, 0.0, [0.0; 2]);
    for key in 0..keys {
        let part: f32 = (0..2).map(|i| mine[i] * k[key * 64 + i * 32 + lane]).sum();
        let score = warp::reduce(warp::ALL, part, |a, b| a + b);
        let new_top = math::max(top, score);
        let (fade, weight) = (math::exp(top - new_top), math::exp(score - new_top));
        total = total * fade + weight;
        for i in 0..2 {
            mix[i] = mix[i] * fade + weight * v[key * 64 + i * 32 + lane];
        }
        top = new_top;
    }
    for i in 0..2 {
        out[query * 64 + i * 32 + lane].set(mix[i] / total);
    }
}

/// Adds a bias to each column, and applies the tanh form of GELU.
#[dx_global]
pub fn bias_gelu(x: &[f16], bias: &[f16], y: Split<f16>) {
    for (i, y) in y {
        let v = x[i].to_f32() + bias[i % bias.len()].to_f32();
        let inner = 0.797_884_6 * (v + 0.044_715 * v * v * v);
        *y = f16::from_f32(0.5 * v * (1.0 + math::tanh(inner)));
    }
}

/// One step of the Adam optimiser, which updates the weights and both moments in place.
#[dx_global]
pub fn adam(rate: f32, gradient: &[f32], weights: Split<f32>, m: Split<f32>, v: Split<f32>) {
    for (((i, weight), (_, m)), (_, v)) in weights.into_iter().zip(m).zip(v) {
        let g = gradient[i];
        *m = 0.9 * *m + 0.1 * g;
        *v = 0.999 * *v + 0.001 * g * g;
        *weight -= rate * *m / (math::sqrt(*v) + 1e-8);
    }
}

/// The number of each point's nearest centre. `points` has a row for each feature, and `centres` a
/// row for each centre.
#[dx_global]
pub fn kmeans_assign(features: usize, points: &[f32], centres: &[f32], labels: Split<u32>) {
    let count = labels.len();
    for (i, label) in labels {
        let (mut best, mut least) = (0, f32::INFINITY);
        for (number, centre) in centres.chunks_exact(features).enumerate() {
            let mut distance = 0.0;
            for (feature, value) in centre.iter().enumerate() {
                let d = points[feature * count + i] - value;
                distance += d * d;
            }
            if distance < least {
                (best, least) = (number, distance);
            }
        }
        *label = best as u32;
    }
}

/// A convolutional layer with a ReLU and no padding. The input has `channels` square planes of
/// `side`, and the output a plane for each filter of `size` by `size`.
#[dx_global]
pub fn conv_layer(
    channels: usize,
    side: usize,
    size: usize,
    input: &[f32],
    filters: &[f32],
    out: Split<f32>,
) {
    let out_side = side - size + 1;
    for (i, out) in out {
        let (x, y, filter) = (i % out_side, i / out_side % out_side, i / (out_side * out_side));
        let mut sum = 0.0;
        for c in 0..channels {
            for ky in 0..size {
                for kx in 0..size {
                    let weight = filters[((filter * channels + c) * size + ky) * size + kx];
                    sum += weight * input[(c * side + y + ky) * side + x + kx];
                }
            }
        }
        *out = math::max(sum, 0.0);
    }
}
