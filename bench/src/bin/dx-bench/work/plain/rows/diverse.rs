//! Diverse kernels that were written without sight of dx's compiler or of the other kernels.

use std::array;

use glam::{IVec2, Mat3, Vec2, Vec3};

use super::kernels::diverse::{self, Gantry, Gaussian, Metal};
use crate::work::plain::prelude::*;

rows![
    radial_return,
    electron_repulsion,
    dendrite_growth,
    siddon_projection,
    orb_descriptors,
    texture_blocks,
    jacobi_singular,
    montgomery_power,
    boruvka_edges,
    belief_messages,
    split_gains,
    field_factors,
];

fn radial_return(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([12_000_000], [301]);
    let (max_steps, metal_count) = (20u32, 6);
    // Stresses are in megapascals.
    let metals = on.table(metal_count, |_, rng| Metal {
        shear: 40e3 + 40e3 * rng.f32(),
        bulk: 100e3 + 60e3 * rng.f32(),
        strength: 150.0 + 150.0 * rng.f32(),
        saturation: 100.0 + 200.0 * rng.f32(),
        rate: 20.0 + 80.0 * rng.f32(),
    })?;
    let kinds = on.indices(n, metal_count)?;
    let gradients =
        on.random(n, |rng| Mat3::from_cols_array(&array::from_fn(|_| 4e-3 * (rng.f32() - 0.5))))?;
    let stresses = on.random(n, |rng| [(); 6].map(|()| 160.0 * (rng.f32() - 0.5)))?;
    let stresses = on.in_place(stresses, 1e-4)?;
    let plastic = on.in_place(on.floats(n, 0.0..0.02)?, 1e-4)?;
    race!(
        on,
        Shape::line(n),
        diverse::radial_return(max_steps, metals, kinds, gradients, stresses, plastic),
        [n]
    )
}

fn electron_repulsion(on: &Trial) -> Result<Times> {
    let [pairs] = on.sizes([1536], [37]);
    // An orbital has three primitives or one, and the pairs with the most products come first.
    let mut starts = vec![0u32];
    for pair in 0..pairs {
        starts.push(starts[pair] + [9, 3, 3, 1][4 * pair / pairs]);
    }
    let gaussians = on.table(starts[pairs] as usize, |_, rng| Gaussian {
        centre: 6.0 * in_unit_cube(rng).as_dvec3(),
        exponent: 0.2 * (4.0 * rng.f64()).exp(),
        weight: 0.1 + rng.f64(),
    })?;
    let bounds = on.table(pairs, |_, rng| (-12.0 * rng.f64()).exp())?;
    let (starts, density) = (on.upload(&starts)?, on.doubles(pairs, -0.5..1.0)?);
    let coulomb = on.output::<f64>(pairs, 1e-11)?;
    race!(
        on,
        blocks(pairs),
        diverse::electron_repulsion(starts, gaussians, bounds, density, coulomb),
        [pairs]
    )
}

fn dendrite_growth(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([5120, 4096], [45, 19]);
    let (phase, heat, folds) = (on.floats(w * h, 0.0..1.0)?, on.floats(w * h, 0.0..1.2)?, 6.0f32);
    let (next_phase, next_heat) = (on.output::<f32>(w * h, 1e-5)?, on.output::<f32>(w * h, 1e-5)?);
    race!(
        on,
        pixels(w, h),
        diverse::dendrite_growth(w, h, folds, phase, heat, next_phase, next_heat),
        []
    )
}

fn siddon_projection(on: &Trial) -> Result<Times> {
    let [side, views, w, h] = on.sizes([256, 3, 512, 512], [19, 3, 45, 14]);
    let (size, rows) = (side as f32, views * h);
    // The scanner circles the z axis, and no ray is parallel to a face.
    let gantries = on.table(views, |view, _| {
        let outward = Vec2::from_angle(0.41 + 0.83 * view as f32);
        let (across, down) = (outward.perp().extend(0.0), Vec3::Z);
        let (centre, outward) = (Vec3::splat(0.5 * size + 0.137), outward.extend(0.0));
        let (across, down) = (2.0 * size / w as f32 * across, 1.7 * size / h as f32 * down);
        let half_diagonal = 0.5 * ((w - 1) as f32 * across + (h - 1) as f32 * down);
        let corner = centre - 1.5 * size * outward - half_diagonal;
        Gantry { source: centre + 2.5 * size * outward, corner, across, down }
    })?;
    let volume = on.floats(side * side * side, 0.8..1.2)?;
    // Rounding adds up along a ray, and moves the crossings of one that grazes a face.
    let out = on.output::<f32>(w * rows, 5e-4)?.with_outliers(0.001).rows(w);
    let shape = pixels(w, rows);
    race!(on, shape, diverse::siddon_projection(side, h, gantries, volume, out), [w, rows])
}

fn orb_descriptors(on: &Trial) -> Result<Times> {
    let [n, w, h] = on.sizes([200_000, 3840, 2160], [67, 83, 61]);
    // However the pattern is turned, it stays within the margin.
    let (radius, words, margin) = (15i32, 8usize, 20);
    let pattern = on.table(32 * words, |_, rng| {
        [(); 2].map(|()| IVec2::new(rng.i32(-13..=13), rng.i32(-13..=13)).as_vec2())
    })?;
    // A detector gives its keypoints from top to bottom.
    let keypoints = on.table(n, |i, rng| {
        let (x, y) = (rng.usize(margin..w - margin), margin + i * (h - 2 * margin) / n);
        IVec2::new(x as i32, y as i32)
    })?;
    let image = on.random(w * h, |rng| rng.u8(..))?;
    // Rounding can move a point of the pattern to the next pixel.
    let out = on.output::<u32>(n * words, EXACT)?.with_outliers(0.01);
    race!(
        on,
        warps(n),
        diverse::orb_descriptors(w, radius, words, pattern, keypoints, image, out),
        [n]
    )
}

fn texture_blocks(on: &Trial) -> Result<Times> {
    let [across, tall] = on.sizes([2048, 2048], [45, 19]);
    let (w, iterations) = (4 * across, 8u32);
    // The channels share a brightness, as they do in a photograph.
    let image = on.random(16 * across * tall, |rng| {
        let grey = rng.u8(..192);
        u32::from_le_bytes([grey + rng.u8(..64), grey + rng.u8(..32), grey / 2 + rng.u8(..64), 255])
    })?;
    // Rounding can decide which of two texels is the extreme one.
    let part = || on.output::<u32>(across * tall, EXACT).map(|out| out.with_outliers(0.002));
    let (ends, choices) = (part()?.rows(across), part()?.rows(across));
    race!(
        on,
        pixels(across, tall),
        diverse::texture_blocks(w, iterations, image, ends, choices),
        [across, tall]
    )
}

fn jacobi_singular(on: &Trial) -> Result<Times> {
    let [count, rows, columns] = on.sizes([1536, 64, 16], [3, 37, 6]);
    // The sweeps are enough to converge, so the results do not depend on the rotations' path.
    let (sweeps, matrices) = (7u32, on.floats(count * rows * columns, -1.0..1.0)?);
    let out = on.output::<f32>(count * columns, 1e-4)?;
    race!(on, blocks(count), diverse::jacobi_singular(rows, columns, sweeps, matrices, out), [])
}

fn montgomery_power(on: &Trial) -> Result<Times> {
    let [n, limbs] = on.sizes([100_000, 16], [301, 5]);
    // The modulus is odd and has its top bit set. The bases do not, so they are smaller.
    let (lowest, inverse, exponent) = (998_244_353u32, 998_244_351u32, 65_537u32);
    let modulus = on.table(limbs, |j, rng| if j == 0 { lowest } else { rng.u32(1 << 31..) })?;
    let bases = on.table(limbs * n, |i, rng| rng.u32(..) >> u32::from(i / n == limbs - 1))?;
    let out = on.output::<u32>(limbs * n, EXACT)?;
    race!(
        on,
        Shape::line(n),
        diverse::montgomery_power(n, exponent, inverse, modulus, bases, out),
        [limbs]
    )
}

fn boruvka_edges(on: &Trial) -> Result<Times> {
    let [n, reach] = on.sizes([1_500_000, 2048], [301, 40]);
    // An edge joins vertices whose numbers are close, as in a mesh.
    let (starts, mut targets) = (on.starts(n, 4..=20), Vec::new());
    let mut rng = on.rng.borrow_mut().fork();
    for (vertex, ends) in starts.windows(2).enumerate() {
        let nearby = |_| ((vertex + n - reach + rng.usize(..2 * reach)) % n) as u32;
        targets.extend((ends[0]..ends[1]).map(nearby));
    }
    // Earlier rounds have joined each 32 vertices into a random tree.
    let parents = on.table(n, |v, rng| rng.usize(v / 32 * 32..v.max(v / 32 * 32 + 1)) as u32)?;
    let weights = on.indices(targets.len(), 1 << 30)?;
    let (starts, targets) = (on.upload(&starts)?, on.upload(&targets)?);
    let lightest = on.in_place(on.upload(&vec![u32::MAX; n])?, EXACT)?;
    let shape = Shape::line(n);
    race!(on, shape, diverse::boruvka_edges(starts, targets, weights, parents, lightest), [n])
}

fn belief_messages(on: &Trial) -> Result<Times> {
    let [n, states] = on.sizes([400_000, 5], [301, 3]);
    let starts = on.starts(n, 2..=10);
    // The graph is random: the ends of its edges are shuffled, and then joined in pairs.
    let mut ends = Vec::from_iter(0..starts[n]);
    let mut reverse = ends.clone();
    on.rng.borrow_mut().shuffle(&mut ends);
    for pair in ends.chunks_exact(2) {
        reverse.swap(pair[0] as usize, pair[1] as usize);
    }
    let (len, starts, reverse) = (ends.len() * states, on.upload(&starts)?, on.upload(&reverse)?);
    let coupling = on.floats(states * states, 0.1..1.0)?;
    let (priors, messages) = (on.floats(n * states, -3.0..0.0)?, on.floats(len, -2.5..-0.5)?);
    let out = on.output::<f32>(len, 1e-5)?;
    race!(
        on,
        Shape::line(n),
        diverse::belief_messages(states, starts, reverse, coupling, priors, messages, out),
        [n]
    )
}

fn split_gains(on: &Trial) -> Result<Times> {
    let [samples, features, nodes] = on.sizes([1_000_000, 32, 32], [1501, 3, 2]);
    let mut lists = vec![Vec::new(); nodes];
    for sample in 0..samples as u32 {
        lists[on.rng.borrow_mut().usize(..nodes)].push(sample);
    }
    let starts =
        on.table(nodes + 1, |node, _| lists[..node].iter().map(Vec::len).sum::<usize>() as u32)?;
    let (members, bins) =
        (on.upload(&lists.concat())?, on.random(features * samples, |rng| rng.u8(..))?);
    let derivatives =
        on.table(samples, |_, rng| IVec2::new(rng.i32(-127..=127), rng.i32(1..=127)))?;
    let tasks = nodes * features;
    let gains = on.output::<f32>(tasks, 1e-5)?;
    // Rounding can decide between two splits of nearly equal gain.
    let thresholds = on.output::<u32>(tasks, EXACT)?.with_outliers(0.002);
    race!(
        on,
        blocks(tasks),
        diverse::split_gains(features, starts, members, bins, derivatives, gains, thresholds),
        [samples]
    )
}

fn field_factors(on: &Trial) -> Result<Times> {
    let [n, fields, rank, per_field] = on.sizes([12_288, 39, 8, 2048], [19, 35, 3, 7]);
    let feature_count = fields * per_field;
    let features =
        on.table(n * fields, |i, rng| (i % fields * per_field + rng.usize(..per_field)) as u32)?;
    let (values, linear) = (on.floats(n * fields, 0.1..1.0)?, on.floats(feature_count, -0.3..0.3)?);
    let latent = on.halves(feature_count * fields * rank, -0.3..0.3)?;
    let out = on.output::<f32>(n, 1e-5)?;
    race!(
        on,
        warps(n),
        diverse::field_factors(fields, rank, features, values, linear, latent, out),
        [n]
    )
}
