//! A medley of kernels that were written without sight of dx's compiler or of the other kernels.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};
use half::f16;

use super::kernels::medley::{self, Link, Market};
use crate::work::plain::prelude::*;

rows![
    biot_savart,
    chambolle_dual,
    variance_gamma,
    doitgen,
    goertzel_bank,
    motif_scan,
    sobol_points,
    walsh_rotation,
    arm_kinematics,
    rachford_rice,
    overlap_masks,
    sinkhorn_update,
];

fn biot_savart(on: &Trial) -> Result<Times> {
    let [n, count] = on.sizes([262_144, 577], [301, 38]);
    // The filament is a helix, like the wake of a rotor's tip.
    let nodes = on.table(count, |k, _| {
        Vec2::from_angle(0.15 * k as f32).extend(4.0 * k as f32 / count as f32 - 2.0)
    })?;
    let (radius, targets) = (0.05f32, on.random(n, |rng| 4.0 * in_unit_cube(rng) - 2.0)?);
    let out = on.output::<Vec3>(n, 1e-4)?;
    race!(on, Shape::line(n), medley::biot_savart(radius, nodes, targets, out), [count, n])
}

fn chambolle_dual(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 6144], [45, 19]);
    let (tau, fidelity, image) = (0.125f32, 8.0f32, on.floats(w * h, 0.0..1.0)?);
    let dual = on.random(w * h, |rng| Vec2::new(rng.f32(), rng.f32()) - 0.5)?;
    let out = on.output::<Vec2>(w * h, 2e-5)?.rows(w);
    race!(on, pixels(w, h), medley::chambolle_dual(tau, fidelity, image, dual, out), [w, h])
}

fn variance_gamma(on: &Trial) -> Result<Times> {
    let [w, h, terms] = on.sizes([128, 2560, 64], [37, 9, 24]);
    // Every strike lies well within the range of the expansion.
    let (terms, strikes) = (terms as u32, on.table(w, |x, _| 0.8 + 0.4 * x as f64 / w as f64)?);
    let markets = on.random(h, |rng| Market {
        sigma: 0.15 + 0.2 * rng.f64(),
        theta: -0.05 - 0.2 * rng.f64(),
        nu: 0.1 + 0.2 * rng.f64(),
        rate: 0.05 * rng.f64(),
        years: 0.5 + 1.5 * rng.f64(),
    })?;
    let out = on.output::<f64>(w * h, 1e-10)?.rows(w);
    race!(on, pixels(w, h), medley::variance_gamma(terms, strikes, markets, out), [w, h])
}

fn doitgen(on: &Trial) -> Result<Times> {
    let [planes, lines, n] = on.sizes([220, 250, 160], [5, 7, 13]);
    let len = planes * lines * n;
    let (tensor, basis) = (on.floats(len, -1.0..1.0)?, on.floats(n * n, -1.0..1.0)?);
    let out = on.output::<f32>(len, 2e-5)?;
    race!(on, Shape::line(len), medley::doitgen(n, tensor, basis, out), [len])
}

fn goertzel_bank(on: &Trial) -> Result<Times> {
    let [count, frames, len, hop] = on.sizes([64, 50_000, 400, 160], [37, 11, 45, 18]);
    // No tone is near zero or the Nyquist frequency, where the recurrence magnifies rounding.
    let tones = on.table(count, |k, _| 2.0 * (0.4 + 2.3 * k as f32 / count as f32).cos())?;
    let window = on.table(len, |k, _| 0.54 - 0.46 * (TAU * k as f32 / (len - 1) as f32).cos())?;
    let signal = on.floats((frames - 1) * hop + len, -1.0..1.0)?;
    let out = on.output::<f32>(frames * count, 1e-4)?.rows(count);
    race!(
        on,
        pixels(count, frames),
        medley::goertzel_bank(hop, tones, window, signal, out),
        [len, count, frames]
    )
}

fn motif_scan(on: &Trial) -> Result<Times> {
    const LONGEST: u32 = 20;
    let [n, motifs] = on.sizes([2_000_000, 32], [301, 5]);
    let starts = on.starts(motifs, 6..=LONGEST);
    let columns = starts[motifs] as usize;
    let weights = on.random(columns, |rng| [(); 4].map(|()| 4.0 * rng.f32() - 2.5))?;
    let genome = on.random(n + LONGEST as usize, |rng| rng.u8(..4))?;
    let (starts, out) = (on.upload(&starts)?, on.output::<f32>(n, 1e-5)?);
    race!(on, Shape::line(n), medley::motif_scan(starts, weights, genome, out), [motifs, n])
}

fn sobol_points(on: &Trial) -> Result<Times> {
    let [points, dimensions] = on.sizes([1_000_000, 48], [77, 11]);
    // Each direction is an odd number that has one bit more than the one before, aligned left.
    let directions = on.table(32 * dimensions, |i, rng| (rng.u32(..) | 1) << (31 - i % 32))?;
    let shifts = on.random(dimensions, |rng| rng.u32(..))?;
    let out = on.output::<f32>(dimensions * points, EXACT)?.rows(points);
    race!(
        on,
        pixels(points, dimensions),
        medley::sobol_points(directions, shifts, out),
        [points, dimensions]
    )
}

fn walsh_rotation(on: &Trial) -> Result<Times> {
    let [count, len] = on.sizes([14_000, 4096], [3, 1024]);
    let signs = on.random(len, |rng| if rng.bool() { 1.0f32 } else { -1.0 })?;
    let (rows, out) = (on.halves(count * len, -2.0..2.0)?, on.output::<f16>(count * len, 1e-3)?);
    race!(on, blocks(count), medley::walsh_rotation(signs, rows, out), [len])
}

fn arm_kinematics(on: &Trial) -> Result<Times> {
    let [poses, joints] = on.sizes([12_000_000, 7], [301, 6]);
    let links = on.random(joints, |rng| Link {
        axis: (in_unit_cube(rng) - 0.5).normalize(),
        offset: 0.3 * in_unit_cube(rng),
    })?;
    let (angles, out) = (on.floats(joints * poses, -PI..PI)?, on.output::<Vec3>(poses, 5e-5)?);
    race!(on, Shape::line(poses), medley::arm_kinematics(links, angles, out), [joints, poses])
}

fn rachford_rice(on: &Trial) -> Result<Times> {
    let [cells, components] = on.sizes([3_000_000, 8], [301, 5]);
    let amounts = on.doubles(components * cells, 0.05..1.0)?;
    let ratios = on.random(components * cells, |rng| (5.0 * rng.f64() - 2.5).exp())?;
    let out = on.output::<f64>(cells, 1e-10)?;
    race!(on, Shape::line(cells), medley::rachford_rice(components, amounts, ratios, out), [cells])
}

fn overlap_masks(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([26_000], [109]);
    let (words, threshold) = (n.div_ceil(32), 0.5f32);
    // The corners are whole numbers, so no rounding can flip a bit.
    let boxes = on.random(n, |rng| {
        let [x, y] = [rng.u32(..200), rng.u32(..200)];
        Vec4::from([x, y, x + rng.u32(40..160), y + rng.u32(40..160)].map(|edge| edge as f32))
    })?;
    let out = on.output::<u32>(words * n, EXACT)?.rows(n);
    race!(on, pixels(n, words), medley::overlap_masks(threshold, boxes, out), [n, words])
}

fn sinkhorn_update(on: &Trial) -> Result<Times> {
    let [rows, columns] = on.sizes([32_768, 4000], [11, 77]);
    let (epsilon, costs) = (0.05f32, on.floats(rows * columns, 0.0..1.0)?);
    let (potentials, out) = (on.floats(columns, -0.1..0.1)?, on.output::<f32>(rows, 2e-5)?);
    race!(
        on,
        warps(rows),
        medley::sinkhorn_update(epsilon, costs, potentials, out),
        [columns, rows]
    )
}
