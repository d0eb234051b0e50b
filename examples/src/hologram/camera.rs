//! The numerical reconstruction: what a camera sees through the hologram.

use std::time::{Duration, Instant};
use std::vec::Vec;

use anyhow::ensure;
use dx_runtime::Result;
use dx_runtime::prelude::*;

use super::job::MAX_WAVELENGTHS;
use super::kernel::{Complex, Plane};
use super::lens::{Axis, RUN, Weights, gather, weigh};
use super::{Job, Method, Optics};

/// A table of this many weights takes 64 MiB. A longer axis is done in several parts.
const MAX_WEIGHTS: usize = 1 << 19;
/// The view of an object is this much larger than the object.
const MARGIN: f64 = 1.1;

/// A depth to focus on and a view of it, with as many pixels as the hologram.
///
/// If every point lies straight in front of the hologram, the view is the hologram's own grid.
/// Otherwise it is moved, and widened if need be, to hold them all.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    focus: f64,
    fresnel: bool,
    x: Axis,
    y: Axis,
}

impl Camera {
    /// Focuses `focus` metres from the hologram, or else on the mean depth of the job's points.
    pub fn new(optics: &Optics, job: &Job, focus: Option<f64>) -> anyhow::Result<Self> {
        let Job { method, size, plane: Plane { left, top, pitch, .. }, ref sources } = *job;
        let wavelength = optics.wavelength;
        if let Some(focus) = focus {
            ensure!(
                (wavelength..=MAX_WAVELENGTHS * wavelength).contains(&focus),
                "--focus is {focus:?}; give a depth in metres, from 1 to {MAX_WAVELENGTHS:e} \
                 wavelengths"
            );
        }
        let mean = sources.iter().map(|it| it.depth).sum::<f64>() / sources.len().max(1) as f64;
        let depth = focus.map_or(mean.max(2.0), |focus| 2.0 * focus / wavelength);
        let reach = optics.max_slope(method) * depth / pitch;

        let sides = [
            (size.width, extent(sources.iter().map(|source| (source.x - left) / pitch))),
            (size.height, extent(sources.iter().map(|source| (top - source.y) / pitch))),
        ];
        let fits = sides.iter().all(|&(len, (low, high))| -0.5 <= low && high <= len as f64 - 0.5);
        let [across, down] = sides.map(|(len, (low, high))| MARGIN * (high - low) / len as f64);
        let step = if fits { 1.0 } else { across.max(down).max(1.0) };
        let [x, y] = sides.map(|(len, (low, high))| {
            let origin = if fits { 0.0 } else { (low + high) / 2.0 - (len / 2) as f64 * step };
            let span = len.min((2.0 * reach + (RUN - 1) as f64 * step + 2.0) as usize);
            Axis { len, span, origin, step, reach, pitch, depth }
        });
        Ok(Self { focus: depth * wavelength / 2.0, fresnel: method == Method::Fresnel, x, y })
    }

    /// The depth in focus, in metres.
    pub fn focus(&self) -> f64 {
        self.focus
    }

    /// The width of the view, as a multiple of the hologram's.
    pub fn widening(&self) -> f64 {
        self.x.step
    }

    /// The light in the view, row after row, and the time that its kernels took.
    ///
    /// # Panics
    ///
    /// If `field` does not have the size of the job that the camera was made for.
    pub fn reconstruct(
        &self,
        device: &Device,
        field: &[Complex],
    ) -> Result<(Vec<Complex>, Duration)> {
        assert_eq!(field.len(), self.x.len * self.y.len, "the field is not the job's");
        let queue = device.queue()?;
        let field = queue.upload(field)?;
        let (mut transposed, mut light) = (queue.zeros(field.len())?, queue.zeros(field.len())?);
        let mut run = || {
            self.sum(&queue, self.y, &field, &mut transposed)?;
            self.sum(&queue, self.x, &transposed, &mut light)?;
            queue.wait()
        };
        // A kernel is compiled for the sizes of its launch, so only a whole first run keeps the
        // compiler out of the time.
        run()?;
        let start = Instant::now();
        run()?;
        let time = start.elapsed();
        Ok((queue.download(&light)?, time))
    }

    /// One pass of the separable sum: sums `input` along `axis`, and writes the result transposed.
    fn sum(
        &self,
        queue: &Queue,
        axis: Axis,
        input: &Buffer<Complex>,
        output: &mut Buffer<Complex>,
    ) -> Result<()> {
        let (columns, runs) = (input.len() / axis.len, axis.len.div_ceil(RUN));
        let max_rows = MAX_WEIGHTS / axis.span;
        for first in (0..runs).step_by(max_rows) {
            let rows = max_rows.min(runs - first);
            let mut table = queue.zeros::<Weights>(rows * axis.span)?;
            let arguments = (axis, self.fresnel, first, table.rows_mut(axis.span));
            queue.launch(Launch::cover((axis.span, rows)), weigh, arguments)?;
            let arguments = (axis, first, &table, columns, input, &mut *output);
            queue.launch(Launch::cover((columns, rows)), gather, arguments)?;
        }
        Ok(())
    }
}

/// The least and the greatest.
fn extent(positions: impl Iterator<Item = f64>) -> (f64, f64) {
    positions.fold((f64::INFINITY, -f64::INFINITY), |(low, high), at| (low.min(at), high.max(at)))
}
