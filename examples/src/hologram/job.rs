//! From points and optics to the kernel's arguments.

use std::format;
use std::vec::Vec;

use anyhow::{Context, Result, ensure};

use super::kernel::{Plane, Source, Window};
use super::{Method, Optics, Point, Size};

/// Further away than this, an `f64` has a phase wrong by over a thousandth of a radian.
pub(super) const MAX_WAVELENGTHS: f64 = 1e12;

/// A hologram that is checked and ready for any device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The formula.
    pub method: Method,
    /// The number of pixels.
    pub size: Size,
    /// Where they are.
    pub plane: Plane,
    /// The points that light any of them, in the cloud's order.
    pub sources: Vec<Source>,
}

impl Job {
    /// Checks the optics and the points, and precomputes what is the same for every pixel.
    pub fn new(optics: &Optics, method: Method, points: &[Point]) -> Result<Self> {
        optics.check()?;
        let Optics { size, pitch, wavelength } = *optics;
        let per_metre = 2.0 / wavelength;
        let plane = Plane {
            left: (-(size.width as f64) / 2.0 - 1.0) * pitch * per_metre,
            top: size.height as f64 / 2.0 * pitch * per_metre,
            pitch: pitch * per_metre,
            max_sine: optics.max_sine(),
        };

        let mut sources = Vec::new();
        for (i, point) in points.iter().enumerate() {
            check(point, wavelength)
                .with_context(|| format!("point {} of {}", i + 1, points.len()))?;
            let Some(window) = window(optics, method, point) else { continue };
            let [x, y, depth] = [point.x, point.y, point.z].map(|metres| metres * per_metre);
            let (depth_squared, curvature) = (depth * depth, 0.5 / depth);
            let size_on_axis = point.amplitude / (wavelength * point.z);
            let gain = match method {
                Method::RayleighSommerfeld => size_on_axis * depth_squared,
                Method::Fresnel => size_on_axis,
            };
            sources.push(Source { window, x, y, depth_squared, gain, depth, curvature });
        }
        Ok(Self { method, size, plane, sources })
    }
}

fn check(&Point { x, y, z, amplitude }: &Point, wavelength: f64) -> Result<()> {
    ensure!([x, y, z].into_iter().all(f64::is_finite), "its position is not a finite number");
    ensure!(
        z >= wavelength,
        "its depth of {z:.3e} m puts it at or behind the hologram's plane; raise --distance or \
         lower --scale"
    );
    ensure!(
        z <= MAX_WAVELENGTHS * wavelength,
        "its depth of {z:.3e} m is over {MAX_WAVELENGTHS:e} wavelengths, where its phase is lost; \
         lower --distance or --scale, or --pitch for the built-in scene"
    );
    ensure!(
        (0.0..=1.0).contains(&amplitude),
        "its amplitude is {amplitude:?}, outside 0 to 1; store colours up to 255 as `uchar`"
    );
    Ok(())
}

/// The pixels that can sample the point's fringes, if there are any.
fn window(optics: &Optics, method: Method, point: &Point) -> Option<Window> {
    let reach = optics.max_slope(method) * point.z;
    let (width, height) = (optics.size.width as f64, optics.size.height as f64);
    let cell = |at: f64, cells: f64| ((at + cells * optics.pitch / 2.0) / optics.pitch).floor();
    let column = |x| (cell(x, width) + 1.0).clamp(0.0, width) as u32;
    let row = |y| (height - cell(y, height)).clamp(0.0, height) as u32;
    let (left, right) = (column(point.x - reach), column(point.x + reach));
    let (top, bottom) = (row(point.y + reach), row(point.y - reach));
    (left < right && top < bottom).then_some(Window { left, right, top, bottom })
}
