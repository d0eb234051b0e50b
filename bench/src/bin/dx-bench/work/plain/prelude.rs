//! What the files of rows need.

pub use anyhow::Result;
use fastrand::Rng;
use glam::Vec3;

pub use super::operand::WithShape;
pub use super::output::EXACT;
pub use super::trial::Trial;
pub(super) use super::trial::race;
pub use crate::peers::Shape;
pub use crate::race::Times;

/// Declares `ROWS`, which has each of these functions with its name.
macro_rules! rows {
    ($($name:ident),* $(,)?) => {
        pub const ROWS: &[(&str, $crate::work::plain::Race)] = &[$((stringify!($name), $name)),*];
    };
}
pub(super) use rows;

/// A thread for each pixel, in blocks of 32 by 8.
pub fn pixels(width: usize, height: usize) -> Shape {
    Shape::cover([width, height], [32, 8])
}

/// `count` blocks of 256 threads.
pub fn blocks(count: usize) -> Shape {
    Shape::line(256 * count)
}

/// `count` warps, in blocks of 256 threads.
pub fn warps(count: usize) -> Shape {
    Shape::line(32 * count)
}

/// A random point in the unit cube.
pub fn in_unit_cube(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}
