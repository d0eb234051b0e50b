//! Miscellaneous kernels that were written without sight of dx's compiler or of the other kernels.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{DVec2, Vec2, Vec3, Vec4};

use super::kernels::miscellany::{self, Garch, ORDER};
use crate::work::plain::prelude::*;

rows![
    born_radii,
    eddy_viscosity,
    vincenty_distances,
    dedisperse,
    time_warping,
    garch_likelihood,
    gicov_scores,
    ggx_prefilter,
    matrix_exponential,
    distillation_loss,
    chacha_cipher,
    mean_curvature,
];

fn born_radii(on: &Trial) -> Result<Times> {
    let [count, atoms] = on.sizes([2000, 200], [7, 43]);
    let (n, offset) = (count * atoms, 0.09f32);
    let (radii, scales) = (on.floats(atoms, 1.2..1.8)?, on.floats(atoms, 0.7..0.9)?);
    // The atoms stray from the sites of a lattice, so no two coincide.
    let poses = on.table(n, |i, rng| {
        let atom = i % atoms;
        let site = Vec3::from([atom % 6, atom / 6 % 6, atom / 36].map(|k| k as f32));
        2.6 * site + 1.2 * in_unit_cube(rng)
    })?;
    let (shape, out) = (Shape::line(n), on.output::<f32>(n, 5e-5)?);
    race!(on, shape, miscellany::born_radii(offset, radii, scales, poses, out), [atoms, n])
}

fn eddy_viscosity(on: &Trial) -> Result<Times> {
    let [nx, ny, nz] = on.sizes([320, 320, 256], [13, 9, 7]);
    let (n, spacing) = (nx * ny * nz, 0.05f32);
    let velocity = on.random(n, |rng| in_unit_cube(rng) - 0.5)?;
    let (shape, out) = (Shape::line(n), on.output::<f32>(n, 5e-5)?);
    race!(on, shape, miscellany::eddy_viscosity(nx, ny, nz, spacing, velocity, out), [n])
}

fn vincenty_distances(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([4_000_000], [301]);
    // No two places are nearly antipodal, where the iteration does not converge.
    let place = |rng: &mut Rng| DVec2::new(2.0 * rng.f64() - 1.0, 2.4 * rng.f64() - 1.2);
    let (max_steps, from, to) = (20u32, on.random(n, place)?, on.random(n, place)?);
    let out = on.output::<f64>(n, 1e-10)?;
    race!(on, Shape::line(n), miscellany::vincenty_distances(max_steps, from, to, out), [n])
}

fn dedisperse(on: &Trial) -> Result<Times> {
    let [times, trials, channels] = on.sizes([8192, 256, 256], [45, 11, 13]);
    let measures = on.table(trials, |trial, _| 2.0 * trial as f32)?;
    // The band falls from 1.5 to 1.2 GHz. Every delay is below two, which bounds the shifts.
    let delays = on.table(channels, |channel, _| {
        let frequency = 1.5 - 0.3 * channel as f32 / channels as f32;
        7.9 * (frequency.powi(-2) - 1.5f32.powi(-2))
    })?;
    let length = times + 4 * trials;
    let spectra = on.random(channels * length, |rng| rng.u8(..))?;
    let out = on.output::<u32>(trials * times, EXACT)?.rows(times);
    race!(
        on,
        pixels(times, trials),
        miscellany::dedisperse(length, measures, delays, spectra, out),
        [channels, times, trials]
    )
}

fn time_warping(on: &Trial) -> Result<Times> {
    let [n, len] = on.sizes([500_000, 30], [301, 11]);
    let query = on.table(len, |i, _| 1.4 * (TAU * i as f32 / len as f32).sin())?;
    let series = on.table(n + len - 1, |i, rng| (0.17 * i as f32).sin() + rng.f32() - 0.5)?;
    let out = on.output::<f32>(n, 2e-5)?;
    race!(on, Shape::line(n), miscellany::time_warping(query, series, out), [len, n])
}

fn garch_likelihood(on: &Trial) -> Result<Times> {
    let [candidates, assets, days] = on.sizes([512, 480, 375], [37, 9, 21]);
    // Every model is stationary.
    let models = on.random(candidates, |rng| Garch {
        omega: 2e-6 + 2e-5 * rng.f64(),
        alpha: 0.02 + 0.06 * rng.f64(),
        gamma: 0.1 * rng.f64(),
        beta: 0.7 + 0.15 * rng.f64(),
    })?;
    let returns = on.doubles(assets * days, -0.02..0.02)?;
    let out = on.output::<f64>(assets * candidates, 1e-11)?.rows(candidates);
    race!(
        on,
        pixels(candidates, assets),
        miscellany::garch_likelihood(days, models, returns, out),
        [candidates, assets]
    )
}

fn gicov_scores(on: &Trial) -> Result<Times> {
    let [w, h, circles, points] = on.sizes([640, 480, 7, 150], [45, 19, 3, 22]);
    let normal = |k: usize| Vec2::from_angle(TAU * k as f32 / points as f32);
    let normals = on.table(points, |k, _| normal(k))?;
    let offsets = on.table(circles * points, |i, _| {
        let radius = (8 + 2 * (i / points)) as f32;
        (radius * normal(i % points)).round().as_ivec2().to_array()
    })?;
    let gradients = on.random(w * h, |rng| 2.0 * Vec2::new(rng.f32(), rng.f32()) - 1.0)?;
    let out = on.output::<f32>(w * h, 1e-4)?.rows(w);
    race!(
        on,
        pixels(w, h),
        miscellany::gicov_scores(circles, normals, offsets, gradients, out),
        [points, w, h]
    )
}

fn ggx_prefilter(on: &Trial) -> Result<Times> {
    let [w, h, samples] = on.sizes([1024, 512, 64], [38, 19, 16]);
    let (samples, roughness) = (samples as u32, 0.5f32);
    // The panorama is smooth even at the poles, where rounding can move a sample a long way round.
    let panorama = on.table(w * h, |i, _| {
        let (phi, theta) = (TAU * (i % w) as f32 / w as f32, PI * (i / w) as f32 / (h - 1) as f32);
        let direction = (Vec2::from_angle(phi) * theta.sin()).extend(theta.cos());
        direction.map(|along| 1.0 + 0.8 * (5.0 * along).sin()).extend(1.0)
    })?;
    let out = on.output::<Vec4>(w * h, 1e-4)?.rows(w);
    race!(on, pixels(w, h), miscellany::ggx_prefilter(samples, roughness, panorama, out), [w, h])
}

fn matrix_exponential(on: &Trial) -> Result<Times> {
    let [count] = on.sizes([28_000], [3]);
    let (n, terms, squarings) = (count * ORDER * ORDER, 8u32, 4u32);
    let (matrices, out) = (on.floats(n, -0.5..0.5)?, on.output::<f32>(n, 1e-4)?);
    race!(on, blocks(count), miscellany::matrix_exponential(terms, squarings, matrices, out), [])
}

fn distillation_loss(on: &Trial) -> Result<Times> {
    let [tokens, classes] = on.sizes([4096, 32_000], [3, 601]);
    let (n, temperature) = (tokens * classes, 2.0f32);
    let (teacher, student) = (on.halves(n, -8.0..8.0)?, on.halves(n, -6.0..6.0)?);
    let out = on.output::<f32>(tokens, 5e-5)?;
    race!(
        on,
        blocks(tokens),
        miscellany::distillation_loss(classes, temperature, teacher, student, out),
        []
    )
}

fn chacha_cipher(on: &Trial) -> Result<Times> {
    let [count] = on.sizes([1_600_000], [301]);
    let (words, rounds) = (16 * count, 20u32);
    let word = |rng: &mut Rng| rng.u32(..);
    let (key, nonce, message) = (on.random(8, word)?, on.random(3, word)?, on.random(words, word)?);
    let (shape, out) = (Shape::line(count), on.output::<u32>(words, EXACT)?);
    race!(on, shape, miscellany::chacha_cipher(rounds, key, nonce, message, out), [words])
}

fn mean_curvature(on: &Trial) -> Result<Times> {
    const AROUND: [(usize, usize); 8] =
        [(2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0)];
    let [rings, sides] = on.sizes([8192, 960], [40, 8]);
    let n = rings * sides;
    // The mesh is a rough torus whose edges are about one unit long.
    let vertices = on.table(n, |i, rng| {
        let outward = Vec2::from_angle(TAU * (i / sides) as f32 / rings as f32);
        let radius = sides as f32 / TAU + 0.5 * (rng.f32() - 0.5);
        let section = radius * Vec2::from_angle(TAU * (i % sides) as f32 / sides as f32);
        (outward * (rings as f32 / TAU + section.x)).extend(section.y)
    })?;
    // The diagonals alternate, so a vertex has eight neighbours or four.
    let (mut starts, mut neighbours) = (vec![0u32], Vec::with_capacity(6 * n));
    for i in 0..n {
        let (ring, side) = (i / sides, i % sides);
        for (r, s) in AROUND.into_iter().step_by(1 + (ring + side) % 2) {
            let (r, s) = ((ring + rings + r - 1) % rings, (side + sides + s - 1) % sides);
            neighbours.push((r * sides + s) as u32);
        }
        starts.push(neighbours.len() as u32);
    }
    let (starts, neighbours) = (on.upload(&starts)?, on.upload(&neighbours)?);
    let out = on.output::<Vec3>(n, 5e-5)?;
    race!(on, Shape::line(n), miscellany::mean_curvature(starts, neighbours, vertices, out), [n])
}
