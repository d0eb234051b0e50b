//! The latest kernels that were written without sight of dx's compiler or of the other kernels.

use glam::{Vec2, Vec3};

use super::kernels::latest::{self, DESCRIPTOR, DISPARITIES};
use crate::work::plain::prelude::*;

rows![
    kessler_rain,
    cloth_springs,
    semiglobal_paths,
    hog_descriptors,
    streamline_blur,
    incomplete_gamma,
    packed_symm,
    bsr_residual,
    ldpc_checks,
    gru_sequence,
    mixture_likelihood,
    minhash_sketch,
];

fn kessler_rain(on: &Trial) -> Result<Times> {
    let [columns, levels] = on.sizes([400_000, 60], [301, 7]);
    // The step is so short that no level loses all of its rain.
    let (n, dt) = (columns * levels, 5.0f32);
    let pressure = on.table(levels, |level, _| 1e5 - 5e4 * level as f32 / levels as f32)?;
    let field = |range| on.in_place(on.floats(n, range)?, 1e-4);
    let (heat, vapour) = (field(270.0..290.0)?, field(0.004..0.012)?);
    let (cloud, rain) = (field(0.0..0.002)?, field(0.0001..0.002)?);
    let (ground, shape) = (on.output::<f32>(columns, 1e-4)?, Shape::line(columns));
    let sizes = [levels, columns];
    race!(on, shape, latest::kessler_rain(dt, pressure, heat, vapour, cloud, rain, ground), sizes)
}

fn cloth_springs(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([1600, 1600], [23, 19]);
    let (n, dt) = (w * h, 0.005f32);
    // These springs and their opposites resist stretching, shearing and bending.
    let offsets = [(1isize, 0isize), (0, 1), (1, 1), (1, -1), (2, 0), (0, 2)];
    let (mut starts, mut others, mut rests) = (vec![0], Vec::new(), Vec::new());
    for i in 0..n {
        for (right, down) in offsets.into_iter().flat_map(|(x, y)| [(x, y), (-x, -y)]) {
            let (x, y) = ((i % w).wrapping_add_signed(right), (i / w).wrapping_add_signed(down));
            if x < w && y < h {
                others.push((y * w + x) as u32);
                rests.push(((right * right + down * down) as f32).sqrt());
            }
        }
        starts.push(others.len() as u32);
    }
    let (starts, others, rests) = (on.upload(&starts)?, on.upload(&others)?, on.upload(&rests)?);
    let node = |i: usize| Vec3::new((i % w) as f32, (i / w) as f32, 0.0);
    let points = on.table(n, |i, rng| node(i) + 0.3 * in_unit_cube(rng))?;
    let speeds = on.random(n, |rng| in_unit_cube(rng) - 0.5)?;
    let (out, shape) = (on.output::<Vec3>(n, 1e-4)?, Shape::line(n));
    race!(on, shape, latest::cloth_springs(dt, starts, others, rests, points, speeds, out), [n])
}

fn semiglobal_paths(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([1280, 4320], [45, 19]);
    // A path costs at most 32 more than a jump, so it fits in a byte.
    let (step, jump) = (3u32, 20u32);
    let signatures = || on.random(w * h, |rng| rng.u32(..));
    let (left, right) = (signatures()?, signatures()?);
    let out = on.output::<u8>(w * h * DISPARITIES, EXACT)?;
    race!(on, warps(h), latest::semiglobal_paths(w, h, step, jump, left, right, out), [])
}

fn hog_descriptors(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([5120, 4096], [45, 27]);
    let image = on.random(w * h, |rng| rng.u8(..))?;
    let out = on.output::<f32>(w.div_ceil(16) * h.div_ceil(16) * DESCRIPTOR, 1e-4)?;
    race!(on, Shape::cover([w, h], [16, 16]), latest::hog_descriptors(w, h, image, out), [])
}

fn streamline_blur(on: &Trial) -> Result<Times> {
    let [w, h, steps] = on.sizes([1920, 1080, 18], [45, 19, 5]);
    // The flow is smooth and nowhere at rest, so rounding moves a streamline only a little.
    let flow = on.table(w * h, |i, _| {
        let (x, y) = ((i % w) as f32, (i / w) as f32);
        Vec2::new(1.5 + (0.02 * y).sin(), 2.0 * (0.015 * x).cos())
    })?;
    let (noise, out) = (on.floats(w * h, 0.0..1.0)?, on.output::<f32>(w * h, 1e-3)?.rows(w));
    race!(on, pixels(w, h), latest::streamline_blur(steps, flow, noise, out), [w, h])
}

fn incomplete_gamma(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([2_500_000], [1001]);
    let (a, x) = (on.doubles(n, 0.5..20.0)?, on.doubles(n, 0.1..30.0)?);
    let out = on.output::<f64>(n, 1e-10)?;
    race!(on, Shape::line(n), latest::incomplete_gamma(a, x, out), [n])
}

fn packed_symm(on: &Trial) -> Result<Times> {
    let [columns, n] = on.sizes([1024, 1000], [45, 37]);
    let (alpha, beta) = (1.5f32, 1.2f32);
    let (a, b) = (on.floats(n * (n + 1) / 2, -1.0..1.0)?, on.floats(n * columns, -1.0..1.0)?);
    let c = on.in_place(on.floats(n * columns, -1.0..1.0)?, 1e-4)?.rows(columns);
    race!(on, pixels(columns, n), latest::packed_symm(alpha, beta, a, b, c), [columns, n])
}

fn bsr_residual(on: &Trial) -> Result<Times> {
    let [rows, side] = on.sizes([400_000, 5], [101, 3]);
    let starts = on.starts(rows, 4..=10);
    let (n, entries) = (rows * side, starts[rows] as usize);
    // The blocks lie in a band, as they do when a mesh is well ordered.
    let columns =
        on.table(entries, |i, rng| ((i * rows / entries + rng.usize(..2000)) % rows) as u32)?;
    let (starts, values) = (on.upload(&starts)?, on.doubles(entries * side * side, -1.0..1.0)?);
    let (x, rhs) = (on.doubles(n, -1.0..1.0)?, on.doubles(n, -1.0..1.0)?);
    let out = on.output::<f64>(n, 1e-12)?;
    race!(on, Shape::line(n), latest::bsr_residual(side, starts, columns, values, x, rhs, out), [n])
}

fn ldpc_checks(on: &Trial) -> Result<Times> {
    let [frames, checks, bits] = on.sizes([2048, 4096, 8192], [45, 19, 41]);
    // A check has fewer than 32 edges, so their signs fit in a word.
    let starts = on.starts(checks, 6..=14);
    let edges = starts[checks] as usize;
    let (starts, variables) = (on.upload(&starts)?, on.indices(edges, bits)?);
    let beliefs = on.halves(bits * frames, -8.0..8.0)?;
    let messages = on.in_place(on.halves(edges * frames, -2.0..2.0)?, EXACT)?;
    let shape = pixels(frames, checks);
    race!(on, shape, latest::ldpc_checks(frames, checks, starts, variables, beliefs, messages), [])
}

fn gru_sequence(on: &Trial) -> Result<Times> {
    let [count, steps, hidden] = on.sizes([1024, 20, 128], [3, 5, 141]);
    // The weights are small, so the recurrence damps rounding errors.
    let weights = on.halves(3 * hidden * hidden, -0.1..0.1)?;
    let inputs = on.floats(count * steps * 3 * hidden, -1.0..1.0)?;
    let out = on.output::<f32>(count * steps * hidden, 1e-4)?;
    let shape = Shape::cover([128 * count, 1], [128, 1]);
    race!(on, shape, latest::gru_sequence(steps, hidden, weights, inputs, out), [])
}

fn mixture_likelihood(on: &Trial) -> Result<Times> {
    let [n, components, features] = on.sizes([400_000, 16, 12], [301, 3, 5]);
    let weights = on.floats(components, -6.0..-4.0)?;
    let means = on.floats(components * features, -1.0..1.0)?;
    let factors = on.table(components * features * features, |i, rng| {
        let on_diagonal = i / features % features == i % features;
        if on_diagonal { 1.0 + rng.f32() } else { 0.4 * rng.f32() - 0.2 }
    })?;
    let (points, out) = (on.floats(features * n, -1.0..1.0)?, on.output::<f32>(n, 1e-5)?);
    let (shape, sizes) = (Shape::line(n), [components, n]);
    race!(
        on,
        shape,
        latest::mixture_likelihood(features, weights, means, factors, points, out),
        sizes
    )
}

fn minhash_sketch(on: &Trial) -> Result<Times> {
    let [slots, count, shingle] = on.sizes([64, 6000, 5], [45, 19, 3]);
    let starts = on.starts(count, 200..=400);
    let text = on.random(starts[count] as usize, |rng| rng.u8(b'a'..=b'z'))?;
    let (seeds, starts) = (on.random(slots, |rng| rng.u32(..))?, on.upload(&starts)?);
    let (out, shape) = (on.output::<u32>(slots * count, EXACT)?.rows(slots), pixels(slots, count));
    race!(on, shape, latest::minhash_sketch(shingle, seeds, starts, text, out), [slots, count])
}
