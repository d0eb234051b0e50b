//! All that runs on the device.
//!
//! Lengths are in half wavelengths, which makes a distance its own phase in half turns.

use dx_std::prelude::*;

/// The columns and rows of a block.
pub const BLOCK: (usize, usize) = (32, 8);

/// A real and an imaginary part.
pub type Complex = [f64; 2];

/// Where the pixels are.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Plane {
    /// The x of column 0.
    pub left: f64,
    /// The y of row 0.
    pub top: f64,
    /// From one pixel to the next.
    pub pitch: f64,
    /// The sine of the steepest ray that the pixels can sample.
    pub max_sine: f64,
}

/// The pixels that a point lights: the columns `left..right` of the rows `top..bottom`.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Window {
    /// The first column.
    pub left: u32,
    /// The column after the last.
    pub right: u32,
    /// The first row.
    pub top: u32,
    /// The row after the last.
    pub bottom: u32,
}

impl Window {
    #[dx_device]
    fn contains(self, u: u32, v: u32) -> bool {
        // `&` makes one load and one branch, where `&&` would make four of each.
        (self.left <= u) & (u < self.right) & (self.top <= v) & (v < self.bottom)
    }
}

/// A point, with all that is the same for every pixel worked out. It is read 16 bytes at a time.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C, align(16))]
pub struct Source {
    /// The pixels that it lights.
    pub window: Window,
    /// Its x.
    pub x: f64,
    /// Its y.
    pub y: f64,
    /// `Z²`.
    pub depth_squared: f64,
    /// The size of its term, which Rayleigh-Sommerfeld still divides by `r²`.
    pub gain: f64,
    /// `Z`.
    pub depth: f64,
    /// `1 / 2Z`.
    pub curvature: f64,
}

/// Sets each pixel to the sum of the sources' terms, taken in order.
#[dx_global(block = (BLOCK.0, BLOCK.1), FRESNEL = [false, true])]
pub fn hologram<const FRESNEL: bool>(plane: Plane, sources: &[Source], field: Split2<Complex>) {
    for ((u, v), pixel) in field {
        let (u, v) = (u as u32, v as u32);
        let x = math::mul_add(f64::from(u), plane.pitch, plane.left);
        let y = math::mul_add(f64::from(v), -plane.pitch, plane.top);
        let (mut re, mut im) = (0.0, 0.0);
        for source in sources {
            if !source.window.contains(u, v) {
                continue;
            }
            let (s, t) = (x - source.x, y - source.y);
            let (size, phase) = if FRESNEL {
                let aside_squared = math::mul_add(s, s, t * t);
                (source.gain, math::mul_add(aside_squared, source.curvature, source.depth))
            } else {
                let r_squared = math::mul_add(s, s, math::mul_add(t, t, source.depth_squared));
                let r = math::sqrt(r_squared);
                // The limit on a ray's slope, put as one on its sine, needs no further root.
                let reach = plane.max_sine * r;
                // Only the window's rim fails it, so a branch would save next to nothing.
                let shallow = (math::abs(s) < reach) & (math::abs(t) < reach);
                let size = source.gain * (1.0 / r_squared);
                (if shallow { size } else { 0.0 }, r)
            };
            // exp(iφ) / i = sin φ - i cos φ
            let (sin, cos) = math::sincospi(phase);
            re = math::mul_add(size, sin, re);
            im = math::mul_add(-size, cos, im);
        }
        *pixel = [re, im];
    }
}
