//! Motley kernels that were written without sight of dx's compiler or of the other kernels.

use core::f32::consts::PI;

use dx_std::prelude::*;
use glam::{DVec2, Mat3, Mat4, Vec2, Vec3, Vec4};
use half::f16;

use super::dx_global;

/// The state of an ideal gas in one dimension.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Gas {
    /// The mass in a unit of volume.
    pub density: f32,
    /// The velocity towards the next cell.
    pub velocity: f32,
    /// The static pressure.
    pub pressure: f32,
}

/// The jump in velocity across the wave that takes `gas` to the pressure `p`, and its derivative.
#[dx_device]
fn wave_jump(gamma: f32, gas: Gas, sound: f32, p: f32) -> (f32, f32) {
    if p > gas.pressure {
        let a = 2.0 / ((gamma + 1.0) * gas.density);
        let b = (gamma - 1.0) / (gamma + 1.0) * gas.pressure;
        let (root, rise) = ((a / (p + b)).sqrt(), p - gas.pressure);
        (rise * root, root * (1.0 - 0.5 * rise / (p + b)))
    } else {
        let ratio = p / gas.pressure;
        let power = ratio.powf((gamma - 1.0) / (2.0 * gamma));
        (2.0 * sound / (gamma - 1.0) * (power - 1.0), power / (ratio * gas.density * sound))
    }
}

/// Solves the Riemann problem between each cell and the next by Newton's method. The result is the
/// pressure and the velocity at the contact.
#[dx_global]
pub fn exact_riemann(gamma: f32, max_steps: u32, cells: &[Gas], contacts: Split<Vec2>) {
    for (i, contact) in contacts {
        let (left, right) = (cells[i], cells[i + 1]);
        let left_sound = (gamma * left.pressure / left.density).sqrt();
        let right_sound = (gamma * right.pressure / right.density).sqrt();
        let parting = right.velocity - left.velocity;
        let impedance = 0.25 * (left.density + right.density) * (left_sound + right_sound);
        let mut p = (0.5 * (left.pressure + right.pressure - parting * impedance)).max(1e-3);
        for _ in 0..max_steps {
            let (left_jump, left_slope) = wave_jump(gamma, left, left_sound, p);
            let (right_jump, right_slope) = wave_jump(gamma, right, right_sound, p);
            let change = (left_jump + right_jump + parting) / (left_slope + right_slope);
            p = (p - change).max(1e-3);
            if change.abs() < 1e-4 * p {
                break;
            }
        }
        let (left_jump, _) = wave_jump(gamma, left, left_sound, p);
        let (right_jump, _) = wave_jump(gamma, right, right_sound, p);
        *contact = Vec2::new(p, 0.5 * (left.velocity + right.velocity + right_jump - left_jump));
    }
}

/// Averages the residual of a diffusion equation over each eight cells of a fine grid. The coarse
/// grid is a cube of `side` cells a side, and the fine grid has twice as many and a halo.
#[dx_global]
pub fn multigrid_restrict(
    side: usize,
    conductivity: &[f64],
    solution: &[f64],
    sources: &[f64],
    coarse: Split<f64>,
) {
    let row = 2 * side + 2;
    let plane = row * row;
    let scale = (4 * side * side) as f64;
    for (i, out) in coarse {
        let (x, y, z) = (i % side, i / side % side, i / (side * side));
        let mut sum = 0.0;
        for dz in 1..=2 {
            for dy in 1..=2 {
                for dx in 1..=2 {
                    let cell = (2 * z + dz) * plane + (2 * y + dy) * row + 2 * x + dx;
                    let flux = |other: usize| {
                        let face = 0.5 * (conductivity[cell] + conductivity[other]);
                        face * (solution[other] - solution[cell])
                    };
                    let mut inflow = 0.0;
                    for stride in [1, row, plane] {
                        inflow += flux(cell - stride) + flux(cell + stride);
                    }
                    sum += sources[cell] + scale * inflow;
                }
            }
        }
        *out = 0.125 * sum;
    }
}

/// The most terms that a Mie series may have.
const MAX_TERMS: usize = 48;

/// The reciprocal of a complex number.
fn reciprocal(z: DVec2) -> DVec2 {
    DVec2::new(z.x, -z.y) * (1.0 / z.length_squared())
}

/// Sums the Mie series for each sphere's efficiencies of extinction and scattering, as Bohren and
/// Huffman do. A sphere has a size parameter and a complex refractive index.
#[dx_global]
pub fn mie_scattering(
    sizes: &[f64],
    indices: &[DVec2],
    extinction: Split<f64>,
    scattering: Split<f64>,
) {
    for ((i, extinction), (_, scattering)) in extinction.into_iter().zip(scattering) {
        let (x, m) = (sizes[i], indices[i]);
        let terms = ((x + 4.0 * x.cbrt() + 2.0) as usize).min(MAX_TERMS);
        let (over_x, over_m) = (1.0 / x, reciprocal(m));

        // The recurrence for the logarithmic derivatives is stable only downwards.
        let mut derivatives = [DVec2::ZERO; MAX_TERMS];
        let mut d = DVec2::ZERO;
        let start = terms.max((x * m.length()) as usize) + 15;
        for n in (1..start).rev() {
            let ratio = over_m * ((n + 1) as f64 * over_x);
            d = ratio - reciprocal(d + ratio);
            if n <= terms {
                derivatives[n - 1] = d;
            }
        }

        // The real part of xi is the Riccati-Bessel function psi.
        let (sin, cos) = x.sin_cos();
        let (mut older, mut old) = (DVec2::new(cos, sin), DVec2::new(sin, -cos));
        let (mut removed, mut scattered) = (0.0, 0.0);
        for n in 1..=terms {
            let order = n as f64;
            let xi = old * ((2.0 * order - 1.0) * over_x) - older;
            let coefficient = |factor: DVec2| {
                let t = derivatives[n - 1].rotate(factor) + DVec2::new(order * over_x, 0.0);
                (t * xi.x - DVec2::new(old.x, 0.0)).rotate(reciprocal(t.rotate(xi) - old))
            };
            let (a, b) = (coefficient(over_m), coefficient(m));
            removed += (2.0 * order + 1.0) * (a.x + b.x);
            scattered += (2.0 * order + 1.0) * (a.length_squared() + b.length_squared());
            (older, old) = (old, xi);
        }
        *extinction = 2.0 * over_x * over_x * removed;
        *scattering = 2.0 * over_x * over_x * scattered;
    }
}

/// Finds the share of the sky that each point of a terrain sees, from the horizon within `reach`
/// cells in each direction. The terrain's edges continue outwards.
#[dx_global]
pub fn sky_view(spacing: f32, reach: u32, directions: &[Vec2], heights: &[f32], out: Split2<f32>) {
    let (w, h) = (out.width(), out.height());
    let last = Vec2::new((w - 1) as f32, (h - 1) as f32);
    for ((x, y), share) in out {
        let (here, ground) = (Vec2::new(x as f32, y as f32), heights[y * w + x]);
        let mut open = 0.0;
        for &direction in directions {
            let mut steepest = 0.0f32;
            for step in 1..=reach {
                let p = (here + direction * step as f32).clamp(Vec2::ZERO, last);
                let (column, row) = ((p.x as usize).min(w - 2), (p.y as usize).min(h - 2));
                let (s, t, at) = (p.x - column as f32, p.y - row as f32, row * w + column);
                let upper = heights[at] + s * (heights[at + 1] - heights[at]);
                let lower = heights[at + w] + s * (heights[at + w + 1] - heights[at + w]);
                let rise = upper + t * (lower - upper) - ground;
                steepest = steepest.max(rise / (step as f32 * spacing));
            }
            open += 1.0 - steepest / (1.0 + steepest * steepest).sqrt();
        }
        *share = open / directions.len() as f32;
    }
}

/// Sums the solid angles of a mesh's triangles at each point, which gives one inside a closed mesh
/// and zero outside.
#[dx_global]
pub fn winding_numbers(
    vertices: &[Vec3],
    triangles: &[[u32; 3]],
    points: &[Vec3],
    out: Split<f32>,
) {
    for (i, winding) in out {
        let point = points[i];
        let half_angles = triangles.iter().map(|triangle| {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize] - point);
            let (la, lb, lc) = (a.length(), b.length(), c.length());
            let below = la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb;
            a.dot(b.cross(c)).atan2(below)
        });
        *winding = half_angles.sum::<f32>() / (2.0 * PI);
    }
}

/// Runs a Kalman filter of constant velocity over each track's detections by a radar at the origin.
/// A detection is a position and the variance of its range, which is zero if the scan missed. A
/// state is a position and a velocity.
#[dx_global]
pub fn kalman_tracks(
    scans: usize,
    dt: f32,
    agility: f32,
    angle_variance: f32,
    detections: &[Vec4],
    states: Split<[f32; 6]>,
) {
    let n = states.len();
    let diagonal = |value: f32| Mat3::from_diagonal(Vec3::splat(value));
    for (i, state) in states {
        let mut position = Vec3::from_slice(&state[..3]);
        let mut velocity = Vec3::from_slice(&state[3..]);
        // These are the blocks of the covariance, for position, both and velocity.
        let (mut pp, mut pv, mut vv) = (diagonal(25.0), Mat3::ZERO, diagonal(4.0));
        for scan in 0..scans {
            position += velocity * dt;
            pp += (pv + pv.transpose() + vv * dt) * dt + diagonal(agility * dt * dt * dt / 3.0);
            pv += vv * dt + diagonal(agility * dt * dt / 2.0);
            vv += diagonal(agility * dt);

            let detection = detections[scan * n + i];
            if detection.w == 0.0 {
                continue;
            }
            let seen = detection.truncate();
            let across = angle_variance * seen.length_squared();
            let along = seen * ((detection.w - across) / seen.length_squared());
            let noise = Mat3::from_cols(along * seen.x, along * seen.y, along * seen.z);
            let weight = (pp + noise + diagonal(across)).inverse();
            let (position_gain, velocity_gain) = (pp * weight, pv.transpose() * weight);
            let innovation = seen - position;
            position += position_gain * innovation;
            velocity += velocity_gain * innovation;
            vv -= velocity_gain * pv;
            pv -= position_gain * pv;
            pp -= position_gain * pp;
        }
        *state = [position.x, position.y, position.z, velocity.x, velocity.y, velocity.z];
    }
}

/// The most forward rates that a curve may have.
const MAX_RATES: usize = 48;

/// Follows a path of the LIBOR market model for `expiry` periods of length `delta`, and values a
/// receiver swaption of each tenor that the rest of the curve covers.
#[dx_global]
pub fn libor_swaptions(
    expiry: usize,
    delta: f32,
    curve: &[f32],
    volatilities: &[f32],
    strikes: &[f32],
    normals: &[f32],
    values: Split<f32>,
) {
    let (paths, periods) = (values.len(), curve.len());
    for (path, value) in values {
        let mut rates = [0.0f32; MAX_RATES];
        rates[..periods].copy_from_slice(curve);
        for step in 0..expiry {
            let shock = delta.sqrt() * normals[step * paths + path];
            let mut drift = 0.0;
            for (rate, &volatility) in rates[step + 1..periods].iter_mut().zip(volatilities) {
                let scaled = delta * volatility;
                drift += scaled * *rate / (1.0 + delta * *rate);
                *rate *= (scaled * drift + volatility * (shock - 0.5 * scaled)).exp();
            }
        }
        let (mut bond, mut annuity, mut payoff) = (1.0f32, 0.0, 0.0);
        for k in expiry..periods {
            bond /= 1.0 + delta * rates[k];
            annuity += delta * bond;
            payoff += (bond + strikes[k - expiry] * annuity - 1.0).max(0.0);
        }
        let account: f32 = rates[..expiry].iter().map(|rate| 1.0 + delta * rate).product();
        *value = payoff / account;
    }
}

/// The node of a tree in postorder that joins the two subtrees before it. Any other is a taxon.
pub const JOIN: u32 = u32::MAX;

/// The most subtrees that may wait for their parents.
const MAX_WAITING: usize = 12;

/// Finds the log-likelihood of a phylogenetic tree at each site of an alignment. A base has a bit
/// for each nucleotide that it may be, and each node has the transition matrix of its branch.
#[dx_global]
pub fn felsenstein_pruning(nodes: &[u32], transitions: &[Mat4], bases: &[u8], out: Split<f32>) {
    let sites = out.len();
    for (site, likelihood) in out {
        let mut waiting = [Vec4::ZERO; MAX_WAITING];
        let (mut count, mut log_scale) = (0, 0.0);
        for (&node, transition) in nodes.iter().zip(transitions) {
            let partial = if node == JOIN {
                count -= 2;
                let product = waiting[count] * waiting[count + 1];
                // Scaling keeps a large tree's likelihood from underflowing.
                let largest = product.max_element();
                log_scale += largest.ln();
                product * (1.0 / largest)
            } else {
                let base = bases[node as usize * sites + site];
                Vec4::from_array([0, 1, 2, 3].map(|bit| f32::from(base >> bit & 1)))
            };
            waiting[count] = *transition * partial;
            count += 1;
        }
        *likelihood = log_scale + (0.25 * waiting[0].element_sum()).ln();
    }
}

/// Makes the parity shards of a Reed-Solomon code over GF(256), one in each row of the output. The
/// generator matrix holds logarithms, and the table of powers goes twice round the field.
#[dx_global(block = 256)]
pub fn reed_solomon(
    shards: usize,
    logarithms: &[u8],
    powers: &[u8],
    generator: &[u8],
    data: &[u32],
    parity: Split2<u32>,
) {
    let (log, exp) = (dx_shared!([u8; 256]), dx_shared!([u8; 512]));
    let t = dx_thread_idx_x!();
    log[t].set(logarithms[t]);
    exp[t].set(powers[t]);
    exp[t + 256].set(powers[t + 256]);
    dx_syncthreads!();
    let words = parity.width();
    for ((x, row), out) in parity {
        let mut sum = 0;
        for shard in 0..shards {
            let factor = generator[row * shards + shard] as usize;
            let products = data[shard * words + x].to_le_bytes().map(|byte| {
                if byte == 0 { 0 } else { exp[factor + log[byte as usize].get() as usize].get() }
            });
            sum ^= u32::from_le_bytes(products);
        }
        *out = sum;
    }
}

/// Mixes the bits of a key, as the last step of MurmurHash3 does.
pub const fn scramble(mut key: u64) -> u64 {
    key = (key ^ key >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
    key = (key ^ key >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ key >> 33
}

/// Looks up each order's customer in a hash table with linear probing, and adds the amount to the
/// total of the customer's district. The table's length is a power of two, and zero marks an empty
/// slot.
#[dx_global]
pub fn hash_join(
    keys: &[u64],
    districts: &[u32],
    customers: &[u64],
    amounts: &[u32],
    totals: &[DxAtomic<u32>],
) {
    let order = dx_global_idx_x!();
    if order >= customers.len() {
        return;
    }
    let (customer, mask) = (customers[order], keys.len() - 1);
    let mut slot = scramble(customer) as usize & mask;
    while keys[slot] != 0 {
        if keys[slot] == customer {
            totals[districts[slot] as usize].fetch_add(amounts[order]);
            break;
        }
        slot = (slot + 1) & mask;
    }
}

/// One of Zernike's polynomials on the unit disc.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Zernike {
    /// The degree of the radial polynomial.
    pub order: u32,
    /// How often the phase turns on the way round the disc.
    pub repetition: u32,
    /// Where the radial polynomial's coefficients start, with the highest power's first.
    pub first: u32,
}

/// Finds the magnitudes of the Zernike moments of square patches, with a warp for each moment of
/// each patch.
#[dx_global(block = 256)]
pub fn zernike_moments(
    side: usize,
    basis: &[Zernike],
    coefficients: &[f32],
    patches: &[u8],
    out: &[DxCell<f32>],
) {
    let (task, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if task >= out.len() {
        return;
    }
    let (patch, Zernike { order, repetition, first }) =
        (task / basis.len(), basis[task % basis.len()]);
    let radial = &coefficients[first as usize..=(first + order) as usize];
    let (area, diameter) = (side * side, side as i32);
    let mut sum = Vec2::ZERO;
    for pixel in (lane..area).step_by(32) {
        // The coordinates count half pixels from the centre.
        let x = 2 * (pixel % side) as i32 + 1 - diameter;
        let y = 2 * (pixel / side) as i32 + 1 - diameter;
        if x * x + y * y > diameter * diameter {
            continue;
        }
        let radius = ((x * x + y * y) as f32).sqrt() / side as f32;
        let (sin, cos) = (repetition as f32 * (y as f32).atan2(x as f32)).sin_cos();
        let height = radial.iter().fold(0.0, |value, c| value * radius + c);
        sum += Vec2::new(cos, -sin) * (height * f32::from(patches[patch * area + pixel]));
    }
    let sum = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        out[task].set(sum.length() * 4.0 * (order + 1) as f32 / (PI * area as f32));
    }
}

/// Applies a deformable convolution of `size` by `size` taps to an image whose channels come last.
/// Each group of channels has an offset and a weight for each tap at each pixel, and the image is
/// zero beyond its edges.
#[dx_global]
#[allow(clippy::too_many_arguments, reason = "the layer has this many sizes and tensors")]
pub fn deformable_taps(
    w: usize,
    h: usize,
    channels: usize,
    groups: usize,
    size: usize,
    offsets: &[Vec2],
    weights: &[f16],
    image: &[f16],
    out: Split<f16>,
) {
    for (i, out) in out {
        let (pixel, channel) = (i / channels, i % channels);
        let first = (pixel * groups + channel / (channels / groups)) * size * size;
        let corner = Vec2::new((pixel % w) as f32, (pixel / w) as f32) - (size / 2) as f32;
        let texel = |x: i32, y: i32| {
            if x < 0 || y < 0 || x >= w as i32 || y >= h as i32 {
                return 0.0;
            }
            image[(y as usize * w + x as usize) * channels + channel].to_f32()
        };
        let mut sum = 0.0;
        for ky in 0..size {
            for kx in 0..size {
                let tap = first + ky * size + kx;
                let p = corner + Vec2::new(kx as f32, ky as f32) + offsets[tap];
                let (x, y) = (p.x.floor() as i32, p.y.floor() as i32);
                let (s, t) = (p.x - x as f32, p.y - y as f32);
                let upper = (1.0 - s) * texel(x, y) + s * texel(x + 1, y);
                let lower = (1.0 - s) * texel(x, y + 1) + s * texel(x + 1, y + 1);
                sum += weights[tap].to_f32() * ((1.0 - t) * upper + t * lower);
            }
        }
        *out = f16::from_f32(sum);
    }
}
