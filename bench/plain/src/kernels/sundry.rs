//! Sundry kernels that were written without sight of dx's compiler or of the other kernels.

use dx_std::prelude::*;
use glam::{DVec2, Mat4, Vec2, Vec3};
use half::f16;

use super::dx_global;

/// Finds the energy of each torsion of four bonded atoms, and adds its forces to those atoms. Each
/// kind of torsion has a cosine series, whose terms are an amplitude and a phase.
#[dx_global]
pub fn torsion_forces(
    terms: usize,
    torsions: &[Vec4<u32>],
    kinds: &[u32],
    series: &[Vec2],
    positions: &[Vec3],
    forces: &[DxAtomic<f32>],
    energies: Split<f32>,
) {
    for (t, out) in energies {
        let atoms = torsions[t];
        let [i, j, k, l] = [atoms.x, atoms.y, atoms.z, atoms.w].map(|atom| atom as usize);
        let first = positions[i] - positions[j];
        let axis = positions[k] - positions[j];
        let last = positions[k] - positions[l];
        let (m, n) = (first.cross(axis), axis.cross(last));
        let axis_squared = axis.length_squared();
        let axis_length = axis_squared.sqrt();
        let angle = (axis_length * first.dot(n)).atan2(m.dot(n));

        let (mut energy, mut slope) = (0.0, 0.0);
        for (index, term) in series[kinds[t] as usize * terms..][..terms].iter().enumerate() {
            let multiple = (index + 1) as f32;
            let (sin, cos) = (multiple * angle - term.y).sin_cos();
            energy += term.x * (1.0 + cos);
            slope -= term.x * multiple * sin;
        }
        *out = energy;

        let on_i = m * (-slope * axis_length / m.length_squared());
        let on_l = n * (slope * axis_length / n.length_squared());
        let lever =
            on_i * (first.dot(axis) / axis_squared) - on_l * (last.dot(axis) / axis_squared);
        let push = |atom: usize, force: Vec3| {
            forces[3 * atom].fetch_add(force.x);
            forces[3 * atom + 1].fetch_add(force.y);
            forces[3 * atom + 2].fetch_add(force.z);
        };
        push(i, on_i);
        push(j, lever - on_i);
        push(k, -on_l - lever);
        push(l, on_l);
    }
}

/// The most layers that a column of [`two_stream`] may have.
const MOST_LAYERS: usize = 64;

/// Carries diffuse light through each column of an atmosphere, by the two-stream approximation and
/// the adding method. It writes the fluxes at the top of each layer, counted from the sky down.
#[dx_global]
pub fn two_stream(
    layers: usize,
    depths: &[f32],
    scattering: &[f32],
    asymmetry: &[f32],
    ground: &[f32],
    up: &[DxCell<f32>],
    down: &[DxCell<f32>],
) {
    let (column, columns) = (dx_global_idx_x!(), ground.len());
    if column >= columns {
        return;
    }
    let mut albedos = [0.0f32; MOST_LAYERS];
    let mut gains = [0.0f32; MOST_LAYERS];
    let mut albedo = ground[column];
    for layer in (0..layers).rev() {
        let i = layer * columns + column;
        let (w, g) = (scattering[i], asymmetry[i]);
        let gamma1 = 2.0 - w * (1.25 + 0.75 * g);
        let gamma2 = 0.75 * w * (1.0 - g);
        let k = ((gamma1 - gamma2) * (gamma1 + gamma2)).max(1e-12).sqrt();
        let decay = (-k * depths[i]).exp();
        let twice = decay * decay;
        let scale = 1.0 / (k * (1.0 + twice) + gamma1 * (1.0 - twice));
        let reflected = scale * gamma2 * (1.0 - twice);
        let transmitted = scale * 2.0 * k * decay;
        let gain = transmitted / (1.0 - reflected * albedo);
        albedo = reflected + transmitted * gain * albedo;
        albedos[layer] = albedo;
        gains[layer] = gain;
    }
    let mut flux = 1.0;
    for layer in 0..layers {
        down[layer * columns + column].set(flux);
        up[layer * columns + column].set(flux * albedos[layer]);
        flux *= gains[layer];
    }
}

/// Improves the arrival times of a front in a volume, by one Jacobi step of Godunov's upwind scheme
/// for the eikonal equation. The planes of the volume are stacked as the rows of `out`.
#[dx_global]
pub fn eikonal_update(ny: usize, spacing: f32, slowness: &[f32], times: &[f32], out: Split2<f32>) {
    let (nx, nz) = (out.width(), out.height() / ny);
    for ((x, row), out) in out {
        let (y, z, i) = (row % ny, row / ny, row * nx + x);
        let earlier = |at: usize, len: usize, stride: usize| {
            let before = if at > 0 { times[i - stride] } else { f32::INFINITY };
            let after = if at + 1 < len { times[i + stride] } else { f32::INFINITY };
            before.min(after)
        };
        let (a, b, c) = (earlier(x, nx, 1), earlier(y, ny, nx), earlier(z, nz, nx * ny));
        let first = a.min(b).min(c);
        let second = a.min(b).max(a.max(b).min(c)) - first;
        let third = a.max(b).max(c) - first;

        let crossing = spacing * slowness[i];
        let mut delay = crossing;
        if delay > second {
            delay = 0.5 * (second + (2.0 * crossing * crossing - second * second).sqrt());
        }
        if delay > third {
            let sum = second + third;
            let excess = second * second + third * third - crossing * crossing;
            delay = (sum + (sum * sum - 3.0 * excess).sqrt()) / 3.0;
        }
        *out = times[i].min(first + delay);
    }
}

/// The largest radius that the window of [`harris_corners`] may have.
const MOST_RADIUS: usize = 4;

/// Finds Harris's corner response of each pixel. A block keeps the Sobel gradients of its tile in
/// shared memory, and `weights` is a square window.
#[dx_global(block = (32, 8))]
pub fn harris_corners(
    w: usize,
    h: usize,
    radius: usize,
    weights: &[f32],
    image: &[u8],
    out: &[DxCell<f32>],
) {
    let gradients = dx_shared!([[Vec2; 32 + 2 * MOST_RADIUS]; 8 + 2 * MOST_RADIUS]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (left, top) = (dx_block_idx_x!() * 32, dx_block_idx_y!() * 8);
    let pixel = |x: isize, y: isize| {
        let (x, y) = (x.clamp(0, w as isize - 1), y.clamp(0, h as isize - 1));
        image[y as usize * w + x as usize] as i32
    };
    for row in (ty..8 + 2 * radius).step_by(8) {
        for column in (tx..32 + 2 * radius).step_by(32) {
            let x = (left + column) as isize - radius as isize;
            let y = (top + row) as isize - radius as isize;
            let falling = pixel(x + 1, y + 1) - pixel(x - 1, y - 1);
            let rising = pixel(x + 1, y - 1) - pixel(x - 1, y + 1);
            let across = falling + rising + 2 * (pixel(x + 1, y) - pixel(x - 1, y));
            let down = falling - rising + 2 * (pixel(x, y + 1) - pixel(x, y - 1));
            gradients[row][column].set(Vec2::new(across as f32, down as f32) * (1.0 / 1020.0));
        }
    }
    dx_syncthreads!();

    let (x, y, side) = (left + tx, top + ty, 2 * radius + 1);
    if x >= w || y >= h {
        return;
    }
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for j in 0..side {
        for i in 0..side {
            let (g, weight) = (gradients[ty + j][tx + i].get(), weights[j * side + i]);
            xx += weight * g.x * g.x;
            xy += weight * g.x * g.y;
            yy += weight * g.y * g.y;
        }
    }
    let trace = xx + yy;
    out[y * w + x].set(xx * yy - xy * xy - 0.04 * trace * trace);
}

/// Fuses depth images into a cube of truncated signed distances, as KinectFusion does. A voxel has
/// a distance and a weight, and each pose takes a voxel's indices to its camera's frame.
#[dx_global]
pub fn tsdf_fusion(
    w: usize,
    h: usize,
    focal: f32,
    truncation: f32,
    poses: &[Mat4],
    depths: &[f32],
    volume: Split2<Vec2>,
) {
    let side = volume.width();
    for ((x, row), voxel) in volume {
        let point = Vec3::new(x as f32, (row % side) as f32, (row / side) as f32);
        let (mut distance, mut weight) = (voxel.x, voxel.y);
        for (frame, pose) in poses.iter().enumerate() {
            let seen = pose.transform_point3(point);
            if seen.z <= 0.0 {
                continue;
            }
            let scale = focal / seen.z;
            let (u, v) = (seen.x * scale + 0.5 * w as f32, seen.y * scale + 0.5 * h as f32);
            if u < 0.0 || v < 0.0 || u >= w as f32 || v >= h as f32 {
                continue;
            }
            let depth = depths[(frame * h + v as usize) * w + u as usize];
            let gap = depth - seen.z;
            if depth > 0.0 && gap > -truncation {
                distance = (distance * weight + (gap / truncation).min(1.0)) / (weight + 1.0);
                weight = (weight + 1.0).min(64.0);
            }
        }
        *voxel = Vec2::new(distance, weight);
    }
}

/// The number of grey levels that [`haralick_texture`] tells apart.
const GREYS: usize = 32;

/// Finds the contrast, homogeneity, energy and entropy of each square tile of an image. A block
/// counts how often two grey levels occur at the given offset from each other in its tile.
#[dx_global(block = 256)]
pub fn haralick_texture(
    w: usize,
    side: usize,
    right: usize,
    down: usize,
    image: &[u8],
    out: &[DxCell<glam::Vec4>],
) {
    let counts = dx_shared!([DxAtomic<u32>; GREYS * GREYS]);
    let (t, tile) = (dx_thread_idx_x!(), dx_block_idx_x!());
    for bin in (t..GREYS * GREYS).step_by(256) {
        counts[bin].store(0);
    }
    dx_syncthreads!();

    let (left, top) = (tile % (w / side) * side, tile / (w / side) * side);
    let grey = |x: usize, y: usize| image[(top + y) * w + left + x] as usize / (256 / GREYS);
    for y in (t / 32..side - down).step_by(8) {
        for x in (t % 32..side - right).step_by(32) {
            let (a, b) = (grey(x, y), grey(x + right, y + down));
            counts[a * GREYS + b].fetch_add(1);
            counts[b * GREYS + a].fetch_add(1);
        }
    }
    dx_syncthreads!();

    let share = 1.0 / (2 * (side - right) * (side - down)) as f32;
    let (mut contrast, mut homogeneity, mut energy, mut entropy) = (0.0, 0.0, 0.0, 0.0);
    for bin in (t..GREYS * GREYS).step_by(256) {
        let p = counts[bin].load() as f32 * share;
        let gap = (bin / GREYS) as f32 - (bin % GREYS) as f32;
        contrast += p * gap * gap;
        homogeneity += p / (1.0 + gap * gap);
        energy += p * p;
        if p > 0.0 {
            entropy -= p * p.log2();
        }
    }
    let total = |part: f32| block::reduce(part, |a, b| a + b);
    let features =
        glam::Vec4::new(total(contrast), total(homogeneity), total(energy), total(entropy));
    if t == 0 {
        out[tile].set(features);
    }
}

/// Sums spherical harmonics over their degrees, which gives a Fourier coefficient for each order
/// and latitude. The tables are packed triangles, in which each order's `recurrence` starts with
/// the norm of its first function.
#[dx_global]
pub fn legendre_synthesis(
    degrees: usize,
    latitudes: &[f64],
    recurrence: &[DVec2],
    spectrum: &[DVec2],
    real: &[DxCell<f64>],
    imaginary: &[DxCell<f64>],
) {
    let (ring, order) = (dx_global_idx_x!(), dx_global_idx_y!());
    if ring >= latitudes.len() || order >= degrees {
        return;
    }
    let (sin, cos) = latitudes[ring].sin_cos();
    let start = order * (2 * degrees + 1 - order) / 2;
    let (mut previous, mut current) = (0.0, recurrence[start].x * cos.powi(order as i32));
    let mut sum = spectrum[start] * current;
    for k in start + 1..start + degrees - order {
        let factors = recurrence[k];
        (previous, current) = (current, factors.x * (sin * current - factors.y * previous));
        sum += spectrum[k] * current;
    }
    real[order * latitudes.len() + ring].set(sum.x);
    imaginary[order * latitudes.len() + ring].set(sum.y);
}

/// The most coefficients that a polynomial of [`modular_ntt`] may have.
const MOST_COEFFICIENTS: usize = 4096;

/// Gives `a * b / 2^32` modulo a prime below 2^31, where `prime * inverse` is -1 modulo 2^32.
fn montgomery_product(a: u32, b: u32, prime: u32, inverse: u32) -> u32 {
    let product = a as u64 * b as u64;
    let multiple = (product as u32).wrapping_mul(inverse);
    let reduced = ((product + multiple as u64 * prime as u64) >> 32) as u32;
    if reduced >= prime { reduced - prime } else { reduced }
}

/// Takes the negacyclic number-theoretic transform of a polynomial in each block. The roots are in
/// Montgomery's form, and both they and the results are in bit-reversed order.
#[dx_global(block = 256)]
pub fn modular_ntt(stages: usize, prime: u32, inverse: u32, roots: &[u32], data: &[DxCell<u32>]) {
    let values = dx_shared!([u32; MOST_COEFFICIENTS]);
    let (t, n) = (dx_thread_idx_x!(), 1 << stages);
    let polynomial = &data[dx_block_idx_x!() * n..][..n];
    for i in (t..n).step_by(256) {
        values[i].set(polynomial[i].get());
    }
    dx_syncthreads!();
    for stage in 0..stages {
        let shift = stages - 1 - stage;
        let span = 1 << shift;
        for butterfly in (t..n / 2).step_by(256) {
            let group = butterfly >> shift;
            let i = butterfly + group * span;
            let root = roots[(1 << stage) + group];
            let a = values[i].get();
            let b = montgomery_product(values[i + span].get(), root, prime, inverse);
            values[i].set(if a + b >= prime { a + b - prime } else { a + b });
            values[i + span].set(if a >= b { a - b } else { a + prime - b });
        }
        dx_syncthreads!();
    }
    for i in (t..n).step_by(256) {
        polynomial[i].set(values[i].get());
    }
}

/// The number of rows in a slice of [`sliced_ellpack`].
pub const SLICE: usize = 32;

/// Adds `alpha * A * x` to `y`, for a sparse matrix whose rows are sorted by `order` and cut
/// into slices. A slice is stored by columns, and is padded with entries whose column is -1.
#[dx_global]
pub fn sliced_ellpack(
    alpha: f32,
    starts: &[u32],
    order: &[u32],
    columns: &[i32],
    values: &[f32],
    x: &[f32],
    y: &[DxCell<f32>],
) {
    let i = dx_global_idx_x!();
    if i >= order.len() {
        return;
    }
    let (start, end) = (starts[i / SLICE] as usize, starts[i / SLICE + 1] as usize);
    let mut sum = 0.0;
    for k in (start + i % SLICE..end).step_by(SLICE) {
        let column = columns[k];
        if column >= 0 {
            sum += values[k] * x[column as usize];
        }
    }
    let row = order[i] as usize;
    y[row].set(y[row].get() + alpha * sum);
}

/// Takes one round of a k-core decomposition, and counts the vertices that change. A vertex's bound
/// falls to the largest `k` for which `k` of its neighbours have bounds of at least `k`.
#[dx_global]
pub fn core_numbers(
    starts: &[u32],
    edges: &[u32],
    bounds: &[u32],
    changed: &[DxAtomic<u32>],
    out: Split<u32>,
) {
    for (vertex, out) in out {
        let neighbours = &edges[starts[vertex] as usize..starts[vertex + 1] as usize];
        let (mut low, mut high) = (0, bounds[vertex]);
        while low < high {
            let k = (low + high).div_ceil(2);
            let support = neighbours.iter().filter(|&&other| bounds[other as usize] >= k).count();
            if support >= k as usize {
                low = k;
            } else {
                high = k - 1;
            }
        }
        *out = low;
        if low != bounds[vertex] {
            changed[0].fetch_add(1);
        }
    }
}

/// The length of a capsule's vector in [`capsule_routing`].
pub const POSE: usize = 16;

/// The most pairs of an input and a class that [`capsule_routing`] may have.
const MOST_ROUTES: usize = 3072;

/// Routes the votes of a sample's input capsules to at most 16 classes by their agreement, as in
/// Sabour's capsule network. A block takes one sample.
#[dx_global(block = 256)]
pub fn capsule_routing(
    inputs: usize,
    classes: usize,
    rounds: usize,
    votes: &[f16],
    out: &[DxCell<f32>],
) {
    let logits = dx_shared!([f32; MOST_ROUTES]);
    let couplings = dx_shared!([f32; MOST_ROUTES]);
    let poses = dx_shared!([f32; 256]);
    let (t, sample) = (dx_thread_idx_x!(), dx_block_idx_x!());
    let (routes, width) = (inputs * classes, classes * POSE);
    let votes = &votes[sample * routes * POSE..][..routes * POSE];
    for route in (t..routes).step_by(256) {
        logits[route].set(0.0);
    }
    dx_syncthreads!();

    for round in 0..rounds {
        // A round changes a logit by less than a vote's length, so the powers cannot overflow.
        for input in (t..inputs).step_by(256) {
            let own = input * classes..(input + 1) * classes;
            let mut total = 0.0;
            for route in own.clone() {
                let power = logits[route].get().exp();
                couplings[route].set(power);
                total += power;
            }
            let scale = 1.0 / total;
            for route in own {
                couplings[route].set(couplings[route].get() * scale);
            }
        }
        dx_syncthreads!();

        let mut sum = 0.0;
        if t < width {
            for input in 0..inputs {
                let coupling = couplings[input * classes + t / POSE].get();
                sum += coupling * votes[input * width + t].to_f32();
            }
        }
        let mut square = sum * sum;
        for distance in [8, 4, 2, 1] {
            square += warp::shuffle_xor(warp::ALL, square, distance);
        }
        poses[t].set(sum * square.sqrt() / (1.0 + square));
        dx_syncthreads!();

        if round + 1 < rounds {
            for route in (t..routes).step_by(256) {
                let vote = &votes[route * POSE..][..POSE];
                let pose = &poses[route % classes * POSE..][..POSE];
                let agreement: f32 = vote.iter().zip(pose).map(|(v, p)| v.to_f32() * p.get()).sum();
                logits[route].set(logits[route].get() + agreement);
            }
            dx_syncthreads!();
        }
    }
    if t < width {
        out[sample * width + t].set(poses[t].get());
    }
}

/// Takes the gradient back through max pooling of square planes, as Caffe does. Each pixel gathers
/// from the windows that hold it, and `winners` names the pixel that each window chose.
#[dx_global]
pub fn pool_backward(
    side: usize,
    window: usize,
    stride: usize,
    padding: usize,
    winners: &[u32],
    gradients: &[f32],
    out: Split<f32>,
) {
    let pooled = (side + 2 * padding - window) / stride + 1;
    let windows = |at: usize| {
        let at = at + padding;
        let first = if at < window { 0 } else { (at - window) / stride + 1 };
        first..(at / stride + 1).min(pooled)
    };
    for (i, out) in out {
        let (x, y, plane) = (i % side, i / side % side, i / side / side);
        let (rows, columns) = (windows(y), windows(x));
        let mut sum = 0.0;
        for row in rows {
            for column in columns.clone() {
                let k = (plane * pooled + row) * pooled + column;
                if winners[k] as usize == y * side + x {
                    sum += gradients[k];
                }
            }
        }
        *out = sum;
    }
}
