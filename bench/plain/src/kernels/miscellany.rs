//! Miscellaneous kernels that were written without sight of dx's compiler or of the other kernels.

use core::f32::consts::{PI, TAU};

use dx_std::prelude::*;
use glam::{DVec2, Mat3, Vec2, Vec3, Vec4};
use half::f16;

use super::dx_global;

/// Finds each atom's effective Born radius in the model of Onufriev, Bashford and Case. Every pose
/// of the molecule has a position for each element of `radii`.
#[dx_global]
pub fn born_radii(offset: f32, radii: &[f32], scales: &[f32], poses: &[Vec3], out: Split<f32>) {
    let atoms = radii.len();
    for (i, out) in out {
        let (pose, atom) = (&poses[i / atoms * atoms..][..atoms], i % atoms);
        let (centre, own) = (pose[atom], radii[atom] - offset);
        let mut sum = 0.0;
        for other in 0..atoms {
            let r = centre.distance(pose[other]);
            let scaled = (radii[other] - offset) * scales[other];
            if other == atom || own >= r + scaled {
                continue;
            }
            let (lower, upper) = (1.0 / own.max((r - scaled).abs()), 1.0 / (r + scaled));
            let squares = lower * lower - upper * upper;
            sum += lower - upper - 0.25 * r * squares
                + (0.5 * (upper / lower).ln() + 0.25 * scaled * scaled * squares) / r;
            if own < scaled - r {
                sum += 2.0 * (1.0 / own - lower);
            }
        }
        let psi = 0.5 * own * sum;
        let burial = (psi - 0.8 * psi * psi + 4.85 * psi * psi * psi).tanh();
        *out = 1.0 / (1.0 / own - burial / radii[atom]);
    }
}

/// The sum of the squares of a matrix's elements.
fn norm_squared(m: Mat3) -> f32 {
    m.x_axis.length_squared() + m.y_axis.length_squared() + m.z_axis.length_squared()
}

/// Computes the subgrid viscosity of the WALE turbulence model in a periodic box.
#[dx_global]
pub fn eddy_viscosity(
    nx: usize,
    ny: usize,
    nz: usize,
    spacing: f32,
    velocity: &[Vec3],
    out: Split<f32>,
) {
    let at = |x: usize, y: usize, z: usize| velocity[(z * ny + y) * nx + x];
    let before = |i: usize, n: usize| if i == 0 { n - 1 } else { i - 1 };
    let after = |i: usize, n: usize| if i + 1 == n { 0 } else { i + 1 };
    for (i, out) in out {
        let (x, y, z) = (i % nx, i / nx % ny, i / (nx * ny));
        let gradient = Mat3::from_cols(
            at(after(x, nx), y, z) - at(before(x, nx), y, z),
            at(x, after(y, ny), z) - at(x, before(y, ny), z),
            at(x, y, after(z, nz)) - at(x, y, before(z, nz)),
        ) * (0.5 / spacing);
        let square = gradient * gradient;
        let trace = square.x_axis.x + square.y_axis.y + square.z_axis.z;
        let isotropic = Mat3::from_diagonal(Vec3::splat(trace / 3.0));
        let s = norm_squared((gradient + gradient.transpose()) * 0.5);
        let d = norm_squared((square + square.transpose()) * 0.5 - isotropic);
        let (width, root) = (0.325 * spacing, d.sqrt());
        *out = width * width * d * root / (s * s * s.sqrt() + d * root.sqrt() + 1e-12);
    }
}

/// Measures geodesics on the WGS 84 ellipsoid by Vincenty's iteration. A place is a longitude and a
/// latitude in radians, and a distance is in metres.
#[dx_global]
pub fn vincenty_distances(max_steps: u32, from: &[DVec2], to: &[DVec2], out: Split<f64>) {
    const A: f64 = 6_378_137.0;
    const F: f64 = 1.0 / 298.257_223_563;
    const B: f64 = A * (1.0 - F);
    let reduced = |latitude: f64| {
        let tan = (1.0 - F) * latitude.tan();
        let cos = 1.0 / (1.0 + tan * tan).sqrt();
        (tan * cos, cos)
    };
    for (i, out) in out {
        let ((sin1, cos1), (sin2, cos2)) = (reduced(from[i].y), reduced(to[i].y));
        let longitude = to[i].x - from[i].x;
        let mut lambda = longitude;
        let (mut sigma, mut sin_sigma, mut cos_sigma) = (0.0, 0.0, 1.0);
        let (mut cos2_alpha, mut middle) = (1.0, 0.0);
        for _ in 0..max_steps {
            let (sin, cos) = lambda.sin_cos();
            let (east, north) = (cos2 * sin, cos1 * sin2 - sin1 * cos2 * cos);
            sin_sigma = (east * east + north * north).sqrt();
            if sin_sigma == 0.0 {
                break;
            }
            cos_sigma = sin1 * sin2 + cos1 * cos2 * cos;
            sigma = sin_sigma.atan2(cos_sigma);
            let sin_alpha = cos1 * east / sin_sigma;
            cos2_alpha = 1.0 - sin_alpha * sin_alpha;
            middle =
                if cos2_alpha > 0.0 { cos_sigma - 2.0 * sin1 * sin2 / cos2_alpha } else { 0.0 };
            let c = F / 16.0 * cos2_alpha * (4.0 + F * (4.0 - 3.0 * cos2_alpha));
            let series = middle + c * cos_sigma * (2.0 * middle * middle - 1.0);
            let previous = lambda;
            lambda = longitude + (1.0 - c) * F * sin_alpha * (sigma + c * sin_sigma * series);
            if (lambda - previous).abs() < 1e-12 {
                break;
            }
        }
        let u = cos2_alpha * ((A * A - B * B) / (B * B));
        let a = 1.0 + u / 16384.0 * (4096.0 + u * (-768.0 + u * (320.0 - 175.0 * u)));
        let b = u / 1024.0 * (256.0 + u * (-128.0 + u * (74.0 - 47.0 * u)));
        let second = cos_sigma * (2.0 * middle * middle - 1.0);
        let third = middle * (4.0 * sin_sigma * sin_sigma - 3.0) * (4.0 * middle * middle - 3.0);
        *out = B * a * (sigma - b * sin_sigma * (middle + b / 4.0 * (second - b / 6.0 * third)));
    }
}

/// Sums a radio telescope's channels along the sweep of each trial dispersion measure. A channel
/// has `length` samples, and lags by its delay for each unit of the measure.
#[dx_global]
pub fn dedisperse(
    length: usize,
    measures: &[f32],
    delays: &[f32],
    spectra: &[u8],
    out: Split2<u32>,
) {
    for ((time, trial), out) in out {
        let measure = measures[trial];
        *out = delays
            .iter()
            .enumerate()
            .map(|(channel, delay)| {
                let shift = (measure * delay).round() as usize;
                u32::from(spectra[channel * length + time + shift])
            })
            .sum();
    }
}

/// The most samples that a query of `time_warping` may have.
const LONGEST_QUERY: usize = 32;

/// Finds the dynamic time warping distance from a query to each window of a series, once the window
/// has been brought to zero mean and unit variance.
#[dx_global]
pub fn time_warping(query: &[f32], series: &[f32], out: Split<f32>) {
    let len = query.len();
    for (start, out) in out {
        let window = &series[start..start + len];
        let mean = window.iter().sum::<f32>() / len as f32;
        let variance = window.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / len as f32;
        let scale = 1.0 / (variance + 1e-6).sqrt();
        let mut costs = [f32::INFINITY; LONGEST_QUERY];
        for (i, sample) in window.iter().enumerate() {
            let value = (sample - mean) * scale;
            let mut diagonal = if i == 0 { 0.0 } else { f32::INFINITY };
            let mut left = f32::INFINITY;
            for j in 0..len {
                let (above, gap) = (costs[j], value - query[j]);
                left = gap * gap + left.min(above).min(diagonal);
                costs[j] = left;
                diagonal = above;
            }
        }
        *out = costs[len - 1].sqrt();
    }
}

/// The parameters of a GJR-GARCH(1, 1) model of volatility.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Garch {
    /// The constant part of the variance.
    pub omega: f64,
    /// The weight of the last squared return.
    pub alpha: f64,
    /// What a loss adds to that weight.
    pub gamma: f64,
    /// The weight of the last variance.
    pub beta: f64,
}

/// Gives the logarithm of the likelihood of each asset's daily returns under each candidate model.
#[dx_global]
pub fn garch_likelihood(days: usize, models: &[Garch], returns: &[f64], out: Split2<f64>) {
    for ((candidate, asset), out) in out {
        let Garch { omega, alpha, gamma, beta } = models[candidate];
        let mut variance = omega / (1.0 - alpha - 0.5 * gamma - beta);
        let mut sum = 0.0;
        for &change in &returns[asset * days..(asset + 1) * days] {
            let square = change * change;
            sum += variance.ln() + square / variance;
            let response = if change < 0.0 { alpha + gamma } else { alpha };
            variance = omega + response * square + beta * variance;
        }
        *out = -0.5 * (sum + days as f64 * core::f64::consts::TAU.ln());
    }
}

/// Scores each pixel as the centre of a cell, by the best gradient inverse coefficient of variation
/// around any of the circles. Each circle has an offset for every one of the `normals`.
#[dx_global]
pub fn gicov_scores(
    circles: usize,
    normals: &[Vec2],
    offsets: &[[i32; 2]],
    gradients: &[Vec2],
    out: Split2<f32>,
) {
    let (w, h, points) = (out.width(), out.height(), normals.len());
    for ((x, y), out) in out {
        let mut best = 0.0f32;
        for circle in 0..circles {
            let (mut sum, mut squares) = (0.0, 0.0);
            for k in 0..points {
                let [right, down] = offsets[circle * points + k];
                let column = (x as i32 + right).clamp(0, w as i32 - 1) as usize;
                let row = (y as i32 + down).clamp(0, h as i32 - 1) as usize;
                let outward = gradients[row * w + column].dot(normals[k]);
                sum += outward;
                squares += outward * outward;
            }
            let mean = sum / points as f32;
            let variance = (squares - sum * mean) / (points - 1) as f32;
            best = best.max(mean * mean / (variance + 1e-3));
        }
        *out = best;
    }
}

/// Samples an equirectangular panorama bilinearly in a direction.
#[dx_device]
fn look_up(panorama: &[Vec4], w: usize, h: usize, direction: Vec3) -> Vec4 {
    let u = (direction.y.atan2(direction.x) / TAU + 1.0) * w as f32 - 0.5;
    let v = (direction.z.clamp(-1.0, 1.0).acos() / PI * h as f32 - 0.5).max(0.0);
    let (column, row) = (u as usize, v as usize);
    let (left, right, below) = (column % w, (column + 1) % w, (row + 1).min(h - 1));
    let across = |y: usize| panorama[y * w + left].lerp(panorama[y * w + right], u - column as f32);
    across(row).lerp(across(below), v - row as f32)
}

/// Blurs a panorama for reflections of one roughness, by importance sampling of the GGX
/// distribution at Hammersley points.
#[dx_global]
pub fn ggx_prefilter(samples: u32, roughness: f32, panorama: &[Vec4], out: Split2<Vec4>) {
    let (w, h, alpha) = (out.width(), out.height(), roughness * roughness);
    for ((x, y), out) in out {
        let (sin_phi, cos_phi) = (TAU * (x as f32 + 0.5) / w as f32).sin_cos();
        let (sin_theta, cos_theta) = (PI * (y as f32 + 0.5) / h as f32).sin_cos();
        let normal = Vec3::new(sin_theta * cos_phi, sin_theta * sin_phi, cos_theta);
        let tangent = Vec3::new(-sin_phi, cos_phi, 0.0);
        let bitangent = normal.cross(tangent);
        let (mut colour, mut total) = (Vec4::ZERO, 0.0);
        for k in 0..samples {
            let u = (k as f32 + 0.5) / samples as f32;
            let (sin, cos) = (TAU * (k.reverse_bits() as f32 / 4_294_967_296.0)).sin_cos();
            let square = (1.0 - u) / (1.0 + (alpha * alpha - 1.0) * u);
            let (along, aside) = (square.sqrt(), (1.0 - square).max(0.0).sqrt());
            let halfway = (tangent * cos + bitangent * sin) * aside + normal * along;
            let light = halfway * (2.0 * along) - normal;
            let weight = normal.dot(light);
            if weight > 0.0 {
                colour += look_up(panorama, w, h, light) * weight;
                total += weight;
            }
        }
        *out = colour / total;
    }
}

/// The side of the matrices of `matrix_exponential`.
pub const ORDER: usize = 16;

/// Takes the exponential of a matrix in each block, by scaling, a Taylor series and squaring.
#[dx_global(block = 256)]
pub fn matrix_exponential(terms: u32, squarings: u32, matrices: &[f32], out: &[DxCell<f32>]) {
    let scaled = dx_shared!([[f32; ORDER]; ORDER]);
    let power = dx_shared!([[f32; ORDER]; ORDER]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    let (row, column) = (t / ORDER, t % ORDER);
    let identity = if row == column { 1.0 } else { 0.0 };
    scaled[row][column].set(matrices[i] / (1u32 << squarings) as f32);
    let mut value = identity;
    for term in (1..=terms).rev() {
        power[row][column].set(value);
        dx_syncthreads!();
        let product: f32 = (0..ORDER).map(|k| scaled[row][k].get() * power[k][column].get()).sum();
        value = identity + product / term as f32;
        dx_syncthreads!();
    }
    for _ in 0..squarings {
        power[row][column].set(value);
        dx_syncthreads!();
        value = (0..ORDER).map(|k| power[row][k].get() * power[k][column].get()).sum();
        dx_syncthreads!();
    }
    out[i].set(value);
}

/// Gives the Kullback-Leibler divergence between a teacher's and a student's softened predictions.
/// Each block has the logits of one token.
#[dx_global(block = 256)]
pub fn distillation_loss(
    classes: usize,
    temperature: f32,
    teacher: &[f16],
    student: &[f16],
    out: &[DxCell<f32>],
) {
    let (token, first, scale) = (dx_block_idx_x!(), dx_thread_idx_x!(), 1.0 / temperature);
    let teacher = &teacher[token * classes..][..classes];
    let student = &student[token * classes..][..classes];
    let (mut teacher_max, mut student_max) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
    for class in (first..classes).step_by(256) {
        teacher_max = teacher_max.max(teacher[class].to_f32());
        student_max = student_max.max(student[class].to_f32());
    }
    let teacher_max = block::reduce(teacher_max, f32::max);
    let student_max = block::reduce(student_max, f32::max);
    let (mut teacher_sum, mut student_sum, mut gap) = (0.0f32, 0.0f32, 0.0f32);
    for class in (first..classes).step_by(256) {
        let t = (teacher[class].to_f32() - teacher_max) * scale;
        let s = (student[class].to_f32() - student_max) * scale;
        let weight = t.exp();
        teacher_sum += weight;
        student_sum += s.exp();
        gap += weight * (t - s);
    }
    let teacher_sum = block::reduce(teacher_sum, |a, b| a + b);
    let student_sum = block::reduce(student_sum, |a, b| a + b);
    let gap = block::reduce(gap, |a, b| a + b);
    if first == 0 {
        let divergence = gap / teacher_sum + (student_sum / teacher_sum).ln();
        out[token].set(temperature * temperature * divergence);
    }
}

/// Mixes four words of ChaCha's state.
fn quarter_round(x: &mut [u32; 16], a: usize, b: usize, c: usize, d: usize) {
    x[a] = x[a].wrapping_add(x[b]);
    x[d] = (x[d] ^ x[a]).rotate_left(16);
    x[c] = x[c].wrapping_add(x[d]);
    x[b] = (x[b] ^ x[c]).rotate_left(12);
    x[a] = x[a].wrapping_add(x[b]);
    x[d] = (x[d] ^ x[a]).rotate_left(8);
    x[c] = x[c].wrapping_add(x[d]);
    x[b] = (x[b] ^ x[c]).rotate_left(7);
}

/// Encrypts a message with ChaCha. Each thread has a block of sixteen words.
#[dx_global]
pub fn chacha_cipher(
    rounds: u32,
    key: &[u32],
    nonce: &[u32],
    message: &[u32],
    out: &[DxCell<u32>],
) {
    let counter = dx_global_idx_x!();
    if counter >= message.len() / 16 {
        return;
    }
    let mut initial = [0u32; 16];
    initial[..4].copy_from_slice(&[0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574]);
    initial[4..12].copy_from_slice(key);
    initial[12] = counter as u32;
    initial[13..].copy_from_slice(nonce);
    let mut state = initial;
    for _ in (0..rounds).step_by(2) {
        for i in 0..4 {
            quarter_round(&mut state, i, 4 + i, 8 + i, 12 + i);
        }
        for i in 0..4 {
            quarter_round(&mut state, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
        }
    }
    for k in 0..16 {
        let word = 16 * counter + k;
        out[word].set(message[word] ^ state[k].wrapping_add(initial[k]));
    }
}

/// Finds the mean curvature vector at each vertex of a closed mesh, with cotangent weights. The
/// neighbours of a vertex are listed in order around it.
#[dx_global]
pub fn mean_curvature(starts: &[u32], neighbours: &[u32], vertices: &[Vec3], out: Split<Vec3>) {
    for (i, out) in out {
        let ring = &neighbours[starts[i] as usize..starts[i + 1] as usize];
        let centre = vertices[i];
        let mut a = vertices[ring[ring.len() - 1] as usize] - centre;
        let (mut sum, mut area) = (Vec3::ZERO, 0.0);
        for &neighbour in ring {
            let b = vertices[neighbour as usize] - centre;
            let doubled_area = a.cross(b).length();
            let (cot_a, cot_b) = (a.dot(a - b) / doubled_area, b.dot(b - a) / doubled_area);
            sum += b * cot_a + a * cot_b;
            area += doubled_area;
            a = b;
        }
        // A third of each triangle belongs to the vertex.
        *out = sum * (1.5 / area);
    }
}
