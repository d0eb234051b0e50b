//! A mixed set of kernels that were written without sight of dx's compiler or of the other kernels.

use std::collections::VecDeque;

use fastrand::Rng;
use glam::Vec3;

use super::kernels::mixed::{self, Arrhenius, Reaction};
use crate::work::plain::prelude::*;

rows![
    grid_to_particles,
    reaction_rates,
    characteristic_rays,
    equalise_tiles,
    wavelet_lifting,
    ssim_window,
    romberg_integrals,
    nurbs_curve,
    brandes_dependency,
    label_propagation,
    ctc_loss,
    depthwise_gradient,
];

fn grid_to_particles(on: &Trial) -> Result<Times> {
    let [cells, per_cell] = on.sizes([92, 8], [5, 3]);
    // The particles are sorted by cell, and stay a cell away from the faces of the grid.
    let (side, n, dt) = (cells + 3, cells.pow(3) * per_cell, 0.1f32);
    let grid = on.random(side.pow(3), |rng| in_unit_cube(rng) - 0.5)?;
    let points = on.table(n, |p, rng| {
        let cell = p / per_cell;
        let (x, y, z) = (cell % cells, cell / cells % cells, cell / cells / cells);
        Vec3::new(x as f32, y as f32, z as f32) + 1.0 + in_unit_cube(rng)
    })?;
    let (points, speeds) = (on.in_place(points, 1e-6)?, on.output::<Vec3>(n, 1e-4)?);
    let strains = on.in_place(on.random(3 * n, |rng| in_unit_cube(rng) - 0.5)?, 1e-4)?;
    let shape = Shape::line(n);
    race!(on, shape, mixed::grid_to_particles(side, dt, grid, points, speeds, strains), [n])
}

fn reaction_rates(on: &Trial) -> Result<Times> {
    let [cells, species, count] = on.sizes([300_000, 21, 84], [301, 5, 7]);
    let constant = |rng: &mut Rng| Arrhenius {
        factor: 1.0 + 9.0 * rng.f64(),
        power: rng.f64() - 0.5,
        activation: 8000.0 * rng.f64(),
    };
    let pair = |rng: &mut Rng| [(); 2].map(|()| rng.u32(..species as u32));
    let reactions = on.table(count, |_, rng| Reaction {
        forward: constant(rng),
        reverse: constant(rng),
        reactants: pair(rng),
        products: pair(rng),
    })?;
    let temperatures = on.doubles(cells, 900.0..2400.0)?;
    let amounts = on.doubles(species * cells, 0.0..1.0)?;
    let (out, shape) = (on.output::<f64>(species * cells, 1e-10)?, Shape::line(cells));
    let sizes = [count, cells];
    race!(on, shape, mixed::reaction_rates(species, reactions, temperatures, amounts, out), sizes)
}

fn characteristic_rays(on: &Trial) -> Result<Times> {
    let [groups, tracks, count] = on.sizes([32, 32_000, 50_000], [7, 19, 101]);
    let starts = on.starts(tracks, 60..=140);
    let segments = starts[tracks] as usize;
    let (starts, regions) = (on.upload(&starts)?, on.indices(segments, count)?);
    let lengths = on.floats(segments, 0.05..1.0)?;
    let opacities = on.floats(count * groups, 0.2..2.0)?;
    let sources = on.floats(count * groups, 0.0..1.0)?;
    let angular = on.in_place(on.floats(tracks * groups, 0.0..1.0)?, 1e-4)?.rows(groups);
    let scalar = on.in_place(on.floats(count * groups, 0.0..1.0)?, 1e-4)?;
    race!(
        on,
        pixels(groups, tracks),
        mixed::characteristic_rays(starts, regions, lengths, opacities, sources, angular, scalar),
        [groups, tracks]
    )
}

fn equalise_tiles(on: &Trial) -> Result<Times> {
    let [across, down, tile] = on.sizes([128, 128, 128], [3, 2, 45]);
    // The greys crowd around the middle, so the bins there are clipped.
    let (width, limit) = (across * tile, (2 * tile * tile / 256) as u32);
    let image = on.random(width * down * tile, |rng| 48 + rng.u8(..80) + rng.u8(..80))?;
    let out = on.output::<u8>(across * down * 256, EXACT)?;
    let shape = Shape::cover([256 * across, down], [256, 1]);
    race!(on, shape, mixed::equalise_tiles(width, tile, limit, image, out), [])
}

fn wavelet_lifting(on: &Trial) -> Result<Times> {
    let [width, height, levels] = on.sizes([3840, 8640, 4], [600, 3, 3]);
    let image = on.floats(width * height, -128.0..128.0)?;
    let out = on.output::<f32>(width * height, 1e-4)?;
    race!(on, blocks(height), mixed::wavelet_lifting(width, levels, image, out), [])
}

fn ssim_window(on: &Trial) -> Result<Times> {
    let [w, h, window] = on.sizes([2560, 1440, 11], [45, 19, 7]);
    let bell = |i: usize| (-(i.abs_diff(window / 2).pow(2) as f32) / 4.5).exp();
    let total: f32 = (0..window).map(bell).sum();
    let taps = on.table(window, |i, _| bell(i) / total)?;
    // Every window has a large variance, so little cancels when its mean is taken away.
    let greys = Vec::from_iter((0..w * h).map(|_| on.rng.borrow_mut().u8(..200)));
    let (a, b) = (on.upload(&greys)?, on.table(w * h, |i, rng| greys[i] + rng.u8(..56))?);
    let (out, shape) = (on.output::<f32>(w * h, 1e-4)?, Shape::cover([w, h], [16, 16]));
    race!(on, shape, mixed::ssim_window(w, h, taps, a, b, out), [window])
}

fn romberg_integrals(on: &Trial) -> Result<Times> {
    let [n, levels] = on.sizes([40_000, 11], [19, 8]);
    let (decays, frequencies) = (on.doubles(n, 0.2..2.0)?, on.doubles(n, 0.0..6.0)?);
    let (ends, out) = (on.doubles(n, 1.0..4.0)?, on.output::<f64>(n, 1e-11)?);
    race!(on, warps(n), mixed::romberg_integrals(levels, decays, frequencies, ends, out), [n])
}

fn nurbs_curve(on: &Trial) -> Result<Times> {
    let [n, count, degree] = on.sizes([6_000_000, 2000, 4], [1001, 19, 3]);
    // The knots are uneven but never close, and the times lie where the curve is defined.
    let knots = on.table(count + degree + 1, |i, rng| i as f32 + 0.5 * rng.f32())?;
    let controls = on.random(count, |rng| in_unit_cube(rng).extend(1.0) * (0.5 + rng.f32()))?;
    let (start, span) = (degree as f32 + 0.5, (count - degree - 1) as f32);
    let times = on.table(n, |i, _| start + span * i as f32 / n as f32)?;
    let (out, shape) = (on.output::<Vec3>(n, 1e-5)?, Shape::line(n));
    race!(on, shape, mixed::nurbs_curve(degree, knots, controls, times, out), [count, n])
}

/// The depth of each vertex below the first, and the number of shortest paths that reach it.
fn shortest_paths(starts: &[u32], targets: &[u32]) -> (Vec<u32>, Vec<f32>) {
    let n = starts.len() - 1;
    let (mut depths, mut paths) = (vec![u32::MAX; n], vec![0.0; n]);
    (depths[0], paths[0]) = (0, 1.0);
    let mut queue = VecDeque::from([0]);
    while let Some(v) = queue.pop_front() {
        for &w in &targets[starts[v] as usize..starts[v + 1] as usize] {
            let w = w as usize;
            if depths[w] == u32::MAX {
                depths[w] = depths[v] + 1;
                queue.push_back(w);
            }
            if depths[w] == depths[v] + 1 {
                paths[w] += paths[v];
            }
        }
    }
    (depths, paths)
}

fn brandes_dependency(on: &Trial) -> Result<Times> {
    let [n, level] = on.sizes([3_000_000, 5], [1001, 2]);
    let (starts, level) = (on.starts(n, 8..=24), level as u32);
    let targets = Vec::from_iter((0..starts[n]).map(|_| on.rng.borrow_mut().u32(..n as u32)));
    let (depths, paths) = shortest_paths(&starts, &targets);
    let (starts, targets) = (on.upload(&starts)?, on.upload(&targets)?);
    let (depths, paths) = (on.upload(&depths)?, on.upload(&paths)?);
    let dependencies = on.in_place(on.floats(n, 0.0..2.0)?, 1e-5)?;
    let centrality = on.in_place(on.floats(n, 0.0..10.0)?, 1e-5)?;
    race!(
        on,
        Shape::line(n),
        mixed::brandes_dependency(level, starts, targets, depths, paths, dependencies, centrality),
        [n]
    )
}

fn label_propagation(on: &Trial) -> Result<Times> {
    let [n, communities] = on.sizes([500_000, 200], [101, 30]);
    let starts = on.starts(n, 8..=88);
    let edges = starts[n] as usize;
    let (starts, targets) = (on.upload(&starts)?, on.indices(edges, n)?);
    let weights = on.random(edges, |rng| rng.u32(1..=10))?;
    // A community has the name of one of its vertices.
    let names = Vec::from_iter((0..communities).map(|_| on.rng.borrow_mut().u32(..n as u32)));
    let labels = on.random(n, |rng| names[rng.usize(..communities)])?;
    let out = on.output::<u32>(n, EXACT)?;
    race!(on, warps(n), mixed::label_propagation(starts, targets, weights, labels, out), [n])
}

fn ctc_loss(on: &Trial) -> Result<Times> {
    let [count, frames, classes, longest] = on.sizes([2048, 300, 32, 120], [3, 45, 7, 20]);
    // There are over two frames for each label, so every loss is finite.
    let starts = on.starts(count, longest as u32 / 3..=longest as u32);
    let labels = on.random(starts[count] as usize, |rng| rng.u32(1..classes as u32))?;
    let (starts, scores) = (on.upload(&starts)?, on.floats(count * frames * classes, -7.0..-2.0)?);
    let out = on.output::<f32>(count, 1e-5)?;
    race!(on, blocks(count), mixed::ctc_loss(frames, classes, starts, labels, scores, out), [])
}

fn depthwise_gradient(on: &Trial) -> Result<Times> {
    let [batch, channels, side, window, stride] = on.sizes([32, 144, 56, 3, 1], [2, 3, 37, 3, 2]);
    let (planes, taps) = (batch * channels, window * window);
    let inputs = on.halves(planes * side * side, -1.0..1.0)?;
    let upstream = on.halves(planes * side.div_ceil(stride).pow(2), -1.0..1.0)?;
    let out = on.output::<f32>(channels * taps, 1e-4)?;
    let shape = Shape::cover([256 * taps, channels], [256, 1]);
    race!(
        on,
        shape,
        mixed::depthwise_gradient(batch, side, window, stride, inputs, upstream, out),
        []
    )
}
