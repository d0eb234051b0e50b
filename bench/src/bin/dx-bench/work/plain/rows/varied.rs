//! Kernels written without sight of dx's compiler or of the other kernels.

use std::array;
use std::f32::consts::PI;
use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3, Vec4};
use half::f16;

use super::kernels::varied::{self, Orbit, STATES, TreeNode, UNCOLOURED};
use crate::work::plain::prelude::*;

rows![
    euler_fluxes,
    gravity_tiles,
    lanczos_shrink,
    lucas_kanade,
    hough_votes,
    gauss_jordan,
    kepler_velocity,
    sddmm_half,
    colouring_round,
    roi_align,
    mamba_recurrence,
    boosted_forest,
];

/// A point of the unit cube around the origin.
fn centred(rng: &mut Rng) -> Vec3 {
    in_unit_cube(rng) - 0.5
}

fn euler_fluxes(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([3_000_000], [700]);
    // A neighbour's number is near the cell's own, as in a sorted mesh. One face in 50 is a wall.
    let neighbours = on.table(4 * n, |i, rng| {
        if rng.u32(..50) == 0 { -1 } else { ((i + n - 64 + rng.usize(..=128)) % n) as i32 }
    })?;
    let (normals, momentum) = (on.random(4 * n, centred)?, on.random(n, centred)?);
    // The kinetic energy is at most 0.375, so every pressure is well above zero.
    let (density, energy) = (on.floats(n, 1.0..2.0)?, on.floats(n, 2.0..3.0)?);
    let (out, shape) = (on.output::<f32>(5 * n, 1e-4)?, Shape::line(n));
    race!(on, shape, varied::euler_fluxes(neighbours, normals, density, momentum, energy, out), [n])
}

fn gravity_tiles(on: &Trial) -> Result<Times> {
    let [n, count] = on.sizes([1 << 17, 3000], [300, 290]);
    let softening = 0.01f32;
    let bodies = on.random(count, |rng| centred(rng).extend(0.5 + rng.f32()))?;
    let (stars, out) = (on.random(n, centred)?, on.output::<Vec3>(n, 1e-4)?);
    let shape = blocks(n.div_ceil(256));
    race!(on, shape, varied::gravity_tiles(softening, bodies, stars, out), [count, n])
}

fn lanczos_shrink(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([768, 432], [38, 14]);
    // At this scale the ends of a window are exact, and no tap lies near its centre.
    let (width, height, scale) = (w * 5 / 2, h * 5 / 2, 2.5f32);
    let image = on.random(width * height, |rng| rng.u32(..).to_le_bytes())?;
    let out = on.output::<Vec4>(w * h, 1e-4)?.rows(w);
    race!(on, pixels(w, h), varied::lanczos_shrink(width, height, scale, image, out), [w, h])
}

fn lucas_kanade(on: &Trial) -> Result<Times> {
    let [w, h, radius] = on.sizes([1920, 1080, 4], [45, 19, 3]);
    // Noise has gradients in every direction, so no window's system is close to singular.
    let (before, after) = (on.floats(w * h, 0.0..1.0)?, on.floats(w * h, 0.0..1.0)?);
    let flow = on.output::<Vec2>(w * h, 1e-3)?.rows(w);
    race!(on, pixels(w, h), varied::lucas_kanade(radius, before, after, flow), [w, h])
}

fn hough_votes(on: &Trial) -> Result<Times> {
    let [angles, bins, count] = on.sizes([1440, 2000, 150_000], [7, 300, 700]);
    let normals = on.table(angles, |i, _| {
        (Vec2::from_angle(PI * i as f32 / angles as f32) * 16384.0).round().as_ivec2()
    })?;
    // Even a corner of this square is less than half of the bins away from the origin.
    let reach = bins as i32 / 3;
    let point = |rng: &mut Rng| IVec2::new(rng.i32(-reach..=reach), rng.i32(-reach..=reach));
    let (points, out) = (on.random(count, point)?, on.output::<u32>(angles * bins, EXACT)?);
    race!(on, blocks(angles), varied::hough_votes(bins, normals, points, out), [count])
}

fn gauss_jordan(on: &Trial) -> Result<Times> {
    let [count, n] = on.sizes([3000, 56], [3, 35]);
    let matrices = on.table(count * n * n, |i, rng| {
        let diagonal = if i / n % n == i % n { n as f32 } else { 0.0 };
        diagonal + 2.0 * rng.f32() - 1.0
    })?;
    let inverses = on.output::<f32>(count * n * n, 1e-4)?;
    let shape = Shape::cover([32 * count, 8], [32, 8]);
    race!(on, shape, varied::gauss_jordan(n, matrices, inverses), [])
}

fn kepler_velocity(on: &Trial) -> Result<Times> {
    let [n, count] = on.sizes([1 << 20, 9], [300, 3]);
    // Newton's method converges from the kernel's first guess at all of these eccentricities.
    let orbits = on.table(count, |_, rng| Orbit {
        period: 3.0 + 400.0 * rng.f64(),
        epoch: 100.0 * rng.f64(),
        eccentricity: 0.7 * rng.f64(),
        periastron: TAU * rng.f64(),
        amplitude: 1.0 + 50.0 * rng.f64(),
    })?;
    let (times, out) = (on.doubles(n, 0.0..3650.0)?, on.output::<f64>(n, 1e-9)?);
    race!(on, Shape::line(n), varied::kepler_velocity(orbits, times, out), [count, n])
}

fn sddmm_half(on: &Trial) -> Result<Times> {
    let [n, dim] = on.sizes([1 << 16, 128], [21, 45]);
    let starts = on.starts(n, 8..=40);
    let (entries, starts) = (starts[n] as usize, on.upload(&starts)?);
    let (columns, values) = (on.indices(entries, n)?, on.floats(entries, 0.5..1.5)?);
    let (left, right) = (on.halves(n * dim, -1.0..1.0)?, on.halves(n * dim, -1.0..1.0)?);
    let out = on.output::<f32>(entries, 1e-4)?;
    race!(on, warps(n), varied::sddmm_half(dim, starts, columns, values, left, right, out), [n])
}

fn colouring_round(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1 << 22], [700]);
    let starts = on.starts(n, 4..=20);
    let (edges, starts) = (on.indices(starts[n] as usize, n)?, on.upload(&starts)?);
    let ranks = on.random(n, |rng| rng.u32(..))?;
    // Earlier rounds have coloured two thirds of the vertices.
    let colours = on.random(n, |rng| if rng.u32(..3) == 0 { UNCOLOURED } else { rng.u32(..12) })?;
    let (next, waiting) = (on.output::<u32>(n, EXACT)?, on.in_place(on.upload(&[0u32])?, EXACT)?);
    let shape = Shape::line(n);
    race!(on, shape, varied::colouring_round(starts, edges, ranks, colours, next, waiting), [n])
}

fn roi_align(on: &Trial) -> Result<Times> {
    let [count, channels, h, w, side] = on.sizes([512, 256, 100, 152, 7], [9, 5, 19, 23, 3]);
    // No bin's size is near a whole number, where rounding could change the number of its samples.
    let span = |rng: &mut Rng, limit: usize| {
        let size = side as f32 * (rng.u32(..4) as f32 + 0.1 + 0.8 * rng.f32());
        let start = rng.f32() * (limit as f32 - size);
        (start, start + size)
    };
    let boxes = on.table(count, |_, rng| {
        let ((left, right), (top, bottom)) = (span(rng, w), span(rng, h));
        Vec4::new(left, top, right, bottom)
    })?;
    let n = count * channels * side * side;
    let (features, out) = (on.floats(channels * h * w, 0.0..1.0)?, on.output::<f32>(n, 1e-3)?);
    race!(on, Shape::line(n), varied::roi_align(channels, h, w, side, features, boxes, out), [n])
}

fn mamba_recurrence(on: &Trial) -> Result<Times> {
    let [sequences, length, channels] = on.sizes([48, 200, 2048], [2, 11, 150]);
    // Every rate is negative, so the states forget their rounding errors.
    let rates = on.table(channels, |_, rng| -> [f32; STATES] {
        array::from_fn(|s| -(s as f32 + 0.5 + rng.f32()))
    })?;
    let (weights, n) = (sequences * length * STATES, sequences * length * channels);
    let (b, c) = (on.floats(weights, -1.0..1.0)?, on.floats(weights, -1.0..1.0)?);
    let (deltas, x) = (on.halves(n, -4.0..0.0)?, on.halves(n, -1.0..1.0)?);
    let (out, shape) = (on.output::<f16>(n, 2e-3)?, Shape::cover([channels, sequences], [128, 1]));
    race!(on, shape, varied::mamba_recurrence(length, rates, b, c, deltas, x, out), [channels])
}

/// Gives the leaf `at` up to `depth` levels of random branches on `dim` features.
fn grow(nodes: &mut Vec<TreeNode>, at: usize, depth: usize, dim: usize, rng: &mut Rng) {
    if depth == 0 || rng.u32(..10) == 0 {
        return;
    }
    let children = nodes.len();
    nodes[at] =
        TreeNode { children: children as u32, feature: rng.u32(..dim as u32), value: rng.f32() };
    nodes.extend([leaf(rng), leaf(rng)]);
    grow(nodes, children, depth - 1, dim, rng);
    grow(nodes, children + 1, depth - 1, dim, rng);
}

/// A leaf with a small random score.
fn leaf(rng: &mut Rng) -> TreeNode {
    TreeNode { children: 0, feature: 0, value: 0.4 * rng.f32() - 0.2 }
}

fn boosted_forest(on: &Trial) -> Result<Times> {
    let [n, dim, trees, depth] = on.sizes([1 << 18, 28, 100, 8], [300, 7, 9, 5]);
    let (mut roots, mut nodes) = (Vec::new(), Vec::new());
    for _ in 0..trees {
        let (root, mut rng) = (nodes.len(), on.rng.borrow_mut());
        roots.push(root as u32);
        nodes.push(leaf(&mut rng));
        grow(&mut nodes, root, depth, dim, &mut rng);
    }
    let (roots, nodes) = (on.upload(&roots)?, on.upload(&nodes)?);
    // A branch compares two inputs, so rounding cannot turn it.
    let (samples, out) = (on.floats(n * dim, 0.0..1.0)?, on.output::<f32>(n, 1e-4)?);
    race!(on, Shape::line(n), varied::boosted_forest(dim, roots, nodes, samples, out), [trees, n])
}
