//! The layers and steps of machine learning.

use fastrand::Rng;
use half::f16;

use super::kernels::learning;
use crate::work::plain::prelude::*;

rows![softmax, layer_norm, attention, bias_gelu, adam, kmeans_assign, conv_layer];

fn softmax(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([16384, 4096], [3, 600]);
    let (x, y) = (on.floats(rows * cols, -4.0..4.0)?, on.output::<f32>(rows * cols, 1e-5)?);
    race!(on, blocks(rows), learning::softmax(cols, x, y), [])
}

fn layer_norm(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([16384, 4096], [3, 600]);
    let (gain, bias) = (on.halves(cols, 0.5..1.5)?, on.halves(cols, -1.0..1.0)?);
    let (x, y) = (on.halves(rows * cols, -2.0..4.0)?, on.output::<f16>(rows * cols, 2e-3)?);
    race!(on, blocks(rows), learning::layer_norm(cols, x, gain, bias, y), [])
}

fn attention(on: &Trial) -> Result<Times> {
    let [queries, keys] = on.sizes([16384, 512], [11, 13]);
    let (k, v) = (on.floats(keys * 64, -2.0..2.0)?, on.floats(keys * 64, -1.0..1.0)?);
    let (q, out) = (on.floats(queries * 64, -2.0..2.0)?, on.output::<f32>(queries * 64, 2e-4)?);
    race!(on, warps(queries), learning::attention(queries, keys, q, k, v, out), [])
}

fn bias_gelu(on: &Trial) -> Result<Times> {
    let [n, cols] = on.sizes([16384 * 3072, 3072], [700, 100]);
    let (x, bias) = (on.halves(n, -3.0..3.0)?, on.halves(cols, -1.0..1.0)?);
    let y = on.output::<f16>(n, 2e-3)?;
    race!(on, Shape::line(n), learning::bias_gelu(x, bias, y), [cols, n])
}

fn adam(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1 << 24], [700]);
    let (rate, gradient) = (0.01f32, on.floats(n, -1.0..1.0)?);
    let weights = on.in_place(on.floats(n, -1.0..1.0)?, 1e-5)?;
    let m = on.in_place(on.floats(n, -1.0..1.0)?, 1e-5)?;
    let v = on.in_place(on.floats(n, 0.01..1.0)?, 1e-5)?;
    race!(on, Shape::line(n), learning::adam(rate, gradient, weights, m, v), [n])
}

fn kmeans_assign(on: &Trial) -> Result<Times> {
    let [count, features, clusters] = on.sizes([1 << 19, 34, 32], [300, 7, 5]);
    // With so few bits every distance is exact, so fusing cannot change which is least.
    let coarse = |rng: &mut Rng| f32::from(rng.i8(..)) / 64.0;
    let points = on.random(features * count, coarse)?;
    let centres = on.random(clusters * features, coarse)?;
    let (labels, shape) = (on.output::<u32>(count, EXACT)?, Shape::line(count));
    race!(on, shape, learning::kmeans_assign(features, points, centres, labels), [clusters, count])
}

fn conv_layer(on: &Trial) -> Result<Times> {
    let [channels, side, size, planes] = on.sizes([64, 130, 3, 64], [3, 13, 3, 4]);
    let input = on.floats(channels * side * side, -1.0..1.0)?;
    let filters = on.floats(planes * channels * size * size, -1.0..1.0)?;
    let n = planes * (side - size + 1).pow(2);
    let out = on.output::<f32>(n, 1e-4)?;
    race!(on, Shape::line(n), learning::conv_layer(channels, side, size, input, filters, out), [n])
}
