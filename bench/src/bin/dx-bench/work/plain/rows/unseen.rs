//! Kernels written without sight of dx's compiler or of the other kernels.

use std::array;

use fastrand::Rng;
use glam::{UVec2, Vec2, Vec3, Vec4};
use half::f16;

use super::kernels::unseen::{self, EDGE, EnergyPoint, REACTIONS};
use crate::work::plain::prelude::*;

rows![
    shallow_water,
    neutron_lookup,
    spectral_element,
    volume_render,
    deriche_columns,
    template_match,
    sturm_bisection,
    householder_qr,
    sparse_mttkrp,
    node2vec_walks,
    group_norm_backward,
    int4_linear,
];

fn shallow_water(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([4096, 4096], [45, 19]);
    // The step is short enough that no cell comes near running dry.
    let (dt, spacing, roughness) = (0.02f32, 1.0f32, 0.05f32);
    let state = |rng: &mut Rng| Vec3::new(1.0 + rng.f32(), rng.f32() - 0.5, rng.f32() - 0.5);
    let (bed, old) = (on.floats(w * h, 0.0..0.2)?, on.random(w * h, state)?);
    let new = on.output::<Vec3>(w * h, 1e-5)?.rows(w);
    race!(on, pixels(w, h), unseen::shallow_water(dt, spacing, roughness, bed, old, new), [w, h])
}

fn neutron_lookup(on: &Trial) -> Result<Times> {
    let [n, kinds, points] = on.sizes([200_000, 68, 4000], [300, 7, 50]);
    let starts = on.starts(12, 4..=34);
    let (parts, starts) = (starts[12] as usize, on.upload(&starts)?);
    let (nuclides, amounts) = (on.indices(parts, kinds)?, on.doubles(parts, 0.1..1.0)?);
    // A table's energies rise strictly, and span those of all the neutrons.
    let tables = on.table(kinds * points, |i, rng| EnergyPoint {
        energy: ((i % points) as f64 + 0.8 * rng.f64()) / points as f64,
        sections: array::from_fn(|_| rng.f64()),
    })?;
    let (materials, energies) = (on.random(n, |rng| rng.u8(..12))?, on.doubles(n, 0.02..0.98)?);
    let out = on.output::<f64>(n * REACTIONS, 1e-12)?;
    race!(
        on,
        Shape::line(n),
        unseen::neutron_lookup(points, starts, nuclides, amounts, tables, materials, energies, out),
        [n]
    )
}

fn spectral_element(on: &Trial) -> Result<Times> {
    let [elements] = on.sizes([20_000], [3]);
    let n = elements * EDGE.pow(3);
    let derivative = on.doubles(EDGE * EDGE, -1.0..1.0)?;
    let (metrics, u) = (on.doubles(6 * n, 0.0..1.0)?, on.doubles(n, -1.0..1.0)?);
    let out = on.output::<f64>(n, 1e-12)?;
    let shape = Shape::cover([EDGE * elements, EDGE], [EDGE, EDGE]);
    race!(on, shape, unseen::spectral_element(derivative, metrics, u, out), [])
}

fn volume_render(on: &Trial) -> Result<Times> {
    let [w, h, side, entries] = on.sizes([1024, 768, 160, 32], [45, 19, 21, 9]);
    let (step, eye) = (1.0 / side as f32, Vec3::new(1.4, 1.2, -1.1));
    // The volume and the palette are smooth, so a sample that moves a little changes little.
    let wave = Vec::from_iter((0..side).map(|i| (11.0 * i as f32 / side as f32).sin()));
    let volume = on.table(side.pow(3), |i, _| {
        let (x, y, z) = (wave[i % side], wave[i / side % side], wave[i / (side * side)]);
        (128.0 + 42.0 * (x + y + z)) as u8
    })?;
    let palette = on.table(entries, |i, _| {
        let s = i as f32 / (entries - 1) as f32;
        Vec4::new(s, 4.0 * s * (1.0 - s), 1.0 - s, 12.0 * s * s)
    })?;
    // Rounding can give a nearly opaque ray one more step, which changes its colour slightly.
    let image = on.output::<Vec3>(w * h, 2e-3)?.with_outliers(0.002).rows(w);
    let sizes = [entries, w, h];
    race!(on, pixels(w, h), unseen::volume_render(side, step, eye, palette, volume, image), sizes)
}

fn deriche_columns(on: &Trial) -> Result<Times> {
    let [w, h, count] = on.sizes([640, 480, 96], [150, 19, 2]);
    let (alpha, n) = (0.5f32, count * w * h);
    let (frames, out) = (on.floats(n, 0.0..1.0)?, on.output::<f32>(n, 1e-4)?);
    let shape = Shape::cover([w, count], [128, 1]);
    race!(on, shape, unseen::deriche_columns(w, h, alpha, frames, out), [])
}

fn template_match(on: &Trial) -> Result<Times> {
    let [w, h, side] = on.sizes([1900, 1060, 21], [45, 19, 5]);
    // Random numbers of this size have a mean near 0 and a norm near 1.
    let size = 3f32.sqrt() / side as f32;
    let pattern = on.floats(side * side, -size..size)?;
    // No window of noise is flat, so its spread is far above the kernel's threshold.
    let image = on.floats((w + side - 1) * (h + side - 1), 0.0..1.0)?;
    let scores = on.output::<f32>(w * h, 2e-4)?.rows(w);
    race!(on, pixels(w, h), unseen::template_match(side, pattern, image, scores), [w, h])
}

fn sturm_bisection(on: &Trial) -> Result<Times> {
    let [count, n] = on.sizes([1500, 120], [15, 21]);
    // No bound passes 4, so floats are much finer than the precision, and every search ends. A
    // count that rounding changes moves the result by no more than the precision.
    let (len, precision) = (count * n, 1e-5f32);
    let diagonals = on.floats(len, -2.0..2.0)?;
    let offs = on.table(len, |i, rng| if i % n == 0 { 0.0 } else { 0.2 + 0.8 * rng.f32() })?;
    let out = on.output::<f32>(len, 1e-4)?;
    race!(on, Shape::line(len), unseen::sturm_bisection(n, precision, diagonals, offs, out), [len])
}

fn householder_qr(on: &Trial) -> Result<Times> {
    let [count, rows, cols] = on.sizes([4096, 120, 30], [2, 45, 11]);
    // The diagonal stays far from zero, where rounding could turn the sign of a reflection.
    let matrices = on.table(count * rows * cols, |i, rng| {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        sign * (0.5 * rng.f32() + if i / cols % rows == i % cols { 8.0 } else { 0.0 })
    })?;
    let (matrices, taus) = (on.in_place(matrices, 1e-4)?, on.output::<f32>(count * cols, 1e-4)?);
    race!(on, blocks(count), unseen::householder_qr(rows, cols, matrices, taus), [])
}

fn sparse_mttkrp(on: &Trial) -> Result<Times> {
    let [n, side, rank] = on.sizes([1 << 19, 20_000, 48], [203, 21, 37]);
    // The fibres are in the order of their slices, each of which has several.
    let fibres = on.table(n, |i, rng| UVec2::new((i * side / n) as u32, rng.u32(..side as u32)))?;
    let starts = on.starts(n, 1..=15);
    let (entries, starts) = (starts[n] as usize, on.upload(&starts)?);
    let (depths, values) = (on.indices(entries, side)?, on.floats(entries, 0.5..1.5)?);
    let (b, c) = (on.floats(side * rank, -1.0..1.0)?, on.floats(side * rank, -1.0..1.0)?);
    let out = on.in_place(on.random(side * rank, |_| 0.0f32)?, 1e-4)?;
    race!(on, warps(n), unseen::sparse_mttkrp(rank, fibres, starts, depths, values, b, c, out), [n])
}

fn node2vec_walks(on: &Trial) -> Result<Times> {
    let [n, vertices, length] = on.sizes([1 << 18, 1 << 17, 20], [300, 500, 7]);
    // The random fractions are exact, so both sides accept the same candidates.
    let (seed, back, away) = (2024u32, 0.25f32, 0.6f32);
    let starts = on.starts(vertices, 8..=40);
    // No list is empty. Each is drawn from the vertices near its own, so that many lists overlap.
    let mut edges = Vec::new();
    for vertex in 0..vertices {
        let mut next = vertex + vertices - 100;
        for _ in starts[vertex]..starts[vertex + 1] {
            next += on.rng.borrow_mut().usize(1..=8);
            edges.push((next % vertices) as u32);
        }
        edges[starts[vertex] as usize..].sort_unstable();
    }
    let (starts, edges) = (on.upload(&starts)?, on.upload(&edges)?);
    let (sources, walks) = (on.indices(n, vertices)?, on.output::<u32>(length * n, EXACT)?);
    race!(
        on,
        Shape::line(n),
        unseen::node2vec_walks(length, seed, back, away, starts, edges, sources, walks),
        [n]
    )
}

fn group_norm_backward(on: &Trial) -> Result<Times> {
    let [samples, groups, channels, area] = on.sizes([64, 32, 10, 48 * 48], [2, 3, 3, 300]);
    let (count, n) = (samples * groups, samples * groups * channels * area);
    let gamma = on.floats(groups * channels, 0.5..1.5)?;
    // These are near the mean and the variance that the forward pass would have saved.
    let moments = on.random(count, |rng| Vec2::new(0.1 * rng.f32(), 0.3 + 0.1 * rng.f32()))?;
    let (x, dy) = (on.halves(n, -1.0..1.0)?, on.halves(n, -1.0..1.0)?);
    let (affine, out) = (on.output::<Vec2>(count * channels, 1e-4)?, on.output::<f16>(n, 2e-3)?);
    race!(
        on,
        blocks(count),
        unseen::group_norm_backward(groups, channels, area, gamma, moments, x, dy, affine, out),
        []
    )
}

fn int4_linear(on: &Trial) -> Result<Times> {
    let [rows, cols, group, tokens] = on.sizes([11_008, 4096, 128, 8], [21, 352, 32, 2]);
    let (weights, groups) = (on.random(rows * cols / 8, |rng| rng.u32(..))?, rows * cols / group);
    let (scales, zeros) =
        (on.halves(groups, 0.002..0.01)?, on.random(groups, |rng| rng.u8(6..10))?);
    let (x, out) = (on.halves(tokens * cols, -1.0..1.0)?, on.output::<f16>(tokens * rows, 2e-3)?);
    let shape = Shape::cover([32 * rows, tokens], [256, 1]);
    race!(on, shape, unseen::int4_linear(rows, cols, group, weights, scales, zeros, x, out), [])
}
