//! Running a job on one device.

use std::fmt;
use std::hash::Hasher;
use std::ops::Range;
use std::time::{Duration, Instant};
use std::vec::Vec;

use dx_runtime::Result;
use dx_runtime::prelude::*;

use super::kernel::{BLOCK, Complex, Source, hologram};
use super::{Job, Method, Worker};

/// The terms in one strip, on a GPU and on a CPU. Either takes a fraction of a second over that
/// many, and a GPU's strip is so large that the time lost between launches does not show.
const GPU_TERMS: usize = 1 << 33;
const CPU_TERMS: usize = 1 << 26;

/// A job's buffers on one device.
pub struct Renderer<'a> {
    job: &'a Job,
    queue: Queue,
    sources: Buffer<Source>,
    field: Buffer<Complex>,
}

impl<'a> Renderer<'a> {
    /// Uploads the job and builds the kernel, so that neither counts towards a strip's time.
    pub fn new(device: &Device, job: &'a Job) -> Result<Self> {
        let queue = device.queue()?;
        let sources = queue.upload(&job.sources)?;
        let field = queue.zeros(job.size.width * job.size.height)?;
        let mut renderer = Self { job, queue, sources, field };
        renderer.launch(0..job.size.height, 0)?;
        Ok(renderer)
    }

    /// Ranges of rows that cover the picture, in steps that suit a progress bar.
    pub fn strips(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Job { size, ref sources, .. } = *self.job;
        let terms = if self.queue.device().is_gpu() { GPU_TERMS } else { CPU_TERMS };
        let rows = terms.div_ceil(size.width * sources.len().max(1)).next_multiple_of(BLOCK.1);
        (0..size.height).step_by(rows).map(move |top| top..size.height.min(top + rows))
    }

    /// Renders these rows in one launch, waits for it, and returns the time that took.
    pub fn render(&mut self, rows: Range<usize>) -> Result<Duration> {
        let start = Instant::now();
        self.launch(rows, self.sources.len())?;
        Ok(start.elapsed())
    }

    /// The pixels, row after row. Those not yet rendered are zero.
    pub fn field(&self) -> Result<Vec<Complex>> {
        self.queue.download(&self.field)
    }

    fn launch(&mut self, rows: Range<usize>, sources: usize) -> Result<()> {
        let Job { method, size, plane, .. } = *self.job;
        let kernel = match method {
            Method::RayleighSommerfeld => Kernel::of(hologram::<false>),
            Method::Fresnel => Kernel::of(hologram::<true>),
        };
        let launch = Launch::cover((size.width, rows.len()));
        let strip = self.field.rows_mut(size.width).window(.., rows);
        self.queue.launch(launch, kernel, (plane, self.sources.view(..sources)?, strip))?;
        self.queue.wait()
    }
}

impl Worker for Renderer<'_> {
    fn fill(&mut self, rows: Range<usize>, pixels: &mut [Complex]) -> anyhow::Result<()> {
        let width = self.job.size.width;
        self.render(rows.clone())?;
        Ok(self.queue.read(self.field.view(rows.start * width..rows.end * width)?, pixels)?)
    }
}

/// Prints the renderer's device.
impl fmt::Display for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.queue.device().fmt(f)
    }
}

/// The 64-bit FNV-1a hash of a field's little-endian bytes.
pub fn checksum(field: &[Complex]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for part in field.as_flattened() {
        hasher.write(&part.to_le_bytes());
    }
    hasher.finish()
}
