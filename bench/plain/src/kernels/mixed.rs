//! A mixed set of kernels that were written without sight of dx's compiler or of the other kernels.

use dx_std::prelude::*;
use glam::{Mat3, Vec3, Vec4};
use half::f16;

use super::dx_global;

/// Moves the particles of the material point method with the velocities of a cubic grid, and
/// updates their deformation gradients. Lengths are in cells, and `strains` holds the first column
/// of every gradient, then the second, then the third.
#[dx_global]
pub fn grid_to_particles(
    side: usize,
    dt: f32,
    grid: &[Vec3],
    points: Split<Vec3>,
    speeds: &[DxCell<Vec3>],
    strains: &[DxCell<Vec3>],
) {
    let n = points.len();
    for (p, point) in points {
        let corner = (*point - 0.5).floor();
        let offset = *point - corner;
        let (below, middle, above) = (1.5 - offset, offset - 1.0, offset - 0.5);
        let weights = [0.5 * below * below, 0.75 - middle * middle, 0.5 * above * above];
        let (x, y, z) = (corner.x as usize, corner.y as usize, corner.z as usize);

        let (mut speed, mut affine) = (Vec3::ZERO, Mat3::ZERO);
        for k in 0..3 {
            for j in 0..3 {
                for i in 0..3 {
                    let weight = weights[i].x * weights[j].y * weights[k].z;
                    let share = grid[((z + k) * side + y + j) * side + x + i] * weight;
                    let arm = Vec3::new(i as f32, j as f32, k as f32) - offset;
                    speed += share;
                    affine += Mat3::from_cols(share * arm.x, share * arm.y, share * arm.z);
                }
            }
        }

        *point += speed * dt;
        speeds[p].set(speed);
        for axis in 0..3 {
            let column = strains[axis * n + p].get();
            strains[axis * n + p].set(column + affine * column * (4.0 * dt));
        }
    }
}

/// The most species that a mechanism may have.
const MAX_SPECIES: usize = 32;

/// A rate constant in the modified form of Arrhenius.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Arrhenius {
    /// The factor before the exponential.
    pub factor: f64,
    /// The power of the temperature.
    pub power: f64,
    /// The activation energy, in kelvins.
    pub activation: f64,
}

/// A reversible reaction of two molecules that gives two others.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Reaction {
    /// The rate constant from the reactants to the products.
    pub forward: Arrhenius,
    /// The rate constant of the opposite direction.
    pub reverse: Arrhenius,
    /// The species on the left.
    pub reactants: [u32; 2],
    /// The species on the right.
    pub products: [u32; 2],
}

/// Finds how fast each species is produced in each cell of a flame. `amounts` and `out` have a row
/// for each species.
#[dx_global]
pub fn reaction_rates(
    species: usize,
    reactions: &[Reaction],
    temperatures: &[f64],
    amounts: &[f64],
    out: &[DxCell<f64>],
) {
    let (cell, cells) = (dx_global_idx_x!(), temperatures.len());
    if cell >= cells {
        return;
    }
    let (log, inverse) = (temperatures[cell].ln(), 1.0 / temperatures[cell]);
    let constant = |k: Arrhenius| k.factor * (k.power * log - k.activation * inverse).exp();
    let amount = |s: u32| amounts[s as usize * cells + cell];

    let mut rates = [0.0; MAX_SPECIES];
    for reaction in reactions {
        let ([a, b], [c, d]) = (reaction.reactants, reaction.products);
        let progress = constant(reaction.forward) * amount(a) * amount(b)
            - constant(reaction.reverse) * amount(c) * amount(d);
        rates[a as usize] -= progress;
        rates[b as usize] -= progress;
        rates[c as usize] += progress;
        rates[d as usize] += progress;
    }
    for s in 0..species {
        out[s * cells + cell].set(rates[s]);
    }
}

/// Sweeps neutrons along tracks by the method of characteristics, and tallies what each region
/// gains. `angular` has a row for each track and a column for each energy group.
#[dx_global]
pub fn characteristic_rays(
    starts: &[u32],
    regions: &[u32],
    lengths: &[f32],
    opacities: &[f32],
    sources: &[f32],
    angular: Split2<f32>,
    scalar: &[DxAtomic<f32>],
) {
    let groups = angular.width();
    for ((group, track), flux) in angular {
        for segment in starts[track] as usize..starts[track + 1] as usize {
            let at = regions[segment] as usize * groups + group;
            let absorbed = 1.0 - (-opacities[at] * lengths[segment]).exp();
            let change = (*flux - sources[at]) * absorbed;
            *flux -= change;
            scalar[at].fetch_add(change);
        }
    }
}

/// Makes the lookup table of each tile for contrast-limited adaptive histogram equalisation. A
/// block takes a tile, and what its bins hold beyond `limit` is spread over all of them.
#[dx_global(block = 256)]
pub fn equalise_tiles(width: usize, tile: usize, limit: u32, image: &[u8], out: &[DxCell<u8>]) {
    let bins = dx_shared!([DxAtomic<u32>; 256]);
    let (t, column, row) = (dx_thread_idx_x!(), dx_block_idx_x!(), dx_block_idx_y!());
    bins[t].store(0);
    dx_syncthreads!();

    for y in (t / 32..tile).step_by(8) {
        for x in (t % 32..tile).step_by(32) {
            let grey = image[(row * tile + y) * width + column * tile + x];
            bins[grey as usize].fetch_add(1);
        }
    }
    dx_syncthreads!();

    let count = bins[t].load();
    let excess = block::reduce(count.saturating_sub(limit), |a, b| a + b);
    let clipped = count.min(limit) + excess / 256 + u32::from((t as u32) < excess % 256);
    let below = block::inclusive_scan(clipped, |a, b| a + b);
    let area = (tile * tile) as u32;
    out[(row * dx_grid_dim_x!() + column) * 256 + t].set(((below * 255 + area / 2) / area) as u8);
}

/// The longest row that the wavelet transform takes.
const MAX_ROW: usize = 4096;

/// Applies several levels of JPEG 2000's 9/7 wavelet to each row, with a block for a row. The
/// coarsest band comes first in the result, and `width` is a multiple of two to the `levels`.
#[dx_global(block = 256)]
pub fn wavelet_lifting(width: usize, levels: usize, image: &[f32], out: &[DxCell<f32>]) {
    const LIFTS: [f32; 4] = [-1.586_134_3, -0.052_980_12, 0.882_911_1, 0.443_506_87];
    const GAIN: f32 = 1.230_174_1;

    let line = dx_shared!([f32; MAX_ROW]);
    let (t, first) = (dx_thread_idx_x!(), dx_block_idx_x!() * width);
    for x in (t..width).step_by(256) {
        line[x].set(image[first + x]);
    }
    dx_syncthreads!();

    let mut scale = 1.0;
    for level in 0..levels {
        let (stride, len) = (1 << level, width >> level);
        for (step, lift) in LIFTS.into_iter().enumerate() {
            // The odd samples and the even ones take turns, and the row is mirrored at its ends.
            for i in (2 * t + 1 - step % 2..len).step_by(512) {
                let left = if i > 0 { i - 1 } else { 1 };
                let right = if i + 1 < len { i + 1 } else { i - 1 };
                let around = line[left * stride].get() + line[right * stride].get();
                line[i * stride].set(line[i * stride].get() + lift * around);
            }
            dx_syncthreads!();
        }
        for i in (t..len / 2).step_by(256) {
            out[first + len / 2 + i].set(line[(2 * i + 1) * stride].get() * (scale * GAIN));
        }
        scale /= GAIN;
    }
    for i in (t..width >> levels).step_by(256) {
        out[first + i].set(line[i << levels].get() * scale);
    }
}

/// The side of a block's tile with the halo of the widest window, which has 17 taps.
const SSIM_TILE: usize = 32;

/// Maps the structural similarity of two images under a window whose weights are the products of
/// `taps`. The pixels at the border are repeated.
#[dx_global(block = (16, 16))]
pub fn ssim_window(w: usize, h: usize, taps: &[f32], a: &[u8], b: &[u8], out: &[DxCell<f32>]) {
    let tile_a = dx_shared!([[f32; SSIM_TILE + 1]; SSIM_TILE]);
    let tile_b = dx_shared!([[f32; SSIM_TILE + 1]; SSIM_TILE]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let (left, top) = (dx_block_idx_x!() * 16, dx_block_idx_y!() * 16);
    let radius = taps.len() / 2;
    for j in (ty..16 + 2 * radius).step_by(16) {
        for i in (tx..16 + 2 * radius).step_by(16) {
            let x = (left + i).saturating_sub(radius).min(w - 1);
            let y = (top + j).saturating_sub(radius).min(h - 1);
            tile_a[j][i].set(a[y * w + x] as f32);
            tile_b[j][i].set(b[y * w + x] as f32);
        }
    }
    dx_syncthreads!();

    let (x, y) = (left + tx, top + ty);
    if x >= w || y >= h {
        return;
    }
    let (mut mean_a, mut mean_b, mut squares, mut products) = (0.0, 0.0, 0.0, 0.0);
    for (j, down) in taps.iter().enumerate() {
        for (i, across) in taps.iter().enumerate() {
            let weight = down * across;
            let (p, q) = (tile_a[ty + j][tx + i].get(), tile_b[ty + j][tx + i].get());
            mean_a += weight * p;
            mean_b += weight * q;
            squares += weight * (p * p + q * q);
            products += weight * p * q;
        }
    }
    let (c1, c2) = (6.5025, 58.5225);
    let (cross, power) = (mean_a * mean_b, mean_a * mean_a + mean_b * mean_b);
    let similar = (2.0 * cross + c1) * (2.0 * (products - cross) + c2);
    out[y * w + x].set(similar / ((power + c1) * (squares - power + c2)));
}

/// The most rows that Romberg's table may have.
const MAX_LEVELS: usize = 16;

/// Integrates `exp(-decay x²) cos(frequency x)` from zero to `end` by Romberg's method, with a warp
/// for each integral.
#[dx_global(block = 256)]
pub fn romberg_integrals(
    levels: usize,
    decays: &[f64],
    frequencies: &[f64],
    ends: &[f64],
    out: &[DxCell<f64>],
) {
    let (i, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if i >= out.len() {
        return;
    }
    let (decay, frequency, mut step) = (decays[i], frequencies[i], ends[i]);
    let f = |x: f64| (-decay * x * x).exp() * (frequency * x).cos();

    let mut row = [0.0; MAX_LEVELS];
    row[0] = 0.5 * step * (1.0 + f(step));
    for level in 1..levels {
        step *= 0.5;
        let midpoints = (lane..1 << (level - 1)).step_by(32);
        let sum: f64 = midpoints.map(|k| f((2 * k + 1) as f64 * step)).sum();
        let mut estimate = 0.5 * row[0] + step * warp::reduce(warp::ALL, sum, |a, b| a + b);
        let mut power = 1.0;
        for entry in &mut row[..level] {
            power *= 4.0;
            let coarser = *entry;
            *entry = estimate;
            estimate += (estimate - coarser) / (power - 1.0);
        }
        row[level] = estimate;
    }
    if lane == 0 {
        out[i].set(row[levels - 1]);
    }
}

/// The highest degree that a curve may have.
const MAX_DEGREE: usize = 7;

/// Evaluates a rational B-spline curve at each of `times` by de Boor's algorithm. The control
/// points are homogeneous.
#[dx_global]
pub fn nurbs_curve(
    degree: usize,
    knots: &[f32],
    controls: &[Vec4],
    times: &[f32],
    out: Split<Vec3>,
) {
    for (i, out) in out {
        let t = times[i];
        // This is the first of the control points that bear on `t`.
        let first = knots[degree + 1..controls.len()].partition_point(|&knot| knot <= t);
        let mut points = [Vec4::ZERO; MAX_DEGREE + 1];
        points[..=degree].copy_from_slice(&controls[first..=first + degree]);
        for round in 1..=degree {
            for j in (round..=degree).rev() {
                let (low, high) = (knots[first + j], knots[first + j + degree + 1 - round]);
                let share = (t - low) / (high - low);
                points[j] = points[j - 1] * (1.0 - share) + points[j] * share;
            }
        }
        *out = points[degree].truncate() / points[degree].w;
    }
}

/// Takes one backward step of Brandes's algorithm for betweenness centrality. Each vertex at depth
/// `level` gathers its dependency from its successors, in proportion to the shortest `paths`.
#[dx_global]
pub fn brandes_dependency(
    level: u32,
    starts: &[u32],
    targets: &[u32],
    depths: &[u32],
    paths: &[f32],
    dependencies: &[DxCell<f32>],
    centrality: Split<f32>,
) {
    for (v, centrality) in centrality {
        if depths[v] != level {
            continue;
        }
        let sum: f32 = targets[starts[v] as usize..starts[v + 1] as usize]
            .iter()
            .map(|&w| w as usize)
            .filter(|&w| depths[w] == level + 1)
            .map(|w| (1.0 + dependencies[w].get()) / paths[w])
            .sum();
        let dependency = paths[v] * sum;
        dependencies[v].set(dependency);
        *centrality += dependency;
    }
}

/// The size of a warp's table of labels, which must exceed every degree.
const LABEL_SLOTS: usize = 128;

/// Gives each vertex the label that weighs most among its neighbours, or the least of several such.
/// A warp takes a vertex, and adds up the weights in a hash table in shared memory.
#[dx_global(block = 256)]
pub fn label_propagation(
    starts: &[u32],
    targets: &[u32],
    weights: &[u32],
    labels: &[u32],
    out: &[DxCell<u32>],
) {
    const EMPTY: u32 = u32::MAX;

    let keys = dx_shared!([DxAtomic<u32>; 8 * LABEL_SLOTS]);
    let totals = dx_shared!([DxAtomic<u32>; 8 * LABEL_SLOTS]);
    let (v, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if v >= labels.len() {
        return;
    }
    let table = dx_thread_idx_x!() / 32 * LABEL_SLOTS;
    for slot in (lane..LABEL_SLOTS).step_by(32) {
        keys[table + slot].store(EMPTY);
        totals[table + slot].store(0);
    }
    warp::sync(warp::ALL);

    for edge in (starts[v] as usize + lane..starts[v + 1] as usize).step_by(32) {
        let label = labels[targets[edge] as usize];
        let mut slot = (label.wrapping_mul(0x9e37_79b1) >> 16) as usize % LABEL_SLOTS;
        while keys[table + slot].compare_exchange(EMPTY, label).is_err_and(|key| key != label) {
            slot = (slot + 1) % LABEL_SLOTS;
        }
        totals[table + slot].fetch_add(weights[edge]);
    }
    warp::sync(warp::ALL);

    // The weight goes above the inverted label, so the largest number wins and an empty slot is 0.
    let mut best = 0;
    for slot in (lane..LABEL_SLOTS).step_by(32) {
        let (total, key) = (totals[table + slot].load(), keys[table + slot].load());
        best = best.max(u64::from(total) << 32 | u64::from(!key));
    }
    let best = warp::reduce(warp::ALL, best, u64::max);
    if lane == 0 {
        out[v].set(if best == 0 { labels[v] } else { !(best as u32) });
    }
}

/// Finds the loss of connectionist temporal classification, with a block for each sequence and a
/// thread for each label and each blank around them. `scores` holds log-probabilities, class 0 is
/// the blank, and a sequence has from 1 to 127 labels.
#[dx_global(block = 256)]
pub fn ctc_loss(
    frames: usize,
    classes: usize,
    starts: &[u32],
    labels: &[u32],
    scores: &[f32],
    out: &[DxCell<f32>],
) {
    const NEVER: f32 = f32::NEG_INFINITY;

    let alpha = dx_shared!([[f32; 256]; 2]);
    let (sequence, s) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let labels = &labels[starts[sequence] as usize..starts[sequence + 1] as usize];
    let scores = &scores[sequence * frames * classes..];
    let states = 2 * labels.len() + 1;
    let is_label = s < states && s % 2 == 1;
    let class = if is_label { labels[s / 2] as usize } else { 0 };
    let may_skip = is_label && s >= 3 && labels[s / 2] != labels[s / 2 - 1];

    alpha[0][s].set(if s < 2 { scores[class] } else { NEVER });
    dx_syncthreads!();
    for frame in 1..frames {
        let (before, now) = (&alpha[(frame - 1) % 2], &alpha[frame % 2]);
        if s < states {
            let stay = before[s].get();
            let advance = if s > 0 { before[s - 1].get() } else { NEVER };
            let skip = if may_skip { before[s - 2].get() } else { NEVER };
            let top = stay.max(advance).max(skip);
            now[s].set(if top == NEVER {
                NEVER
            } else {
                let sum = (stay - top).exp() + (advance - top).exp() + (skip - top).exp();
                top + sum.ln() + scores[frame * classes + class]
            });
        }
        dx_syncthreads!();
    }
    if s == 0 {
        let last = &alpha[(frames - 1) % 2];
        let (blank, label) = (last[states - 1].get(), last[states - 2].get());
        let top = blank.max(label);
        out[sequence].set(-(top + ((blank - top).exp() + (label - top).exp()).ln()));
    }
}

/// Finds the gradient of the weights of a depthwise convolution of square images, which are padded
/// by half a window. A block takes one weight: the grid has the taps along x and the channels along
/// y.
#[dx_global(block = 256)]
pub fn depthwise_gradient(
    batch: usize,
    side: usize,
    window: usize,
    stride: usize,
    inputs: &[f16],
    upstream: &[f16],
    out: &[DxCell<f32>],
) {
    let (t, tap, channel) = (dx_thread_idx_x!(), dx_block_idx_x!(), dx_block_idx_y!());
    let (channels, pad, out_side) = (dx_grid_dim_y!(), window / 2, side.div_ceil(stride));
    let (down, across, area) = (tap / window, tap % window, out_side * out_side);

    let mut sum = 0.0;
    for sample in 0..batch {
        let plane = sample * channels + channel;
        for i in (t..area).step_by(256) {
            let (y, x) = (i / out_side * stride + down, i % out_side * stride + across);
            if y >= pad && y < side + pad && x >= pad && x < side + pad {
                let input = inputs[(plane * side + y - pad) * side + x - pad];
                sum += input.to_f32() * upstream[plane * area + i].to_f32();
            }
        }
    }
    let sum = block::reduce(sum, |a, b| a + b);
    if t == 0 {
        out[channel * window * window + tap].set(sum);
    }
}
