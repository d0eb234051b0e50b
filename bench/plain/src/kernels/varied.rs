//! Kernels written without sight of dx's compiler or of the other kernels.

use core::f32::consts::PI;
use core::f64::consts::TAU;

use dx_std::prelude::*;
use glam::{IVec2, Vec2, Vec3, Vec4};
use half::f16;

use super::dx_global;

/// The ratio of the specific heats of air.
const GAMMA: f32 = 1.4;

/// The state of the gas in one cell of a mesh.
struct Gas {
    density: f32,
    momentum: Vec3,
    energy: f32,
    velocity: Vec3,
    pressure: f32,
    /// The speed of the fastest wave.
    wave: f32,
}

impl Gas {
    #[dx_device]
    fn new(density: f32, momentum: Vec3, energy: f32) -> Self {
        let velocity = momentum / density;
        let pressure = (GAMMA - 1.0) * (energy - 0.5 * momentum.dot(velocity));
        let wave = velocity.length() + (GAMMA * pressure / density).sqrt();
        Self { density, momentum, energy, velocity, pressure, wave }
    }
}

/// Sums the Rusanov fluxes out of each tetrahedron, where a negative neighbour is a wall.
#[dx_global]
pub fn euler_fluxes(
    neighbours: &[i32],
    normals: &[Vec3],
    density: &[f32],
    momentum: &[Vec3],
    energy: &[f32],
    fluxes: &[DxCell<f32>],
) {
    let (i, n) = (dx_global_idx_x!(), density.len());
    if i >= n {
        return;
    }
    let own = Gas::new(density[i], momentum[i], energy[i]);
    let (mut mass, mut force, mut power) = (0.0, Vec3::ZERO, 0.0);
    for face in 0..4 {
        let (neighbour, normal) = (neighbours[face * n + i], normals[face * n + i]);
        if neighbour < 0 {
            force += normal * own.pressure;
            continue;
        }
        let j = neighbour as usize;
        let other = Gas::new(density[j], momentum[j], energy[j]);
        let (u, v) = (own.velocity.dot(normal), other.velocity.dot(normal));
        let damping = own.wave.max(other.wave) * normal.length();
        mass += 0.5 * (own.density * u + other.density * v);
        mass += 0.5 * damping * (own.density - other.density);
        force += (own.momentum * u + other.momentum * v) * 0.5;
        force += normal * (0.5 * (own.pressure + other.pressure));
        force += (own.momentum - other.momentum) * (0.5 * damping);
        power += 0.5 * ((own.energy + own.pressure) * u + (other.energy + other.pressure) * v);
        power += 0.5 * damping * (own.energy - other.energy);
    }
    for (k, flux) in [mass, force.x, force.y, force.z, power].into_iter().enumerate() {
        fluxes[k * n + i].set(flux);
    }
}

/// Finds the pull on each star of all the bodies, whose `w` is their mass, a tile at a time.
#[dx_global(block = 256)]
pub fn gravity_tiles(softening: f32, bodies: &[Vec4], stars: &[Vec3], out: &[DxCell<Vec3>]) {
    let tile = dx_shared!([Vec4; 256]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    let star = stars.get(i).copied().unwrap_or(Vec3::ZERO);
    let mut pull = Vec3::ZERO;
    for chunk in bodies.chunks(256) {
        if t < chunk.len() {
            tile[t].set(chunk[t]);
        }
        dx_syncthreads!();
        for body in &tile[..chunk.len()] {
            let body = body.get();
            let offset = body.truncate() - star;
            let inverse = 1.0 / (offset.length_squared() + softening).sqrt();
            pull += offset * (body.w * inverse * inverse * inverse);
        }
        dx_syncthreads!();
    }
    if i < stars.len() {
        out[i].set(pull);
    }
}

/// The Lanczos window of three lobes.
#[dx_device]
fn lanczos(x: f32) -> f32 {
    if x.abs() < 1e-3 {
        1.0
    } else if x.abs() < 3.0 {
        let angle = PI * x;
        3.0 * angle.sin() * (angle / 3.0).sin() / (angle * angle)
    } else {
        0.0
    }
}

/// Shrinks an RGBA image by `scale` with a Lanczos filter, to floats with a full scale of 1.
#[dx_global]
pub fn lanczos_shrink(
    width: usize,
    height: usize,
    scale: f32,
    image: &[[u8; 4]],
    out: Split2<Vec4>,
) {
    let reach = 3.0 * scale;
    for ((x, y), out) in out {
        let (cx, cy) = ((x as f32 + 0.5) * scale, (y as f32 + 0.5) * scale);
        let (left, right) = ((cx - reach + 0.5) as usize, width.min((cx + reach + 0.5) as usize));
        let (top, bottom) = ((cy - reach + 0.5) as usize, height.min((cy + reach + 0.5) as usize));
        let (mut sum, mut total) = (Vec4::ZERO, 0.0);
        for row in top..bottom {
            let vertical = lanczos((row as f32 + 0.5 - cy) / scale);
            for column in left..right {
                let weight = vertical * lanczos((column as f32 + 0.5 - cx) / scale);
                sum += Vec4::from_array(image[row * width + column].map(f32::from)) * weight;
                total += weight;
            }
        }
        *out = sum * (1.0 / (255.0 * total));
    }
}

/// Estimates the optical flow at each pixel by least squares over a square window.
#[dx_global]
pub fn lucas_kanade(radius: usize, before: &[f32], after: &[f32], flow: Split2<Vec2>) {
    let (w, h) = (flow.width(), flow.height());
    for ((x, y), flow) in flow {
        let (mut xx, mut xy, mut yy, mut xt, mut yt) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for row in y.saturating_sub(radius).max(1)..=(y + radius).min(h - 2) {
            for column in x.saturating_sub(radius).max(1)..=(x + radius).min(w - 2) {
                let at = row * w + column;
                let gx = 0.5 * (before[at + 1] - before[at - 1]);
                let gy = 0.5 * (before[at + w] - before[at - w]);
                let gt = after[at] - before[at];
                xx += gx * gx;
                xy += gx * gy;
                yy += gy * gy;
                xt += gx * gt;
                yt += gy * gt;
            }
        }
        let det = xx * yy - xy * xy;
        *flow = if det > 1e-6 {
            Vec2::new(xy * yt - yy * xt, xy * xt - xx * yt) / det
        } else {
            Vec2::ZERO
        };
    }
}

/// Counts the points on each line, with a block for each unit normal, which has 14 fractional bits.
#[dx_global(block = 256)]
pub fn hough_votes(bins: usize, normals: &[IVec2], points: &[IVec2], out: &[DxCell<u32>]) {
    let votes = dx_shared!([DxAtomic<u32>; 2048]);
    let (t, angle) = (dx_thread_idx_x!(), dx_block_idx_x!());
    for bin in (t..bins).step_by(256) {
        votes[bin].store(0);
    }
    dx_syncthreads!();
    let (normal, middle) = (normals[angle], bins as i32 / 2);
    for point in points.iter().skip(t).step_by(256) {
        let distance = (point.dot(normal) + (1 << 13)) >> 14;
        votes[(middle + distance) as usize].fetch_add(1);
    }
    dx_syncthreads!();
    for bin in (t..bins).step_by(256) {
        out[angle * bins + bin].set(votes[bin].load());
    }
}

/// Inverts a diagonally dominant matrix of up to 64 rows in each block, without pivoting.
#[dx_global(block = (32, 8))]
pub fn gauss_jordan(n: usize, matrices: &[f32], inverses: &[DxCell<f32>]) {
    let a = dx_shared!([[f32; 65]; 64]);
    let pivot_row = dx_shared!([f32; 64]);
    let factors = dx_shared!([f32; 64]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (t, base) = (ty * 32 + tx, dx_block_idx_x!() * n * n);
    for r in (ty..n).step_by(8) {
        for c in (tx..n).step_by(32) {
            a[r][c].set(matrices[base + r * n + c]);
        }
    }
    dx_syncthreads!();
    for k in 0..n {
        if t < n {
            let above = if t == k { 1.0 } else { a[k][t].get() };
            pivot_row[t].set(above / a[k][k].get());
            factors[t].set(a[t][k].get());
        }
        dx_syncthreads!();
        for r in (ty..n).step_by(8) {
            let factor = factors[r].get();
            for c in (tx..n).step_by(32) {
                let old = if c == k { 0.0 } else { a[r][c].get() };
                let pivot = pivot_row[c].get();
                a[r][c].set(if r == k { pivot } else { old - factor * pivot });
            }
        }
        dx_syncthreads!();
    }
    for r in (ty..n).step_by(8) {
        for c in (tx..n).step_by(32) {
            inverses[base + r * n + c].set(a[r][c].get());
        }
    }
}

/// The orbit of a planet, as its star's spectrum shows it.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Orbit {
    /// The time that one turn takes.
    pub period: f64,
    /// A time at which the planet is nearest to the star.
    pub epoch: f64,
    /// Zero for a circle, and always below 1.
    pub eccentricity: f64,
    /// The argument of periastron, in radians.
    pub periastron: f64,
    /// Half the range of the velocity that the planet gives the star.
    pub amplitude: f64,
}

/// Finds a star's radial velocity at each time, solving Kepler's equation by Newton's method.
#[dx_global]
pub fn kepler_velocity(orbits: &[Orbit], times: &[f64], out: Split<f64>) {
    for (i, out) in out {
        let time = times[i];
        let mut velocity = 0.0;
        for orbit in orbits {
            let e = orbit.eccentricity;
            let turns = (time - orbit.epoch) / orbit.period;
            let mean = TAU * (turns - turns.floor());
            let mut anomaly = mean + e * mean.sin();
            let (mut step, mut tries) = (1.0f64, 0);
            while step.abs() > 1e-10 && tries < 30 {
                let (sin, cos) = anomaly.sin_cos();
                step = (anomaly - e * sin - mean) / (1.0 - e * cos);
                anomaly -= step;
                tries += 1;
            }
            let (sin, cos) = (0.5 * anomaly).sin_cos();
            let angle = 2.0 * ((1.0 + e).sqrt() * sin).atan2((1.0 - e).sqrt() * cos);
            let shape = (angle + orbit.periastron).cos() + e * orbit.periastron.cos();
            velocity += orbit.amplitude * shape;
        }
        *out = velocity;
    }
}

/// Scales each entry of a sparse matrix by a product of two dense rows, with a warp for each row.
#[dx_global(block = 256)]
pub fn sddmm_half(
    dim: usize,
    starts: &[u32],
    columns: &[u32],
    values: &[f32],
    left: &[f16],
    right: &[f16],
    out: &[DxCell<f32>],
) {
    let (row, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if row + 1 >= starts.len() {
        return;
    }
    for entry in starts[row] as usize..starts[row + 1] as usize {
        let column = columns[entry] as usize;
        let own: f32 = (lane..dim)
            .step_by(32)
            .map(|k| left[row * dim + k].to_f32() * right[column * dim + k].to_f32())
            .sum();
        let dot = warp::reduce(warp::ALL, own, |a, b| a + b);
        if lane == 0 {
            out[entry].set(values[entry] * dot);
        }
    }
}

/// The colour of a vertex that has none yet. Real colours are below 64.
pub const UNCOLOURED: u32 = u32::MAX;

/// Runs one round of Jones and Plassmann's graph colouring, and counts the vertices that must wait.
#[dx_global]
pub fn colouring_round(
    starts: &[u32],
    neighbours: &[u32],
    priorities: &[u32],
    colours: &[u32],
    next: Split<u32>,
    waiting: &[DxAtomic<u32>],
) {
    'vertices: for (v, next) in next {
        *next = colours[v];
        if colours[v] != UNCOLOURED {
            continue;
        }
        let rank = (priorities[v], v);
        let mut used = 0u64;
        for &u in &neighbours[starts[v] as usize..starts[v + 1] as usize] {
            let u = u as usize;
            if colours[u] != UNCOLOURED {
                used |= 1 << colours[u];
            } else if (priorities[u], u) > rank {
                waiting[0].fetch_add(1);
                continue 'vertices;
            }
        }
        *next = used.trailing_ones();
    }
}

/// Interpolates between the four pixels around a point, which is first moved into the plane.
#[dx_device]
fn bilinear(plane: &[f32], width: usize, height: usize, x: f32, y: f32) -> f32 {
    let (x, y) = (x.clamp(0.0, (width - 1) as f32), y.clamp(0.0, (height - 1) as f32));
    let (x0, y0) = (x as usize, y as usize);
    let (x1, y1) = ((x0 + 1).min(width - 1), (y0 + 1).min(height - 1));
    let (fx, fy) = (x - x0 as f32, y - y0 as f32);
    let top = plane[y0 * width + x0] * (1.0 - fx) + plane[y0 * width + x1] * fx;
    let bottom = plane[y1 * width + x0] * (1.0 - fx) + plane[y1 * width + x1] * fx;
    top * (1.0 - fy) + bottom * fy
}

/// Averages each box of a feature map, given by two corners, into `side` by `side` bins a channel.
#[dx_global]
pub fn roi_align(
    channels: usize,
    height: usize,
    width: usize,
    side: usize,
    features: &[f32],
    boxes: &[Vec4],
    out: Split<f32>,
) {
    for (i, out) in out {
        let (column, row) = (i % side, i / side % side);
        let channel = i / (side * side) % channels;
        let [left, top, right, bottom] = boxes[i / (side * side * channels)].to_array();
        let plane = &features[channel * height * width..][..height * width];
        let (bin_w, bin_h) = ((right - left) / side as f32, (bottom - top) / side as f32);
        let (across, down) = (bin_w.ceil() as usize, bin_h.ceil() as usize);
        let mut sum = 0.0;
        for sy in 0..down {
            let y = top + (row as f32 + (sy as f32 + 0.5) / down as f32) * bin_h;
            for sx in 0..across {
                let x = left + (column as f32 + (sx as f32 + 0.5) / across as f32) * bin_w;
                sum += bilinear(plane, width, height, x, y);
            }
        }
        *out = sum / (across * down).max(1) as f32;
    }
}

/// The number of hidden states of a channel in [`mamba_recurrence`].
pub const STATES: usize = 16;

/// Runs a selective state-space layer along time, with a thread for each channel of each sequence.
#[dx_global]
pub fn mamba_recurrence(
    length: usize,
    rates: &[[f32; STATES]],
    b: &[f32],
    c: &[f32],
    deltas: &[f16],
    x: &[f16],
    out: &[DxCell<f16>],
) {
    let (channel, sequence, channels) = (dx_global_idx_x!(), dx_global_idx_y!(), rates.len());
    if channel >= channels {
        return;
    }
    let rates = rates[channel];
    let mut state = [0.0f32; STATES];
    for t in 0..length {
        let token = sequence * length + t;
        let at = token * channels + channel;
        let dt = deltas[at].to_f32().exp().ln_1p();
        let input = dt * x[at].to_f32();
        let mut y = 0.0;
        for s in 0..STATES {
            state[s] = (dt * rates[s]).exp() * state[s] + input * b[token * STATES + s];
            y += state[s] * c[token * STATES + s];
        }
        out[at].set(f16::from_f32(y));
    }
}

/// A node of a decision tree.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct TreeNode {
    /// The index of the first of two adjacent children, or zero in a leaf.
    pub children: u32,
    /// The feature that a branch tests.
    pub feature: u32,
    /// The threshold of a branch, or the score of a leaf.
    pub value: f32,
}

/// Gives each sample, a row of `dim` features, its probability under a forest of boosted trees.
#[dx_global]
pub fn boosted_forest(
    dim: usize,
    roots: &[u32],
    nodes: &[TreeNode],
    samples: &[f32],
    out: Split<f32>,
) {
    for (i, out) in out {
        let sample = &samples[i * dim..(i + 1) * dim];
        let score = |&root: &u32| {
            let mut node = nodes[root as usize];
            while node.children != 0 {
                let is_above = sample[node.feature as usize] > node.value;
                node = nodes[node.children as usize + usize::from(is_above)];
            }
            node.value
        };
        let margin: f32 = roots.iter().map(score).sum();
        *out = 1.0 / (1.0 + (-margin).exp());
    }
}
