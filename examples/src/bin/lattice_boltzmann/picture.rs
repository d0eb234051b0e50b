//! Drawing the flow's vorticity.

use anyhow::{Context, Result};
use dx_runtime::prelude::*;
use dx_std::prelude::*;
use glam::{Vec3, vec3};

use super::fluid::Channel;

pub const FILE: &str = "lattice_boltzmann.png";
const PIXELS_PER_CELL: usize = 3;

/// The vorticity about z, by central differences that become one-sided at the edges.
fn vorticity(velocity: NdSlice<Vec3, 2>, y: usize, x: usize) -> f32 {
    let [ny, nx] = velocity.shape();
    let (left, right) = (x.saturating_sub(1), (x + 1).min(nx - 1));
    let (below, above) = (y.saturating_sub(1), (y + 1).min(ny - 1));
    (velocity[[y, right]].y - velocity[[y, left]].y) / (right - left) as f32
        - (velocity[[above, x]].x - velocity[[below, x]].x) / (above - below) as f32
}

/// Paints anticlockwise vorticity in orange, clockwise in blue, and what stands still in grey.
#[dx_global]
fn paint(full_scale: f32, velocity: NdSlice<Vec3, 2>, picture: NdSplit<[u8; 3], 2>) {
    let ([ny, nx], [height, _]) = (velocity.shape(), picture.shape());
    let in_cells = |pixel: usize| ((pixel as f32 + 0.5) / PIXELS_PER_CELL as f32 - 0.5).max(0.0);
    for ([row, column], pixel) in picture {
        let (y, x) = (in_cells(height - 1 - row), in_cells(column));
        let mut spin = 0.0;
        for (j, share_y) in [(y as usize, 1.0 - y.fract()), (y as usize + 1, y.fract())] {
            for (i, share_x) in [(x as usize, 1.0 - x.fract()), (x as usize + 1, x.fract())] {
                spin += share_y * share_x * vorticity(velocity, j.min(ny - 1), i.min(nx - 1));
            }
        }
        // The channels saturate one after another, so the strongest vortices glow white.
        let tint = if spin > 0.0 { vec3(3.0, 1.0, 0.25) } else { vec3(0.25, 1.2, 3.0) };
        let glow = (tint * spin.abs() / full_scale).to_array().map(|light| 1.0 - (-light).exp());
        let is_still = velocity[[y.round() as usize, x.round() as usize]] == Vec3::ZERO;
        *pixel = if is_still { [90; 3] } else { glow.map(|light| (255.0 * light) as u8) };
    }
}

/// Draws the plane halfway along z.
pub fn draw(queue: &Queue, channel: Channel, velocity: &NdBuffer<Vec3, 3>) -> Result<()> {
    let [nz, ny, nx] = channel.size;
    let (height, width) = (ny * PIXELS_PER_CELL, nx * PIXELS_PER_CELL);
    let mut picture = queue.zeros_nd([height, width])?;
    let full_scale = 16.0 * channel.peak_speed / ny as f32;
    let plane = velocity.index_axis(0, nz / 2)?;
    queue.launch(Launch::auto(), paint, (full_scale, plane, &mut picture))?;

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(queue.download(&picture)?.as_flattened())?;
    std::fs::write(FILE, bytes).with_context(|| format!("cannot write {FILE}"))
}
