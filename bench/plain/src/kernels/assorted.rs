//! Kernels from many domains, written without sight of the others or of the compiler.

use core::cmp::Ordering;

use dx_std::prelude::*;
use glam::{Vec2, Vec3};
use half::f16;

use super::dx_global;

/// Filters a signal, and keeps one sample in every `factor`.
#[dx_global]
pub fn fir_decimate(factor: usize, taps: &[f32], signal: &[f32], out: Split<f32>) {
    for (i, out) in out {
        let window = &signal[i * factor..i * factor + taps.len()];
        *out = window.iter().zip(taps).map(|(x, tap)| x * tap).sum();
    }
}

/// Takes from each vector its part along each row of `basis` in turn. A block has one vector.
#[dx_global]
pub fn gram_schmidt(dim: usize, basis: &[f32], vectors: &[DxCell<f32>]) {
    let (t, threads) = (dx_thread_idx_x!(), dx_block_dim_x!());
    let v = &vectors[dx_block_idx_x!() * dim..][..dim];
    for q in basis.chunks_exact(dim) {
        let mut part = 0.0;
        for k in (t..dim).step_by(threads) {
            part += q[k] * v[k].get();
        }
        let along = block::reduce(part, |a, b| a + b);
        for k in (t..dim).step_by(threads) {
            v[k].set(v[k].get() - along * q[k]);
        }
    }
}

/// Averages the pixels within `search`, weighted by how alike the patches around them are.
#[dx_global]
pub fn nonlocal_means(search: i32, patch: i32, falloff: f32, image: &[f32], out: Split2<f32>) {
    let (w, h) = (out.width() as i32, out.height() as i32);
    let at = |x: i32, y: i32| image[(y.clamp(0, h - 1) * w + x.clamp(0, w - 1)) as usize];
    for ((x, y), out) in out {
        let (x, y) = (x as i32, y as i32);
        let (mut sum, mut weights) = (0.0, 0.0);
        for v in y - search..=y + search {
            for u in x - search..=x + search {
                let mut distance = 0.0;
                for j in -patch..=patch {
                    for i in -patch..=patch {
                        let d = at(x + i, y + j) - at(u + i, v + j);
                        distance += d * d;
                    }
                }
                let weight = math::exp(-falloff * distance);
                sum += weight * at(u, v);
                weights += weight;
            }
        }
        *out = sum / weights;
    }
}

/// Parallel-beam tomography. The sinogram has a row of `bins` for each direction.
#[dx_global]
pub fn backproject(bins: usize, directions: &[Vec2], sinogram: &[f32], out: Split2<f32>) {
    let centre = 0.5 * Vec2::new(out.width() as f32, out.height() as f32);
    let last = (bins - 1) as f32;
    for ((x, y), out) in out {
        let p = Vec2::new(x as f32, y as f32) - centre;
        let mut sum = 0.0;
        for (view, direction) in directions.iter().enumerate() {
            let s = (p.dot(*direction) + 0.5 * last).clamp(0.0, last);
            let bin = (s as usize).min(bins - 2);
            let (left, right) = (sinogram[view * bins + bin], sinogram[view * bins + bin + 1]);
            sum += left + (s - bin as f32) * (right - left);
        }
        *out = sum / directions.len() as f32;
    }
}

/// The mean distance from each query to its eight nearest points.
#[dx_global]
pub fn nearest_eight(points: &[Vec3], queries: &[Vec3], out: Split<f32>) {
    const K: usize = 8;
    for (i, out) in out {
        let query = queries[i];
        let mut best = [f32::INFINITY; K];
        for point in points {
            let d = query.distance_squared(*point);
            if d < best[K - 1] {
                let mut slot = K - 1;
                while slot > 0 && best[slot - 1] > d {
                    best[slot] = best[slot - 1];
                    slot -= 1;
                }
                best[slot] = d;
            }
        }
        *out = best.iter().map(|&d| math::sqrt(d)).sum::<f32>() / K as f32;
    }
}

/// Integrates damped pendulums, each an angle and its rate, by the classic Runge-Kutta method.
#[dx_global]
pub fn pendulum_rk4(steps: usize, dt: f32, damping: f32, states: Split<Vec2>) {
    let slope = |s: Vec2| Vec2::new(s.y, -math::sin(s.x) - damping * s.y);
    for (_, state) in states {
        let mut s = *state;
        for _ in 0..steps {
            let k1 = slope(s);
            let k2 = slope(s + 0.5 * dt * k1);
            let k3 = slope(s + 0.5 * dt * k2);
            let k4 = slope(s + dt * k3);
            s += dt / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + k4);
        }
        *state = s;
    }
}

/// The mean of the rows of `table` that each bag lists. A warp has one bag.
#[dx_global]
pub fn embedding_bag(dim: usize, starts: &[u32], ids: &[u32], table: &[f16], out: &[DxCell<f16>]) {
    let bag = dx_global_idx_x!() / warp::SIZE;
    if bag + 1 >= starts.len() {
        return;
    }
    let (first, end) = (starts[bag] as usize, starts[bag + 1] as usize);
    for column in (dx_thread_idx_x!() % warp::SIZE..dim).step_by(warp::SIZE) {
        let mut sum = 0.0;
        for k in first..end {
            sum += table[ids[k] as usize * dim + column].to_f32();
        }
        out[bag * dim + column].set(f16::from_f32(sum / (end - first) as f32));
    }
}

/// The coefficients of speckle-reducing anisotropic diffusion.
#[dx_global]
pub fn srad(speckle: f32, image: &[f32], out: Split2<f32>) {
    let (w, h) = (out.width(), out.height());
    for ((x, y), out) in out {
        let centre = image[y * w + x];
        let north = image[y.saturating_sub(1) * w + x] - centre;
        let south = image[(y + 1).min(h - 1) * w + x] - centre;
        let west = image[y * w + x.saturating_sub(1)] - centre;
        let east = image[y * w + (x + 1).min(w - 1)] - centre;
        let squares = north * north + south * south + west * west + east * east;
        let gradient = squares / (centre * centre);
        let laplacian = (north + south + west + east) / centre;
        let mean = 1.0 + 0.25 * laplacian;
        let q = (0.5 * gradient - 0.0625 * laplacian * laplacian) / (mean * mean);
        let excess = (q - speckle) / (speckle * (1.0 + speckle));
        *out = (1.0 / (1.0 + excess)).clamp(0.0, 1.0);
    }
}

/// Sums a Chebyshev series at each `x`.
#[dx_global]
pub fn clenshaw(series: &[f64], x: &[f64], out: Split<f64>) {
    for (i, out) in out {
        let x = x[i];
        let (mut b1, mut b2) = (0.0, 0.0);
        for k in (1..series.len()).rev() {
            (b1, b2) = (2.0 * x * b1 - b2 + series[k], b1);
        }
        *out = x * b1 - b2 + series[0];
    }
}

/// Counts the pairs of a centre and a point by their distance, in 64 shells. A thread has a centre.
#[dx_global(block = 256)]
pub fn pair_counts(scale: f32, centres: &[Vec3], points: &[Vec3], counts: &[DxAtomic<u32>]) {
    const SHELLS: usize = 64;
    let tile = dx_shared!([Vec3; 256]);
    let shells = dx_shared!([DxAtomic<u32>; SHELLS]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    if t < SHELLS {
        shells[t].store(0);
    }
    for first in (0..points.len()).step_by(256) {
        let len = (points.len() - first).min(256);
        if t < len {
            tile[t].set(points[first + t]);
        }
        dx_syncthreads!();
        if i < centres.len() {
            let centre = centres[i];
            for j in 0..len {
                let shell = (scale * centre.distance(tile[j].get())) as usize;
                if shell < SHELLS {
                    shells[shell].fetch_add(1);
                }
            }
        }
        dx_syncthreads!();
    }
    if t < SHELLS {
        counts[t].fetch_add(shells[t].load());
    }
}

/// The mean Jaccard similarity of each vertex to its sorted neighbours. A warp has one vertex.
#[dx_global]
pub fn jaccard(starts: &[u32], neighbours: &[u32], out: &[DxCell<f32>]) {
    let (vertex, lane) = (dx_global_idx_x!() / warp::SIZE, dx_thread_idx_x!() % warp::SIZE);
    if vertex >= out.len() {
        return;
    }
    let list = |v: usize| &neighbours[starts[v] as usize..starts[v + 1] as usize];
    let own = list(vertex);
    let mut sum = 0.0;
    for &neighbour in own.iter().skip(lane).step_by(warp::SIZE) {
        let other = list(neighbour as usize);
        let (mut a, mut b, mut common) = (0, 0, 0);
        while a < own.len() && b < other.len() {
            match own[a].cmp(&other[b]) {
                Ordering::Less => a += 1,
                Ordering::Greater => b += 1,
                Ordering::Equal => {
                    common += 1;
                    a += 1;
                    b += 1;
                }
            }
        }
        sum += common as f32 / (own.len() + other.len() - common) as f32;
    }
    let total = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        out[vertex].set(total / own.len() as f32);
    }
}

/// The log-likelihood of sequences under a hidden Markov model of up to 64 states. A block has one
/// sequence, and a thread one state.
#[dx_global(block = 64)]
pub fn hmm_forward(
    states: usize,
    length: usize,
    transition: &[f32],
    emission: &[f32],
    symbols: &[u8],
    out: &[DxCell<f32>],
) {
    let alpha = dx_shared!([f32; 64]);
    let (state, sequence) = (dx_thread_idx_x!(), dx_block_idx_x!());
    let mut likelihood = 0.0;
    alpha[state].set(1.0 / states as f32);
    for step in 0..length {
        dx_syncthreads!();
        let mut p = 0.0;
        if state < states {
            for from in 0..states {
                p += alpha[from].get() * transition[from * states + state];
            }
            p *= emission[symbols[sequence * length + step] as usize * states + state];
        }
        let total = block::reduce(p, |a, b| a + b);
        alpha[state].set(p / total);
        likelihood += math::ln(total);
    }
    if state == 0 {
        out[sequence].set(likelihood);
    }
}
