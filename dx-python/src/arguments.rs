//! The types in which a pyo3 function takes its arrays.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::Deref;

use pyo3::prelude::*;

use crate::error::refuse;
use crate::layout::{MAX_AXES, Shape};
use crate::{AnyArray, Element};

/// An array of `N` axes to read, which [`run`](crate::run()) lends as an `NdView` with its own
/// strides.
///
/// Another dtype is a `TypeError`, and another number of axes a `ValueError`. The elements are
/// copied only if a stride is negative, or if they overlap an output. [The crate](crate) has an
/// example.
pub struct Input<'py, T, const N: usize>(AnyArray<'py>, PhantomData<T>);

/// An array of `N` axes to read and write, which [`run`](crate::run()) lends as an `NdViewMut`.
///
/// It refuses what an [`Input`] does, and with a `ValueError` an array that is read-only or
/// broadcast. The elements are copied there and back only if a stride is negative. A function may
/// return it. [The crate](crate) has an example.
pub struct Output<'py, T, const N: usize>(AnyArray<'py>, PhantomData<T>);

/// An array of any shape to read, which [`run`](crate::run()) lends as a `View` in row-major order.
///
/// It suits `&[T]`, closures and primitives. The elements are copied if they do not lie in that
/// order, or if they overlap an output. [`AnyArray`] has an example.
pub struct FlatInput<'py, T>(AnyArray<'py>, PhantomData<T>);

/// An array of any shape to read and write, which [`run`](crate::run()) lends as a `ViewMut` in
/// row-major order.
///
/// The elements are copied there and back if they do not lie in that order. A function may return
/// it. [`AnyArray`] has an example.
pub struct FlatOutput<'py, T>(AnyArray<'py>, PhantomData<T>);

fn check_axes<const N: usize>(array: &AnyArray<'_>) -> PyResult<()> {
    const { assert!(1 <= N && N <= MAX_AXES, "an array has from 1 to 6 axes; take a flat one") };
    if array.shape().len() != N {
        let (shape, axes) = (Shape(array.shape()), if N == 1 { "axis" } else { "axes" });
        refuse!("expected an array of {N} {axes}, and got one of shape {shape}; reshape it");
    }
    Ok(())
}

fn check_flat(array: &AnyArray<'_>) -> PyResult<()> {
    if array.shape().len() > MAX_AXES && array.tensor.layout.folded().is_none() {
        refuse!("the array is strided along more than {MAX_AXES} axes; pass a contiguous copy");
    }
    Ok(())
}

macro_rules! argument {
    ($name:ident $(<$axes:ident>)?, writes: $writes:literal, check: $check:expr) => {
        impl<'py, T: Element $(, const $axes: usize)?> FromPyObject<'_, 'py>
            for $name<'py, T $(, $axes)?>
        {
            type Error = PyErr;

            fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
                let array = AnyArray::import::<T>(object.to_owned(), $writes)?;
                $check(&array)?;
                Ok(Self(array, PhantomData))
            }
        }

        impl<'py, T $(, const $axes: usize)?> IntoPyObject<'py> for $name<'py, T $(, $axes)?> {
            type Target = PyAny;
            type Output = Bound<'py, PyAny>;
            type Error = Infallible;

            fn into_pyobject(self, _: Python<'py>) -> Result<Self::Output, Infallible> {
                Ok(self.0.object)
            }
        }

        impl<'py, T $(, const $axes: usize)?> Deref for $name<'py, T $(, $axes)?> {
            type Target = AnyArray<'py>;

            fn deref(&self) -> &AnyArray<'py> {
                &self.0
            }
        }

        $(impl<T, const $axes: usize> $name<'_, T, $axes> {
            /// The length of each axis.
            pub fn shape(&self) -> [usize; $axes] {
                std::array::from_fn(|axis| self.0.shape()[axis])
            }
        })?
    };
}

argument!(Input<N>, writes: false, check: check_axes::<N>);
argument!(Output<N>, writes: true, check: check_axes::<N>);
argument!(FlatInput, writes: false, check: check_flat);
argument!(FlatOutput, writes: true, check: check_flat);
