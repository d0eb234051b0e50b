//! Particles, fields and geometry.

use fastrand::Rng;
use glam::{Mat4, Quat, USizeVec3, Vec3};

use super::kernels::physics;
use crate::work::plain::prelude::*;

rows![cell_forces, deposit_charge, mri_fourier, ray_cast, skinning];

fn cell_forces(on: &Trial) -> Result<Times> {
    let [side] = on.sizes([40], [4]);
    let starts = on.starts(side.pow(3), 6..=18);
    let n = starts[side.pow(3)] as usize;
    let positions = on.table(n, |i, rng| {
        let cell = starts.partition_point(|&start| start as usize <= i) - 1;
        let corner = USizeVec3::new(cell, cell / side, cell / (side * side)) % side;
        // The margin keeps rounding from moving a particle into the next cell.
        corner.as_vec3() + 0.999 * in_unit_cube(rng)
    })?;
    let (starts, forces) = (on.upload(&starts)?, on.output::<Vec3>(n, 1e-4)?);
    race!(on, Shape::line(n), physics::cell_forces(side, starts, positions, forces), [n])
}

fn deposit_charge(on: &Trial) -> Result<Times> {
    let [n, side] = on.sizes([1 << 22, 128], [700, 5]);
    let particles = on.random(n, |rng| (side as f32 * in_unit_cube(rng)).extend(rng.f32()))?;
    let grid = on.in_place(on.random(side.pow(3), |_| 0.0f32)?, 1e-5)?;
    race!(on, Shape::line(n), physics::deposit_charge(side, particles, grid), [n])
}

fn mri_fourier(on: &Trial) -> Result<Times> {
    let [n, count] = on.sizes([1 << 18, 1024], [300, 21]);
    let samples = on.random(count, |rng| (32.0 * in_unit_cube(rng) - 16.0).extend(rng.f32()))?;
    let voxels = on.random(n, |rng| in_unit_cube(rng) - 0.5)?;
    let (re, im) = (on.output::<f32>(n, 2e-4)?, on.output::<f32>(n, 2e-4)?);
    race!(on, Shape::line(n), physics::mri_fourier(samples, voxels, re, im), [count, n])
}

fn ray_cast(on: &Trial) -> Result<Times> {
    let [w, h, count] = on.sizes([2048, 2048, 128], [75, 45, 21]);
    let (light, corner) = (Vec3::new(0.48, 0.6, -0.64), Vec3::new(-4.0, -4.0, 8.0));
    let sphere = |rng: &mut Rng| (corner + 8.0 * in_unit_cube(rng)).extend(0.3 + 0.5 * rng.f32());
    let spheres = on.random(count, sphere)?;
    // Rounding decides whether a grazing ray hits.
    let out = on.output::<f32>(w * h, 2e-3)?.with_outliers(0.005).rows(w);
    race!(on, pixels(w, h), physics::ray_cast(light, spheres, out), [count, w, h])
}

fn skinning(on: &Trial) -> Result<Times> {
    let [n] = on.sizes([1 << 23], [300]);
    let bones = on.random(64, |rng| {
        Mat4::from_rotation_translation(
            Quat::from_scaled_axis(in_unit_cube(rng)),
            in_unit_cube(rng),
        )
    })?;
    let (joints, weights) = (on.random(4 * n, |rng| rng.u8(..64))?, on.floats(4 * n, 0.0..0.5)?);
    let (rest, posed) = (on.random(n, in_unit_cube)?, on.output::<Vec3>(n, 1e-5)?);
    race!(on, Shape::line(n), physics::skinning(bones, joints, weights, rest, posed), [n])
}
