//! The bytes of an allocation that a piece of work touches, and every comparison of two such sets.

use std::ops::Range;

/// Bytes of an allocation, and whether they may be written.
#[derive(Clone, PartialEq, Eq)]
pub struct Access {
    pub bytes: Range<usize>,
    pub writes: bool,
}

impl Access {
    /// An access to every byte, whatever the allocation's size.
    #[inline]
    pub fn whole(writes: bool) -> Self {
        Self { bytes: 0..usize::MAX, writes }
    }

    /// Whether the two may have a byte in common.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.bytes.start.max(other.bytes.start) < self.bytes.end.min(other.bytes.end)
    }

    /// Whether the two must run in order.
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes) && self.overlaps(other)
    }

    #[inline]
    pub fn has_same_bytes(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }

    /// Whether every byte of `other` is certainly one of `self`.
    pub fn covers(&self, other: &Self) -> bool {
        self.bytes.start <= other.bytes.start && other.bytes.end <= self.bytes.end
    }

    /// Whether the [`hull`](Self::hull) of the two has no byte that is in neither.
    pub fn adjoins(&self, other: &Self) -> bool {
        self.bytes.start.max(other.bytes.start) <= self.bytes.end.min(other.bytes.end)
    }

    /// An access that covers both.
    pub fn hull(&self, other: &Self) -> Self {
        let bytes = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
        Self { bytes, writes: self.writes || other.writes }
    }

    /// The part of `self` that lies in `other`, which must overlap it.
    pub fn inside(&self, other: &Self) -> Self {
        let bytes = self.bytes.start.max(other.bytes.start)..self.bytes.end.min(other.bytes.end);
        Self { bytes, ..*self }
    }

    /// The parts of `self` that lie outside `other`, which must overlap it.
    pub fn outside(&self, other: &Self) -> impl Iterator<Item = Self> {
        let parts = [self.bytes.start..other.bytes.start, other.bytes.end..self.bytes.end];
        parts.into_iter().filter(|bytes| !bytes.is_empty()).map(|bytes| Self { bytes, ..*self })
    }
}
