//! What the four kinds of argument have in common.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::error::refuse;
use crate::layout::Shape;
use crate::library::{Imported, Library, Stream};
use crate::tensor::{Tensor, Use};
use crate::{Element, FlatOutput, Output, fork};

/// An array from Python, of any dtype and shape. [`Input`](crate::Input) and the other argument
/// types deref to it.
///
/// # Examples
///
/// ```
/// # use {dx_python::{FlatInput, FlatOutput}, pyo3::prelude::*};
/// #[pyfunction]
/// fn assign(to: &Bound<'_, PyAny>, from: FlatInput<'_, f32>) -> PyResult<()> {
///     let mut to: FlatOutput<'_, f32> = to.extract()?;
///     to.check_same_shape(&from)?;
///     dx_python::run((&from, &mut to), |queue, (from, to)| queue.copy(from, to))
/// }
/// ```
pub struct AnyArray<'py> {
    pub(crate) object: Bound<'py, PyAny>,
    pub(crate) library: Library,
    pub(crate) tensor: Arc<Tensor>,
    /// See [`Imported::stream`].
    pub(crate) stream: Option<Stream>,
    pub(crate) writes: bool,
}

impl<'py> AnyArray<'py> {
    pub(crate) fn import<T: Element>(object: Bound<'py, PyAny>, writes: bool) -> PyResult<Self> {
        fork::check()?;
        let library = Library::of(&object)?;
        let Imported { tensor, stream } = library.import::<T>(&object)?;
        if writes {
            tensor.check_writable()?;
            // JAX exports in the legacy form, and its arrays are immutable. NumPy, PyTorch and CuPy
            // refuse to export a read-only array in that form.
            if tensor.is_legacy() && library == Library::Other {
                refuse!(
                    "the array's library does not say whether it may be written, as DLPack 1.0 \
                     does; pass an array of NumPy, PyTorch or CuPy"
                );
            }
        }
        Ok(Self { object, library, tensor: Arc::new(tensor), stream, writes })
    }

    pub(crate) fn as_use(&self) -> Use<'_> {
        Use { tensor: &self.tensor, writes: self.writes }
    }

    /// The Python object.
    pub fn object(&self) -> &Bound<'py, PyAny> {
        &self.object
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.tensor.layout.shape
    }

    /// Refuses an array of another shape. [`AnyArray`] has an example.
    ///
    /// # Errors
    ///
    /// `ValueError` if the shapes differ.
    pub fn check_same_shape(&self, other: &AnyArray<'_>) -> PyResult<()> {
        if self.shape() != other.shape() {
            let (own, other) = (Shape(self.shape()), Shape(other.shape()));
            refuse!("expected arrays of one shape, and got {own} and {other}");
        }
        Ok(())
    }

    /// A new array on the same device, for the function to fill and return.
    ///
    /// NumPy, PyTorch and CuPy make one of their own. For any other library it is an
    /// [`Array`](crate::Array). Its elements are unspecified, so write each of them. [The
    /// crate](crate) has an example.
    ///
    /// # Errors
    ///
    /// Whatever the library raises, as when memory is short.
    pub fn new_output<T: Element, const N: usize>(
        &self,
        shape: [usize; N],
    ) -> PyResult<Output<'py, T, N>> {
        self.library.new_array::<T>(&self.object, self.tensor.device, &shape)?.extract()
    }

    /// [`new_output`](Self::new_output) for any number of axes.
    ///
    /// # Errors
    ///
    /// Whatever the library raises, as when memory is short.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_python::{FlatInput, FlatOutput}, pyo3::prelude::*};
    /// #[pyfunction]
    /// fn ones_like<'py>(x: FlatInput<'py, f32>) -> PyResult<FlatOutput<'py, f32>> {
    ///     let mut ones = x.new_flat_output(x.shape())?;
    ///     dx_python::run(&mut ones, |queue, ones| queue.fill(ones, 1.0))?;
    ///     Ok(ones)
    /// }
    /// ```
    pub fn new_flat_output<T: Element>(&self, shape: &[usize]) -> PyResult<FlatOutput<'py, T>> {
        self.library.new_array::<T>(&self.object, self.tensor.device, shape)?.extract()
    }
}
