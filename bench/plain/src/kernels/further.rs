//! Further kernels that were written without sight of dx's compiler or of the other kernels.

use core::f32::consts::TAU;

use dx_std::prelude::*;
use glam::{Vec2, Vec3, Vec4};
use half::f16;

use super::dx_global;

/// The most bases in a sequence of `nussinov`, which is also the size of its blocks.
pub const MOST_BASES: usize = 96;
/// The most columns in the result of `sparse_product`.
const MOST_COLUMNS: usize = 2048;
/// The most parts into which `quantised_search` cuts a vector.
const MOST_PARTS: usize = 16;
/// The number of centroids for each of those parts.
pub const CENTROIDS: usize = 256;

/// Computes each atom's energy in the Stillinger-Weber model of silicon, in reduced units. It has a
/// term for each neighbour within the cutoff, and one for the angle between each two of them.
#[dx_global]
pub fn stillinger_weber(
    cutoff: f32,
    starts: &[u32],
    neighbours: &[u32],
    places: &[Vec3],
    energies: Split<f32>,
) {
    for (i, energy) in energies {
        let here = places[i];
        let list = &neighbours[starts[i] as usize..starts[i + 1] as usize];
        let (mut pairs, mut angles) = (0.0, 0.0);
        for (n, &j) in list.iter().enumerate() {
            let a = places[j as usize] - here;
            let ra = a.length();
            if ra >= cutoff {
                continue;
            }
            let fade = 1.0 / (ra - cutoff);
            let square = ra * ra;
            pairs += (0.602_224_6 / (square * square) - 1.0) * fade.exp();
            for &k in &list[n + 1..] {
                let b = places[k as usize] - here;
                let rb = b.length();
                if rb < cutoff {
                    let bend = a.dot(b) / (ra * rb) + 1.0 / 3.0;
                    angles += bend * bend * (1.2 * (fade + 1.0 / (rb - cutoff))).exp();
                }
            }
        }
        *energy = 0.5 * 7.049_556 * pairs + 21.0 * angles;
    }
}

/// Computes `x / (1 - exp(-x))`, which tends to one at zero.
#[dx_device]
fn soft_ramp(x: f32) -> f32 {
    if x.abs() < 1e-6 { 1.0 } else { -x / (-x).exp_m1() }
}

/// Advances Hodgkin-Huxley neurons by Euler steps, each under its own constant current. A state is
/// the voltage and then the gates m, h and n.
#[dx_global]
pub fn hodgkin_huxley(steps: usize, dt: f32, currents: &[f32], states: Split<Vec4>) {
    for (i, state) in states {
        let [mut v, mut m, mut h, mut n] = state.to_array();
        let current = currents[i];
        let advance = |gate: f32, opening: f32, closing: f32| {
            gate + dt * (opening * (1.0 - gate) - closing * gate)
        };
        for _ in 0..steps {
            let sodium = 120.0 * m * m * m * h * (v - 50.0);
            let potassium = 36.0 * n * n * n * n * (v + 77.0);
            let leak = 0.3 * (v + 54.4);
            let u = v + 65.0;
            m = advance(m, soft_ramp(0.1 * u - 2.5), 4.0 * (-u / 18.0).exp());
            h = advance(h, 0.07 * (-0.05 * u).exp(), 1.0 / (1.0 + (3.0 - 0.1 * u).exp()));
            n = advance(n, 0.1 * soft_ramp(0.1 * u - 1.0), 0.125 * (-0.0125 * u).exp());
            v += dt * (current - sodium - potassium - leak);
        }
        *state = Vec4::new(v, m, h, n);
    }
}

/// Advances the electric field on a periodic Yee grid by the curl of the magnetic field. Each cell
/// names a material, which has a factor for the old field and one for the curl.
#[dx_global]
pub fn maxwell_curl(
    nx: usize,
    ny: usize,
    nz: usize,
    materials: &[u8],
    factors: &[Vec2],
    hx: &[f32],
    hy: &[f32],
    hz: &[f32],
    ex: &[DxCell<f32>],
    ey: &[DxCell<f32>],
    ez: &[DxCell<f32>],
) {
    let (x, y, z) = (dx_global_idx_x!(), dx_global_idx_y!(), dx_global_idx_z!());
    if x >= nx || y >= ny || z >= nz {
        return;
    }
    let at = |x: usize, y: usize, z: usize| (z * ny + y) * nx + x;
    let before = |i: usize, len: usize| if i == 0 { len - 1 } else { i - 1 };
    let i = at(x, y, z);
    let west = at(before(x, nx), y, z);
    let south = at(x, before(y, ny), z);
    let below = at(x, y, before(z, nz));
    let curl_x = (hz[i] - hz[south]) - (hy[i] - hy[below]);
    let curl_y = (hx[i] - hx[below]) - (hz[i] - hz[west]);
    let curl_z = (hy[i] - hy[west]) - (hx[i] - hx[south]);
    let factor = factors[materials[i] as usize];
    ex[i].set(factor.x * ex[i].get() + factor.y * curl_x);
    ey[i].set(factor.x * ey[i].get() + factor.y * curl_y);
    ez[i].set(factor.x * ez[i].get() + factor.y * curl_z);
}

/// Applies Kuwahara's filter to a grey image. Of the four squares that have a pixel as a corner, it
/// gives the mean of the one that varies least.
#[dx_global]
pub fn kuwahara(radius: i32, image: &[u8], out: Split2<u8>) {
    let (w, h) = (out.width(), out.height());
    let count = ((radius + 1) * (radius + 1)) as u32;
    for ((x, y), out) in out {
        let (mut least, mut chosen) = (u32::MAX, 0);
        for quadrant in 0..4 {
            let left = x as i32 - (quadrant % 2) * radius;
            let top = y as i32 - (quadrant / 2) * radius;
            let (mut sum, mut squares) = (0, 0);
            for j in 0..=radius {
                let row = (top + j).clamp(0, h as i32 - 1) as usize;
                for i in 0..=radius {
                    let column = (left + i).clamp(0, w as i32 - 1) as usize;
                    let value = u32::from(image[row * w + column]);
                    sum += value;
                    squares += value * value;
                }
            }
            let spread = count * squares - sum * sum;
            if spread < least {
                (least, chosen) = (spread, sum);
            }
        }
        *out = (chosen / count) as u8;
    }
}

/// Labels each pixel with the SLIC superpixel that is closest in colour and place. There is one for
/// each square of `spacing` pixels a side, and a pixel tries its own square and those around it.
#[dx_global]
pub fn superpixels(
    spacing: usize,
    compactness: f32,
    image: &[Vec3],
    places: &[Vec2],
    colours: &[Vec3],
    labels: Split2<u32>,
) {
    let (w, h) = (labels.width(), labels.height());
    let (across, down) = (w.div_ceil(spacing), h.div_ceil(spacing));
    for ((x, y), label) in labels {
        let (place, colour) = (Vec2::new(x as f32, y as f32), image[y * w + x]);
        let (cx, cy) = (x / spacing, y / spacing);
        let (mut least, mut closest) = (f32::INFINITY, 0);
        for row in cy.saturating_sub(1)..(cy + 2).min(down) {
            for column in cx.saturating_sub(1)..(cx + 2).min(across) {
                let k = row * across + column;
                let distance = colour.distance_squared(colours[k])
                    + compactness * place.distance_squared(places[k]);
                if distance < least {
                    (least, closest) = (distance, k);
                }
            }
        }
        *label = closest as u32;
    }
}

/// Finds each bond's yield for a period from its price, by Newton's method. A bond has `payments`
/// coupons left, the first of them `waits` periods away, and repays 100 with the last.
#[dx_global]
pub fn bond_yield(
    most_rounds: usize,
    payments: &[u32],
    coupons: &[f64],
    waits: &[f64],
    prices: &[f64],
    yields: Split<f64>,
) {
    for (i, out) in yields {
        let (count, coupon, wait, price) = (payments[i], coupons[i], waits[i], prices[i]);
        let mut rate = coupon / price;
        for _ in 0..most_rounds {
            let shrink = 1.0 / (1.0 + rate);
            let mut discount = shrink.powf(wait);
            let (mut value, mut weighted) = (0.0, 0.0);
            for k in 0..count {
                let cash = if k + 1 == count { coupon + 100.0 } else { coupon };
                let worth = cash * discount;
                value += worth;
                weighted += (wait + f64::from(k)) * worth;
                discount *= shrink;
            }
            let change = (value - price) / (weighted * shrink);
            rate += change;
            if change.abs() < 1e-10 {
                break;
            }
        }
        *out = rate;
    }
}

/// Multiplies two complex numbers.
fn times(a: Vec2, b: Vec2) -> Vec2 {
    Vec2::new(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)
}

/// Computes the reciprocal of a complex number.
fn inverse(a: Vec2) -> Vec2 {
    Vec2::new(a.x, -a.y) * (1.0 / a.length_squared())
}

/// Finds all complex roots of monic polynomials by Aberth's method, with a warp for each polynomial
/// and a lane for each root. The coefficients go from the constant up, and omit the leading one.
#[dx_global]
pub fn aberth_roots(
    count: usize,
    degree: usize,
    rounds: usize,
    coefficients: &[Vec2],
    roots: &[DxCell<Vec2>],
) {
    let (polynomial, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    let mask = warp::ballot(warp::ALL, lane < degree);
    if polynomial >= count || lane >= degree {
        return;
    }
    let own = &coefficients[polynomial * degree..(polynomial + 1) * degree];
    let (sin, cos) = (TAU * lane as f32 / degree as f32).sin_cos();
    let mut z = Vec2::new(cos, sin);
    for _ in 0..rounds {
        let (mut value, mut slope) = (Vec2::X, Vec2::ZERO);
        for &coefficient in own.iter().rev() {
            slope = times(slope, z) + value;
            value = times(value, z) + coefficient;
        }
        let mut repulsion = Vec2::ZERO;
        for other in 0..degree {
            let root = warp::shuffle(mask, z, other);
            if other != lane {
                repulsion += inverse(z - root);
            }
        }
        z -= times(value, inverse(slope - times(value, repulsion)));
    }
    roots[polynomial * degree + lane].set(z);
}

/// Folds RNA by Nussinov's method, with a block for each sequence, and gives the most base pairs
/// that each prefix can form. Two bases pair if their codes add up to three and they are at least
/// four places apart.
#[dx_global(block = MOST_BASES)]
pub fn nussinov(starts: &[u32], bases: &[u8], pairs: &[DxCell<u32>]) {
    let table = dx_shared!([[u32; MOST_BASES]; MOST_BASES]);
    let (sequence, i) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let start = starts[sequence] as usize;
    let strand = &bases[start..starts[sequence + 1] as usize];
    table[i][i].set(0);
    dx_syncthreads!();
    for span in 1..strand.len() {
        let j = i + span;
        if j < strand.len() {
            let mut best = 0;
            if span > 3 && strand[i] + strand[j] == 3 {
                best = table[i + 1][j - 1].get() + 1;
            }
            for k in i..j {
                best = best.max(table[i][k].get() + table[k + 1][j].get());
            }
            table[i][j].set(best);
        }
        dx_syncthreads!();
    }
    if i < strand.len() {
        pairs[start + i].set(table[0][i].get());
    }
}

/// Makes one sweep of Chow and Patel's incomplete LU factorisation, with a thread for each entry.
/// Both factors share the matrix's pattern, which is symmetric, sorted and has the whole diagonal.
/// `mirrors` says where each entry's transpose is, and `diagonals` where each row's pivot is.
#[dx_global]
pub fn incomplete_lu(
    starts: &[u32],
    rows: &[u32],
    columns: &[u32],
    mirrors: &[u32],
    diagonals: &[u32],
    matrix: &[f32],
    old: &[f32],
    new: Split<f32>,
) {
    for (entry, new) in new {
        let (i, j) = (rows[entry], columns[entry]);
        let end = i.min(j);
        let (mut p, mut q) = (starts[i as usize] as usize, starts[j as usize] as usize);
        let mut rest = matrix[entry];
        loop {
            let (a, b) = (columns[p], columns[q]);
            if a >= end || b >= end {
                break;
            }
            if a == b {
                rest -= old[p] * old[mirrors[q] as usize];
            }
            if a <= b {
                p += 1;
            }
            if b <= a {
                q += 1;
            }
        }
        *new = if i > j { rest / old[diagonals[j as usize] as usize] } else { rest };
    }
}

/// Multiplies two sparse matrices into a dense one by Gustavson's method. A block sums a row of the
/// result in shared memory, and each of its warps adds one scaled row of `b` at a time.
#[dx_global(block = 256)]
pub fn sparse_product(
    width: usize,
    a_starts: &[u32],
    a_columns: &[u32],
    a_values: &[f32],
    b_starts: &[u32],
    b_columns: &[u32],
    b_values: &[f32],
    out: &[DxCell<f32>],
) {
    let sums = dx_shared!([DxAtomic<f32>; MOST_COLUMNS]);
    let (row, t) = (dx_block_idx_x!(), dx_thread_idx_x!());
    for column in (t..width).step_by(256) {
        sums[column].store(0.0);
    }
    dx_syncthreads!();
    for p in (a_starts[row] as usize + t / 32..a_starts[row + 1] as usize).step_by(8) {
        let (k, scale) = (a_columns[p] as usize, a_values[p]);
        for q in (b_starts[k] as usize + t % 32..b_starts[k + 1] as usize).step_by(32) {
            sums[b_columns[q] as usize].fetch_add(scale * b_values[q]);
        }
    }
    dx_syncthreads!();
    for column in (t..width).step_by(256) {
        out[row * width + column].set(sums[column].load());
    }
}

/// Scales each head of each token to a root mean square of one, applies the gains, and rotates the
/// two halves by the token's position. A warp takes one head.
#[dx_global]
pub fn rotary_heads(
    heads: usize,
    dim: usize,
    positions: &[u32],
    frequencies: &[f32],
    gains: &[f32],
    x: &[f16],
    out: &[DxCell<f16>],
) {
    let (row, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    let token = row / heads;
    if token >= positions.len() {
        return;
    }
    let (base, half) = (row * dim, dim / 2);
    let squares: f32 = (lane..dim).step_by(32).map(|k| x[base + k].to_f32()).map(|v| v * v).sum();
    let squares = warp::reduce(warp::ALL, squares, |a, b| a + b);
    let scale = 1.0 / (squares / dim as f32 + 1e-6).sqrt();
    let position = positions[token] as f32;
    for k in (lane..half).step_by(32) {
        let a = x[base + k].to_f32() * scale * gains[k];
        let b = x[base + half + k].to_f32() * scale * gains[half + k];
        let (sin, cos) = (position * frequencies[k]).sin_cos();
        out[base + k].set(f16::from_f32(a * cos - b * sin));
        out[base + half + k].set(f16::from_f32(a * sin + b * cos));
    }
}

/// Computes the squared distance from each query to every product-quantised vector in the list that
/// it probes. A block first tabulates the distance from each part of its query to each centroid.
#[dx_global(block = CENTROIDS)]
pub fn quantised_search(
    parts: usize,
    part_len: usize,
    list_len: usize,
    queries: &[f32],
    probes: &[u32],
    centroids: &[f32],
    codes: &[u8],
    distances: &[DxCell<f32>],
) {
    let table = dx_shared!([[f32; CENTROIDS]; MOST_PARTS]);
    let (query, t) = (dx_block_idx_x!(), dx_thread_idx_x!());
    for part in 0..parts {
        let piece = &queries[(query * parts + part) * part_len..][..part_len];
        let centroid = &centroids[(part * CENTROIDS + t) * part_len..][..part_len];
        table[part][t].set(piece.iter().zip(centroid).map(|(a, b)| (a - b) * (a - b)).sum());
    }
    dx_syncthreads!();
    let first = probes[query] as usize * list_len;
    for member in (t..list_len).step_by(CENTROIDS) {
        let code = &codes[(first + member) * parts..][..parts];
        let terms = code.iter().enumerate().map(|(part, &c)| table[part][c as usize].get());
        distances[query * list_len + member].set(terms.sum());
    }
}
