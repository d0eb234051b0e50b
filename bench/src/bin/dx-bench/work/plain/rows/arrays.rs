//! Kernels that take N-dimensional arrays. An `_nd` row has the sizes and data of its flat form.

use half::f16;

use super::kernels::arrays;
use crate::work::plain::prelude::*;

rows![d3q19, matmul_naive_nd, gemv_f16_nd, heat3d_nd, hotspot_nd, softmax_nd];

fn d3q19(on: &Trial) -> Result<Times> {
    // The sizes include the halo.
    let [nx, ny, nz] = on.sizes([258, 130, 130], [47, 13, 7]);
    let (omega, cells) = (1.2f32, nz * ny * nx);
    let solid = on.random(cells, |rng| u8::from(rng.u8(..100) == 0))?.with_shape([nz, ny, nx]);
    let old = on.floats(19 * cells, 0.03..0.07)?.with_shape([19, nz, ny, nx]);
    // Neither side writes the halo, so it must not stay poisoned.
    let new = on.in_place(on.target.queue.zeros::<f32>(19 * cells)?, 1e-5)?;
    let new = new.with_shape([19, nz, ny, nx]).window([0..19, 1..nz - 1, 1..ny - 1, 1..nx - 1]);
    let shape = Shape { layers: nz - 2, ..pixels(nx - 2, ny - 2) };
    race!(on, shape, arrays::d3q19(omega, solid, old, new), [nx, ny, nz])
}

fn matmul_naive_nd(on: &Trial) -> Result<Times> {
    let [m, n, k] = on.sizes([2048, 2048, 1024], [19, 45, 33]);
    let a = on.floats(m * k, -1.0..1.0)?.with_shape([m, k]);
    let b = on.floats(k * n, -1.0..1.0)?.with_shape([k, n]);
    let c = on.output::<f32>(m * n, 1e-4)?.with_shape([m, n]);
    race!(on, pixels(n, m), [k], arrays::matmul_naive_nd(a, b, c), [n, m])
}

fn gemv_f16_nd(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([32768, 8192], [21, 100]);
    let a = on.halves(rows * cols, -1.0..1.0)?.with_shape([rows, cols]);
    let x = on.halves(cols, -1.0..1.0)?;
    let y = on.output::<f16>(rows, 2e-3)?.with_shape([rows, 1]);
    race!(on, warps(rows), [rows, cols], arrays::gemv_f16_nd(a, x, y), [])
}

fn heat3d_nd(on: &Trial) -> Result<Times> {
    let [nx, ny, nz] = on.sizes([512, 512, 128], [45, 11, 7]);
    let (rate, len) = (0.1f32, nx * ny * nz);
    let old = on.floats(len, 0.0..1.0)?.with_shape([nz, ny, nx]);
    let new = on.output::<f32>(len, 1e-5)?.with_shape([nz, ny, nx]);
    race!(on, pixels(nx, ny), [nx, ny, nz], arrays::heat3d_nd(rate, old, new), [])
}

fn hotspot_nd(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 4096], [45, 19]);
    let (step, resistance, air) = (0.3f32, 2.5f32, 20.0f32);
    let power = on.floats(w * h, 0.0..5.0)?.with_shape([h, w]);
    let old = on.floats(w * h, 40.0..90.0)?.with_shape([h, w]);
    let new = on.output::<f32>(w * h, 1e-5)?.with_shape([h, w]);
    race!(on, pixels(w, h), arrays::hotspot_nd(step, resistance, air, power, old, new), [w, h])
}

fn softmax_nd(on: &Trial) -> Result<Times> {
    let [rows, cols] = on.sizes([16384, 4096], [3, 600]);
    let x = on.floats(rows * cols, -4.0..4.0)?.with_shape([rows, cols]);
    let y = on.output::<f32>(rows * cols, 1e-5)?.with_shape([rows, cols]);
    race!(on, blocks(rows), [cols], arrays::softmax_nd(x, y), [])
}
