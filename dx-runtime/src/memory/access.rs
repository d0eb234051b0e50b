//! The bytes of an allocation that a piece of work touches, and every comparison of two such sets.

use std::ops::Range;

use super::bands::{self, Bands, DENSE};

/// Bytes of an allocation, and whether they may be written.
#[derive(Clone, PartialEq, Eq)]
pub struct Access {
    pub bytes: Range<usize>,
    /// Of those bytes, only the ones that lie in every band are touched.
    pub bands: Bands,
    pub writes: bool,
}

impl Access {
    /// An access to every byte, whatever the allocation's size.
    #[inline]
    pub fn whole(writes: bool) -> Self {
        Self { bytes: 0..usize::MAX, bands: DENSE, writes }
    }

    pub fn has_gaps(&self) -> bool {
        self.bands != DENSE
    }

    /// Whether the two may have a byte in common.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.bytes.start.max(other.bytes.start) < self.bytes.end.min(other.bytes.end)
            && !bands::exclude(&self.bands, &other.bytes, &other.bands)
            && !bands::exclude(&other.bands, &self.bytes, &self.bands)
    }

    /// Whether the two must run in order.
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes) && self.overlaps(other)
    }

    #[inline]
    pub fn has_same_bytes(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.bands == other.bands
    }

    /// Whether every byte of `other` is certainly one of `self`.
    pub fn covers(&self, other: &Self) -> bool {
        self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
            && (self.bands == DENSE || self.bands == other.bands)
    }

    /// Whether the [`hull`](Self::hull) of the two has no byte that is in neither.
    pub fn adjoins(&self, other: &Self) -> bool {
        self.bytes.start.max(other.bytes.start) <= self.bytes.end.min(other.bytes.end)
            && self.bands == other.bands
    }

    /// An access that covers both.
    pub fn hull(&self, other: &Self) -> Self {
        let bytes = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
        let bands = if self.bands == other.bands { self.bands } else { DENSE };
        Self { bytes, bands, writes: self.writes || other.writes }
    }

    /// The part of `self` that lies in `other`, which must overlap it and have no gaps.
    pub fn inside(&self, other: &Self) -> Self {
        let bytes = self.bytes.start.max(other.bytes.start)..self.bytes.end.min(other.bytes.end);
        Self { bytes, ..*self }
    }

    /// The parts of `self` that lie outside `other`, which must overlap it and have no gaps.
    pub fn outside(&self, other: &Self) -> impl Iterator<Item = Self> {
        debug_assert!(!other.has_gaps());
        let parts = [self.bytes.start..other.bytes.start, other.bytes.end..self.bytes.end];
        parts.into_iter().filter(|bytes| !bytes.is_empty()).map(|bytes| Self { bytes, ..*self })
    }
}
