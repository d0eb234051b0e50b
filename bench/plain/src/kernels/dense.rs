//! Dense linear algebra.

use dx_std::prelude::*;
use half::f16;

use super::dx_global;

/// `c = a · b`, where `a` has `k` columns, with a thread for each element and no tiles.
#[dx_global]
pub fn matmul_naive(k: usize, a: &[f32], b: &[f32], c: Split2<f32>) {
    let n = c.width();
    for ((col, row), c) in c {
        let mut sum = 0.0;
        for p in 0..k {
            sum += a[row * k + p] * b[p * n + col];
        }
        *c = sum;
    }
}

/// `y = a · x` in half precision, with a warp for each row.
#[dx_global(block = 256)]
pub fn gemv_f16(rows: usize, cols: usize, a: &[f16], x: &[f16], y: &[DxCell<f16>]) {
    let (row, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if row >= rows {
        return;
    }
    let mut sum = 0.0;
    for c in (lane..cols).step_by(32) {
        sum += a[row * cols + c].to_f32() * x[c].to_f32();
    }
    let sum = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        y[row].set(f16::from_f32(sum));
    }
}

/// `y = aᵀ · x`, with a thread for each column of `a`.
#[dx_global]
pub fn gemv_transposed(a: &[f32], x: &[f32], y: Split<f32>) {
    let cols = y.len();
    for (col, y) in y {
        *y = a[col..].iter().step_by(cols).zip(x).map(|(a, x)| a * x).sum();
    }
}

/// The lower triangle of `c = alpha · a · aᵀ + beta · c`, where `a` has `k` columns.
#[dx_global]
pub fn syrk(k: usize, alpha: f32, beta: f32, a: &[f32], c: Split2<f32>) {
    for ((col, row), c) in c {
        if col <= row {
            let (left, right) = (&a[row * k..(row + 1) * k], &a[col * k..(col + 1) * k]);
            let dot: f32 = left.iter().zip(right).map(|(left, right)| left * right).sum();
            *c = alpha * dot + beta * *c;
        }
    }
}

/// The covariance of each pair of columns of `data`, whose means are known.
#[dx_global]
pub fn covariance(samples: usize, data: &[f64], means: &[f64], out: Split2<f64>) {
    let n = out.width();
    for ((j, i), out) in out {
        let mut sum = 0.0;
        for s in 0..samples {
            sum += (data[s * n + i] - means[i]) * (data[s * n + j] - means[j]);
        }
        *out = sum / (samples - 1) as f64;
    }
}

/// Solves `u · x = b` for an upper triangular `u` of side `n`, with a thread for each column.
#[dx_global]
pub fn back_substitute(n: usize, cols: usize, u: &[f32], b: &[f32], x: &[DxCell<f32>]) {
    let col = dx_global_idx_x!();
    if col >= cols {
        return;
    }
    for i in (0..n).rev() {
        let mut rest = b[i * cols + col];
        for j in i + 1..n {
            rest -= u[i * n + j] * x[j * cols + col].get();
        }
        x[i * cols + col].set(rest / u[i * n + i]);
    }
}

/// The min-plus product of two matrices of side `n`, through tiles in shared memory. It is the
/// step of the all-pairs shortest paths.
#[dx_global(block = (16, 16))]
pub fn min_plus(n: usize, a: &[f32], b: &[f32], out: &[DxCell<f32>]) {
    let a_tile = dx_shared!([[f32; 16]; 16]);
    let b_tile = dx_shared!([[f32; 16]; 16]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (col, row) = (dx_global_idx_x!(), dx_global_idx_y!());
    let mut best = f32::INFINITY;
    for start in (0..n).step_by(16) {
        let (a_col, b_row) = (start + tx, start + ty);
        a_tile[ty][tx].set(if row < n && a_col < n { a[row * n + a_col] } else { f32::INFINITY });
        b_tile[ty][tx].set(if b_row < n && col < n { b[b_row * n + col] } else { f32::INFINITY });
        dx_syncthreads!();
        for p in 0..16 {
            best = math::min(best, a_tile[ty][p].get() + b_tile[p][tx].get());
        }
        dx_syncthreads!();
    }
    if row < n && col < n {
        out[row * n + col].set(best);
    }
}

/// Solves `(a + damping · I) · x = b` for a symmetric 6x6 matrix in each thread. The inputs hold
/// one element of every system, then the next element, and so on, which coalesces the loads.
#[dx_global]
pub fn cholesky_solve(damping: f32, a: &[f32], b: &[f32], x: Split<[f32; 6]>) {
    let count = x.len();
    for (system, x) in x {
        let mut l = [[0.0; 6]; 6];
        for i in 0..6 {
            for j in 0..=i {
                let mut sum = a[(i * 6 + j) * count + system];
                for k in 0..j {
                    sum -= l[i][k] * l[j][k];
                }
                l[i][j] = if i == j { math::sqrt(sum + damping) } else { sum / l[j][j] };
            }
        }
        let mut y = [0.0; 6];
        for i in 0..6 {
            let mut sum = b[i * count + system];
            for k in 0..i {
                sum -= l[i][k] * y[k];
            }
            y[i] = sum / l[i][i];
        }
        for i in (0..6).rev() {
            for k in i + 1..6 {
                y[i] -= l[k][i] * y[k];
            }
            y[i] /= l[i][i];
        }
        *x = y;
    }
}
