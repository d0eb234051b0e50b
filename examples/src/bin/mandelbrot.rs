//! Paints `mandelbrot.png` on the best device present.

use std::fs;

use anyhow::{Context, Result};
use dx_runtime::prelude::*;
use dx_std::prelude::*;

const FILE: &str = "mandelbrot.png";

/// Red, green and blue.
pub type Colour = [u8; 3];

/// A part of the complex plane.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Region {
    /// The number in the middle of the picture.
    pub centre: [f32; 2],
    /// From the picture's left edge to its right.
    pub width: f32,
    /// A point that has not escaped after this many steps counts as inside the set.
    pub max_steps: u32,
}

/// Paints the set black, and the other points by how soon they escape.
#[dx_global]
pub fn mandelbrot(region: Region, picture: Split2<Colour>) {
    let (columns, rows) = (picture.width() as f32, picture.height() as f32);
    let pitch = region.width / columns;
    for ((x, y), pixel) in picture {
        let re = region.centre[0] + (x as f32 - (columns - 1.0) / 2.0) * pitch;
        let im = region.centre[1] - (y as f32 - (rows - 1.0) / 2.0) * pitch;
        *pixel = steps_to_escape(re, im, region.max_steps).map_or([0; 3], colour);
    }
}

/// Repeats `z = z² + c` until `|z| > 16`. A fractional step count keeps colours from forming bands.
#[dx_device]
fn steps_to_escape(re: f32, im: f32, max_steps: u32) -> Option<f32> {
    let (mut x, mut y) = (re, im);
    for step in 0..max_steps {
        let squared = x * x + y * y;
        if squared > 256.0 {
            return Some(step as f32 + 4.0 - squared.log2().log2());
        }
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
    }
    None
}

/// Goes round from dark blue through white to orange.
#[dx_device]
fn colour(steps: f32) -> Colour {
    let angle = 0.9 * steps.max(0.0).sqrt();
    [-1.6, -1.1, -0.4].map(|lag: f32| (127.5 - 127.5 * (angle + lag).cos()) as u8)
}

fn main() -> Result<()> {
    let (width, height) = (960, 720);
    let region = Region { centre: [-0.7, 0.0], width: 3.2, max_steps: 200 };

    let queue = Device::best()?.queue()?;
    let mut picture = queue.zeros::<Colour>(width * height)?;
    queue.launch(Launch::cover((width, height)), mandelbrot, (region, picture.rows_mut(width)))?;
    let pixels = queue.download(&picture)?;

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    fs::write(FILE, bytes).with_context(|| format!("cannot write {FILE}"))?;
    println!("{}: wrote {FILE}", queue.device());
    Ok(())
}
