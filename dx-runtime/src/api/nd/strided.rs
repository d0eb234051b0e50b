//! Views with strides of the caller's choice, as the arrays of other libraries have.

use dx_abi::ArrayLayout;
use dx_std::DxData;

use super::view::{len_of_shape, row_major};
use super::{NdView, NdViewMut};
use crate::error::fail;
use crate::{Operation, Result, View, ViewMut};

impl<'a, T: DxData> View<'a, T> {
    /// The view as an array with this shape and these strides, which count elements.
    ///
    /// Several indices may lead to one element, so a stride of 0 broadcasts. An axis that is never
    /// stepped along gets the stride of row-major order.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the last element lies outside it.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let row = queue.upload(&[1, 2, 3])?;
    /// let twice = row.view(..)?.strided([2, 3], [0, 1])?;
    /// assert_eq!(queue.download(twice)?, [1, 2, 3, 1, 2, 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn strided<const N: usize>(
        &self,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<NdView<'a, T, N>> {
        Operation::View.run(|| {
            if len_of_shape(shape)? == 0 {
                return Ok(NdView::dense(self.view(..0)?, shape));
            }
            let mut layout = ArrayLayout { shape, strides: row_major(shape) };
            let mut last = 0usize;
            for axis in (0..N).filter(|&axis| shape[axis] > 1) {
                layout.strides[axis] = strides[axis];
                last = last.saturating_add(strides[axis].saturating_mul(shape[axis] - 1));
            }
            if last >= self.len() {
                let len = self.len();
                fail!(
                    InvalidArgument,
                    "the shape {shape:?} with strides {strides:?} reaches past {len} elements"
                );
            }
            Ok(NdView { hull: self.view(..=last)?, layout })
        })
    }
}

impl<'a, T: DxData> ViewMut<'a, T> {
    /// [`View::strided`], to write.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the last element lies outside it, or if two indices may lead to one
    /// element: each stride must be greater than the reach of the axes with smaller ones.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut matrix = queue.zeros::<u32>(9)?;
    /// let diagonal = matrix.view_mut(..)?.strided_mut([3], [4])?;
    /// queue.fill(diagonal, 1)?;
    /// assert_eq!(queue.download(&matrix)?, [1, 0, 0, 0, 1, 0, 0, 0, 1]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn strided_mut<const N: usize>(
        self,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<NdViewMut<'a, T, N>> {
        let view = self.0.strided(shape, strides)?;
        Operation::View.run(|| {
            if !view.is_empty() && may_repeat_elements(view.layout) {
                fail!(
                    InvalidArgument,
                    "with the shape {shape:?} and strides {strides:?}, two indices may lead to one \
                     element; take a view to read, or write to a new array"
                );
            }
            Ok(NdViewMut(view))
        })
    }
}

/// Whether two indices may lead to one element. It is conservative: each stride must exceed the
/// reach of the smaller ones. The layout must have elements, which must lie within a buffer.
fn may_repeat_elements<const N: usize>(layout: ArrayLayout<N>) -> bool {
    let mut axes: [_; N] = std::array::from_fn(|axis| (layout.strides[axis], layout.shape[axis]));
    axes.sort_unstable();
    let mut reach = 0;
    for (stride, len) in axes.into_iter().filter(|&(_, len)| len > 1) {
        if stride <= reach {
            return true;
        }
        reach += stride * (len - 1);
    }
    false
}
