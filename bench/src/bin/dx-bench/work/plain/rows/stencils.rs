//! Stencils and sweeps over regular grids.

use super::kernels::stencils;
use crate::work::plain::prelude::*;

rows![conv2d, heat3d, hotspot, lattice_boltzmann, tridiagonal, pathfinder];

fn conv2d(on: &Trial) -> Result<Times> {
    let [w, h, radius] = on.sizes([4096, 4096, 4], [45, 19, 2]);
    let weights = on.floats((2 * radius + 1).pow(2), -1.0..1.0)?;
    let (image, out) = (on.floats(w * h, -1.0..1.0)?, on.output::<f32>(w * h, 1e-4)?.rows(w));
    race!(on, pixels(w, h), stencils::conv2d(radius, weights, image, out), [w, h])
}

fn heat3d(on: &Trial) -> Result<Times> {
    let [nx, ny, nz] = on.sizes([512, 512, 128], [45, 11, 7]);
    let (rate, len) = (0.1f32, nx * ny * nz);
    let (old, new) = (on.floats(len, 0.0..1.0)?, on.output::<f32>(len, 1e-5)?);
    race!(on, pixels(nx, ny), stencils::heat3d(nx, ny, nz, rate, old, new), [])
}

fn hotspot(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 4096], [45, 19]);
    let (step, resistance, air) = (0.3f32, 2.5f32, 20.0f32);
    let (power, old) = (on.floats(w * h, 0.0..5.0)?, on.floats(w * h, 40.0..90.0)?);
    let new = on.output::<f32>(w * h, 1e-5)?.rows(w);
    race!(on, pixels(w, h), stencils::hotspot(step, resistance, air, power, old, new), [w, h])
}

fn lattice_boltzmann(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([2048, 2048], [45, 19]);
    let (omega, old) = (1.2f32, on.floats(9 * w * h, 0.05..0.15)?);
    let new = on.output::<f32>(9 * w * h, 1e-5)?;
    race!(on, pixels(w, h), stencils::lattice_boltzmann(w, h, omega, old, new), [])
}

fn tridiagonal(on: &Trial) -> Result<Times> {
    let [n, cols] = on.sizes([64, 1 << 17], [13, 300]);
    let len = n * cols;
    let (diagonal, off) = (on.doubles(len, 3.0..4.0)?, on.doubles(len, -1.0..1.0)?);
    let b = on.doubles(len, -1.0..1.0)?;
    let (factors, x) = (on.output::<f64>(len, 1e-12)?, on.output::<f64>(len, 1e-12)?);
    race!(on, Shape::line(cols), stencils::tridiagonal(n, cols, diagonal, off, b, factors, x), [])
}

fn pathfinder(on: &Trial) -> Result<Times> {
    let [cols, steps] = on.sizes([1 << 21, 32], [600, 7]);
    let (wall, first) = (on.indices(steps * cols, 10)?, on.indices(cols, 10)?);
    let (last, shape) = (on.output::<u32>(cols, EXACT)?, blocks(cols.div_ceil(256 - 2 * steps)));
    race!(on, shape, stencils::pathfinder(cols, steps, wall, first, last), [])
}
