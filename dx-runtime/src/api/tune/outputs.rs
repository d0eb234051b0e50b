//! The memory that the candidates write, with a copy of what it held before the trials.

use std::collections::HashSet;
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
        // Most candidates write the same regions. Dense ones are joined. Joining views with gaps
        // would lose their layouts, so only their duplicates are dropped.
        let (mut dense, mut strided) = (RecordedRegions::default(), Vec::new());
        let mut seen = HashSet::new();
        for region in written.filter(|it| it.bytes() != 0 && !it.allocation.is_scratch()) {
            let region = Region { overwrites: false, ..region };
            if region.layout.is_none() {
                dense.add(&[region]);
            } else if seen.insert((region.allocation.id(), region.start, region.layout)) {
                strided.push(region.held());
            }
        }
        let mut parts = Vec::new();
        for region in dense.into_regions().into_iter().chain(strided) {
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
    /// The bytes of one element of a view with gaps, or of all of a dense region.
    run: usize,
    /// The axes of the copy from the region to a dense buffer.
    axes: Vec<Axis>,
}

impl Packing {
    fn of(region: RegionRef<'_>) -> Self {
        let Some(layout) = region.layout else {
            return Self { run: region.bytes(), axes: Vec::new() };
        };
        let run = layout.element_bytes;
        let stepped = layout.shape.into_iter().zip(layout.strides).filter(|&(len, _)| len > 1);
        let mut axes =
            Vec::from_iter(stepped.map(|(len, stride)| Axis { len, from: stride * run, to: 0 }));
        // The packed bytes keep the order of their addresses.
        axes.sort_by_key(|axis| axis.from);
        let mut packed_stride = run;
        for axis in &mut axes {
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
