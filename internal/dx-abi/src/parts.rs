//! How many threads a split parameter has work for.

use core::mem::offset_of;
use core::ops::Range;

use crate::{Kind, Slot, Window};

/// The parts into which a `Split`, `Split2` or `NdSplit` is divided. The variant says which threads
/// take each part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// Threads take them by their number in the launch.
    Line(usize),
    /// The launch's x axis strides over the first length, and its other two over the second.
    Plane([usize; 2]),
    /// Each axis of the launch strides over one length, x over the first.
    Volume([usize; 3]),
    /// Warps take them by their number in the launch.
    Warps(usize),
    /// Blocks take them by their number in the launch.
    Blocks(usize),
}

impl Parts {
    /// The number of parts.
    #[inline]
    pub fn count(self) -> usize {
        match self {
            Self::Line(count) | Self::Warps(count) | Self::Blocks(count) => count,
            Self::Plane([x, y]) => x * y,
            Self::Volume([x, y, z]) => x * y * z,
        }
    }
}

/// The axes of an array whose indices tell its parts apart. A row runs along the remaining one.
#[inline(always)]
pub const fn index_axes(kind: Kind, axes: usize) -> Range<usize> {
    match kind {
        Kind::Rows | Kind::WarpRows | Kind::BlockRows => 0..axes - 1,
        Kind::Components => 1..axes,
        _ => 0..axes,
    }
}

impl Slot {
    /// The number of a launch's axes over which a split spreads its parts.
    #[inline]
    pub fn launch_axes(&self) -> usize {
        match self.kind {
            Kind::Split2 => 2,
            Kind::Elements | Kind::Rows | Kind::Components => {
                index_axes(self.kind, self.axes.into()).len().min(3)
            }
            _ => 1,
        }
    }

    /// The parts of a split, or `None` for any other parameter. `word` gives the parameter buffer's
    /// 8-byte word of that index, and is only asked for this slot's numbers.
    #[inline]
    pub fn parts(&self, word: impl Fn(usize) -> usize) -> Option<Parts> {
        let after_address = usize::from(self.offset) / 8 + 1;
        let range_len = |field: usize| {
            let start = after_address + field / 8;
            word(start + 1) - word(start)
        };
        match self.kind {
            Kind::Split => Some(Parts::Line(word(after_address))),
            Kind::Split2 => Some(Parts::Plane([
                range_len(offset_of!(Window, xs)),
                range_len(offset_of!(Window, ys)),
            ])),
            kind if kind.is_array_split() => Some(self.array_parts(word)),
            _ => None,
        }
    }

    fn array_parts(&self, word: impl Fn(usize) -> usize) -> Parts {
        let axes = index_axes(self.kind, self.axes.into());
        let extent = |axis: usize| word(self.extent_word() + axis);
        let product = |axes: Range<usize>| axes.map(extent).product();
        let last = axes.end - 1;
        match (self.kind, axes.len()) {
            (Kind::WarpRows, _) => Parts::Warps(product(axes)),
            (Kind::BlockRows, _) => Parts::Blocks(product(axes)),
            (_, 1) => Parts::Line(extent(last)),
            (_, 2) => Parts::Plane([extent(last), extent(last - 1)]),
            _ => Parts::Volume([extent(last), extent(last - 1), product(axes.start..last - 1)]),
        }
    }
}
