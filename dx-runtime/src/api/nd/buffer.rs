//! An N-dimensional array in device memory.

use std::fmt;

use dx_std::{DxData, Pod};

use super::view::{check_shape, len_of_shape};
use super::{NdRanges, NdView, NdViewMut, NdWindow, with_one_axis_fewer};
use crate::{Buffer, Device, Operation, Queue, Result, View, ViewMut};

/// An array of 1 to 6 axes in a device's memory, in row-major order: the last axis varies fastest.
///
/// [`Queue::upload_nd`], [`Queue::zeros_nd`] and [`Queue::filled_nd`] make one. A kernel reads it
/// as an `NdSlice` and writes it as an `NdSplit`. A queue's copies, fills and downloads take it and
/// its views as they take buffers.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut image = queue.zeros_nd::<u8, 2>([3, 4])?;
/// queue.fill(image.slice_mut((1.., 1..3))?, 7)?;
/// assert_eq!(queue.download(&image)?, [0, 0, 0, 0, 0, 7, 7, 0, 0, 7, 7, 0]);
/// assert_eq!(queue.download(image.index_axis(1, 2)?)?, [0, 7, 7]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Errors
///
/// Its methods give `InvalidArgument` for an axis that it lacks, or an index or range that does not
/// lie within its shape.
pub struct NdBuffer<T, const N: usize> {
    buffer: Buffer<T>,
    shape: [usize; N],
}

impl Queue {
    /// A new array of this shape that holds a copy of `data`, which is in row-major order.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape has another number of elements, and those of
    /// [`upload`](Self::upload).
    pub fn upload_nd<T: DxData, const N: usize>(
        &self,
        shape: [usize; N],
        data: &[T],
    ) -> Result<NdBuffer<T, N>> {
        Operation::Allocate.run(|| check_shape(shape, data.len()))?;
        Ok(NdBuffer { buffer: self.upload(data)?, shape })
    }

    /// A new array of this shape whose bytes are all zero.
    ///
    /// # Errors
    ///
    /// As [`zeros`](Self::zeros).
    pub fn zeros_nd<T: Pod, const N: usize>(&self, shape: [usize; N]) -> Result<NdBuffer<T, N>> {
        let len = Operation::Allocate.run(|| len_of_shape(shape))?;
        Ok(NdBuffer { buffer: self.zeros(len)?, shape })
    }

    /// A new array of this shape whose elements are all `value`.
    ///
    /// # Errors
    ///
    /// As [`filled`](Self::filled).
    pub fn filled_nd<T: DxData, const N: usize>(
        &self,
        shape: [usize; N],
        value: T,
    ) -> Result<NdBuffer<T, N>> {
        let len = Operation::Allocate.run(|| len_of_shape(shape))?;
        Ok(NdBuffer { buffer: self.filled(len, value)?, shape })
    }
}

impl<T: DxData, const N: usize> NdBuffer<T, N> {
    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        self.buffer.device()
    }

    /// All of it, to read.
    pub fn view(&self) -> NdView<'_, T, N> {
        NdView::dense(self.flat(), self.shape)
    }

    /// All of it, to write.
    pub fn view_mut(&mut self) -> NdViewMut<'_, T, N> {
        NdViewMut(self.view())
    }

    /// A range along each axis, to read, as in `slice((.., 1..4))`. Its indices start at 0.
    pub fn slice(&self, ranges: impl NdRanges<N>) -> Result<NdView<'_, T, N>> {
        self.view().slice(ranges)
    }

    /// [`slice`](Self::slice), to write.
    pub fn slice_mut(&mut self, ranges: impl NdRanges<N>) -> Result<NdViewMut<'_, T, N>> {
        self.view_mut().slice(ranges)
    }

    /// Two slices that do not overlap, as for a copy within the array. [`NdViewMut`] has an
    /// example.
    pub fn slices_mut(
        &mut self,
        first: impl NdRanges<N>,
        second: impl NdRanges<N>,
    ) -> Result<(NdViewMut<'_, T, N>, NdViewMut<'_, T, N>)> {
        self.view_mut().slices(first, second)
    }

    /// A range along each axis, for a kernel to write in the coordinates of the whole array.
    pub fn window_mut(&mut self, ranges: impl NdRanges<N>) -> Result<NdWindow<'_, T, N>> {
        self.view_mut().window(ranges)
    }

    /// The elements before `mid` along an axis and the rest, both to write.
    pub fn split_at_mut(
        &mut self,
        axis: usize,
        mid: usize,
    ) -> Result<(NdViewMut<'_, T, N>, NdViewMut<'_, T, N>)> {
        self.view_mut().split_at(axis, mid)
    }

    /// Its elements as a flat view, as a `&[T]` parameter and the primitives take them.
    pub fn flat(&self) -> View<'_, T> {
        self.buffer.as_view()
    }

    /// [`flat`](Self::flat), to write.
    pub fn flat_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.as_view_mut()
    }

    /// The buffer that holds its elements.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

macro_rules! index_axis {
    ($($axes:literal $fewer:literal),*) => {$(
        impl<T: DxData> NdBuffer<T, $axes> {
            /// The elements at one index along an axis, without that axis, to read.
            pub fn index_axis(&self, axis: usize, index: usize) -> Result<NdView<'_, T, $fewer>> {
                self.view().index_axis(axis, index)
            }

            /// [`index_axis`](Self::index_axis), to write.
            pub fn index_axis_mut(
                &mut self,
                axis: usize,
                index: usize,
            ) -> Result<NdViewMut<'_, T, $fewer>> {
                self.view_mut().index_axis(axis, index)
            }
        }
    )*};
}
with_one_axis_fewer!(index_axis);

impl<T, const N: usize> fmt::Debug for NdBuffer<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NdBuffer")
            .field("shape", &self.shape)
            .field("buffer", &self.buffer)
            .finish()
    }
}

impl<'a, T: DxData, const N: usize> From<&'a NdBuffer<T, N>> for NdView<'a, T, N> {
    fn from(array: &'a NdBuffer<T, N>) -> Self {
        array.view()
    }
}

impl<'a, T: DxData, const N: usize> From<&'a mut NdBuffer<T, N>> for NdViewMut<'a, T, N> {
    fn from(array: &'a mut NdBuffer<T, N>) -> Self {
        array.view_mut()
    }
}
