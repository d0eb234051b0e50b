//! BabelStream's five kernels and saxpy, all of which are memory-bound.

use dx_std::prelude::*;

/// The threads in a block of [`dot()`].
pub const DOT_BLOCK: usize = 256;

/// `c = a`.
#[dx_global]
pub fn copy(a: &[f64], c: Split<f64>) {
    for (i, c) in c {
        *c = a[i];
    }
}

/// `c = scalar * a`.
#[dx_global]
pub fn mul(scalar: f64, a: &[f64], c: Split<f64>) {
    for (i, c) in c {
        *c = scalar * a[i];
    }
}

/// `c = a + b`.
#[dx_global]
pub fn add(a: &[f64], b: &[f64], c: Split<f64>) {
    for (i, c) in c {
        *c = a[i] + b[i];
    }
}

/// `c = a + scalar * b`.
#[dx_global]
pub fn triad(scalar: f64, a: &[f64], b: &[f64], c: Split<f64>) {
    for (i, c) in c {
        *c = math::mul_add(scalar, b[i], a[i]);
    }
}

/// Each block's share of `a · b`.
#[dx_global(block = DOT_BLOCK)]
pub fn dot(a: &[f64], b: &[f64], sums: &[DxCell<f64>]) {
    let partial = dx_shared!([f64; DOT_BLOCK]);
    let t = dx_thread_idx_x!();
    let mut sum = 0.0;
    for i in (dx_global_idx_x!()..a.len()).step_by(dx_grid_dim_x!() * DOT_BLOCK) {
        sum = math::mul_add(a[i], b[i], sum);
    }
    partial[t].set(sum);

    let mut half = DOT_BLOCK / 2;
    while half > 0 {
        dx_syncthreads!();
        if t < half {
            partial[t].set(partial[t].get() + partial[t + half].get());
        }
        half /= 2;
    }
    if t == 0 {
        sums[dx_block_idx_x!()].set(partial[0].get());
    }
}

/// `y += a * x`.
#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}
