//! The arrays that tiles load from.

use crate::{DxCell, NdSlice, Pod};

/// An element of an array from which a tile of `T` loads: a `T` or a `DxCell<T>`. The trait is
/// sealed.
pub trait Readable<T>: Sealed<T> {}

pub trait Sealed<T> {
    #[doc(hidden)]
    fn __read(&self) -> T;
}

impl<T: Pod> Readable<T> for T {}
impl<T: Pod> Sealed<T> for T {
    #[inline(always)]
    fn __read(&self) -> T {
        *self
    }
}

impl<T: Pod> Readable<T> for DxCell<T> {}
impl<T: Pod> Sealed<T> for DxCell<T> {
    #[inline(always)]
    #[cfg_attr(dx_check, track_caller)]
    fn __read(&self) -> T {
        self.get()
    }
}

/// A rectangle of a matrix, as an address and strides. It has no bounds check of its own.
pub(crate) struct Region<E> {
    pub first: *const E,
    pub strides: [usize; 2],
}

/// Whether `size` elements from `corner` lie within the matrix.
#[inline(always)]
pub(crate) fn fits<E>(matrix: NdSlice<'_, E, 2>, corner: [usize; 2], size: [usize; 2]) -> bool {
    let [rows, columns] = matrix.shape();
    (corner[0] < rows.saturating_sub(size[0] - 1))
        & (corner[1] < columns.saturating_sub(size[1] - 1))
}

impl<E> Region<E> {
    #[inline(always)]
    pub fn of(matrix: NdSlice<'_, E, 2>) -> Self {
        Self { first: matrix.as_ptr(), strides: matrix.strides() }
    }

    /// The part that starts at `corner`.
    #[inline(always)]
    pub fn starting_at(&self, corner: [usize; 2]) -> Self {
        Self { first: self.address(corner), strides: self.strides }
    }

    /// The rectangle of `size` elements from `corner`, or `None` unless it [`fits`].
    #[inline(always)]
    pub fn inside(matrix: NdSlice<'_, E, 2>, corner: [usize; 2], size: [usize; 2]) -> Option<Self> {
        if fits(matrix, corner, size) { Some(Self::of(matrix).starting_at(corner)) } else { None }
    }

    /// As [`inside`](Self::inside), but panics if the rectangle does not fit.
    #[inline(always)]
    #[track_caller]
    pub fn checked(matrix: NdSlice<'_, E, 2>, corner: [usize; 2], size: [usize; 2]) -> Self {
        match Self::inside(matrix, corner, size) {
            Some(region) => region,
            None => panic!("tile out of bounds"),
        }
    }

    #[inline(always)]
    pub fn address(&self, [row, column]: [usize; 2]) -> *const E {
        let [down, across] = self.strides;
        self.first.wrapping_add(row.wrapping_mul(down)).wrapping_add(column.wrapping_mul(across))
    }

    /// Whether the elements of a row are contiguous, and each row starts on a multiple of `bytes`.
    #[inline(always)]
    pub fn has_aligned_rows(&self, bytes: usize) -> bool {
        let [down, across] = self.strides;
        (across == 1)
            & (self.first.addr() | down.wrapping_mul(size_of::<E>())).is_multiple_of(bytes)
    }
}
