//! Motley kernels that were written without sight of dx's compiler or of the other kernels.

use std::f32::consts::TAU;
use std::iter;

use fastrand::Rng;
use glam::{DVec2, Mat4, Vec2, Vec3};
use half::f16;

use super::kernels::motley::{self, Gas, JOIN, Zernike, scramble};
use crate::work::plain::prelude::*;

rows![
    exact_riemann,
    multigrid_restrict,
    mie_scattering,
    sky_view,
    winding_numbers,
    kalman_tracks,
    libor_swaptions,
    felsenstein_pruning,
    reed_solomon,
    hash_join,
    zernike_moments,
    deformable_taps,
];

fn exact_riemann(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([5_000_000], [301]);
    let (gamma, max_steps) = (1.4f32, 20u32);
    // No two cells part quickly enough to leave a vacuum.
    let cells = on.random(n + 1, |rng| Gas {
        density: 0.5 + 1.5 * rng.f32(),
        velocity: rng.f32() - 0.5,
        pressure: 0.5 + 2.5 * rng.f32(),
    })?;
    let contacts = on.output::<Vec2>(n, 2e-5)?;
    race!(on, Shape::line(n), motley::exact_riemann(gamma, max_steps, cells, contacts), [n])
}

fn multigrid_restrict(on: &Trial) -> Result<Times> {
    let [side] = on.sizes([160], [7]);
    let (n, fine) = (side.pow(3), (2 * side + 2).pow(3));
    let (conductivity, solution) = (on.doubles(fine, 0.5..2.0)?, on.doubles(fine, -1e-3..1e-3)?);
    let (sources, coarse) = (on.doubles(fine, -1.0..1.0)?, on.output::<f64>(n, 1e-12)?);
    race!(
        on,
        Shape::line(n),
        motley::multigrid_restrict(side, conductivity, solution, sources, coarse),
        [n]
    )
}

fn mie_scattering(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([800_000], [301]);
    // The spheres go from small to large, as in a table of an aerosol's optical properties.
    let sizes = on.table(n, |i, _| 0.5 + 30.0 * i as f64 / n as f64)?;
    let indices = on.random(n, |rng| DVec2::new(1.3 + 0.4 * rng.f64(), 0.002 + 0.1 * rng.f64()))?;
    let (extinction, scattering) = (on.output::<f64>(n, 1e-10)?, on.output::<f64>(n, 1e-10)?);
    race!(on, Shape::line(n), motley::mie_scattering(sizes, indices, extinction, scattering), [n])
}

fn sky_view(on: &Trial) -> Result<Times> {
    let [w, h, count] = on.sizes([1024, 896, 16], [45, 19, 5]);
    let (spacing, reach) = (30.0f32, 12u32);
    let directions = on.table(count, |k, _| Vec2::from_angle(TAU * k as f32 / count as f32))?;
    // The terrain is rough hills, in metres.
    let heights = on.table(w * h, |i, rng| {
        let (x, y) = ((i % w) as f32, (i / w) as f32);
        200.0 + 120.0 * (0.11 * x).sin() * (0.07 * y).cos() + 10.0 * rng.f32()
    })?;
    // Rounding moves a sample by a share of its coordinates.
    let out = on.output::<f32>(w * h, 1e-4)?.rows(w);
    let shape = pixels(w, h);
    race!(on, shape, motley::sky_view(spacing, reach, directions, heights, out), [count, w, h])
}

fn winding_numbers(on: &Trial) -> Result<Times> {
    let [n, rings, sides] = on.sizes([200_000, 16, 8], [301, 7, 5]);
    // The mesh is a torus.
    let vertices = on.table(rings * sides, |i, _| {
        let outward = Vec2::from_angle(TAU * (i / sides) as f32 / rings as f32);
        let section = 0.4 * Vec2::from_angle(TAU * (i % sides) as f32 / sides as f32);
        (outward * (1.0 + section.x)).extend(section.y)
    })?;
    let count = 2 * rings * sides;
    let triangles = on.table(count, |i, _| {
        let (ring, side) = (i / 2 / sides, i / 2 % sides);
        let corners = [[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]][i % 2];
        corners.map(|(r, s)| ((ring + r) % rings * sides + (side + s) % sides) as u32)
    })?;
    let points = on.random(n, |rng| (in_unit_cube(rng) - 0.5) * Vec3::new(3.0, 3.0, 1.0))?;
    // Rounding matters more the closer a point is to an edge.
    let out = on.output::<f32>(n, 1e-4)?.with_outliers(0.001);
    race!(on, Shape::line(n), motley::winding_numbers(vertices, triangles, points, out), [count, n])
}

fn kalman_tracks(on: &Trial) -> Result<Times> {
    let [n, scans] = on.sizes([600_000, 32], [301, 7]);
    let (dt, agility, angle_variance) = (0.5f32, 2.0f32, 1e-3f32);
    let place = |rng: &mut Rng| Vec3::new(60.0, 40.0, 20.0) + 20.0 * in_unit_cube(rng);
    // One scan in ten misses.
    let detections = on.random(scans * n, |rng| {
        place(rng).extend(if rng.u8(..10) == 0 { 0.0 } else { 1.0 + 3.0 * rng.f32() })
    })?;
    let states = on.random(n, |rng| {
        let (position, velocity) = (place(rng), in_unit_cube(rng) - 0.5);
        [position.x, position.y, position.z, velocity.x, velocity.y, velocity.z]
    })?;
    let states = on.in_place(states, 2e-5)?;
    race!(
        on,
        Shape::line(n),
        motley::kalman_tracks(scans, dt, agility, angle_variance, detections, states),
        [n]
    )
}

fn libor_swaptions(on: &Trial) -> Result<Times> {
    let [paths, periods, expiry] = on.sizes([200_000, 48, 24], [301, 13, 5]);
    let (delta, curve) = (0.25f32, on.floats(periods, 0.04..0.06)?);
    let volatilities = on.floats(periods - 1, 0.15..0.25)?;
    let strikes = on.floats(periods - expiry, 0.045..0.06)?;
    let normals = on.random(expiry * paths, |rng| {
        (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (TAU * rng.f32()).cos()
    })?;
    // A payoff is a small difference between numbers near one.
    let values = on.output::<f32>(paths, 2e-4)?;
    race!(
        on,
        Shape::line(paths),
        motley::libor_swaptions(expiry, delta, curve, volatilities, strikes, normals, values),
        [periods, paths]
    )
}

/// A random tree of `count` taxa from `first` on, in postorder. The larger subtree comes first, so
/// at most one more than the binary logarithm of `count` wait at a time.
fn postorder(first: u32, count: u32, rng: &mut Rng) -> Vec<u32> {
    if count == 1 {
        return vec![first];
    }
    let larger = rng.u32(count.div_ceil(2)..count);
    [postorder(first, larger, rng), postorder(first + larger, count - larger, rng), vec![JOIN]]
        .concat()
}

fn felsenstein_pruning(on: &Trial) -> Result<Times> {
    let [sites, taxa] = on.sizes([700_000, 64], [301, 11]);
    let nodes = postorder(0, taxa as u32, &mut on.rng.borrow_mut());
    let (count, nodes) = (nodes.len(), on.upload(&nodes)?);
    // The model is that of Jukes and Cantor.
    let transitions = on.table(count, |_, rng| {
        let kept = (-0.05 - 0.4 * rng.f32()).exp();
        Mat4::IDENTITY * kept + Mat4::from_cols_array(&[0.25 * (1.0 - kept); 16])
    })?;
    // One base in twenty is unknown.
    let bases =
        on.random(taxa * sites, |rng| if rng.u8(..20) == 0 { 15u8 } else { 1 << rng.u8(..4) })?;
    let (shape, out) = (Shape::line(sites), on.output::<f32>(sites, 1e-5)?);
    race!(on, shape, motley::felsenstein_pruning(nodes, transitions, bases, out), [count, sites])
}

fn reed_solomon(on: &Trial) -> Result<Times> {
    let [words, shards, rows] = on.sizes([2_500_000, 10, 4], [301, 5, 3]);
    let double = |&power: &u8| Some((power << 1) ^ if power >= 128 { 0x1d } else { 0 });
    let powers = Vec::from_iter(iter::successors(Some(1u8), double).take(512));
    let mut logarithms = [0u8; 256];
    for exponent in 0..255 {
        logarithms[usize::from(powers[usize::from(exponent)])] = exponent;
    }
    // The generator is a Cauchy matrix.
    let generator =
        on.table(rows * shards, |i, _| 255 - logarithms[(shards + i / shards) ^ (i % shards)])?;
    let (logarithms, powers) = (on.upload(&logarithms)?, on.upload(&powers)?);
    let data = on.random(shards * words, |rng| rng.u32(..))?;
    let parity = on.output::<u32>(rows * words, EXACT)?.rows(words);
    race!(
        on,
        Shape::cover([words, rows], [256, 1]),
        motley::reed_solomon(shards, logarithms, powers, generator, data, parity),
        [words, rows]
    )
}

fn hash_join(on: &Trial) -> Result<Times> {
    let [n, slots, district_count] = on.sizes([14_000_000, 1 << 21, 40_000], [1501, 256, 19]);
    // The table is half full, and a fifth of the orders are from customers who are not in it.
    let (known, key_of) = (slots as u64 / 2, |customer: u64| 10_000_000_019 * (customer + 1));
    let mut keys = vec![0u64; slots];
    for key in (0..known).map(key_of) {
        let mut slot = scramble(key) as usize % slots;
        while keys[slot] != 0 {
            slot = (slot + 1) % slots;
        }
        keys[slot] = key;
    }
    let (keys, districts) = (on.upload(&keys)?, on.indices(slots, district_count)?);
    let customers = on.random(n, |rng| key_of(rng.u64(..known + known / 4)))?;
    let amounts = on.indices(n, 10_000)?;
    let totals = on.in_place(on.upload(&vec![0u32; district_count])?, EXACT)?;
    let shape = Shape::line(n);
    race!(on, shape, motley::hash_join(keys, districts, customers, amounts, totals), [slots, n])
}

fn zernike_moments(on: &Trial) -> Result<Times> {
    let [count, side, max_order] = on.sizes([768, 48, 8], [3, 13, 4]);
    let factorial = |n: u32| (1..=n).product::<u32>() as f32;
    let (mut basis, mut coefficients) = (Vec::new(), Vec::new());
    for order in 0..=max_order as u32 {
        for repetition in (order % 2..=order).step_by(2) {
            let first = coefficients.len();
            basis.push(Zernike { order, repetition, first: first as u32 });
            coefficients.resize(first + order as usize + 1, 0.0f32);
            let (above, below) = ((order + repetition) / 2, (order - repetition) / 2);
            for k in 0..=below {
                let divisor = factorial(k) * factorial(above - k) * factorial(below - k);
                let sign = if k % 2 == 0 { 1.0 } else { -1.0 };
                coefficients[first + 2 * k as usize] = sign * factorial(order - k) / divisor;
            }
        }
    }
    let (moments, tasks) = (basis.len(), count * basis.len());
    let (basis, coefficients) = (on.upload(&basis)?, on.upload(&coefficients)?);
    let patches = on.random(count * side * side, |rng| rng.u8(..))?;
    // The terms of a radial polynomial nearly cancel, and so do those of a moment.
    let out = on.output::<f32>(tasks, 1e-3)?;
    race!(
        on,
        warps(tasks),
        motley::zernike_moments(side, basis, coefficients, patches, out),
        [moments, tasks]
    )
}

fn deformable_taps(on: &Trial) -> Result<Times> {
    let [w, h, channels, groups, size] = on.sizes([384, 320, 64, 4, 3], [13, 9, 6, 2, 3]);
    let (n, taps) = (w * h * channels, w * h * groups * size * size);
    let offsets = on.random(taps, |rng| 4.0 * Vec2::new(rng.f32(), rng.f32()) - 2.0)?;
    let (weights, image) = (on.halves(taps, 0.0..0.25)?, on.halves(n, -1.0..1.0)?);
    let out = on.output::<f16>(n, 2e-3)?;
    race!(
        on,
        Shape::line(n),
        motley::deformable_taps(w, h, channels, groups, size, offsets, weights, image, out),
        [n]
    )
}
