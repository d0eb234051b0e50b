//! The memory that the candidates write, with a copy of what it held before the trials.

use std::fmt;

use crate::kernel::strided_copy::{Axis, StridedCopy};
use crate::memory::allocation::{Allocation, Region, RegionRef};
use crate::memory::recorded::RecordedRegions;
use crate::{Buffer, Queue, Result};

pub struct Outputs<'a> {
    queue: &'a Queue,
    parts: Vec<Part>,
}

struct Part {
    region: Region<Allocation>,
    /// The region's bytes, without the gaps of a strided view: another thread may be writing those.
    saved: Buffer<u8>,
}

/// Where two results first differ.
pub struct Difference {
    byte: usize,
    output_bytes: usize,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {} of an output of {} bytes", self.byte, self.output_bytes)
    }
}

impl<'a> Outputs<'a> {
    pub fn save<'r>(
        queue: &'a Queue,
        written: impl Iterator<Item = RegionRef<'r>>,
    ) -> Result<Self> {
        // Most candidates write the same regions, and this joins those.
        let mut regions = RecordedRegions::default();
        for region in written.filter(|region| region.bytes() != 0) {
            regions.add(&[Region { overwrites: false, ..region }]);
        }
        let mut parts = Vec::new();
        for region in regions.into_regions() {
            parts.push(Part { saved: pack(queue, region.borrowed())?, region });
        }
        Ok(Self { queue, parts })
    }

    /// Queues copies that undo whatever has been written since `save`.
    pub fn restore(&self) -> Result<()> {
        for Part { region, saved } in &self.parts {
            let (from, to) = (saved.as_view().reading(), region.borrowed());
            if from.bytes() == to.bytes() {
                self.queue.copy_regions(from, to)?;
                continue;
            }
            let (run, axes) = layout(to);
            let reversed =
                axes.into_iter().map(|axis| Axis { from: axis.to, to: axis.from, ..axis });
            self.queue.run_strided(StridedCopy::new(from, to, run, reversed.collect()))?;
        }
        Ok(())
    }

    /// The bytes that each part holds now.
    pub fn download(&self) -> Result<Vec<Vec<u8>>> {
        self.parts.iter().map(|part| self.download_part(part)).collect()
    }

    pub fn first_difference(&self, expected: &[Vec<u8>]) -> Result<Option<Difference>> {
        for (part, expected) in self.parts.iter().zip(expected) {
            let found = self.download_part(part)?;
            if found != *expected {
                let byte = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
                return Ok(Some(Difference { byte, output_bytes: found.len() }));
            }
        }
        Ok(None)
    }

    fn download_part(&self, part: &Part) -> Result<Vec<u8>> {
        let (region, device) = (part.region.borrowed(), self.queue.device());
        if region.bytes() != part.saved.len() {
            return self.queue.download(&pack(self.queue, region)?);
        }
        let bytes =
            Buffer::<u8>::over(device, region.allocation.clone(), region.start, region.bytes());
        self.queue.download(&bytes)
    }
}

/// Copies a region's bytes to a new buffer, without its gaps.
fn pack(queue: &Queue, region: RegionRef<'_>) -> Result<Buffer<u8>> {
    let from = Region { writes: false, ..region };
    let (run, axes) = layout(region);
    let packed = queue.__for_output::<u8>(axes.iter().fold(run, |bytes, axis| bytes * axis.len))?;
    let to = packed.as_view().writing();
    if to.bytes() == from.bytes() {
        queue.copy_regions(from, to)?;
    } else {
        queue.run_strided(StridedCopy::new(from, to, run, axes))?;
    }
    Ok(packed)
}

/// The length of a region's contiguous runs of bytes, and the axes of a copy that packs those runs.
fn layout(region: RegionRef<'_>) -> (usize, Vec<Axis>) {
    let mut bands = Vec::from_iter(region.bands.into_iter().filter(|band| band.period != 0));
    bands.sort_by_key(|band| band.period);
    // From the outermost axis in, each band cuts the run so far into shorter ones.
    let (mut run, mut axes) = (region.bytes(), Vec::new());
    for band in bands.iter().rev() {
        let (period, len) = (band.period as usize, band.len as usize);
        let starts_in_step = region.start % period == band.first as usize;
        if starts_in_step && run >= len && (run - len).is_multiple_of(period) {
            axes.push(Axis { len: (run - len) / period + 1, from: period, to: 0 });
            run = len;
        }
    }
    let mut packed_stride = run;
    for axis in axes.iter_mut().rev() {
        axis.to = packed_stride;
        packed_stride *= axis.len;
    }
    (run, axes)
}
