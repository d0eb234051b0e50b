//! Copies to and from ndarray's arrays.

use dx_std::DxData;
use ndarray::{Array, ArrayView, ArrayViewMut, AsArray, Dim, Dimension};

use super::{NdBuffer, NdView, NdViewMut};
use crate::error::fail;
use crate::{Operation, Queue, Result};

/// ndarray's type for a shape of `N` axes.
type Axes<const N: usize> = Dim<[usize; N]>;

/// With the feature `ndarray`. The host's array may have any strides, negative ones included.
impl Queue {
    /// A new array with the shape and the elements of an ndarray array or view.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let host = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let transposed = queue.upload_ndarray(host.t())?;
    /// assert_eq!(transposed.shape(), [3, 2]);
    /// assert_eq!(queue.download_ndarray(&transposed)?, host.t());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`upload`](Self::upload).
    pub fn upload_ndarray<'a, T: DxData, const N: usize>(
        &self,
        from: impl AsArray<'a, T, Axes<N>>,
    ) -> Result<NdBuffer<T, N>>
    where
        Axes<N>: Dimension,
    {
        let from: ArrayView<'a, T, _> = from.into();
        with_row_major(&from, |data| self.upload_nd(shape_of(from.shape()), data))
    }

    /// Copies an ndarray array or view into an array or view of the same shape.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shapes differ, and those of [`write`](Self::write).
    pub fn write_ndarray<'a, 'b, T: DxData, const N: usize>(
        &self,
        to: impl Into<NdViewMut<'a, T, N>>,
        from: impl AsArray<'b, T, Axes<N>>,
    ) -> Result<()>
    where
        Axes<N>: Dimension,
    {
        let (to, from): (_, ArrayView<'b, T, _>) = (to.into(), from.into());
        Operation::Write.run(|| same_shape(from.shape(), &to.shape()))?;
        with_row_major(&from, |data| self.write(to, data))
    }

    /// A copy of an array or view, as an ndarray array in row-major order.
    ///
    /// # Errors
    ///
    /// As [`download`](Self::download).
    pub fn download_ndarray<'a, T: DxData, const N: usize>(
        &self,
        from: impl Into<NdView<'a, T, N>>,
    ) -> Result<Array<T, Axes<N>>>
    where
        Axes<N>: Dimension,
    {
        let from = from.into();
        let mut shape = Axes::<N>::zeros(N);
        shape.slice_mut().copy_from_slice(&from.shape());
        let data = self.download(from)?;
        Ok(Array::from_shape_vec(shape, data).expect("a download has the elements of its shape"))
    }

    /// Copies an array or view into an ndarray array or view of the same shape.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shapes differ, and those of [`read`](Self::read).
    pub fn read_ndarray<'a, 'b, T: DxData, const N: usize>(
        &self,
        from: impl Into<NdView<'a, T, N>>,
        to: impl Into<ArrayViewMut<'b, T, Axes<N>>>,
    ) -> Result<()>
    where
        Axes<N>: Dimension,
    {
        let (from, mut to) = (from.into(), to.into());
        Operation::Read.run(|| same_shape(&from.shape(), to.shape()))?;
        match to.as_slice_mut() {
            Some(contiguous) => self.read(from, contiguous),
            None => self.download_ndarray(from).map(|data| to.assign(&data)),
        }
    }
}

fn with_row_major<T: Copy, D: Dimension, R>(
    array: &ArrayView<'_, T, D>,
    then: impl FnOnce(&[T]) -> R,
) -> R {
    then(array.as_standard_layout().as_slice().expect("the standard layout is a slice"))
}

fn shape_of<const N: usize>(shape: &[usize]) -> [usize; N] {
    shape.try_into().expect("the type gives the number of axes")
}

fn same_shape(from: &[usize], to: &[usize]) -> Result<()> {
    if from != to {
        fail!(
            InvalidArgument,
            "cannot copy the shape {from:?} to {to:?}; slice the larger side, or permute the axes"
        );
    }
    Ok(())
}
