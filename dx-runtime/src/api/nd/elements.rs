//! What copies, fills and downloads take: a buffer or an array, or a view of either.

use dx_abi::MAX_AXES;
use dx_std::__private::StridedLayout;
use dx_std::DxData;

use super::{NdBuffer, NdView, NdViewMut};
use crate::memory::allocation::RegionRef;
use crate::memory::bands;
use crate::{Buffer, View, ViewMut};

/// Device memory to copy from: a reference to a buffer or an array, or a view of either. The trait
/// is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory of `{T}` to read",
    note = "pass `&buffer`, `&array` or a view",
    note = "if it is a `Result`, as `view` and `view_mut` give, add a `?`"
)]
pub trait AsElements<T>: Sealed<T> {}

/// Device memory to copy to: `&mut buffer`, `&mut array`, a `ViewMut` or an `NdViewMut`. The trait
/// is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory of `{T}` to write",
    note = "pass `&mut buffer` or a `ViewMut`, or `&mut array` or an `NdViewMut`",
    note = "if it is a `Result`, as `view` and `view_mut` give, add a `?`"
)]
pub trait AsElementsMut<T>: AsElements<T> + SealedMut {}

pub trait SealedMut {}

pub trait Sealed<T> {
    #[doc(hidden)]
    fn __elements(&self) -> Elements<'_, T>;
}

/// A view whose number of axes is known only at run time.
#[derive(Clone, Copy)]
pub struct Elements<'a, T> {
    /// From the first element to the last.
    hull: View<'a, T>,
    /// It is 0 for a flat view, which goes with an array of any shape that has as many elements.
    axes: usize,
    shape: [usize; MAX_AXES],
    strides: [usize; MAX_AXES],
}

impl<'a, T: DxData> Elements<'a, T> {
    #[inline]
    pub(crate) fn flat(hull: View<'a, T>) -> Self {
        Self { hull, axes: 0, shape: [0; _], strides: [0; _] }
    }

    #[inline]
    pub(super) fn of_array<const N: usize>(view: NdView<'a, T, N>) -> Self {
        let mut elements = Self { axes: N, ..Self::flat(view.hull) };
        elements.shape[..N].copy_from_slice(&view.layout.shape);
        elements.strides[..N].copy_from_slice(&view.layout.strides);
        elements
    }

    /// The shape of an array, and nothing for a flat view.
    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape[..self.axes]
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        if self.axes == 0 { self.hull.len() } else { self.shape().iter().product() }
    }

    /// Its strides as an array of `shape`, which is its own unless it is flat.
    pub(super) fn strides_for(&self, shape: &[usize]) -> Vec<usize> {
        if self.axes == 0 {
            return (1..=shape.len()).map(|inner| shape[inner..].iter().product()).collect();
        }
        self.strides[..self.axes].to_vec()
    }

    /// The same elements as a flat view, if they are contiguous and in row-major order.
    #[inline]
    pub(crate) fn contiguous(&self) -> Option<View<'a, T>> {
        if self.hull.bytes() == 0 && self.hull.len() == self.len() {
            return Some(self.hull);
        }
        let mut inner_len = 1;
        for (&len, &stride) in self.shape().iter().zip(&self.strides).rev() {
            if len != 1 && stride != inner_len {
                return None;
            }
            inner_len *= len;
        }
        Some(self.hull)
    }

    /// The bytes that the view touches, with its gaps. If `writes`, the caller must hold it
    /// mutably.
    #[inline]
    pub(crate) fn region(&self, writes: bool) -> RegionRef<'a> {
        let hull = RegionRef { writes, ..self.hull.reading() };
        if self.len() >= self.hull.len() {
            return hull;
        }
        let strides = self.strides.iter().map(|stride| stride * size_of::<T>());
        let axes = self.shape().iter().copied().zip(strides);
        let bands = bands::of_view(hull.start, size_of::<T>(), axes);
        let layout = StridedLayout {
            element_bytes: size_of::<T>(),
            shape: self.shape,
            strides: self.strides,
        };
        RegionRef { bands, layout: Some(layout), ..hull }
    }

    pub(crate) fn device(&self) -> &'a crate::Device {
        self.hull.device()
    }
}

/// Calls `$each!` with the types that give read access to an array. A tuple does not reborrow what
/// it holds, so references to references are among them.
macro_rules! readers {
    ($each:ident) => {
        $each!(
            &NdBuffer<T, N>,
            &&NdBuffer<T, N>,
            &&mut NdBuffer<T, N>,
            NdView<'_, T, N>,
            &NdView<'_, T, N>,
            &NdViewMut<'_, T, N>
        );
        writers!($each);
    };
}

/// Calls `$each!` with the types that give write access to an array.
macro_rules! writers {
    ($each:ident) => {
        $each!(
            &mut NdBuffer<T, N>,
            &mut &mut NdBuffer<T, N>,
            NdViewMut<'_, T, N>,
            &mut NdViewMut<'_, T, N>
        );
    };
}
pub(super) use {readers, writers};

macro_rules! array_elements {
    ($($type:ty),*) => {$(
        impl<T: DxData, const N: usize> AsElements<T> for $type {}
        impl<T: DxData, const N: usize> Sealed<T> for $type {
            fn __elements(&self) -> Elements<'_, T> {
                Elements::of_array(self.as_array())
            }
        }
    )*};
}

macro_rules! array_elements_mut {
    ($($type:ty),*) => {$(
        impl<T: DxData, const N: usize> AsElementsMut<T> for $type {}
        impl<T: DxData, const N: usize> SealedMut for $type {}
    )*};
}

macro_rules! flat_elements {
    ($($type:ty),*) => {$(
        impl<T: DxData> AsElements<T> for $type {}
        impl<T: DxData> Sealed<T> for $type {
            #[inline]
            fn __elements(&self) -> Elements<'_, T> {
                Elements::flat(self.as_view())
            }
        }
    )*};
}

macro_rules! flat_elements_mut {
    ($($type:ty),*) => {$(
        impl<T: DxData> AsElementsMut<T> for $type {}
        impl<T: DxData> SealedMut for $type {}
    )*};
}

readers!(array_elements);
writers!(array_elements_mut);
crate::api::view::readers!(flat_elements);
crate::api::view::writers!(flat_elements_mut);

// The macros reach all three types through one name.
impl<T: DxData, const N: usize> NdBuffer<T, N> {
    pub(in crate::api) fn as_array(&self) -> NdView<'_, T, N> {
        self.view()
    }
}

impl<'a, T: DxData, const N: usize> NdView<'a, T, N> {
    pub(in crate::api) fn as_array(&self) -> NdView<'a, T, N> {
        *self
    }
}

impl<'a, T: DxData, const N: usize> NdViewMut<'a, T, N> {
    /// The result must not outlive the borrow through which this is held.
    pub(in crate::api) fn as_array(&self) -> NdView<'a, T, N> {
        self.0
    }
}
