//! The memory that the candidates write, with a copy of what it held before the trials.

use std::fmt;
use std::mem::MaybeUninit;

use crate::error::fail;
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
    packing: Packing,
    saved: Buffer<u8>,
    /// Whether it is the user's, and not one candidate's temporary.
    is_compared: bool,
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
    /// Allocations with a serial from `first_temporary` on are restored, but not compared.
    pub fn save<'r>(
        queue: &'a Queue,
        written: impl Iterator<Item = RegionRef<'r>>,
        first_temporary: u64,
    ) -> Result<Self> {
        // Most candidates write the same regions, and this joins those.
        let mut regions = RecordedRegions::default();
        for region in written.filter(|it| it.bytes() != 0 && !it.allocation.is_scratch()) {
            regions.add(&[Region { overwrites: false, ..region }]);
        }
        let mut parts = Vec::new();
        for region in regions.into_regions() {
            let packing = Packing::of(region.borrowed());
            let saved = packing.pack(queue, region.borrowed())?;
            let is_compared = region.allocation.serial() < first_temporary;
            parts.push(Part { region, packing, saved, is_compared });
        }
        Ok(Self { queue, parts })
    }

    /// Queues copies that undo whatever has been written since `save`.
    pub fn restore(&self) -> Result<()> {
        let restore =
            |part: &Part| part.packing.unpack(self.queue, &part.saved, part.region.borrowed());
        self.parts.iter().try_for_each(restore)
    }

    /// The bytes that each of the user's outputs holds now.
    pub fn download(&self) -> Result<Vec<Vec<u8>>> {
        self.compared().map(|part| self.download_part(part)).collect()
    }

    pub fn first_difference(&self, expected: &[Vec<u8>]) -> Result<Option<Difference>> {
        for (part, expected) in self.compared().zip(expected) {
            let found = self.download_part(part)?;
            if found != *expected {
                let byte = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
                return Ok(Some(Difference { byte, output_bytes: found.len() }));
            }
        }
        Ok(None)
    }

    fn compared(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.is_compared)
    }

    /// A part's bytes, with zeros for padding, in which two right kernels may leave anything.
    fn download_part(&self, Part { region, packing, saved, .. }: &Part) -> Result<Vec<u8>> {
        let packed;
        let mut from = Region { writes: false, ..region.borrowed() };
        if packing.has_gaps() {
            packed = packing.pack(self.queue, from)?;
            from = packed.as_view().reading();
        }
        let (mut raw, mut bytes) = (Vec::<MaybeUninit<u8>>::new(), Vec::new());
        if raw.try_reserve_exact(saved.len()).and(bytes.try_reserve_exact(saved.len())).is_err() {
            fail!(OutOfMemory, "the host has no room for an output of {} bytes", saved.len());
        }
        bytes.resize(saved.len(), 0);
        // SAFETY: there is room for the region. It is what a kernel or a transfer has written of
        // the allocation's elements, or of plain data that they were cast to.
        unsafe {
            self.queue.read_region(from, raw.as_mut_ptr().cast())?;
            raw.set_len(saved.len());
            region.allocation.element().copy_without_padding(region.start, &raw, &mut bytes);
        }
        Ok(bytes)
    }
}

/// How to copy a region without the gaps of a strided view, which another thread may be writing.
struct Packing {
    /// The length of the region's contiguous runs of bytes.
    run: usize,
    /// The axes of the copy from the region to a dense buffer.
    axes: Vec<Axis>,
}

impl Packing {
    fn of(region: RegionRef<'_>) -> Self {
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
        Self { run, axes }
    }

    fn has_gaps(&self) -> bool {
        !self.axes.is_empty()
    }

    fn pack(&self, queue: &Queue, region: RegionRef<'_>) -> Result<Buffer<u8>> {
        let packed =
            queue.__for_output(self.axes.iter().fold(self.run, |len, axis| len * axis.len))?;
        let (from, to) = (Region { writes: false, ..region }, packed.as_view().writing());
        if self.has_gaps() {
            queue.run_strided(StridedCopy::new(from, to, self.run, self.axes.clone()))?;
        } else {
            queue.copy_regions(from, to)?;
        }
        Ok(packed)
    }

    fn unpack(&self, queue: &Queue, packed: &Buffer<u8>, to: RegionRef<'_>) -> Result<()> {
        let from = packed.as_view().reading();
        if !self.has_gaps() {
            return queue.copy_regions(from, to);
        }
        let reversed = self.axes.iter().map(|&axis| Axis { from: axis.to, to: axis.from, ..axis });
        queue.run_strided(StridedCopy::new(from, to, self.run, reversed.collect()))?;
        // A strided copy keeps its target's taints. This one replaces every byte of the region, so
        // the poison of a candidate's panic goes, and only that of the saved data remains.
        to.clear_taints();
        to.inherit_taints(from);
        Ok(())
    }
}
