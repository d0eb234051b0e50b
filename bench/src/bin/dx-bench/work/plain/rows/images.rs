//! Processing images and signals.

use std::f32::consts::PI;

use glam::{Vec2, Vec4};

use super::kernels::images;
use crate::work::plain::prelude::*;

rows![bilateral, median3x3, stereo_match, rotate_image, dct8x8, fft512, mandelbrot];

fn bilateral(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([2048, 2048], [45, 19]);
    let (radius, spatial, tonal) = (4i32, 0.1f32, 8.0f32);
    let (image, out) = (on.floats(w * h, 0.0..1.0)?, on.output::<f32>(w * h, 1e-5)?.rows(w));
    race!(on, pixels(w, h), images::bilateral(radius, spatial, tonal, image, out), [w, h])
}

fn median3x3(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 4096], [75, 19]);
    let image = on.random(w * h, |rng| rng.u8(..))?;
    let out = on.output::<u8>(w * h, EXACT)?.rows(w);
    race!(on, pixels(w, h), images::median3x3(image, out), [w, h])
}

fn stereo_match(on: &Trial) -> Result<Times> {
    let [w, h, radius, shifts] = on.sizes([1024, 768, 3, 32], [45, 19, 2, 5]);
    let (left, right) = (on.random(w * h, |rng| rng.u8(..))?, on.random(w * h, |rng| rng.u8(..))?);
    let out = on.output::<u32>(w * h, EXACT)?.rows(w);
    race!(on, pixels(w, h), images::stereo_match(radius, shifts, left, right, out), [w, h])
}

fn rotate_image(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([4096, 3072], [45, 19]);
    let turn = Vec2::from_angle(0.2);
    let image = on.random(w * h, |rng| Vec4::new(rng.f32(), rng.f32(), rng.f32(), rng.f32()))?;
    // An `f32` coordinate in the thousands is known to only a few ten-thousandths of a pixel.
    let out = on.output::<Vec4>(w * h, 3e-3)?.rows(w);
    race!(on, pixels(w, h), images::rotate_image(turn, image, out), [w, h])
}

fn dct8x8(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([8192, 4096], [64, 24]);
    let basis = on.table(64, |i, _| (PI / 8.0 * ((i / 8) as f32 + 0.5) * (i % 8) as f32).cos())?;
    let (image, out) = (on.floats(w * h, -1.0..1.0)?, on.output::<f32>(w * h, 1e-5)?);
    race!(on, pixels(w, h), images::dct8x8(w, basis, image, out), [])
}

fn fft512(on: &Trial) -> Result<Times> {
    let [count] = on.sizes([1 << 15], [3]);
    let signal = on.random(512 * count, |rng| Vec2::new(rng.f32(), rng.f32()) - 0.5)?;
    let spectrum = on.output::<Vec2>(512 * count, 1e-4)?;
    race!(on, blocks(count), images::fft512(signal, spectrum), [])
}

fn mandelbrot(on: &Trial) -> Result<Times> {
    let [w, h] = on.sizes([4096, 2048], [75, 45]);
    let limit = 256u32;
    // Orbits near the set's edge are chaotic, so fusing changes their counts.
    let out = on.output::<u32>(w * h, EXACT)?.with_outliers(0.02).rows(w);
    race!(on, pixels(w, h), images::mandelbrot(limit, out), [w, h])
}
