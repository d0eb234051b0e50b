//! N-dimensional arrays in the parameter buffer.
//!
//! An `NdSlice` is the address of its first element, the number of elements from there to its last
//! one, and an [`ArrayLayout`]. So it starts as a slice does, and that slice holds all of it.
//!
//! An `NdSplit` is the address of its window's first element, the length of its last row, and an
//! [`ArrayWindow`]. Only the last row of an array with two axes may be shorter than the others.

use crate::Slot;

/// The shape of an array, and where its elements lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ArrayLayout<const N: usize> {
    /// The length of each axis.
    pub shape: [usize; N],
    /// The distance in elements between neighbours along each axis.
    pub strides: [usize; N],
}

/// An array, and the box within it that a launch writes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ArrayWindow<const N: usize> {
    /// The layout of the whole array.
    pub layout: ArrayLayout<N>,
    /// The index of the box's first element.
    pub start: [usize; N],
    /// The length of the box along each axis.
    pub extent: [usize; N],
}

/// The positions of an array's fields, as indices of the parameter buffer's 8-byte words.
impl Slot {
    /// The word that holds the stride of the last axis, if the slot is an array.
    #[inline]
    pub const fn last_stride_word(&self) -> Option<usize> {
        if self.axes == 0 { None } else { Some(self.field_word(2) - 1) }
    }

    /// The word that holds the length of an array's first axis.
    #[inline]
    pub const fn shape_word(&self) -> usize {
        self.field_word(0)
    }

    /// The first word of [`ArrayWindow::start`].
    #[inline]
    pub const fn start_word(&self) -> usize {
        self.field_word(2)
    }

    /// The first word of [`ArrayWindow::extent`].
    #[inline]
    pub const fn extent_word(&self) -> usize {
        self.field_word(3)
    }

    /// The first word of a field. The fields follow the address and the length, and each has a
    /// word for every axis.
    #[inline]
    const fn field_word(&self, field: usize) -> usize {
        self.offset as usize / 8 + 2 + field * self.axes as usize
    }
}
