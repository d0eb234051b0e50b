//! A cloud of points, and its position in front of the hologram.

use std::format;
use std::path::PathBuf;
use std::vec::Vec;

use anyhow::{Context, Result, ensure};

use super::ply;

/// A point of light. Lengths are in metres, from the middle of the hologram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// To the right.
    pub x: f64,
    /// Upwards.
    pub y: f64,
    /// Away from the hologram.
    pub z: f64,
    /// From 0 to 1.
    pub amplitude: f64,
}

/// One part of a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[expect(missing_docs, reason = "they would only clutter `--help`")]
pub enum Channel {
    Red,
    Green,
    Blue,
}

/// A cloud in a file, and how to place it.
#[derive(Clone, Debug, clap::Args)]
pub struct Cloud {
    /// A cloud of points, as ASCII or binary PLY. Without one, a built-in scene is drawn.
    #[arg(long, value_name = "FILE")]
    pub ply: Option<PathBuf>,
    /// The length of the file's unit.
    #[arg(long, value_name = "METRES", default_value = "0.01")]
    #[arg(requires = "ply", allow_hyphen_values = true)]
    pub scale: f64,
    /// From the hologram to the file's origin.
    #[arg(long, value_name = "METRES", default_value = "0.1")]
    #[arg(requires = "ply", allow_hyphen_values = true)]
    pub distance: f64,
    /// The colour that gives a point's amplitude, which is 1 in a file with no colours.
    #[arg(long, default_value = "green", requires = "ply")]
    pub channel: Channel,
}

impl Cloud {
    /// The file's points, scaled and moved in front of the hologram, or `None` if no file was
    /// named.
    pub fn read(&self) -> Result<Option<Vec<Point>>> {
        let Self { ply: Some(ref path), scale, distance, channel } = *self else { return Ok(None) };
        ensure!(scale > 0.0 && scale.is_finite(), "--scale is {scale:?}; give a length above 0");
        ensure!(distance.is_finite(), "--distance is {distance:?}; give a length in metres");
        let mut points = ply::read(path, channel)
            .with_context(|| format!("cannot read {} as a PLY cloud", path.display()))?;
        for Point { x, y, z, .. } in &mut points {
            (*x, *y, *z) = (*x * scale, *y * scale, *z * scale + distance);
        }
        Ok(Some(points))
    }
}
