//! Sundry kernels that were written without sight of dx's compiler or of the other kernels.

use std::f32::consts::PI;

use dx_std::prelude::Vec4;
use glam::{DVec2, Mat4, Vec2, Vec3};

use super::kernels::sundry::{self, POSE, SLICE};
use crate::work::plain::prelude::*;

rows![
    torsion_forces,
    two_stream,
    eikonal_update,
    harris_corners,
    tsdf_fusion,
    haralick_texture,
    legendre_synthesis,
    modular_ntt,
    sliced_ellpack,
    core_numbers,
    capsule_routing,
    pool_backward,
];

fn torsion_forces(on: &Trial) -> Result<Times> {
    let [chains, length, terms] = on.sizes([100_000, 64, 4], [23, 16, 3]);
    let (atoms, n, kind_count) = (chains * length, chains * (length - 3), 40);
    let torsions = on.table(n, |t, _| {
        let first = (t / (length - 3) * length + t % (length - 3)) as u32;
        Vec4 { x: first, y: first + 1, z: first + 2, w: first + 3 }
    })?;
    let kinds = on.indices(n, kind_count)?;
    let series = on.random(kind_count * terms, |rng| Vec2::new(rng.f32(), PI * rng.f32()))?;
    // Each chain is a rough helix, so no three neighbours lie near a line.
    let positions = on.table(atoms, |i, rng| {
        let along = (i % length) as f32;
        let (sin, cos) = (1.7 * along).sin_cos();
        Vec3::new(cos, sin, 0.6 * along) + 0.2 * in_unit_cube(rng)
    })?;
    let forces = on.in_place(on.floats(3 * atoms, -1.0..1.0)?, 2e-4)?;
    let energies = on.output::<f32>(n, 1e-4)?;
    race!(
        on,
        Shape::line(n),
        sundry::torsion_forces(terms, torsions, kinds, series, positions, forces, energies),
        [n]
    )
}

fn two_stream(on: &Trial) -> Result<Times> {
    let [columns, layers] = on.sizes([400_000, 60], [301, 7]);
    let n = columns * layers;
    // Every layer absorbs some light, which keeps the two streams' rates apart.
    let (depths, scattering) = (on.floats(n, 0.005..0.1)?, on.floats(n, 0.5..0.98)?);
    let (asymmetry, ground) = (on.floats(n, 0.0..0.85)?, on.floats(columns, 0.05..0.8)?);
    let (up, down) = (on.output::<f32>(n, 1e-4)?, on.output::<f32>(n, 1e-4)?);
    race!(
        on,
        Shape::line(columns),
        sundry::two_stream(layers, depths, scattering, asymmetry, ground, up, down),
        [columns]
    )
}

fn eikonal_update(on: &Trial) -> Result<Times> {
    let [nx, ny, nz] = on.sizes([384, 384, 320], [45, 7, 5]);
    let (rows, spacing) = (ny * nz, 0.5f32);
    let (slowness, times) = (on.floats(nx * rows, 0.5..1.5)?, on.floats(nx * rows, 1.0..3.0)?);
    let (out, shape) = (on.output::<f32>(nx * rows, 1e-5)?.rows(nx), pixels(nx, rows));
    race!(on, shape, sundry::eikonal_update(ny, spacing, slowness, times, out), [nx, rows])
}

fn harris_corners(on: &Trial) -> Result<Times> {
    let [w, h, radius] = on.sizes([3840, 2160, 3], [45, 19, 2]);
    let side = 2 * radius + 1;
    let weights = on.table(side * side, |i, _| {
        let offset = Vec2::new((i % side) as f32, (i / side) as f32) - radius as f32;
        (-offset.length_squared() / 4.0).exp() / (4.0 * PI)
    })?;
    let (image, out) = (on.random(w * h, |rng| rng.u8(..))?, on.output::<f32>(w * h, 1e-4)?);
    race!(on, pixels(w, h), sundry::harris_corners(w, h, radius, weights, image, out), [])
}

fn tsdf_fusion(on: &Trial) -> Result<Times> {
    let [side, frames, w, h] = on.sizes([256, 8, 640, 480], [19, 3, 45, 31]);
    let (rows, focal, truncation) = (side * side, 0.82 * w as f32, 0.06f32);
    // The camera circles a cube whose edges are two metres long.
    let poses = on.table(frames, |frame, _| {
        Mat4::from_translation(Vec3::new(0.013, -0.021, 2.9))
            * Mat4::from_rotation_x(0.17)
            * Mat4::from_rotation_y(0.1 + 0.13 * frame as f32)
            * Mat4::from_translation(Vec3::NEG_ONE)
            * Mat4::from_scale(Vec3::splat(2.0 / side as f32))
    })?;
    let depths = on.table(frames * w * h, |i, _| {
        let (u, v) = ((i % w) as f32 / w as f32, (i / w % h) as f32 / h as f32);
        3.2 + 0.3 * (7.0 * u).sin() * (5.0 * v).cos()
    })?;
    let voxels = on.random(side * rows, |rng| Vec2::new(rng.f32(), rng.u8(..4).into()))?;
    // Rounding can move a voxel to the next pixel, or across the end of the truncated band.
    let volume = on.in_place(voxels, 1e-4)?.with_outliers(0.005).rows(side);
    race!(
        on,
        pixels(side, rows),
        sundry::tsdf_fusion(w, h, focal, truncation, poses, depths, volume),
        [frames, side, rows]
    )
}

fn haralick_texture(on: &Trial) -> Result<Times> {
    let [across, tall, side] = on.sizes([192, 160, 64], [3, 2, 37]);
    let (w, tiles, right, down) = (across * side, across * tall, 1usize, 1usize);
    let image = on.random(tiles * side * side, |rng| rng.u8(..128) + rng.u8(..=128))?;
    let out = on.output::<glam::Vec4>(tiles, 1e-5)?;
    race!(on, blocks(tiles), sundry::haralick_texture(w, side, right, down, image, out), [])
}

fn legendre_synthesis(on: &Trial) -> Result<Times> {
    let [rings, degrees] = on.sizes([2048, 720], [45, 19]);
    let latitudes =
        on.table(rings, |i, _| std::f64::consts::PI * ((i as f64 + 0.5) / rings as f64 - 0.5))?;
    let (mut recurrence, mut norm) = (Vec::new(), 1.0);
    for order in 0..degrees {
        let m = order as f64;
        let ratio = |l: f64| ((l * l - m * m) / (4.0 * l * l - 1.0)).sqrt();
        recurrence.push(DVec2::new(norm, 0.0));
        let higher = (order + 1..degrees).map(|degree| degree as f64);
        recurrence.extend(higher.map(|l| DVec2::new(1.0 / ratio(l), ratio(l - 1.0))));
        norm *= ((2.0 * m + 3.0) / (2.0 * m + 2.0)).sqrt();
    }
    let spectrum = on.random(recurrence.len(), |rng| DVec2::new(rng.f64(), rng.f64()) - 0.5)?;
    let recurrence = on.upload(&recurrence)?;
    // The recurrence loses a few digits near the poles.
    let part = || on.output::<f64>(rings * degrees, 1e-8);
    let (real, imaginary) = (part()?, part()?);
    race!(
        on,
        pixels(rings, degrees),
        sundry::legendre_synthesis(degrees, latitudes, recurrence, spectrum, real, imaginary),
        [rings]
    )
}

fn modular_ntt(on: &Trial) -> Result<Times> {
    const PRIME: u64 = 998_244_353;
    let [count, stages] = on.sizes([16_384, 11], [3, 10]);
    let (n, prime, inverse) = (1usize << stages, PRIME as u32, 998_244_351u32);
    let power = |base: u64, exponent: u64| {
        let bits = (0..32).rev().map(|bit| exponent >> bit & 1 == 1);
        bits.fold(1, |x, is_set| x * x % PRIME * if is_set { base } else { 1 } % PRIME)
    };
    // Three generates the prime's group, so this root has the order `2 * n`.
    let root = power(3, (PRIME - 1) / (2 * n as u64));
    let roots = on.table(n, |i, _| {
        let reversed = (i as u64).reverse_bits() >> (64 - stages);
        ((power(root, reversed) << 32) % PRIME) as u32
    })?;
    let data = on.in_place(on.random(count * n, |rng| rng.u32(..prime))?, EXACT)?;
    race!(on, blocks(count), sundry::modular_ntt(stages, prime, inverse, roots, data), [])
}

fn sliced_ellpack(on: &Trial) -> Result<Times> {
    let [rows] = on.sizes([3_000_000], [301]);
    let widths = on.starts(rows.div_ceil(SLICE), 12..=28);
    let starts = Vec::from_iter(widths.iter().map(|&before| before * SLICE as u32));
    // Rows are sorted only within windows, and their entries lie in a band.
    let (mut order, mut columns) = (Vec::from_iter(0..rows as u32), Vec::new());
    let mut rng = on.rng.borrow_mut().fork();
    order.chunks_mut(256).for_each(|window| rng.shuffle(window));
    for (slice, ends) in widths.windows(2).enumerate() {
        let width = (ends[1] - ends[0]) as usize;
        for (k, lane) in (0..width * SLICE).map(|entry| (entry / SLICE, entry % SLICE)) {
            let column = (slice * SLICE + 64 * k + rng.usize(..256)) % rows;
            columns.push(if k < width - lane / 12 { column as i32 } else { -1 });
        }
    }
    let (values, x) = (on.floats(columns.len(), -1.0..1.0)?, on.floats(rows, -1.0..1.0)?);
    let (starts, order, columns) = (on.upload(&starts)?, on.upload(&order)?, on.upload(&columns)?);
    let (alpha, y) = (1.5f32, on.in_place(on.floats(rows, -1.0..1.0)?, 1e-5)?);
    let shape = Shape::line(rows);
    race!(on, shape, sundry::sliced_ellpack(alpha, starts, order, columns, values, x, y), [rows])
}

fn core_numbers(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([800_000], [301]);
    let starts = on.starts(n, 4..=28);
    // The first round starts from the degrees.
    let bounds = on.table(n, |vertex, _| starts[vertex + 1] - starts[vertex])?;
    let (edges, starts) = (on.indices(starts[n] as usize, n)?, on.upload(&starts)?);
    let (changed, out) = (on.in_place(on.upload(&[0u32])?, EXACT)?, on.output::<u32>(n, EXACT)?);
    race!(on, Shape::line(n), sundry::core_numbers(starts, edges, bounds, changed, out), [n])
}

fn capsule_routing(on: &Trial) -> Result<Times> {
    let [samples, inputs, classes, rounds] = on.sizes([1536, 288, 10, 3], [3, 37, 7, 3]);
    let votes = on.halves(samples * inputs * classes * POSE, -0.5..0.5)?;
    let out = on.output::<f32>(samples * classes * POSE, 1e-4)?;
    race!(on, blocks(samples), sundry::capsule_routing(inputs, classes, rounds, votes, out), [])
}

fn pool_backward(on: &Trial) -> Result<Times> {
    let [planes, side] = on.sizes([2560, 112], [3, 19]);
    let (window, stride, padding) = (3usize, 2usize, 1usize);
    let (n, pooled) = (planes * side * side, (side + 2 * padding - window) / stride + 1);
    let winners = on.table(planes * pooled * pooled, |i, rng| {
        let mut choose =
            |at: usize| (at * stride + rng.usize(..window)).saturating_sub(padding).min(side - 1);
        (choose(i / pooled % pooled) * side + choose(i % pooled)) as u32
    })?;
    let (gradients, out) = (on.floats(winners.len(), -1.0..1.0)?, on.output::<f32>(n, 1e-6)?);
    race!(
        on,
        Shape::line(n),
        sundry::pool_backward(side, window, stride, padding, winners, gradients, out),
        [n]
    )
}
