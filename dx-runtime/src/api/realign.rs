//! Arguments for a stored kernel that was built with glam's SIMD alignments.
//!
//! dx-std turns on glam's `scalar-math`, under which `Quat`, `Vec4`, `Mat2` and `Mat4` are aligned
//! to 4 bytes. dx 0.1.0 did not, so its files have them on 16, and a struct that holds one may have
//! its fields further apart than the program's own. glam's feature `cuda` raises some alignments
//! again, and the program may have it whether or not the file did.

use std::alloc::Layout;
use std::mem::MaybeUninit;

use dx_std::__private::{Parts, Structure, TypeText};

use crate::memory::allocation::RegionRef;
use crate::{Buffer, Queue, Result};

type Byte = MaybeUninit<u8>;

/// How a type is laid out where glam uses SIMD.
#[derive(Clone)]
pub(super) struct SimdLayout {
    text: TypeText,
    layout: Layout,
    host_size: usize,
    runs: Vec<Run>,
}

/// Bytes that lie together in both layouts.
#[derive(Clone, Copy)]
struct Run {
    host: usize,
    stored: usize,
    len: usize,
}

impl SimdLayout {
    /// The type's layout under SIMD, if that is the one which a file records as `text`.
    pub fn matching(structure: &Structure, text: &str) -> Option<Self> {
        let layouts = [true, false].map(|has_own_features| Self::of(structure, has_own_features));
        layouts.into_iter().flatten().find(|layout| layout.text.as_str() == text)
    }

    /// The type's layout under SIMD. `has_own_features` assumes that the file was built with this
    /// program's features of glam, so that no type is aligned to less than it is on the host.
    fn of(structure: &Structure, has_own_features: bool) -> Option<Self> {
        let (text, host_size) = (structure.text, structure.layout.size());
        let mut align = structure.simd_align.unwrap_or_else(|| declared_align(structure));
        if has_own_features {
            align = align.max(structure.layout.align());
        }
        let layout = Layout::from_size_align(0, align).ok()?;
        let mut whole = Self { text, layout, host_size, runs: Vec::new() };
        match structure.parts {
            Parts::None => {
                whole.layout = structure.layout;
                whole.runs.push(Run { host: 0, stored: 0, len: host_size });
            }
            Parts::Array { element, len } => {
                let element = Self::of(element, has_own_features)?;
                whole.layout = layout.align_to(element.layout.align()).ok()?;
                for i in (0..len).take_while(|_| host_size != 0) {
                    whole.append(&element, i * element.host_size)?;
                }
                whole.text = TypeText::array(&element.text, len, whole.layout);
            }
            Parts::Fields(fields) => {
                let mut text = TypeText::open_struct();
                for (i, &(host_offset, field)) in fields.iter().enumerate() {
                    let field = Self::of(field, has_own_features)?;
                    text.field(i, whole.append(&field, host_offset)?, &field.text);
                }
                whole.layout = whole.layout.pad_to_align();
                whole.text = text.close(whole.layout);
            }
            Parts::Variants(_) => return None,
        }
        Some(whole)
    }

    /// Adds a part as `repr(C)` does, and gives its offset.
    fn append(&mut self, part: &Self, host_offset: usize) -> Option<usize> {
        let offset;
        (self.layout, offset) = self.layout.extend(part.layout).ok()?;
        for &Run { host, stored, len } in &part.runs {
            let (host, stored) = (host_offset + host, offset + stored);
            match self.runs.last_mut() {
                Some(last) if last.host + last.len == host && last.stored + last.len == stored => {
                    last.len += len;
                }
                _ => self.runs.push(Run { host, stored, len }),
            }
        }
        Some(offset)
    }

    /// Whether the kernel can use the program's elements in place, with no conversion.
    pub fn fits(&self, elements: RegionRef<'_>) -> bool {
        self.layout.size() == self.host_size
            && self.runs.iter().all(|run| run.host == run.stored)
            && elements.start.is_multiple_of(self.layout.align())
    }

    /// The words of a value, laid out for the kernel.
    pub fn value(&self, words: &[u64]) -> Vec<u64> {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut stored = vec![0; self.layout.size().next_multiple_of(8)];
        self.spread(&bytes, &mut stored);
        stored.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
    }

    /// A copy of the elements, laid out for the kernel.
    pub fn copy_in(&self, queue: &Queue, elements: RegionRef<'_>) -> Result<Buffer<u8>> {
        let host = read(queue, elements)?;
        let mut stored = vec![Byte::new(0); host.len() / self.host_size * self.layout.size()];
        for (host, stored) in host.chunks(self.host_size).zip(stored.chunks_mut(self.layout.size()))
        {
            self.spread(host, stored);
        }
        let copy = Buffer::new(queue, stored.len(), |all| queue.write_region(all, &stored))?;
        copy.as_view().writing().inherit_taints(elements);
        Ok(copy)
    }

    /// Converts the result of [`copy_in`](Self::copy_in) back, after the kernel has written it.
    pub fn copy_out(&self, queue: &Queue, copy: &Buffer<u8>, to: RegionRef<'_>) -> Result<()> {
        let (stored, mut host) =
            (read(queue, copy.as_view().reading())?, vec![Byte::new(0); to.bytes()]);
        for (host, stored) in host.chunks_mut(self.host_size).zip(stored.chunks(self.layout.size()))
        {
            for run in &self.runs {
                host[run.host..][..run.len].copy_from_slice(&stored[run.stored..][..run.len]);
            }
        }
        queue.write_region(to, &host)?;
        to.inherit_taints(copy.as_view().reading());
        Ok(())
    }

    /// Copies one element from the host's layout to the kernel's.
    fn spread<B: Copy>(&self, host: &[B], stored: &mut [B]) {
        for run in &self.runs {
            stored[run.stored..][..run.len].copy_from_slice(&host[run.host..][..run.len]);
        }
    }
}

/// The alignment that a type asks for itself, where that is more than its parts give it.
fn declared_align(structure: &Structure) -> usize {
    let of_parts = match structure.parts {
        Parts::Array { element, .. } => element.layout.align(),
        Parts::Fields(fields) => fields.iter().map(|(_, it)| it.layout.align()).fold(1, usize::max),
        Parts::None | Parts::Variants(_) => 1,
    };
    if structure.layout.align() > of_parts { structure.layout.align() } else { 1 }
}

/// Downloads a region. A kernel's panic is left for the next wait to report, as in a launch.
fn read(queue: &Queue, region: RegionRef<'_>) -> Result<Vec<Byte>> {
    let mut bytes = vec![Byte::uninit(); region.bytes()];
    queue.core().check_owners(&[region])?;
    // SAFETY: the vector has room for the region.
    unsafe { queue.copy_to_host(region, bytes.as_mut_ptr().cast()) }?;
    Ok(bytes)
}
