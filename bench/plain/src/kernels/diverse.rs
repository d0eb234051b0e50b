//! Diverse kernels that were written without sight of dx's compiler or of the other kernels.

use core::f32::consts::PI;

use dx_std::math;
use dx_std::prelude::*;
use glam::{DVec3, IVec2, IVec3, Mat3, Vec2, Vec3};
use half::f16;

use super::dx_global;

/// The elastic moduli of a metal, and the constants of Voce's law for its hardening.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Metal {
    /// The shear modulus.
    pub shear: f32,
    /// The bulk modulus.
    pub bulk: f32,
    /// The yield stress before any hardening.
    pub strength: f32,
    /// The most that hardening adds to the yield stress.
    pub saturation: f32,
    /// How quickly the hardening saturates with plastic strain.
    pub rate: f32,
}

/// Updates the stress and the plastic strain at each integration point of a metal part, from the
/// gradient of a step's displacement. Where the elastic trial stress lies outside von Mises' yield
/// surface, Newton's method finds the plastic flow that returns it there.
#[dx_global]
pub fn radial_return(
    max_steps: u32,
    metals: &[Metal],
    kinds: &[u32],
    gradients: &[Mat3],
    stresses: Split<[f32; 6]>,
    plastic_strains: Split<f32>,
) {
    for ((i, stress), (_, plastic)) in stresses.into_iter().zip(plastic_strains) {
        let metal = metals[kinds[i] as usize];
        let strain = (gradients[i] + gradients[i].transpose()) * 0.5;
        let dilation = strain.x_axis.x + strain.y_axis.y + strain.z_axis.z;
        let old_mean = (stress[0] + stress[1] + stress[2]) / 3.0;
        let mean = old_mean + metal.bulk * dilation;
        let stretch = Vec3::new(strain.x_axis.x, strain.y_axis.y, strain.z_axis.z) - dilation / 3.0;
        let skew = Vec3::new(strain.y_axis.z, strain.x_axis.z, strain.x_axis.y);
        let mut normal = Vec3::from_slice(&stress[..3]) - old_mean + 2.0 * metal.shear * stretch;
        let mut shear = Vec3::from_slice(&stress[3..]) + 2.0 * metal.shear * skew;
        let trial = (1.5 * normal.length_squared() + 3.0 * shear.length_squared()).sqrt();

        let mut flow = 0.0;
        for _ in 0..max_steps {
            let reserve = metal.saturation * (-metal.rate * (*plastic + flow)).exp();
            let limit = metal.strength + metal.saturation - reserve;
            let excess = trial - 3.0 * metal.shear * flow - limit;
            if excess < 1e-5 * limit {
                break;
            }
            flow += excess / (3.0 * metal.shear + metal.rate * reserve);
        }
        if flow > 0.0 {
            let scale = 1.0 - 3.0 * metal.shear * flow / trial;
            normal *= scale;
            shear *= scale;
            *plastic += flow;
        }
        *stress = [normal.x + mean, normal.y + mean, normal.z + mean, shear.x, shear.y, shear.z];
    }
}

/// The product of two primitive s orbitals, which is itself a Gaussian.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Gaussian {
    /// Where the product peaks.
    pub centre: DVec3,
    /// The sum of the two orbitals' exponents.
    pub exponent: f64,
    /// The product's value at its centre.
    pub weight: f64,
}

/// Builds the Coulomb matrix of a Hartree-Fock step over contracted s orbitals, with a block for
/// each pair of orbitals. Schwarz's inequality screens out the integrals that are negligible.
#[dx_global(block = 256)]
pub fn electron_repulsion(
    starts: &[u32],
    gaussians: &[Gaussian],
    bounds: &[f64],
    density: &[f64],
    coulomb: &[DxCell<f64>],
) {
    use core::f64::consts::PI;

    let primitives = |pair: usize| &gaussians[starts[pair] as usize..starts[pair + 1] as usize];
    let (bra, thread) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let mut sum = 0.0;
    for ket in (thread..density.len()).step_by(256) {
        if bounds[bra] * bounds[ket] * density[ket].abs() < 1e-10 {
            continue;
        }
        let mut integral = 0.0;
        for p in primitives(bra) {
            for q in primitives(ket) {
                let (product, total) = (p.exponent * q.exponent, p.exponent + q.exponent);
                let t = product / total * p.centre.distance_squared(q.centre);
                let boys = if t < 1e-8 {
                    1.0 - t / 3.0
                } else {
                    let root = t.sqrt();
                    0.5 * PI.sqrt() * math::erf(root) / root
                };
                integral += p.weight * q.weight * boys / (product * total.sqrt());
            }
        }
        sum += density[ket] * integral;
    }
    let sum = block::reduce(sum, |a, b| a + b);
    if thread == 0 {
        coulomb[bra].set(2.0 * PI * PI * PI.sqrt() * sum);
    }
}

/// Takes a step of Kobayashi's phase-field model of a crystal that grows into a cold melt, on a
/// periodic grid. A block first finds the anisotropic flux in its tile and a halo, and then takes
/// the divergence.
#[dx_global(block = (32, 8))]
pub fn dendrite_growth(
    w: usize,
    h: usize,
    folds: f32,
    phase: &[f32],
    heat: &[f32],
    next_phase: &[DxCell<f32>],
    next_heat: &[DxCell<f32>],
) {
    const SPACING: f32 = 0.03;
    const DT: f32 = 1e-4;
    const RELAXATION: f32 = 3e-4;
    const THICKNESS: f32 = 0.01;
    const ANISOTROPY: f32 = 0.05;
    const LATENT_HEAT: f32 = 1.6;

    let flux = dx_shared!([[Vec2; 34]; 10]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (left, top) = (dx_block_idx_x!() * 32, dx_block_idx_y!() * 8);
    let neighbours = |field: &[f32], x: usize, y: usize| {
        let (west, east) = (if x == 0 { w - 1 } else { x - 1 }, if x == w - 1 { 0 } else { x + 1 });
        let (north, south) =
            (if y == 0 { h - 1 } else { y - 1 }, if y == h - 1 { 0 } else { y + 1 });
        [field[y * w + west], field[y * w + east], field[north * w + x], field[south * w + x]]
    };
    for cell in (ty * 32 + tx..34 * 10).step_by(256) {
        let (column, row) = (cell % 34, cell / 34);
        let (x, y) = ((left + column + w - 1) % w, (top + row + h - 1) % h);
        let [west, east, north, south] = neighbours(phase, x, y);
        let slope = Vec2::new(east - west, south - north) * (0.5 / SPACING);
        let (sin, cos) = (folds * slope.y.atan2(slope.x)).sin_cos();
        let width = THICKNESS * (1.0 + ANISOTROPY * cos);
        let turning = -THICKNESS * ANISOTROPY * folds * sin;
        flux[row][column].set(width * (width * slope + turning * slope.perp()));
    }
    dx_syncthreads!();

    let (x, y) = (left + tx, top + ty);
    if x >= w || y >= h {
        return;
    }
    let across = flux[ty + 1][tx + 2].get().x - flux[ty + 1][tx].get().x;
    let down = flux[ty + 2][tx + 1].get().y - flux[ty][tx + 1].get().y;
    let (solid, temperature) = (phase[y * w + x], heat[y * w + x]);
    let drive = 0.9 / PI * (10.0 * (1.0 - temperature)).atan();
    let reaction = solid * (1.0 - solid) * (solid - 0.5 + drive);
    let growth = DT / RELAXATION * ((across + down) * (0.5 / SPACING) + reaction);
    let laplacian = neighbours(heat, x, y).iter().sum::<f32>() - 4.0 * temperature;
    next_phase[y * w + x].set(solid + growth);
    next_heat[y * w + x]
        .set(temperature + DT / (SPACING * SPACING) * laplacian + LATENT_HEAT * growth);
}

/// One position of a cone-beam scanner, in the coordinates of the voxels.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Gantry {
    /// Where the rays start.
    pub source: Vec3,
    /// The centre of the detector's first pixel.
    pub corner: Vec3,
    /// The step from one column of the detector to the next.
    pub across: Vec3,
    /// The step from one row of the detector to the next.
    pub down: Vec3,
}

/// Simulates X-ray images of a cube of voxels by Siddon's method. Each ray walks from face to face,
/// and weights a voxel's density by the length of its path inside. The images, of `h` rows each,
/// lie below one another.
#[dx_global]
pub fn siddon_projection(
    side: usize,
    h: usize,
    gantries: &[Gantry],
    volume: &[f32],
    out: Split2<f32>,
) {
    for ((x, y), out) in out {
        let Gantry { source, corner, across, down } = gantries[y / h];
        let ray = corner + x as f32 * across + (y % h) as f32 * down - source;
        let inverse = ray.recip();
        let (low, high) = (-source * inverse, (side as f32 - source) * inverse);
        let (mut t, exit) = (low.min(high).max_element(), low.max(high).min_element());

        let last = IVec3::splat(side as i32 - 1);
        let mut voxel = (source + t * ray).as_ivec3().clamp(IVec3::ZERO, last);
        let step = ray.signum().as_ivec3();
        let mut next = ((voxel + step.max(IVec3::ZERO)).as_vec3() - source) * inverse;
        let mut sum = 0.0;
        while t < exit && voxel.min_element() >= 0 && voxel.max_element() < side as i32 {
            let index = (voxel.z as usize * side + voxel.y as usize) * side + voxel.x as usize;
            let crossing = next.min_element();
            sum += (crossing - t) * volume[index];
            t = crossing;
            if next.x == crossing {
                voxel.x += step.x;
                next.x += inverse.x.abs();
            } else if next.y == crossing {
                voxel.y += step.y;
                next.y += inverse.y.abs();
            } else {
                voxel.z += step.z;
                next.z += inverse.z.abs();
            }
        }
        *out = sum * ray.length();
    }
}

/// Describes each keypoint of an image with a warp, as ORB does. The centroid of the brightness in
/// a disc gives an angle, and each bit compares two pixels of a pattern that is turned by it.
#[dx_global]
pub fn orb_descriptors(
    w: usize,
    radius: i32,
    words: usize,
    pattern: &[[Vec2; 2]],
    keypoints: &[IVec2],
    image: &[u8],
    out: &[DxCell<u32>],
) {
    let (point, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if point >= keypoints.len() {
        return;
    }
    let centre = keypoints[point];
    let brightness = |offset: IVec2| {
        let at = centre + offset;
        i32::from(image[at.y as usize * w + at.x as usize])
    };
    let mut moment = IVec2::ZERO;
    for y in -radius..=radius {
        for x in (lane as i32 - radius..=radius).step_by(32) {
            let offset = IVec2::new(x, y);
            if offset.length_squared() <= radius * radius {
                moment += offset * brightness(offset);
            }
        }
    }
    let moment = warp::reduce(warp::ALL, moment, |a, b| a + b).as_vec2();
    let (sin, cos) = moment.y.atan2(moment.x).sin_cos();
    let sample = |offset: Vec2| brightness(Vec2::new(cos, sin).rotate(offset).round().as_ivec2());
    for word in 0..words {
        let [first, second] = pattern[word * 32 + lane];
        let bits = warp::ballot(warp::ALL, sample(first) < sample(second));
        if lane == 0 {
            out[point * words + word].set(bits);
        }
    }
}

/// Packs a colour into five bits of red, six of green and five of blue.
fn pack_565(colour: Vec3) -> u32 {
    let colour = colour.as_uvec3();
    (colour.x >> 3) << 11 | (colour.y >> 2) << 5 | colour.z >> 3
}

/// Widens a packed colour to eight bits in each channel.
fn unpack_565(packed: u32) -> IVec3 {
    let (r, g, b) = ((packed >> 11) as i32, (packed >> 5 & 63) as i32, (packed & 31) as i32);
    IVec3::new(r << 3 | r >> 2, g << 2 | g >> 4, b << 3 | b >> 2)
}

/// Compresses each block of four by four texels to BC1. Power iteration finds the principal axis of
/// the block's colours, the extremes along it become the ends of a palette of four, and each texel
/// selects the nearest of those.
#[dx_global]
pub fn texture_blocks(
    w: usize,
    iterations: u32,
    image: &[u32],
    ends: Split2<u32>,
    choices: Split2<u32>,
) {
    for (((x, y), ends), (_, choices)) in ends.into_iter().zip(choices) {
        let texels: [Vec3; 16] = core::array::from_fn(|i| {
            let [r, g, b, _] = image[(4 * y + i / 4) * w + 4 * x + i % 4].to_le_bytes();
            Vec3::new(r.into(), g.into(), b.into())
        });
        let mean = texels.iter().sum::<Vec3>() / 16.0;
        let mut scatter = Mat3::ZERO;
        for &texel in &texels {
            let d = texel - mean;
            scatter += Mat3::from_cols(d * d.x, d * d.y, d * d.z);
        }
        let mut axis = Vec3::new(0.9, 1.0, 0.7);
        for _ in 0..iterations {
            axis = scatter * axis;
            axis *= 1.0 / axis.abs().max_element().max(1e-6);
        }

        let (mut low, mut high) = (texels[0], texels[0]);
        let (mut least, mut most) = (f32::INFINITY, f32::NEG_INFINITY);
        for &texel in &texels {
            let along = texel.dot(axis);
            if along < least {
                (least, low) = (along, texel);
            }
            if along > most {
                (most, high) = (along, texel);
            }
        }
        // The format has four colours only if the larger end comes first.
        let (low, high) = (pack_565(low), pack_565(high));
        let (first, second) = (low.max(high), low.min(high));
        let (a, b) = (unpack_565(first), unpack_565(second));
        let palette = [a, b, (2 * a + b) / 3, (a + 2 * b) / 3];
        let mut selectors = 0;
        for (i, texel) in texels.iter().enumerate() {
            let nearest = (0..4).min_by_key(|&k| palette[k].distance_squared(texel.as_ivec3()));
            selectors |= (nearest.unwrap() as u32) << (2 * i);
        }
        (*ends, *choices) = (first | second << 16, selectors);
    }
}

/// Finds the singular values of a matrix in each block, largest first, by one-sided Jacobi
/// rotations. The columns meet in a round-robin tournament, with a warp for each pair. A matrix has
/// at most 96 rows, and an even number of columns up to 32.
#[dx_global(block = 256)]
pub fn jacobi_singular(
    rows: usize,
    columns: usize,
    sweeps: u32,
    matrices: &[f32],
    out: &[DxCell<f32>],
) {
    let (a, norms) = (dx_shared!([[f32; 97]; 32]), dx_shared!([f32; 32]));
    let (matrix, thread) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let (warp_index, lane) = (thread / 32, thread % 32);
    for i in (thread..rows * columns).step_by(256) {
        a[i % columns][i / columns].set(matrices[matrix * rows * columns + i]);
    }
    dx_syncthreads!();

    let rounds = columns - 1;
    for _ in 0..sweeps {
        for round in 0..rounds {
            for pair in (warp_index..columns / 2).step_by(8) {
                let p = (round + pair) % rounds;
                let q = if pair == 0 { rounds } else { (round + rounds - pair) % rounds };
                let mut products = Vec3::ZERO;
                for row in (lane..rows).step_by(32) {
                    let (u, v) = (a[p][row].get(), a[q][row].get());
                    products += Vec3::new(u * u, v * v, u * v);
                }
                let [uu, vv, uv] = warp::reduce(warp::ALL, products, |a, b| a + b).to_array();
                if uv * uv <= 1e-14 * uu * vv {
                    continue;
                }
                let zeta = (vv - uu) / (2.0 * uv);
                let tan = (1.0 / (zeta.abs() + (1.0 + zeta * zeta).sqrt())).copysign(zeta);
                let cos = 1.0 / (1.0 + tan * tan).sqrt();
                let sin = cos * tan;
                for row in (lane..rows).step_by(32) {
                    let (u, v) = (a[p][row].get(), a[q][row].get());
                    a[p][row].set(cos * u - sin * v);
                    a[q][row].set(sin * u + cos * v);
                }
            }
            dx_syncthreads!();
        }
    }

    if thread < columns {
        let squares = a[thread][..rows].iter().map(|cell| cell.get() * cell.get());
        norms[thread].set(squares.sum::<f32>().sqrt());
    }
    dx_syncthreads!();
    if thread < columns {
        let norm = norms[thread].get();
        let precedes = |&k: &usize| norms[k].get() > norm || (norms[k].get() == norm && k < thread);
        out[matrix * columns + (0..columns).filter(precedes).count()].set(norm);
    }
}

/// The most 32-bit limbs that a number of [`montgomery_power`] may have.
const MAX_LIMBS: usize = 32;

/// Montgomery's product of `a` and `b`, with the reduction interleaved. `inverse` is the negated
/// inverse of the modulus' lowest limb.
fn montgomery_product(a: &[u32], b: &[u32], modulus: &[u32], inverse: u32) -> [u32; MAX_LIMBS] {
    let limbs = modulus.len();
    let (mut sum, mut top) = ([0; MAX_LIMBS], 0);
    for i in 0..limbs {
        let mut carry = 0;
        for j in 0..limbs {
            let wide = u64::from(a[j]) * u64::from(b[i]) + u64::from(sum[j]) + carry;
            (sum[j], carry) = (wide as u32, wide >> 32);
        }
        top += carry;
        let multiple = u64::from(sum[0].wrapping_mul(inverse));
        carry = (multiple * u64::from(modulus[0]) + u64::from(sum[0])) >> 32;
        for j in 1..limbs {
            let wide = multiple * u64::from(modulus[j]) + u64::from(sum[j]) + carry;
            (sum[j - 1], carry) = (wide as u32, wide >> 32);
        }
        top += carry;
        (sum[limbs - 1], top) = (top as u32, top >> 32);
    }
    if top != 0 || sum[..limbs].iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = 0;
        for (limb, &subtrahend) in sum.iter_mut().zip(modulus) {
            let wide = i64::from(*limb) - i64::from(subtrahend) + borrow;
            (*limb, borrow) = (wide as u32, wide >> 32);
        }
    }
    sum
}

/// Raises each of `n` long numbers in Montgomery's form to a positive power, as when RSA signatures
/// are checked. Limb `j` of number `i` is element `j * n + i`.
#[dx_global]
pub fn montgomery_power(
    n: usize,
    exponent: u32,
    inverse: u32,
    modulus: &[u32],
    bases: &[u32],
    out: &[DxCell<u32>],
) {
    let i = dx_global_idx_x!();
    if i >= n {
        return;
    }
    let mut base = [0; MAX_LIMBS];
    for j in 0..modulus.len() {
        base[j] = bases[j * n + i];
    }
    let mut power = base;
    for bit in (0..exponent.ilog2()).rev() {
        power = montgomery_product(&power, &power, modulus, inverse);
        if exponent >> bit & 1 == 1 {
            power = montgomery_product(&power, &base, modulus, inverse);
        }
    }
    for j in 0..modulus.len() {
        out[j * n + i].set(power[j]);
    }
}

/// Finds the weight of the lightest edge that leaves each component, for a round of Boruvka's
/// minimum spanning tree. The components are the trees of a union-find forest, and the result is
/// kept at the root.
#[dx_global]
pub fn boruvka_edges(
    starts: &[u32],
    targets: &[u32],
    weights: &[u32],
    parents: &[u32],
    lightest: &[DxAtomic<u32>],
) {
    let vertex = dx_global_idx_x!();
    if vertex >= parents.len() {
        return;
    }
    let root = |mut vertex: usize| {
        while parents[vertex] as usize != vertex {
            vertex = parents[vertex] as usize;
        }
        vertex
    };
    let component = root(vertex);
    let edges = starts[vertex] as usize..starts[vertex + 1] as usize;
    let leaving = edges.filter(|&edge| root(targets[edge] as usize) != component);
    if let Some(weight) = leaving.map(|edge| weights[edge]).min() {
        lightest[component].fetch_min(weight);
    }
}

/// Sends the messages of one round of loopy belief propagation, in a Markov random field whose
/// variables have up to eight states. Priors and messages are logarithms, and `reverse` has the
/// edge that runs against each edge.
#[dx_global]
pub fn belief_messages(
    states: usize,
    starts: &[u32],
    reverse: &[u32],
    coupling: &[f32],
    priors: &[f32],
    messages: &[f32],
    out: &[DxCell<f32>],
) {
    let vertex = dx_global_idx_x!();
    if vertex + 1 >= starts.len() {
        return;
    }
    let edges = starts[vertex] as usize..starts[vertex + 1] as usize;
    let incoming = |edge: usize| &messages[reverse[edge] as usize * states..][..states];
    let mut belief = [0.0; 8];
    belief[..states].copy_from_slice(&priors[vertex * states..][..states]);
    for edge in edges.clone() {
        for (belief, message) in belief.iter_mut().zip(incoming(edge)) {
            *belief += message;
        }
    }
    for edge in edges {
        let (mut cavity, mut peak) = ([0.0f32; 8], f32::NEG_INFINITY);
        for (s, message) in incoming(edge).iter().enumerate() {
            cavity[s] = belief[s] - message;
            peak = peak.max(cavity[s]);
        }
        for share in &mut cavity[..states] {
            *share = (*share - peak).exp();
        }
        let mut sent = [0.0; 8];
        for t in 0..states {
            sent[t] = (0..states).map(|s| coupling[t * states + s] * cavity[s]).sum();
        }
        let total: f32 = sent[..states].iter().sum();
        for t in 0..states {
            out[edge * states + t].set((sent[t] / total).ln());
        }
    }
}

/// Finds the best threshold for each node and feature of a growing gradient-boosted tree. A block
/// sums its node's quantised gradients and Hessians in 256 bins, scans them, and scores the split
/// after each bin.
#[dx_global(block = 256)]
pub fn split_gains(
    features: usize,
    starts: &[u32],
    members: &[u32],
    bins: &[u8],
    derivatives: &[IVec2],
    gains: &[DxCell<f32>],
    thresholds: &[DxCell<u32>],
) {
    const PENALTY: f32 = 64.0;
    const MIN_HESSIAN: i32 = 256;

    let gradients = dx_shared!([DxAtomic<i32>; 256]);
    let hessians = dx_shared!([DxAtomic<i32>; 256]);
    let (task, thread) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let (node, feature, samples) = (task / features, task % features, derivatives.len());
    gradients[thread].store(0);
    hessians[thread].store(0);
    dx_syncthreads!();
    let members = &members[starts[node] as usize..starts[node + 1] as usize];
    for &sample in members.iter().skip(thread).step_by(256) {
        let bin = usize::from(bins[feature * samples + sample as usize]);
        let derivative = derivatives[sample as usize];
        gradients[bin].fetch_add(derivative.x);
        hessians[bin].fetch_add(derivative.y);
    }
    dx_syncthreads!();

    let own = IVec2::new(gradients[thread].load(), hessians[thread].load());
    let left = block::inclusive_scan(own, |a, b| a + b);
    let total = block::reduce(own, |a, b| a + b);
    let right = total - left;
    let score = |sums: IVec2| sums.x as f32 * sums.x as f32 / (sums.y as f32 + PENALTY);
    let is_allowed = left.y.min(right.y) >= MIN_HESSIAN;
    let gain = if is_allowed { score(left) + score(right) - score(total) } else { 0.0 };
    let best = block::reduce(gain, f32::max);
    let threshold = block::reduce(if gain == best { thread as u32 } else { u32::MAX }, u32::min);
    if thread == 0 {
        gains[task].set(best);
        thresholds[task].set(threshold);
    }
}

/// Predicts the chance of a click with a field-aware factorisation machine, with a warp for each
/// sample. A sample has one feature in each field, and a feature has a latent vector for every
/// field that it may meet.
#[dx_global]
pub fn field_factors(
    fields: usize,
    rank: usize,
    features: &[u32],
    values: &[f32],
    linear: &[f32],
    latent: &[f16],
    out: &[DxCell<f32>],
) {
    let (sample, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if sample >= out.len() {
        return;
    }
    let features = &features[sample * fields..][..fields];
    let values = &values[sample * fields..][..fields];
    let vector = |own: usize, other: usize| {
        &latent[(features[own] as usize * fields + other) * rank..][..rank]
    };
    let mut sum: f32 =
        (lane..fields).step_by(32).map(|a| linear[features[a] as usize] * values[a]).sum();
    for a in 0..fields {
        for b in (a + 1 + lane..fields).step_by(32) {
            let terms = vector(a, b).iter().zip(vector(b, a));
            let affinity: f32 = terms.map(|(u, v)| u.to_f32() * v.to_f32()).sum();
            sum += affinity * values[a] * values[b];
        }
    }
    let logit = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        out[sample].set(1.0 / (1.0 + (-logit).exp()));
    }
}
