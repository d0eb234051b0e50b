//! The latest kernels that were written without sight of dx's compiler or of the other kernels.

use core::f32::consts::PI;
use core::ops::{Add, Mul, Sub};

use dx_std::prelude::*;
use glam::{Vec2, Vec3};
use half::f16;

use super::dx_global;

/// The thickness of a level of air, in metres.
const THICKNESS: f32 = 250.0;
/// How much condensation warms the air, in kelvins for each unit of mixing ratio.
const HEATING: f32 = 2490.0;

/// Advances Kessler's warm-rain scheme by one step. A thread takes a column of air from the top
/// down, and also gives the rain that reaches the ground.
#[dx_global]
pub fn kessler_rain(
    dt: f32,
    pressure: &[f32],
    temperature: &[DxCell<f32>],
    vapour: &[DxCell<f32>],
    cloud: &[DxCell<f32>],
    rain: &[DxCell<f32>],
    ground: Split<f32>,
) {
    let columns = ground.len();
    for (column, ground) in ground {
        let mut inflow = 0.0;
        for (level, &p) in pressure.iter().enumerate().rev() {
            let i = level * columns + column;
            let (t, qv, qc) = (temperature[i].get(), vapour[i].get(), cloud[i].get());
            let mut qr = rain[i].get();

            let density = p / (287.0 * t);
            let speed = 36.34 * (0.001 * density * qr).powf(0.1364) * (1.2 / density).sqrt();
            let outflow = density * qr * speed;
            qr += dt * (inflow - outflow) / (density * THICKNESS);
            inflow = outflow;

            let converted = dt * 0.001 * (qc - 0.001).max(0.0);
            let left = (qc - converted) / (1.0 + dt * 2.2 * qr.powf(0.875));
            let saturated = 380.0 / p * (17.27 * (t - 273.0) / (t - 36.0)).exp();
            let slope = saturated * 4093.0 * HEATING / ((t - 36.0) * (t - 36.0));
            let condensed = ((qv - saturated) / (1.0 + slope)).max(-left);

            temperature[i].set(t + HEATING * condensed);
            vapour[i].set(qv - condensed);
            cloud[i].set(left + condensed);
            rain[i].set(qr + (qc - left));
        }
        *ground = dt * inflow;
    }
}

const STIFFNESS: f32 = 400.0;
const DAMPING: f32 = 2.0;

/// Gives each node of a cloth its next velocity, under gravity and its list of damped springs.
#[dx_global]
pub fn cloth_springs(
    dt: f32,
    starts: &[u32],
    others: &[u32],
    rest_lengths: &[f32],
    positions: &[Vec3],
    velocities: &[Vec3],
    out: Split<Vec3>,
) {
    for (i, out) in out {
        let (position, velocity) = (positions[i], velocities[i]);
        let mut force = Vec3::new(0.0, 0.0, -9.81);
        for spring in starts[i] as usize..starts[i + 1] as usize {
            let j = others[spring] as usize;
            let offset = positions[j] - position;
            let distance = offset.length();
            let direction = offset * (1.0 / distance);
            let stretch = distance - rest_lengths[spring];
            let parting = (velocities[j] - velocity).dot(direction);
            force += direction * (STIFFNESS * stretch + DAMPING * parting);
        }
        *out = velocity + force * dt;
    }
}

/// The disparities that semi-global matching tries, which are one for each lane of a warp.
pub const DISPARITIES: usize = 32;

/// Aggregates the costs of semi-global matching from left to right, for two images of census
/// signatures. A warp takes a row.
#[dx_global]
pub fn semiglobal_paths(
    width: usize,
    height: usize,
    step_penalty: u32,
    jump_penalty: u32,
    left: &[u32],
    right: &[u32],
    out: &[DxCell<u8>],
) {
    let (row, disparity) = (dx_global_idx_x!() / DISPARITIES, dx_global_idx_x!() % DISPARITIES);
    if row >= height {
        return;
    }
    let mut path = 0u32;
    for x in 0..width {
        let pixel = row * width + x;
        let cost =
            if x >= disparity { (left[pixel] ^ right[pixel - disparity]).count_ones() } else { 32 };
        let best = warp::reduce(warp::ALL, path, u32::min);
        let below = warp::shuffle_up(warp::ALL, path, 1);
        let above = warp::shuffle_down(warp::ALL, path, 1);
        path = cost + path.min(below.min(above) + step_penalty).min(best + jump_penalty) - best;
        out[pixel * DISPARITIES + disparity].set(path as u8);
    }
}

const ORIENTATIONS: usize = 9;
/// The length of the descriptor of a tile, which has two by two cells.
pub const DESCRIPTOR: usize = 4 * ORIENTATIONS;

/// Computes the normalised histograms of oriented gradients of each tile of 16 by 16 pixels.
#[dx_global(block = (16, 16))]
pub fn hog_descriptors(width: usize, height: usize, image: &[u8], out: &[DxCell<f32>]) {
    let bins = dx_shared!([DxAtomic<f32>; DESCRIPTOR]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (x, y, t) = (dx_global_idx_x!(), dx_global_idx_y!(), ty * 16 + tx);
    if t < DESCRIPTOR {
        bins[t].store(0.0);
    }
    dx_syncthreads!();

    if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
        let at = |x: usize, y: usize| f32::from(image[y * width + x]);
        let (gx, gy) = (at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1));
        let magnitude = (gx * gx + gy * gy).sqrt();
        let position = (gy.atan2(gx) + PI) * (ORIENTATIONS as f32 / PI);
        let low = position as usize;
        let share = position - low as f32;
        let cell = (ty / 8 * 2 + tx / 8) * ORIENTATIONS;
        bins[cell + low % ORIENTATIONS].fetch_add(magnitude * (1.0 - share));
        bins[cell + (low + 1) % ORIENTATIONS].fetch_add(magnitude * share);
    }
    dx_syncthreads!();

    if t < DESCRIPTOR {
        let energy: f32 = bins.iter().map(|bin| bin.load()).map(|v| v * v).sum();
        let tile = dx_block_idx_y!() * dx_grid_dim_x!() + dx_block_idx_x!();
        out[tile * DESCRIPTOR + t].set(bins[t].load() / (energy + 1.0).sqrt());
    }
}

/// Interpolates an image at a point, which is first moved inside it.
fn bilinear<T>(image: &[T], width: usize, height: usize, point: Vec2) -> T
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    let x = point.x.clamp(0.0, (width - 1) as f32);
    let y = point.y.clamp(0.0, (height - 1) as f32);
    let (column, row) = ((x as usize).min(width - 2), (y as usize).min(height - 2));
    let (fx, fy) = (x - column as f32, y - row as f32);
    let mix = |a: T, b: T, share: f32| a + (b - a) * share;
    let i = row * width + column;
    mix(mix(image[i], image[i + 1], fx), mix(image[i + width], image[i + width + 1], fx), fy)
}

/// Computes a line integral convolution, which averages noise along the streamline of each pixel.
#[dx_global]
pub fn streamline_blur(steps: usize, flow: &[Vec2], noise: &[f32], out: Split2<f32>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        let (mut sum, mut weights) = (noise[y * width + x], 1.0);
        for stride in [0.75, -0.75] {
            let mut point = Vec2::new(x as f32, y as f32);
            for step in 0..steps {
                let velocity = bilinear(flow, width, height, point);
                point += velocity * (stride / velocity.length());
                let weight = 1.0 - step as f32 / steps as f32;
                sum += weight * bilinear(noise, width, height, point);
                weights += weight;
            }
        }
        *out = sum / weights;
    }
}

const MAX_TERMS: usize = 200;
const PRECISION: f64 = 1e-14;

/// Approximates the logarithm of the gamma function by Lanczos's series.
#[dx_device]
fn log_gamma(a: f64) -> f64 {
    const COEFFICIENTS: [f64; 6] = [
        76.18009172947146,
        -86.50532032941678,
        24.01409824083091,
        -1.231739572450155,
        1.208650973866179e-3,
        -5.395239384953e-6,
    ];
    let mut series = 1.000000000190015;
    for (k, coefficient) in COEFFICIENTS.iter().enumerate() {
        series += coefficient / (a + (k + 1) as f64);
    }
    (a + 0.5) * (a + 5.5).ln() - (a + 5.5) + (2.5066282746310007 * series / a).ln()
}

/// Computes the regularised lower incomplete gamma function, by its series for a small argument and
/// by Lentz's continued fraction for a large one.
#[dx_global]
pub fn incomplete_gamma(shapes: &[f64], arguments: &[f64], out: Split<f64>) {
    for (i, out) in out {
        let (a, x) = (shapes[i], arguments[i]);
        let scale = (a * x.ln() - x - log_gamma(a)).exp();
        if x < a + 1.0 {
            let (mut term, mut denominator) = (1.0 / a, a);
            let mut sum = term;
            while term > PRECISION * sum {
                denominator += 1.0;
                term *= x / denominator;
                sum += term;
            }
            *out = scale * sum;
        } else {
            let mut b = x + 1.0 - a;
            let (mut c, mut d) = (1e30, 1.0 / b);
            let mut fraction = d;
            for k in 1..MAX_TERMS {
                let numerator = k as f64 * (a - k as f64);
                b += 2.0;
                d = 1.0 / (numerator * d + b);
                c = b + numerator / c;
                let change = c * d;
                fraction *= change;
                if (change - 1.0).abs() < PRECISION {
                    break;
                }
            }
            *out = 1.0 - scale * fraction;
        }
    }
}

/// Computes `c = alpha * a * b + beta * c`, where `a` holds the rows of a symmetric matrix's lower
/// triangle one after another.
#[dx_global]
pub fn packed_symm(alpha: f32, beta: f32, a: &[f32], b: &[f32], c: Split2<f32>) {
    let (columns, n) = (c.width(), c.height());
    for ((column, row), c) in c {
        let mut sum = 0.0;
        for k in 0..=row {
            sum += a[row * (row + 1) / 2 + k] * b[k * columns + column];
        }
        for k in row + 1..n {
            sum += a[k * (k + 1) / 2 + row] * b[k * columns + column];
        }
        *c = alpha * sum + beta * *c;
    }
}

/// Computes the residual `rhs - A * x` for a sparse matrix of dense blocks of `side` by `side`.
#[dx_global]
pub fn bsr_residual(
    side: usize,
    starts: &[u32],
    columns: &[u32],
    values: &[f64],
    x: &[f64],
    rhs: &[f64],
    out: Split<f64>,
) {
    for (i, out) in out {
        let (block_row, row) = (i / side, i % side);
        let mut residual = rhs[i];
        for entry in starts[block_row] as usize..starts[block_row + 1] as usize {
            let values = &values[(entry * side + row) * side..][..side];
            let x = &x[columns[entry] as usize * side..][..side];
            residual -= values.iter().zip(x).map(|(a, x)| a * x).sum::<f64>();
        }
        *out = residual;
    }
}

/// Updates the messages of the parity checks of an LDPC code by the scaled min-sum rule. A thread
/// takes one check of one frame, and the frames are interleaved.
#[dx_global]
pub fn ldpc_checks(
    frames: usize,
    checks: usize,
    starts: &[u32],
    variables: &[u32],
    beliefs: &[f16],
    messages: &[DxCell<f16>],
) {
    let (frame, check) = (dx_global_idx_x!(), dx_global_idx_y!());
    if frame >= frames || check >= checks {
        return;
    }
    let edges = starts[check] as usize..starts[check + 1] as usize;
    let (mut least, mut second, mut weakest, mut signs) = (f32::MAX, f32::MAX, 0, 0u32);
    for (k, edge) in edges.clone().enumerate() {
        let belief = beliefs[variables[edge] as usize * frames + frame].to_f32();
        let incoming = belief - messages[edge * frames + frame].get().to_f32();
        signs |= u32::from(incoming < 0.0) << k;
        let size = incoming.abs();
        if size < least {
            (second, least, weakest) = (least, size, k);
        } else if size < second {
            second = size;
        }
    }
    let parity = signs.count_ones();
    for (k, edge) in edges.enumerate() {
        let size = 0.75 * if k == weakest { second } else { least };
        let negative = (parity ^ (signs >> k)) & 1 == 1;
        messages[edge * frames + frame].set(f16::from_f32(if negative { -size } else { size }));
    }
}

const MAX_HIDDEN: usize = 256;

#[dx_device]
fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// Runs a gated recurrent unit over a sequence for each block, and writes every state. The inputs
/// have already been projected onto the three gates.
#[dx_global]
pub fn gru_sequence(
    steps: usize,
    hidden: usize,
    weights: &[f16],
    inputs: &[f32],
    out: &[DxCell<f32>],
) {
    let states = dx_shared!([[f32; MAX_HIDDEN]; 2]);
    let (sequence, t, threads) = (dx_block_idx_x!(), dx_thread_idx_x!(), dx_block_dim_x!());
    for j in (t..hidden).step_by(threads) {
        states[0][j].set(0.0);
    }
    dx_syncthreads!();

    for step in 0..steps {
        let (state, next) = (&states[step % 2], &states[(step + 1) % 2]);
        let token = sequence * steps + step;
        for j in (t..hidden).step_by(threads) {
            let (mut reset, mut update, mut candidate) = (0.0f32, 0.0f32, 0.0f32);
            for k in 0..hidden {
                let (h, w) = (state[k].get(), k * 3 * hidden + j);
                reset += weights[w].to_f32() * h;
                update += weights[w + hidden].to_f32() * h;
                candidate += weights[w + 2 * hidden].to_f32() * h;
            }
            let input = token * 3 * hidden + j;
            let reset = logistic(inputs[input] + reset);
            let update = logistic(inputs[input + hidden] + update);
            let candidate = (inputs[input + 2 * hidden] + reset * candidate).tanh();
            let h = (1.0 - update) * candidate + update * state[j].get();
            next[j].set(h);
            out[token * hidden + j].set(h);
        }
        dx_syncthreads!();
    }
}

const MAX_FEATURES: usize = 16;

/// Computes the log-likelihood of each point under a mixture of Gaussians. A component has a mean,
/// a lower triangular matrix that whitens it, and a log-weight that includes its normalisation.
#[dx_global]
pub fn mixture_likelihood(
    features: usize,
    log_weights: &[f32],
    means: &[f32],
    factors: &[f32],
    points: &[f32],
    out: Split<f32>,
) {
    let count = out.len();
    for (i, out) in out {
        let (mut top, mut total) = (f32::MIN, 0.0f32);
        for (component, log_weight) in log_weights.iter().enumerate() {
            let mut centred = [0.0f32; MAX_FEATURES];
            let mut distance = 0.0;
            for row in 0..features {
                let at = component * features + row;
                centred[row] = points[row * count + i] - means[at];
                let mut whitened = 0.0;
                for k in 0..row + 1 {
                    whitened += factors[at * features + k] * centred[k];
                }
                distance += whitened * whitened;
            }
            let score = log_weight - 0.5 * distance;
            let higher = top.max(score);
            total = total * (top - higher).exp() + (score - higher).exp();
            top = higher;
        }
        *out = top + total.ln();
    }
}

/// Hashes some bytes by FNV-1a, and then mixes the bits as MurmurHash3 does.
fn seeded_hash(seed: u32, bytes: &[u8]) -> u32 {
    let mut h = bytes.iter().fold(seed, |h, &byte| (h ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    h = (h ^ (h >> 16)).wrapping_mul(0x85eb_ca6b);
    h = (h ^ (h >> 13)).wrapping_mul(0xc2b2_ae35);
    h ^ (h >> 16)
}

/// Finds, for each document and seed, the least hash of any run of `shingle` bytes in the document.
#[dx_global]
pub fn minhash_sketch(
    shingle: usize,
    seeds: &[u32],
    starts: &[u32],
    text: &[u8],
    out: Split2<u32>,
) {
    for ((slot, document), out) in out {
        let bytes = &text[starts[document] as usize..starts[document + 1] as usize];
        let seed = seeds[slot];
        *out = bytes.windows(shingle).map(|run| seeded_hash(seed, run)).min().unwrap_or(u32::MAX);
    }
}
