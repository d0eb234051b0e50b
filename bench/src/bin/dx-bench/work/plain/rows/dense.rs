//! Dense linear algebra.

use half::f16;

use super::kernels::dense;
use crate::work::plain::prelude::*;

rows![
    matmul_naive,
    gemv_f16,
    gemv_transposed,
    syrk,
    covariance,
    back_substitute,
    min_plus,
    cholesky_solve,
];

fn matmul_naive(on: &Trial) -> Result<Times> {
    let [m, n, k] = on.sizes([2048, 2048, 1024], [19, 45, 33]);
    let (a, b) = (on.floats(m * k, -1.0..1.0)?, on.floats(k * n, -1.0..1.0)?);
    let c = on.output::<f32>(m * n, 1e-4)?.rows(n);
    race!(on, pixels(n, m), dense::matmul_naive(k, a, b, c), [n, m])
}

fn gemv_f16(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([32768, 8192], [21, 100]);
    let (a, x) = (on.halves(rows * cols, -1.0..1.0)?, on.halves(cols, -1.0..1.0)?);
    let y = on.output::<f16>(rows, 2e-3)?;
    race!(on, warps(rows), dense::gemv_f16(rows, cols, a, x, y), [])
}

fn gemv_transposed(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([1024, 1 << 17], [37, 300]);
    let (a, x) = (on.floats(rows * cols, -1.0..1.0)?, on.floats(rows, -1.0..1.0)?);
    let y = on.output::<f32>(cols, 1e-4)?;
    race!(on, Shape::line(cols), dense::gemv_transposed(a, x, y), [rows, cols])
}

fn syrk(on: &Trial) -> Result<Times> {
    let [n, k] = on.sizes([1024, 500], [45, 19]);
    let (alpha, beta, a) = (1.5f32, 0.75f32, on.floats(n * k, -1.0..1.0)?);
    let c = on.in_place(on.floats(n * n, -1.0..1.0)?, 1e-4)?.rows(n);
    race!(on, pixels(n, n), dense::syrk(k, alpha, beta, a, c), [n])
}

fn covariance(on: &Trial) -> Result<Times> {
    let [samples, n] = on.sizes([1000, 1024], [29, 45]);
    let (data, means) = (on.doubles(samples * n, 0.0..1.0)?, on.doubles(n, 0.49..0.51)?);
    let out = on.output::<f64>(n * n, 1e-12)?.rows(n);
    race!(on, pixels(n, n), dense::covariance(samples, data, means, out), [n])
}

fn back_substitute(on: &Trial) -> Result<Times> {
    let [n, cols] = on.sizes([64, 1 << 18], [13, 300]);
    // A dominant diagonal keeps rounding errors from growing.
    let u = on.table(n * n, |i, rng| rng.f32() + if i / n == i % n { n as f32 } else { -0.5 })?;
    let (b, x) = (on.floats(n * cols, -1.0..1.0)?, on.output::<f32>(n * cols, 1e-4)?);
    race!(on, Shape::line(cols), dense::back_substitute(n, cols, u, b, x), [])
}

fn min_plus(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1500], [37]);
    let (a, b) = (on.floats(n * n, 0.0..100.0)?, on.floats(n * n, 0.0..100.0)?);
    let out = on.output::<f32>(n * n, EXACT)?;
    race!(on, Shape::cover([n, n], [16, 16]), dense::min_plus(n, a, b, out), [])
}

fn cholesky_solve(on: &Trial) -> Result<Times> {
    let [count] = on.sizes([3 << 20], [300]);
    // The damping outweighs a whole row, which makes every matrix positive definite.
    let (damping, a) = (8.0f32, on.floats(36 * count, -1.0..1.0)?);
    let (b, x) = (on.floats(6 * count, -1.0..1.0)?, on.output::<[f32; 6]>(count, 1e-4)?);
    race!(on, Shape::line(count), dense::cholesky_solve(damping, a, b, x), [count])
}
