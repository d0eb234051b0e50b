//! Processing images and signals.

use dx_std::prelude::*;
use glam::{Vec2, Vec4};

use super::dx_global;

/// Blurs an image but not its edges: a neighbour's weight falls with its distance and its contrast.
#[dx_global]
pub fn bilateral(radius: i32, spatial: f32, tonal: f32, image: &[f32], out: Split2<f32>) {
    let (w, h) = (out.width(), out.height());
    for ((x, y), out) in out {
        let centre = image[y * w + x];
        let (mut sum, mut total) = (0.0, 0.0);
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let sx = (x as i32 + dx).clamp(0, w as i32 - 1) as usize;
                let sy = (y as i32 + dy).clamp(0, h as i32 - 1) as usize;
                let value = image[sy * w + sx];
                let (distance, contrast) = ((dx * dx + dy * dy) as f32, value - centre);
                let weight = math::exp(-spatial * distance - tonal * contrast * contrast);
                sum += weight * value;
                total += weight;
            }
        }
        *out = sum / total;
    }
}

/// The median of each 3x3 window, by a selection sort that stops halfway.
#[dx_global]
pub fn median3x3(image: &[u8], out: Split2<u8>) {
    let (w, h) = (out.width(), out.height());
    for ((x, y), out) in out {
        let mut window = [0; 9];
        for j in 0..3 {
            for i in 0..3 {
                let sx = (x + i).saturating_sub(1).min(w - 1);
                let sy = (y + j).saturating_sub(1).min(h - 1);
                window[j * 3 + i] = image[sy * w + sx];
            }
        }
        for i in 0..5 {
            for j in i + 1..9 {
                if window[j] < window[i] {
                    window.swap(i, j);
                }
            }
        }
        *out = window[4];
    }
}

/// For each pixel, the shift at which a window of `right` has the least sum of absolute differences
/// from `left`.
#[dx_global]
pub fn stereo_match(radius: usize, shifts: usize, left: &[u8], right: &[u8], out: Split2<u32>) {
    let (w, h) = (out.width(), out.height());
    for ((x, y), out) in out {
        let (mut best, mut least) = (0, u32::MAX);
        for shift in 0..shifts {
            let mut cost = 0;
            for sy in y.saturating_sub(radius)..(y + radius + 1).min(h) {
                for sx in x.saturating_sub(radius)..(x + radius + 1).min(w) {
                    let shifted = right[sy * w + sx.saturating_sub(shift)];
                    cost += u32::from(left[sy * w + sx].abs_diff(shifted));
                }
            }
            if cost < least {
                (best, least) = (shift, cost);
            }
        }
        *out = best as u32;
    }
}

/// Rotates a colour image about its centre, with bilinear interpolation. `turn` holds the cosine
/// and the sine of the angle.
#[dx_global]
pub fn rotate_image(turn: Vec2, image: &[Vec4], out: Split2<Vec4>) {
    let (w, h) = (out.width(), out.height());
    let corner = Vec2::new((w - 1) as f32, (h - 1) as f32);
    for ((x, y), out) in out {
        let offset = Vec2::new(x as f32, y as f32) - 0.5 * corner;
        let from = (turn.rotate(offset) + 0.5 * corner).clamp(Vec2::ZERO, corner);
        let (x0, y0) = (from.x as usize, from.y as usize);
        let (x1, y1) = ((x0 + 1).min(w - 1), (y0 + 1).min(h - 1));
        let share = from - from.floor();
        let top = image[y0 * w + x0].lerp(image[y0 * w + x1], share.x);
        let bottom = image[y1 * w + x0].lerp(image[y1 * w + x1], share.x);
        *out = top.lerp(bottom, share.y);
    }
}

/// The discrete cosine transform of each 8x8 square, first along rows and then along columns. The
/// blocks must cover the image exactly.
#[dx_global(block = (32, 8))]
pub fn dct8x8(w: usize, basis: &[f32], image: &[f32], out: &[DxCell<f32>]) {
    let pixels = dx_shared!([[f32; 32]; 8]);
    let rows = dx_shared!([[f32; 32]; 8]);
    let (tx, ty) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let i = dx_global_idx_y!() * w + dx_global_idx_x!();
    pixels[ty][tx].set(image[i]);
    dx_syncthreads!();
    let (square, u) = (tx / 8 * 8, tx % 8);
    rows[ty][tx].set((0..8).map(|k| basis[k * 8 + u] * pixels[ty][square + k].get()).sum());
    dx_syncthreads!();
    out[i].set((0..8).map(|k| basis[k * 8 + ty] * rows[k][tx].get()).sum());
}

/// A radix-2 Fourier transform of 512 complex numbers in each block.
#[dx_global(block = 256)]
pub fn fft512(signal: &[Vec2], spectrum: &[DxCell<Vec2>]) {
    let tile = dx_shared!([Vec2; 512]);
    let (t, base) = (dx_thread_idx_x!(), dx_block_idx_x!() * 512);
    for i in [t, t + 256] {
        tile[((i as u32).reverse_bits() >> 23) as usize].set(signal[base + i]);
    }
    for stage in 0..9 {
        dx_syncthreads!();
        let span = 1 << stage;
        let k = t % span;
        let i = 2 * t - k;
        let (sin, cos) = math::sincospi(-(k as f32) / span as f32);
        let (even, odd) = (tile[i].get(), Vec2::new(cos, sin).rotate(tile[i + span].get()));
        tile[i].set(even + odd);
        tile[i + span].set(even - odd);
    }
    dx_syncthreads!();
    for i in [t, t + 256] {
        spectrum[base + i].set(tile[i].get());
    }
}

/// How many steps each point takes to escape from the Mandelbrot set, up to `limit`.
#[dx_global]
pub fn mandelbrot(limit: u32, out: Split2<u32>) {
    let (w, h) = (out.width() as f32, out.height() as f32);
    for ((x, y), out) in out {
        let (cx, cy) = (3.0 * x as f32 / w - 2.0, 2.0 * y as f32 / h - 1.0);
        let (mut zx, mut zy, mut steps) = (0.0, 0.0, 0);
        while steps < limit && zx * zx + zy * zy <= 4.0 {
            (zx, zy) = (zx * zx - zy * zy + cx, 2.0 * zx * zy + cy);
            steps += 1;
        }
        *out = steps;
    }
}
