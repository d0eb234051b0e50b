//! Kernels from many domains.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::Vec2;
use half::f16;

use super::kernels::assorted;
use crate::work::plain::prelude::*;

rows![
    fir_decimate,
    gram_schmidt,
    nonlocal_means,
    backproject,
    nearest_eight,
    pendulum_rk4,
    embedding_bag,
    srad,
    clenshaw,
    pair_counts,
    jaccard,
    hmm_forward,
];

fn fir_decimate(on: &Trial) -> Result<Times> {
    let [n, count, factor] = on.sizes([1 << 22, 127, 3], [700, 21, 3]);
    let (taps, signal) = (on.floats(count, -1.0..1.0)?, on.floats(n * factor + count, -1.0..1.0)?);
    let out = on.output::<f32>(n, 1e-4)?;
    race!(on, Shape::line(n), assorted::fir_decimate(factor, taps, signal, out), [count, n])
}

fn gram_schmidt(on: &Trial) -> Result<Times> {
    let [n, dim, count] = on.sizes([4096, 2000, 32], [5, 300, 7]);
    // Long random rows of this size are nearly orthonormal.
    let size = (3.0 / dim as f32).sqrt();
    let basis = on.floats(count * dim, -size..size)?;
    let vectors = on.in_place(on.floats(n * dim, -1.0..1.0)?, 1e-4)?;
    race!(on, blocks(n), assorted::gram_schmidt(dim, basis, vectors), [count])
}

fn nonlocal_means(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([1024, 768], [45, 19]);
    let (search, patch, falloff) = (3i32, 2i32, 0.5f32);
    let (image, out) = (on.floats(w * h, 0.0..1.0)?, on.output::<f32>(w * h, 1e-3)?.rows(w));
    race!(on, pixels(w, h), assorted::nonlocal_means(search, patch, falloff, image, out), [w, h])
}

fn backproject(on: &Trial) -> Result<Times> {
    let [w, h, views, bins] = on.sizes([1024, 1024, 360, 1280], [75, 45, 21, 80]);
    let directions = on.table(views, |i, _| Vec2::from_angle(PI * i as f32 / views as f32))?;
    let sinogram = on.floats(views * bins, 0.0..1.0)?;
    let out = on.output::<f32>(w * h, 1e-3)?.rows(w);
    race!(on, pixels(w, h), assorted::backproject(bins, directions, sinogram, out), [views, w, h])
}

fn nearest_eight(on: &Trial) -> Result<Times> {
    let [n, count] = on.sizes([1 << 17, 2000], [300, 45]);
    let (points, queries) = (on.random(count, in_unit_cube)?, on.random(n, in_unit_cube)?);
    let out = on.output::<f32>(n, 1e-3)?;
    race!(on, Shape::line(n), assorted::nearest_eight(points, queries, out), [count, n])
}

fn pendulum_rk4(on: &Trial) -> Result<Times> {
    let [n, steps] = on.sizes([1 << 19, 150], [300, 21]);
    let (dt, damping) = (0.05f32, 0.1f32);
    // None has the energy to come near the top, where errors would grow.
    let start = |rng: &mut Rng| Vec2::new(3.0 * rng.f32() - 1.5, 2.0 * rng.f32() - 1.0);
    let states = on.in_place(on.random(n, start)?, 1e-3)?;
    race!(on, Shape::line(n), assorted::pendulum_rk4(steps, dt, damping, states), [n])
}

fn embedding_bag(on: &Trial) -> Result<Times> {
    let [bags, words, dim] = on.sizes([1 << 16, 100_000, 128], [21, 50, 45]);
    let starts = on.starts(bags, 8..=40);
    let (ids, starts) = (on.indices(starts[bags] as usize, words)?, on.upload(&starts)?);
    let (table, out) = (on.halves(words * dim, -1.0..1.0)?, on.output::<f16>(bags * dim, 2e-3)?);
    race!(on, warps(bags), assorted::embedding_bag(dim, starts, ids, table, out), [bags])
}

fn srad(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 4096], [75, 45]);
    let speckle = 0.1f32;
    let (image, out) = (on.floats(w * h, 1.0..2.7)?, on.output::<f32>(w * h, 1e-3)?.rows(w));
    race!(on, pixels(w, h), assorted::srad(speckle, image, out), [w, h])
}

fn clenshaw(on: &Trial) -> Result<Times> {
    let [n, terms] = on.sizes([1 << 22, 400], [700, 21]);
    let (series, x) = (on.doubles(terms, -1.0..1.0)?, on.doubles(n, -1.0..1.0)?);
    let out = on.output::<f64>(n, 1e-9)?;
    race!(on, Shape::line(n), assorted::clenshaw(series, x, out), [terms, n])
}

fn pair_counts(on: &Trial) -> Result<Times> {
    let [n, count] = on.sizes([1 << 17, 2000], [700, 600]);
    let scale = 64.0f32;
    let (centres, points) = (on.random(n, in_unit_cube)?, on.random(count, in_unit_cube)?);
    // Rounding moves a few pairs into the next shell.
    let counts = on.in_place(on.upload(&[0u32; 64])?, 1e-3)?;
    race!(on, Shape::line(n), assorted::pair_counts(scale, centres, points, counts), [n, count])
}

fn jaccard(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1 << 17], [203]);
    let starts = on.starts(n, 8..=40);
    // A list rises through the 160 vertices around its own, so that neighbours' lists overlap.
    let mut neighbours = Vec::new();
    for vertex in 0..n {
        let mut next = vertex.saturating_sub(80).min(n - 161) as u32;
        for _ in starts[vertex]..starts[vertex + 1] {
            next += on.rng.borrow_mut().u32(1..=4);
            neighbours.push(next);
        }
    }
    let (starts, neighbours) = (on.upload(&starts)?, on.upload(&neighbours)?);
    let out = on.output::<f32>(n, 1e-3)?;
    race!(on, warps(n), assorted::jaccard(starts, neighbours, out), [n])
}

fn hmm_forward(on: &Trial) -> Result<Times> {
    let [n, states, length] = on.sizes([4096, 60, 64], [5, 45, 9]);
    let transition = on.floats(states * states, 0.0..2.0 / states as f32)?;
    let emission = on.floats(8 * states, 0.0..0.25)?;
    let (symbols, out) = (on.random(n * length, |rng| rng.u8(..8))?, on.output::<f32>(n, 1e-3)?);
    let shape = Shape::cover([64 * n, 1], [64, 1]);
    race!(on, shape, assorted::hmm_forward(states, length, transition, emission, symbols, out), [])
}
