//! A strided view of an array, to read.

use std::fmt;

use dx_abi::{ArrayLayout, MAX_AXES};
use dx_std::DxData;

use super::{NdRanges, with_one_axis_fewer};
use crate::error::fail;
use crate::{Buffer, Device, Operation, Result, View, ViewMut};

/// A strided part of an [`NdBuffer`](crate::NdBuffer), or a buffer seen as an array, to read.
///
/// Its indices start at 0 along every axis. Taking a view copies nothing. It is the argument for an
/// `NdSlice` parameter, and a source for copies and downloads, which go through it in row-major
/// order.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let matrix = queue.upload_nd([2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let transposed = matrix.view().permuted_axes([1, 0])?;
/// assert_eq!(queue.download(transposed)?, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(queue.download(transposed.step_by(0, 2)?)?, [1, 4, 3, 6]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Errors
///
/// Its methods give `InvalidArgument` for an axis that it lacks, or an index or range that does not
/// lie within its shape.
#[derive(Clone, Copy)]
pub struct NdView<'a, T, const N: usize> {
    /// From its first element to its last. In an `NdViewMut`, distinct indices lead to distinct
    /// elements of it.
    pub(super) hull: View<'a, T>,
    pub(super) layout: ArrayLayout<N>,
}

/// The number of elements in an array of this shape.
pub(super) fn len_of_shape<const N: usize>(shape: [usize; N]) -> Result<usize> {
    const { assert!(1 <= N && N <= MAX_AXES, "an array has from 1 to 6 axes") };
    // An empty axis must not hide others whose product overflows, as kernels multiply those too.
    let nonempty = shape.iter().try_fold(1usize, |product, &len| product.checked_mul(len.max(1)));
    if nonempty.is_none_or(|product| product > isize::MAX as usize) {
        fail!(OutOfMemory, "an array of shape {shape:?} fits in no memory; make it smaller");
    }
    Ok(shape.iter().product())
}

/// Refuses a shape that does not have `len` elements.
pub(super) fn check_shape<const N: usize>(shape: [usize; N], len: usize) -> Result<()> {
    let wanted = len_of_shape(shape)?;
    if wanted != len {
        fail!(InvalidArgument, "the shape {shape:?} has {wanted} elements, and the data has {len}");
    }
    Ok(())
}

/// The strides of a dense array in row-major order.
pub(super) fn row_major<const N: usize>(shape: [usize; N]) -> [usize; N] {
    std::array::from_fn(|axis| shape[axis + 1..].iter().product())
}

impl<'a, T: DxData, const N: usize> NdView<'a, T, N> {
    /// `elements` must have just the elements of the shape.
    pub(super) fn dense(elements: View<'a, T>, shape: [usize; N]) -> Self {
        Self { hull: elements, layout: ArrayLayout { shape, strides: row_major(shape) } }
    }

    /// The view with this layout whose first element is at `index` in this one. Its elements must
    /// be among this one's.
    fn part<const M: usize>(self, index: [usize; N], layout: ArrayLayout<M>) -> NdView<'a, T, M> {
        fn offset<const N: usize>(index: [usize; N], strides: [usize; N]) -> usize {
            index.iter().zip(strides).map(|(i, stride)| i * stride).sum()
        }
        let mut range = 0..0;
        if !layout.shape.contains(&0) {
            let first = offset(index, self.layout.strides);
            range = first..first + offset(layout.shape.map(|len| len - 1), layout.strides) + 1;
        }
        NdView { hull: self.hull.view(range).expect("a part lies within the whole"), layout }
    }

    fn check_axis(&self, axis: usize) -> Result<()> {
        if axis >= N {
            let shape = self.shape();
            fail!(InvalidArgument, "the shape {shape:?} has no axis {axis}; they count from 0");
        }
        Ok(())
    }

    /// The length of each axis.
    pub fn shape(&self) -> [usize; N] {
        self.layout.shape
    }

    /// The distance in elements between neighbours along each axis.
    pub fn strides(&self) -> [usize; N] {
        self.layout.strides
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.shape.iter().product()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether its first element lies on a multiple of `bytes`, as in [`View::is_aligned_to`].
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        self.hull.is_aligned_to(bytes)
    }

    /// Its elements as a flat view, or `None` unless they are neighbours in row-major order.
    pub fn as_flat(&self) -> Option<View<'a, T>> {
        let ArrayLayout { shape, strides } = self.layout;
        let dense_strides = row_major(shape);
        let is_dense = |axis: usize| shape[axis] == 1 || strides[axis] == dense_strides[axis];
        (self.is_empty() || (0..N).all(is_dense)).then_some(self.hull)
    }

    /// The device that it is on.
    pub fn device(&self) -> &'a Device {
        self.hull.device()
    }

    /// A range along each axis, as in `slice((.., 1..4))`.
    pub fn slice(self, ranges: impl NdRanges<N>) -> Result<Self> {
        let shape = self.shape();
        let ranges = ranges.__bounded(shape);
        Operation::View.run(|| {
            if ranges
                .iter()
                .zip(shape)
                .any(|(range, len)| range.start > range.end || range.end > len)
            {
                fail!(InvalidArgument, "{ranges:?} is not a range of the shape {shape:?}");
            }
            let layout = ArrayLayout { shape: ranges.each_ref().map(|it| it.len()), ..self.layout };
            Ok(self.part(ranges.each_ref().map(|range| range.start), layout))
        })
    }

    /// The elements before `mid` along an axis, and the rest.
    pub fn split_at(self, axis: usize, mid: usize) -> Result<(Self, Self)> {
        Operation::View.run(|| self.check_axis(axis))?;
        let mut before = self.shape().map(|len| 0..len);
        let mut after = before.clone();
        (before[axis].end, after[axis].start) = (mid, mid);
        Ok((self.slice(before)?, self.slice(after)?))
    }

    /// Every `step`th element along an axis, from the first.
    pub fn step_by(self, axis: usize, step: usize) -> Result<Self> {
        Operation::View.run(|| {
            self.check_axis(axis)?;
            if step == 0 {
                fail!(InvalidArgument, "a step of 0 never reaches the next element; use 1 or more");
            }
            let mut layout = self.layout;
            layout.shape[axis] = layout.shape[axis].div_ceil(step);
            if layout.shape[axis] > 1 {
                layout.strides[axis] *= step;
            }
            Ok(self.part([0; N], layout))
        })
    }

    /// The same elements, with the present axis `axes[i]` as axis `i`. So `[1, 0]` transposes.
    pub fn permuted_axes(self, axes: [usize; N]) -> Result<Self> {
        Operation::View.run(|| {
            if !(0..N).all(|axis| axes.contains(&axis)) {
                fail!(InvalidArgument, "{axes:?} does not name each of the {N} axes once");
            }
            let ArrayLayout { shape, strides } = self.layout;
            let (shape, strides) = (axes.map(|i| shape[i]), axes.map(|i| strides[i]));
            Ok(Self { layout: ArrayLayout { shape, strides }, ..self })
        })
    }

    /// `add_first_axis`, where `M` is `N + 1`.
    fn with_first_axis<const M: usize>(self) -> NdView<'a, T, M> {
        let after = |first, rest: [usize; N]| {
            std::array::from_fn(|i| if i == 0 { first } else { rest[i - 1] })
        };
        let ArrayLayout { shape, strides } = self.layout;
        let layout =
            ArrayLayout { shape: after(1, shape), strides: after(self.hull.len().max(1), strides) };
        NdView { hull: self.hull, layout }
    }

    /// `index_axis`, where `M` is `N - 1`.
    fn without_axis<const M: usize>(self, axis: usize, index: usize) -> Result<NdView<'a, T, M>> {
        Operation::View.run(|| {
            self.check_axis(axis)?;
            let ArrayLayout { shape, strides } = self.layout;
            if index >= shape[axis] {
                fail!(
                    InvalidArgument,
                    "the shape {shape:?} has no index {index} along axis {axis}"
                );
            }
            let kept: [usize; M] = std::array::from_fn(|i| if i < axis { i } else { i + 1 });
            let (shape, strides) = (kept.map(|i| shape[i]), kept.map(|i| strides[i]));
            let first = std::array::from_fn(|i| if i == axis { index } else { 0 });
            Ok(self.part(first, ArrayLayout { shape, strides }))
        })
    }
}

macro_rules! index_axis {
    ($($axes:literal $fewer:literal),*) => {$(
        impl<'a, T: DxData> NdView<'a, T, $axes> {
            /// The elements at one index along an axis, without that axis.
            pub fn index_axis(self, axis: usize, index: usize) -> Result<NdView<'a, T, $fewer>> {
                self.without_axis(axis, index)
            }
        }

        impl<'a, T: DxData> NdView<'a, T, $fewer> {
            /// The same elements with a new first axis, whose length is 1.
            pub fn add_first_axis(self) -> NdView<'a, T, $axes> {
                self.with_first_axis()
            }
        }
    )*};
}
with_one_axis_fewer!(index_axis);

impl<'a, T: DxData> View<'a, T> {
    /// The view as an array of this shape, in row-major order.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape has another number of elements.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> Result<NdView<'a, T, N>> {
        Operation::View.run(|| check_shape(shape, self.len()))?;
        Ok(NdView::dense(*self, shape))
    }
}

impl<T: DxData> ViewMut<'_, T> {
    /// As [`View::shaped`].
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape has another number of elements.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> Result<NdView<'_, T, N>> {
        self.0.shaped(shape)
    }
}

impl<T: DxData> Buffer<T> {
    /// The buffer as an array of this shape, in row-major order, to read.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let buffer = queue.upload(&[1, 2, 3, 4, 5, 6])?;
    /// let column = buffer.shaped([2, 3])?.index_axis(1, 2)?;
    /// assert_eq!(queue.download(column)?, [3, 6]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the shape has another number of elements.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> Result<NdView<'_, T, N>> {
        self.as_view().shaped(shape)
    }
}

impl<T, const N: usize> fmt::Debug for NdView<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ArrayLayout { shape, strides } = &self.layout;
        f.debug_struct("NdView").field("shape", shape).field("strides", strides).finish()
    }
}
