//! A strided view of an array, to write.

use std::fmt;

use dx_abi::ArrayLayout;
use dx_std::DxData;

use super::{NdRanges, NdView, NdWindow, with_one_axis_fewer};
use crate::error::fail;
use crate::{Buffer, Device, Operation, Result, ViewMut};

/// A strided part of an [`NdBuffer`](crate::NdBuffer), or a buffer seen as an array, to write.
///
/// It has the methods of [`NdView`]. They consume it, so call [`view_mut`](Self::view_mut) first to
/// keep it. It is the argument for an `NdSplit` parameter, and a target for copies and fills.
///
/// # Examples
///
/// A periodic boundary, in which the first column takes the values of the last:
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut grid = queue.upload_nd([2, 3], &[0, 1, 2, 0, 3, 4])?;
/// let (last, first) = grid.slices_mut((.., 2..), (.., ..1))?;
/// queue.copy(last, first)?;
/// assert_eq!(queue.download(&grid)?, [2, 1, 2, 4, 3, 4]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Errors
///
/// As for [`NdView`].
pub struct NdViewMut<'a, T, const N: usize>(pub(super) NdView<'a, T, N>);

impl<'a, T: DxData, const N: usize> NdViewMut<'a, T, N> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }

    /// The distance in elements between neighbours along each axis.
    pub fn strides(&self) -> [usize; N] {
        self.0.strides()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The device that it is on.
    pub fn device(&self) -> &'a Device {
        self.0.device()
    }

    /// All of it, to read.
    pub fn view(&self) -> NdView<'_, T, N> {
        self.0
    }

    /// Converts it to a shared view with the same lifetime.
    pub fn into_view(self) -> NdView<'a, T, N> {
        self.0
    }

    /// Reborrows the whole view.
    pub fn view_mut(&mut self) -> NdViewMut<'_, T, N> {
        NdViewMut(self.0)
    }

    /// As [`NdView::slice`].
    pub fn slice(self, ranges: impl NdRanges<N>) -> Result<Self> {
        self.0.slice(ranges).map(Self)
    }

    /// As [`NdView::split_at`].
    pub fn split_at(self, axis: usize, mid: usize) -> Result<(Self, Self)> {
        let (before, after) = self.0.split_at(axis, mid)?;
        Ok((Self(before), Self(after)))
    }

    /// Two slices at once, as for a copy within one array. They must not overlap.
    pub fn slices(self, first: impl NdRanges<N>, second: impl NdRanges<N>) -> Result<(Self, Self)> {
        let (first, second) = (first.__bounded(self.shape()), second.__bounded(self.shape()));
        let slices = (Self(self.0.slice(first.clone())?), Self(self.0.slice(second.clone())?));
        if first.iter().zip(&second).all(|(a, b)| a.start.max(b.start) < a.end.min(b.end)) {
            return Operation::View.run(|| {
                fail!(
                    InvalidArgument,
                    "{first:?} and {second:?} overlap; copy one to a buffer first"
                )
            });
        }
        Ok(slices)
    }

    /// As [`NdView::step_by`].
    pub fn step_by(self, axis: usize, step: usize) -> Result<Self> {
        self.0.step_by(axis, step).map(Self)
    }

    /// As [`NdView::permuted_axes`].
    pub fn permuted_axes(self, axes: [usize; N]) -> Result<Self> {
        self.0.permuted_axes(axes).map(Self)
    }

    /// A range along each axis, which a kernel sees in the coordinates of this whole view.
    pub fn window(self, ranges: impl NdRanges<N>) -> Result<NdWindow<'a, T, N>> {
        NdWindow::new(self.0, ranges)
    }
}

macro_rules! index_axis {
    ($($axes:literal $fewer:literal),*) => {$(
        impl<'a, T: DxData> NdViewMut<'a, T, $axes> {
            /// The elements at one index along an axis, without that axis.
            pub fn index_axis(self, axis: usize, index: usize) -> Result<NdViewMut<'a, T, $fewer>> {
                self.0.index_axis(axis, index).map(NdViewMut)
            }
        }

        impl<'a, T: DxData> NdViewMut<'a, T, $fewer> {
            /// The same elements with a new first axis, whose length is 1.
            pub fn add_first_axis(self) -> NdViewMut<'a, T, $axes> {
                NdViewMut(self.0.add_first_axis())
            }
        }
    )*};
}
with_one_axis_fewer!(index_axis);

impl<'a, T: DxData> ViewMut<'a, T> {
    /// As [`Buffer::shaped_mut`], but it consumes the view and keeps its lifetime.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape has another number of elements.
    pub fn shaped_mut<const N: usize>(self, shape: [usize; N]) -> Result<NdViewMut<'a, T, N>> {
        self.0.shaped(shape).map(NdViewMut)
    }
}

impl<T: DxData> Buffer<T> {
    /// [`shaped`](Self::shaped), to write.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape has another number of elements.
    pub fn shaped_mut<const N: usize>(&mut self, shape: [usize; N]) -> Result<NdViewMut<'_, T, N>> {
        self.shaped(shape).map(NdViewMut)
    }
}

impl<T, const N: usize> fmt::Debug for NdViewMut<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ArrayLayout { shape, strides } = &self.0.layout;
        f.debug_struct("NdViewMut").field("shape", shape).field("strides", strides).finish()
    }
}
