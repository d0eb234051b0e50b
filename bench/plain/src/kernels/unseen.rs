//! Kernels written without sight of dx's compiler or of the other kernels.

use dx_std::prelude::*;
use glam::{UVec2, UVec3, Vec2, Vec3, Vec3Swizzles, Vec4};
use half::f16;

use super::dx_global;

const GRAVITY: f32 = 9.81;

/// The flux along x of a state of depth and two discharges, and the speed of its fastest wave.
fn water_flux(q: Vec3) -> (Vec3, f32) {
    let u = q.y / q.x;
    let flux = Vec3::new(q.y, q.y * u + 0.5 * GRAVITY * q.x * q.x, q.z * u);
    (flux, u.abs() + (GRAVITY * q.x).sqrt())
}

/// Rusanov's flux through the face between two cells that are neighbours along x.
fn face_flux(left: Vec3, right: Vec3) -> Vec3 {
    let (left_flux, left_speed) = water_flux(left);
    let (right_flux, right_speed) = water_flux(right);
    (left_flux + right_flux - (right - left) * left_speed.max(right_speed)) * 0.5
}

/// One finite-volume step of the shallow water equations in a walled basin with a rough bed.
#[dx_global]
pub fn shallow_water(
    dt: f32,
    spacing: f32,
    roughness: f32,
    bed: &[f32],
    old: &[Vec3],
    new: Split2<Vec3>,
) {
    let (w, h) = (new.width(), new.height());
    let ratio = dt / spacing;
    for ((x, y), new) in new {
        let i = y * w + x;
        let q = old[i];
        // A wall mirrors the cell beside it.
        let (wall_x, wall_y) = (Vec3::new(q.x, -q.y, q.z), Vec3::new(q.x, q.y, -q.z));
        let (west, west_bed) = if x > 0 { (old[i - 1], bed[i - 1]) } else { (wall_x, bed[i]) };
        let (east, east_bed) = if x + 1 < w { (old[i + 1], bed[i + 1]) } else { (wall_x, bed[i]) };
        let (down, down_bed) = if y > 0 { (old[i - w], bed[i - w]) } else { (wall_y, bed[i]) };
        let (up, up_bed) = if y + 1 < h { (old[i + w], bed[i + w]) } else { (wall_y, bed[i]) };

        let along_x = face_flux(q, east) - face_flux(west, q);
        let along_y = face_flux(q.xzy(), up.xzy()) - face_flux(down.xzy(), q.xzy());
        let slope = Vec3::new(0.0, east_bed - west_bed, up_bed - down_bed);
        let next = q - (along_x + along_y.xzy() + slope * (0.5 * GRAVITY * q.x)) * ratio;

        // Manning's friction is applied implicitly.
        let speed = next.yz().length() / next.x;
        let drag = 1.0 + dt * GRAVITY * roughness * roughness * speed / (next.x * next.x.cbrt());
        *new = Vec3::new(next.x, next.y / drag, next.z / drag);
    }
}

/// The number of reactions that have a cross section.
pub const REACTIONS: usize = 5;

/// A nuclide's cross sections at one energy.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct EnergyPoint {
    /// The energy, which rises through a nuclide's table.
    pub energy: f64,
    /// The cross section of each reaction.
    pub sections: [f64; REACTIONS],
}

/// The cross sections that each neutron meets in its material, as in XSBench.
#[dx_global]
pub fn neutron_lookup(
    points: usize,
    starts: &[u32],
    nuclides: &[u32],
    densities: &[f64],
    tables: &[EnergyPoint],
    materials: &[u8],
    energies: &[f64],
    out: &[DxCell<f64>],
) {
    let i = dx_global_idx_x!();
    if i >= energies.len() {
        return;
    }
    let (material, energy) = (materials[i] as usize, energies[i]);
    let mut totals = [0.0; REACTIONS];
    for j in starts[material] as usize..starts[material + 1] as usize {
        let table = &tables[nuclides[j] as usize * points..][..points];
        let (mut low, mut high) = (0, points - 1);
        while high - low > 1 {
            let middle = (low + high) / 2;
            if table[middle].energy > energy {
                high = middle;
            } else {
                low = middle;
            }
        }
        let (below, above) = (&table[low], &table[high]);
        let share = (energy - below.energy) / (above.energy - below.energy);
        for r in 0..REACTIONS {
            let section = below.sections[r] + share * (above.sections[r] - below.sections[r]);
            totals[r] += densities[j] * section;
        }
    }
    for (r, total) in totals.into_iter().enumerate() {
        out[i * REACTIONS + r].set(total);
    }
}

/// The number of nodes along each edge of a spectral element.
pub const EDGE: usize = 8;

/// Applies the Laplacian of one hexahedral element in each block, layer by layer, as in Nekbone.
#[dx_global(block = (EDGE, EDGE))]
pub fn spectral_element(derivative: &[f64], metrics: &[f64], u: &[f64], out: &[DxCell<f64>]) {
    const NODES: usize = EDGE * EDGE * EDGE;
    let d = dx_shared!([[f64; EDGE]; EDGE]);
    let layer = dx_shared!([[f64; EDGE]; EDGE]);
    let flux_r = dx_shared!([[f64; EDGE]; EDGE]);
    let flux_s = dx_shared!([[f64; EDGE]; EDGE]);
    let (i, j, element) = (dx_thread_idx_x!(), dx_thread_idx_y!(), dx_block_idx_x!());
    let node = |k: usize| (k * EDGE + j) * EDGE + i;

    d[j][i].set(derivative[j * EDGE + i]);
    let column: [f64; EDGE] = core::array::from_fn(|k| u[element * NODES + node(k)]);
    let mut result = [0.0; EDGE];
    for k in 0..EDGE {
        layer[j][i].set(column[k]);
        dx_syncthreads!();
        let (mut ur, mut us, mut ut) = (0.0, 0.0, 0.0);
        for l in 0..EDGE {
            ur += d[i][l].get() * layer[j][l].get();
            us += d[j][l].get() * layer[l][i].get();
            ut += d[k][l].get() * column[l];
        }
        // An element has six planes of metrics, which are the entries of a symmetric matrix.
        let g = |entry: usize| metrics[(6 * element + entry) * NODES + node(k)];
        let (rr, rs, rt, ss, st, tt) = (g(0), g(1), g(2), g(3), g(4), g(5));
        flux_r[j][i].set(rr * ur + rs * us + rt * ut);
        flux_s[j][i].set(rs * ur + ss * us + st * ut);
        let flux_t = rt * ur + st * us + tt * ut;
        dx_syncthreads!();
        for l in 0..EDGE {
            result[k] += d[l][i].get() * flux_r[j][l].get() + d[l][j].get() * flux_s[l][i].get();
            result[l] += d[k][l].get() * flux_t;
        }
    }
    for k in 0..EDGE {
        out[element * NODES + node(k)].set(result[k]);
    }
}

/// The trilinear interpolation of a cube of bytes at a point of the unit cube, from 0 to 1.
fn density_at(volume: &[u8], side: usize, point: Vec3) -> f32 {
    let p = point.clamp(Vec3::ZERO, Vec3::ONE) * (side - 1) as f32;
    let cell = p.as_uvec3().min(UVec3::splat(side as u32 - 2));
    let f = p - cell.as_vec3();
    let corner = (cell.z as usize * side + cell.y as usize) * side + cell.x as usize;
    let mix = |a: f32, b: f32, t: f32| a + (b - a) * t;
    let line = |at: usize| mix(volume[at] as f32, volume[at + 1] as f32, f.x);
    let plane = |at: usize| mix(line(at), line(at + side), f.y);
    mix(plane(corner), plane(corner + side * side), f.z) * (1.0 / 255.0)
}

/// Marches a ray for each pixel through a volume, and blends its colours from front to back.
#[dx_global]
pub fn volume_render(
    side: usize,
    step: f32,
    eye: Vec3,
    palette: &[Vec4],
    volume: &[u8],
    image: Split2<Vec3>,
) {
    let (w, h) = (image.width() as f32, image.height() as f32);
    let forward = (Vec3::splat(0.5) - eye).normalize();
    let right = Vec3::new(forward.z, 0.0, -forward.x).normalize();
    let up = forward.cross(right);
    for ((x, y), pixel) in image {
        let (u, v) = ((x as f32 - 0.5 * w) / h, (y as f32 - 0.5 * h) / h);
        let direction = (forward * 1.4 + right * u + up * v).normalize();
        let (to_low, to_high) = (-eye / direction, (Vec3::ONE - eye) / direction);
        let mut t = to_low.min(to_high).max_element().max(0.0);
        let far = to_low.max(to_high).min_element();

        let (mut colour, mut clear) = (Vec3::ZERO, 1.0);
        while t < far && clear > 0.01 {
            let place = density_at(volume, side, eye + direction * t) * (palette.len() - 1) as f32;
            let entry = (place as usize).min(palette.len() - 2);
            let (low, high) = (palette[entry], palette[entry + 1]);
            // An entry holds a colour, and its extinction for each unit of length.
            let sample = low + (high - low) * (place - entry as f32);
            let opacity = 1.0 - (-sample.w * step.min(far - t)).exp();
            colour += sample.truncate() * (clear * opacity);
            clear *= 1.0 - opacity;
            t += step;
        }
        *pixel = colour + Vec3::new(0.2, 0.2, 0.3) * clear;
    }
}

/// Smooths each column of a stack of frames with Deriche's recursive filter, down and then up.
#[dx_global]
pub fn deriche_columns(w: usize, h: usize, alpha: f32, frames: &[f32], out: &[DxCell<f32>]) {
    let (x, frame) = (dx_global_idx_x!(), dx_block_idx_y!());
    if x >= w {
        return;
    }
    let decay = (-alpha).exp();
    let (b1, b2) = (2.0 * decay, -decay * decay);
    let gain = (1.0 - decay) * (1.0 - decay) / (1.0 + alpha * b1 + b2);
    let (a1, a2) = (gain * decay * (alpha - 1.0), gain * decay * (alpha + 1.0));
    let a3 = gain * b2;
    let top = frame * w * h + x;

    let (mut in1, mut out1, mut out2) = (0.0, 0.0, 0.0);
    for y in 0..h {
        let value = frames[top + y * w];
        let causal = gain * value + a1 * in1 + b1 * out1 + b2 * out2;
        out[top + y * w].set(causal);
        (in1, out2, out1) = (value, out1, causal);
    }

    let (mut in1, mut in2, mut out1, mut out2) = (0.0, 0.0, 0.0, 0.0);
    for y in (0..h).rev() {
        let anticausal = a2 * in1 + a3 * in2 + b1 * out1 + b2 * out2;
        out[top + y * w].update(|causal| causal + anticausal);
        (in2, in1) = (in1, frames[top + y * w]);
        (out2, out1) = (out1, anticausal);
    }
}

/// The normalised cross-correlation of each window with a square pattern of mean 0 and norm 1.
#[dx_global]
pub fn template_match(side: usize, pattern: &[f32], image: &[f32], scores: Split2<f32>) {
    let width = scores.width() + side - 1;
    for ((x, y), score) in scores {
        let (mut sum, mut squares, mut product) = (0.0, 0.0, 0.0);
        for (dy, weights) in pattern.chunks_exact(side).enumerate() {
            let start = (y + dy) * width + x;
            for (weight, pixel) in weights.iter().zip(&image[start..start + side]) {
                sum += pixel;
                squares += pixel * pixel;
                product += weight * pixel;
            }
        }
        let spread: f32 = squares - sum * sum / (side * side) as f32;
        *score = if spread > 1e-6 { product / spread.sqrt() } else { 0.0 };
    }
}

/// Counts the eigenvalues of a symmetric tridiagonal matrix that lie below `shift`.
fn eigenvalues_below(diagonal: &[f32], off: &[f32], shift: f32) -> usize {
    let (mut pivot, mut count) = (1.0f32, 0);
    for (d, e) in diagonal.iter().zip(off) {
        pivot = d - shift - e * e / pivot;
        if pivot.abs() < 1e-20 {
            pivot = -1e-20;
        }
        if pivot < 0.0 {
            count += 1;
        }
    }
    count
}

/// Finds the eigenvalues of tridiagonal matrices, whose `off[k]` joins rows `k - 1` and `k`.
#[dx_global]
pub fn sturm_bisection(n: usize, precision: f32, diagonals: &[f32], offs: &[f32], out: Split<f32>) {
    for (i, eigenvalue) in out {
        let (first, rank) = (i / n * n, i % n);
        let (diagonal, off) = (&diagonals[first..first + n], &offs[first..first + n]);
        // Gershgorin's discs hold every eigenvalue.
        let (mut low, mut high) = (f32::MAX, f32::MIN);
        for k in 0..n {
            let radius = off[k].abs() + if k + 1 < n { off[k + 1].abs() } else { 0.0 };
            low = low.min(diagonal[k] - radius);
            high = high.max(diagonal[k] + radius);
        }
        while high - low > precision {
            let middle = 0.5 * (low + high);
            if eigenvalues_below(diagonal, off, middle) > rank {
                high = middle;
            } else {
                low = middle;
            }
        }
        *eigenvalue = 0.5 * (low + high);
    }
}

/// Factors a tall matrix of up to 128 by 32 in each block, in place, as LAPACK's `geqr2` does.
#[dx_global(block = 256)]
pub fn householder_qr(rows: usize, cols: usize, matrices: &[DxCell<f32>], taus: &[DxCell<f32>]) {
    let a = dx_shared!([[f32; 33]; 128]);
    let v = dx_shared!([f32; 128]);
    let (t, number) = (dx_thread_idx_x!(), dx_block_idx_x!());
    let (lane, warp) = (t % 32, t / 32);
    let matrix = &matrices[number * rows * cols..][..rows * cols];
    for i in (t..rows * cols).step_by(256) {
        a[i / cols][i % cols].set(matrix[i].get());
    }
    dx_syncthreads!();

    for k in 0..cols {
        let head = a[k][k].get();
        let own = if (k..rows).contains(&t) { a[t][k].get() } else { 0.0 };
        let norm = block::reduce(own * own, |x, y| x + y).sqrt();
        let beta = -norm.copysign(head);
        let tau = (beta - head) / beta;
        if t == k {
            v[t].set(1.0);
            a[t][k].set(beta);
            taus[number * cols + k].set(tau);
        } else if t > k && t < rows {
            let entry = own / (head - beta);
            v[t].set(entry);
            a[t][k].set(entry);
        }
        dx_syncthreads!();

        // Each warp reflects its share of the columns to the right.
        for c in (k + 1 + warp..cols).step_by(8) {
            let part: f32 = (k + lane..rows).step_by(32).map(|r| v[r].get() * a[r][c].get()).sum();
            let scale = tau * warp::reduce(warp::ALL, part, |x, y| x + y);
            for r in (k + lane..rows).step_by(32) {
                a[r][c].set(a[r][c].get() - scale * v[r].get());
            }
        }
        dx_syncthreads!();
    }

    for i in (t..rows * cols).step_by(256) {
        matrix[i].set(a[i / cols][i % cols].get());
    }
}

/// Multiplies a sparse tensor by the Khatri-Rao product of `b` and `c`, with a warp for each fibre.
#[dx_global]
pub fn sparse_mttkrp(
    rank: usize,
    fibres: &[UVec2],
    starts: &[u32],
    depths: &[u32],
    values: &[f32],
    b: &[f32],
    c: &[f32],
    out: &[DxAtomic<f32>],
) {
    let (fibre, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    let Some(place) = fibres.get(fibre) else { return };
    let (i, j) = (place.x as usize, place.y as usize);
    let (start, end) = (starts[fibre] as usize, starts[fibre + 1] as usize);
    for r in (lane..rank).step_by(32) {
        let mut sum = 0.0;
        for entry in start..end {
            sum += values[entry] * c[depths[entry] as usize * rank + r];
        }
        out[i * rank + r].fetch_add(sum * b[j * rank + r]);
    }
}

/// The random number generator PCG32.
struct Pcg {
    state: u64,
    stream: u64,
}

impl Pcg {
    fn new(seed: u32, stream: usize) -> Self {
        let stream = 2 * stream as u64 + 1;
        let mut rng = Self { state: stream + seed as u64, stream };
        rng.bits();
        rng
    }

    fn bits(&mut self) -> u32 {
        let old = self.state;
        self.state = old.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(self.stream);
        ((((old >> 18) ^ old) >> 27) as u32).rotate_right((old >> 59) as u32)
    }

    fn uniform(&mut self) -> f32 {
        (self.bits() >> 8) as f32 * (1.0 / 16_777_216.0)
    }

    fn choose(&mut self, list: &[u32]) -> u32 {
        list[((self.bits() as u64 * list.len() as u64) >> 32) as usize]
    }
}

/// Samples node2vec's second-order walks by rejection, on a graph whose lists are sorted.
#[dx_global]
pub fn node2vec_walks(
    length: usize,
    seed: u32,
    back: f32,
    away: f32,
    starts: &[u32],
    edges: &[u32],
    sources: &[u32],
    walks: &[DxCell<u32>],
) {
    let (walker, count) = (dx_global_idx_x!(), sources.len());
    if walker >= count {
        return;
    }
    let neighbours = |v: u32| &edges[starts[v as usize] as usize..starts[v as usize + 1] as usize];
    let mut rng = Pcg::new(seed, walker);
    let mut previous = sources[walker];
    let mut behind = neighbours(previous);
    let mut current = rng.choose(behind);
    walks[walker].set(current);
    for step in 1..length {
        let ahead = neighbours(current);
        let next = loop {
            let candidate = rng.choose(ahead);
            let chance = if candidate == previous {
                back
            } else if behind.binary_search(&candidate).is_ok() {
                1.0
            } else {
                away
            };
            if rng.uniform() < chance {
                break candidate;
            }
        };
        (previous, behind, current) = (current, ahead, next);
        walks[step * count + walker].set(current);
    }
}

/// The gradients of group normalisation, with a block for each group of each sample.
#[dx_global(block = 256)]
pub fn group_norm_backward(
    groups: usize,
    channels: usize,
    area: usize,
    gamma: &[f32],
    moments: &[Vec2],
    x: &[f16],
    grad_y: &[f16],
    grad_affine: &[DxCell<Vec2>],
    grad_x: &[DxCell<f16>],
) {
    let (t, group) = (dx_thread_idx_x!(), dx_block_idx_x!());
    let gamma = &gamma[group % groups * channels..][..channels];
    let (mean, variance) = (moments[group].x, moments[group].y);
    let scale = 1.0 / (variance + 1e-5).sqrt();

    let mut totals = Vec2::ZERO;
    for (c, &weight) in gamma.iter().enumerate() {
        let plane = (group * channels + c) * area;
        let (mut grad_gamma, mut grad_beta) = (0.0, 0.0);
        for i in (plane + t..plane + area).step_by(256) {
            let grad = grad_y[i].to_f32();
            grad_gamma += grad * ((x[i].to_f32() - mean) * scale);
            grad_beta += grad;
        }
        let sums = block::reduce(Vec2::new(grad_gamma, grad_beta), |a, b| a + b);
        if t == 0 {
            grad_affine[group * channels + c].set(sums);
        }
        totals += sums * weight;
    }

    let means = totals / (channels * area) as f32;
    for (c, &weight) in gamma.iter().enumerate() {
        let plane = (group * channels + c) * area;
        for i in (plane + t..plane + area).step_by(256) {
            let normal = (x[i].to_f32() - mean) * scale;
            let grad = grad_y[i].to_f32() * weight - normal * means.x - means.y;
            grad_x[i].set(f16::from_f32(grad * scale));
        }
    }
}

/// A linear layer whose 4-bit weights share a scale and a zero in groups, with a warp for each sum.
#[dx_global]
pub fn int4_linear(
    rows: usize,
    cols: usize,
    group: usize,
    weights: &[u32],
    scales: &[f16],
    zeros: &[u8],
    x: &[f16],
    out: &[DxCell<f16>],
) {
    let (row, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if row >= rows {
        return;
    }
    let token = dx_block_idx_y!();
    let (words, groups) = (cols / 8, cols / group);
    let mut sum = 0.0;
    for word in (lane..words).step_by(32) {
        let packed = weights[row * words + word];
        let g = row * groups + 8 * word / group;
        let zero = zeros[g] as i32;
        let mut part = 0.0;
        for k in 0..8 {
            let level = ((packed >> (4 * k)) & 15) as i32 - zero;
            part += level as f32 * x[token * cols + 8 * word + k].to_f32();
        }
        sum += scales[g].to_f32() * part;
    }
    let sum = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        out[token * rows + row].set(f16::from_f32(sum));
    }
}
