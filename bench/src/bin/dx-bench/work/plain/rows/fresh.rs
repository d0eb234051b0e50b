//! More kernels that were written without sight of dx's compiler or of the other kernels.

use fastrand::Rng;
use glam::{UVec4, Vec2, Vec3, Vec4};
use half::f16;

use super::kernels::fresh::{self, TILE};
use crate::work::plain::prelude::*;

rows![
    seismic_wave,
    weno_advection,
    conjugate_gradient,
    lomb_scargle,
    demosaic,
    distance_transform,
    ising_sweep,
    boris_push,
    neo_hookean,
    splat_tiles,
    levinson_durbin,
    local_response,
];

/// The position of node `i` in a cubic grid with `side` nodes along each axis.
fn grid_node(i: usize, side: usize) -> Vec3 {
    Vec3::new((i % side) as f32, (i / side % side) as f32, (i / (side * side)) as f32)
}

fn seismic_wave(on: &Trial) -> Result<Times> {
    let [nx, ny, nz] = on.sizes([512, 512, 128], [45, 19, 13]);
    let n = nx * ny * nz;
    // These are the central differences of the eighth order for a second derivative.
    let weights = on.upload(&[-205.0f32 / 72.0, 1.6, -0.2, 8.0 / 315.0, -1.0 / 560.0])?;
    let (courant, now) = (on.floats(n, 0.2..0.4)?, on.floats(n, -1.0..1.0)?);
    let (field, sizes) = (on.in_place(on.floats(n, -1.0..1.0)?, 1e-5)?, [weights.len()]);
    race!(on, pixels(nx, ny), fresh::seismic_wave(nx, ny, nz, weights, courant, now, field), sizes)
}

fn weno_advection(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([4096, 4096], [45, 19]);
    // A wide vortex, so that neighbouring cells nearly always have the same upwind side.
    let u = on.table(w * h, |i, _| 0.4 - 0.8 * (i / w) as f64 / h as f64)?;
    let v = on.table(w * h, |i, _| 0.8 * (i % w) as f64 / w as f64 - 0.4)?;
    let (level, out) = (on.doubles(w * h, -1.0..1.0)?, on.output::<f64>(w * h, 1e-10)?.rows(w));
    race!(on, pixels(w, h), fresh::weno_advection(u, v, level, out), [w, h])
}

fn conjugate_gradient(on: &Trial) -> Result<Times> {
    let [count, n, bands, iterations] = on.sizes([2500, 1000, 5, 16], [3, 301, 3, 5]);
    // The diagonal dominates, so each matrix is positive definite and rounding errors stay small.
    let matrices = on.table(count * bands * n, |i, rng| {
        if (i / n).is_multiple_of(bands) { 4.1 + rng.f32() } else { -0.5 * rng.f32() }
    })?;
    let (rhs, out) = (on.floats(count * n, -1.0..1.0)?, on.output::<f32>(count * n, 1e-4)?);
    let shape = blocks(count);
    race!(on, shape, fresh::conjugate_gradient(n, bands, iterations, matrices, rhs, out), [])
}

fn lomb_scargle(on: &Trial) -> Result<Times> {
    let [count, stars] = on.sizes([4000, 256], [301, 3]);
    let frequencies = on.table(count, |i, _| 0.5 + 6.0 * i as f32 / count as f32)?;
    let starts = on.starts(stars, 100..=300);
    let (samples, starts) = (starts[stars] as usize, on.upload(&starts)?);
    // The times span several of the longest periods, so neither norm comes near zero.
    let (times, fluxes) = (on.floats(samples, 0.0..50.0)?, on.floats(samples, -1.0..1.0)?);
    let power = on.output::<f32>(stars * count, 2e-4)?.rows(count);
    let shape = Shape::cover([count, stars], [256, 1]);
    race!(on, shape, fresh::lomb_scargle(frequencies, starts, times, fluxes, power), [count, stars])
}

fn demosaic(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 5464], [45, 19]);
    let (raw, image) = (on.random(w * h, |rng| rng.u8(..))?, on.output::<u32>(w * h, EXACT)?);
    let image = image.rows(w);
    race!(on, pixels(w, h), fresh::demosaic(raw, image), [w, h])
}

fn distance_transform(on: &Trial) -> Result<Times> {
    let [w, h, farthest] = on.sizes([4096, 2160, 2000], [45, 19, 200]);
    // At the full size, a search ends after about 30 steps.
    let (vertical, out) = (on.indices(w * h, farthest)?, on.output::<f32>(w * h, 1e-6)?.rows(w));
    race!(on, pixels(w, h), fresh::distance_transform(vertical, out), [w, h])
}

fn ising_sweep(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([6000, 12_000], [45, 18]);
    let (colour, seed, beta) = (1usize, 2025u32, 0.44);
    // The chances are integers, so both sides flip the same spins. The cast saturates at certainty.
    let thresholds = on.table(5, |aligned, _| {
        (f64::from(u32::MAX) * f64::exp(-4.0 * beta * (aligned as f64 - 2.0))) as u32
    })?;
    let others = on.random(w * h, |rng| rng.u8(..2))?;
    let spins = on.in_place(on.random(w * h, |rng| rng.u8(..2))?, EXACT)?.rows(w);
    race!(on, pixels(w, h), fresh::ising_sweep(colour, seed, thresholds, others, spins), [w, h])
}

fn boris_push(on: &Trial) -> Result<Times> {
    let [side, per_cell, steps] = on.sizes([48, 16, 8], [5, 3, 3]);
    let (cells, dt) = (side.pow(3), 0.05f32);
    let n = cells * per_cell;
    let vector = |rng: &mut Rng| 2.0 * in_unit_cube(rng) - 1.0;
    let (electric, magnetic) = (on.random(cells, vector)?, on.random(cells, vector)?);
    // The particles are sorted by cell. The interpolated fields are continuous, so it does no harm
    // if rounding puts a particle in the next cell.
    let positions = on.table(n, |i, rng| grid_node(i / per_cell, side) + in_unit_cube(rng))?;
    let positions = on.in_place(positions, 1e-5)?;
    let velocities = on.in_place(on.random(n, vector)?, 2e-4)?;
    race!(
        on,
        Shape::line(n),
        fresh::boris_push(side, steps, dt, electric, magnetic, positions, velocities),
        [n]
    )
}

fn neo_hookean(on: &Trial) -> Result<Times> {
    let [side] = on.sizes([88], [5]);
    let (mu, lambda, cubes) = (1.0f32, 2.5f32, side - 1);
    let (nodes, n) = (side.pow(3), 6 * cubes.pow(3));
    // A cube has a tetrahedron for each path along three edges between two opposite corners.
    let [x, y, z] = [1, side, side * side].map(|stride| stride as u32);
    let paths = [(x, y), (x, z), (y, x), (y, z), (z, x), (z, y)];
    let tetrahedra = on.table(n, |i, _| {
        let (cube, (first, second)) = (i / 6, paths[i % 6]);
        let row = cube / (cubes * cubes) * side + cube / cubes % cubes;
        let corner = (row * side + cube % cubes) as u32;
        UVec4::new(corner, corner + first, corner + first + second, corner + x + y + z)
    })?;
    // The nodes move too little to turn a tetrahedron inside out.
    let rest = on.table(nodes, |i, _| grid_node(i, side))?;
    let deformed = on.table(nodes, |i, rng| grid_node(i, side) + 0.15 * in_unit_cube(rng))?;
    let forces = on.in_place(on.random(3 * nodes, |_| 0.0f32)?, 1e-4)?;
    let shape = Shape::line(n);
    race!(on, shape, fresh::neo_hookean(mu, lambda, tetrahedra, rest, deformed, forces), [n])
}

fn splat_tiles(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([1920, 1080], [45, 19]);
    let shape = Shape::cover([w, h], [TILE, TILE]);
    let [across, down] = shape.grid;
    let starts = on.starts(across * down, 50..=350);
    let n = starts[across * down] as usize;
    // Each splat lies in its tile, or up to four pixels outside it.
    let mut centres = Vec::with_capacity(n);
    for (tile, ends) in starts.windows(2).enumerate() {
        let mut rng = on.rng.borrow_mut();
        let mut near = |index: usize| (index * TILE) as f32 - 4.0 + (TILE + 8) as f32 * rng.f32();
        let splats = ends[0]..ends[1];
        centres.extend(splats.map(|_| Vec2::new(near(tile % across), near(tile / across))));
    }
    let (starts, centres) = (on.upload(&starts)?, on.upload(&centres)?);
    // Every inverse covariance is positive definite.
    let (low, range) = (Vec4::new(0.06, -0.05, 0.06, 0.05), Vec4::new(0.14, 0.1, 0.14, 0.45));
    let conics = on.random(n, |rng| low + range * in_unit_cube(rng).extend(rng.f32()))?;
    // Rounding can give a nearly opaque pixel one more splat, which adds less than 1e-4.
    let (colours, image) = (on.random(n, in_unit_cube)?, on.output::<Vec3>(w * h, 5e-4)?);
    race!(on, shape, fresh::splat_tiles(w, h, starts, centres, conics, colours, image), [])
}

fn levinson_durbin(on: &Trial) -> Result<Times> {
    let [frames, order] = on.sizes([750_000, 24], [301, 7]);
    // The correlations are so weak that each Toeplitz matrix is diagonally dominant.
    let lags = on.floats(order * frames, -0.02..0.02)?;
    let out = on.output::<f32>(order * frames, 1e-4)?;
    race!(on, Shape::line(frames), fresh::levinson_durbin(frames, order, lags, out), [])
}

fn local_response(on: &Trial) -> Result<Times> {
    let [images, channels, area, radius] = on.sizes([192, 96, 55 * 55, 2], [2, 7, 301, 2]);
    let (alpha, beta, n) = (0.02f32, 0.75f32, images * channels * area);
    let (x, out) = (on.halves(n, 0.0..6.0)?, on.output::<f16>(n, 2e-3)?);
    let shape = Shape::cover([area, images], [256, 1]);
    race!(on, shape, fresh::local_response(channels, area, radius, alpha, beta, x, out), [])
}
