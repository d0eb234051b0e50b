//! Copies and fills of views that are not contiguous.
//!
//! On one device such a copy is one launch of [the strided copy](crate::kernel::strided_copy). The
//! host and other devices get the elements packed into a temporary buffer.

use dx_std::DxData;

use super::{Elements, NdView, NdViewMut};
use crate::api::transfer::same_length;
use crate::error::fail;
use crate::kernel::strided_copy::{Axis, StridedCopy};
use crate::{Buffer, Operation, Queue, Result, View};

impl<'a, T: DxData> Elements<'a, T> {
    /// Refuses a copy between arrays of two shapes, or between sides of two lengths.
    pub(crate) fn check_copy_to(&self, to: &Self) -> Result<()> {
        let (own, other) = (self.shape(), to.shape());
        if !own.is_empty() && !other.is_empty() && own != other {
            fail!(
                InvalidArgument,
                "cannot copy the shape {own:?} to {other:?}; slice the larger side, or match the \
                 axes with `index_axis` or `permuted_axes`"
            );
        }
        same_length(self.len(), to.len())
    }

    /// The copy to `to`, or `None` if it moves no bytes. The caller must have checked the shapes,
    /// and hold `to` mutably.
    pub(crate) fn strided_copy_to(&self, to: &Self) -> Option<StridedCopy<'a>> {
        let shape = if to.shape().is_empty() { self.shape() } else { to.shape() };
        self.copy_with_strides(self.strides_for(shape), shape, to)
    }

    /// The copy of this one element to every element of the array `to`.
    pub(crate) fn broadcast_to(&self, to: &Self) -> Option<StridedCopy<'a>> {
        self.copy_with_strides(vec![0; to.shape().len()], to.shape(), to)
    }

    fn copy_with_strides(
        &self,
        strides: Vec<usize>,
        shape: &[usize],
        to: &Self,
    ) -> Option<StridedCopy<'a>> {
        let axis = |((&len, from), to): ((&usize, usize), usize)| Axis {
            len,
            from: from.wrapping_mul(size_of::<T>()),
            to: to * size_of::<T>(),
        };
        let axes = shape.iter().zip(strides).zip(to.strides_for(shape)).map(axis);
        let mut target = to.region(true);
        // A view with no gaps, such as a transposed array, has every byte of its hull replaced.
        target.overwrites = target.bytes() == to.len() * size_of::<T>();
        StridedCopy::new(self.region(false), target, size_of::<T>(), axes.collect())
    }
}

impl Queue {
    /// Copies an array, and reverses the order of its elements along each axis that is `flipped`.
    ///
    /// # Errors
    ///
    /// Those of [`copy`](Self::copy).
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let image = queue.upload_nd([2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// let mut mirrored = queue.zeros_nd([2, 3])?;
    /// queue.copy_flipped(image.view(), mirrored.view_mut(), [false, true])?;
    /// assert_eq!(queue.download(&mirrored)?, [3, 2, 1, 6, 5, 4]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn copy_flipped<T: DxData, const N: usize>(
        &self,
        from: NdView<'_, T, N>,
        to: NdViewMut<'_, T, N>,
        flipped: [bool; N],
    ) -> Result<()> {
        let (shape, mut strides) = (from.shape(), from.strides());
        let (from, to) = (Elements::of_array(from), Elements::of_array(to.as_array()));
        Operation::Copy.run(|| {
            from.check_copy_to(&to)?;
            self.core().check_owners(&[from.region(false), to.region(true)])?;
            let mut first = 0;
            for axis in (0..N).filter(|&axis| flipped[axis] && shape[axis] > 1) {
                first += (shape[axis] - 1) * strides[axis];
                strides[axis] = strides[axis].wrapping_neg();
            }
            let copy = from.copy_with_strides(strides.to_vec(), &shape, &to);
            self.run_strided(copy.map(|copy| copy.starting_at(first * size_of::<T>())))
        })
    }

    /// Queues a strided copy between regions whose owners have been checked.
    pub(crate) fn run_strided(&self, copy: Option<StridedCopy<'_>>) -> Result<()> {
        let Some(copy) = copy else { return Ok(()) };
        let (kernels, context) = (self.device().kernels(), self.device().context());
        copy.launch(kernels, context, |kernel, launch, arguments| {
            // SAFETY: the arguments are the kernel's, and keep it within the two regions.
            unsafe { kernel.enqueue(self.core(), launch, arguments) }
        })
    }

    /// A new buffer with the elements in row-major order.
    pub(crate) fn packed<T: DxData>(&self, from: &Elements<'_, T>) -> Result<Buffer<T>> {
        self.core().check_owners(&[from.region(false)])?;
        let packed = self.__for_output(from.len())?;
        self.run_strided(from.strided_copy_to(&Elements::flat(packed.as_view())))?;
        Ok(packed)
    }

    /// Calls `read` with a contiguous view of the elements, which are packed first if need be.
    pub(crate) fn with_packed<T: DxData>(
        &self,
        from: &Elements<'_, T>,
        read: impl FnOnce(View<'_, T>) -> Result<()>,
    ) -> Result<()> {
        match from.contiguous() {
            Some(from) => read(from),
            None => read(self.packed(from)?.as_view()),
        }
    }

    /// Calls `write` with a contiguous view to overwrite. That is `to` itself, or a temporary
    /// buffer which is then unpacked into `to`. The caller must hold `to` mutably.
    pub(crate) fn then_unpacked<T: DxData>(
        &self,
        to: &Elements<'_, T>,
        write: impl FnOnce(View<'_, T>) -> Result<()>,
    ) -> Result<()> {
        if let Some(to) = to.contiguous() {
            return write(to);
        }
        self.core().check_owners(&[to.region(true)])?;
        let packed = self.__for_output(to.len())?;
        write(packed.as_view())?;
        self.unpack(&packed, to)
    }

    /// Queues a copy from a packed buffer to the strided view `to`, which the caller holds mutably.
    pub(crate) fn unpack<T: DxData>(&self, packed: &Buffer<T>, to: &Elements<'_, T>) -> Result<()> {
        self.run_strided(Elements::flat(packed.as_view()).strided_copy_to(to))
    }
}
