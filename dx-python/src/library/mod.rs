//! The array libraries: how each lends its arrays, names its stream, and makes new arrays.
//!
//! DLPack orders a producer's earlier work before the consumer's, and not its later work after.
//! A call can therefore return early only if it knows the library's current stream.

mod cupy;
mod numpy;
mod protocol;
mod torch;

use std::ffi::c_void;

use dx_runtime::Queue;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};

pub use torch::{note_use as note_torch_use, note_write as note_torch_write};

use crate::element::Element;
use crate::tensor::{ArrayDevice, Tensor};
use crate::{Array, gpu, host, to_exception};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    NumPy,
    Torch,
    CuPy,
    /// Any other with `__dlpack__`.
    Other,
}

/// A `CUstream`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stream(usize);

impl Stream {
    pub const LEGACY: Self = Self(1);
    pub const PER_THREAD: Self = Self(2);

    /// Maps the null stream to `LEGACY`, because DLPack forbids the handle 0.
    pub fn new(handle: usize) -> Self {
        if handle == 0 { Self::LEGACY } else { Self(handle) }
    }

    /// The stream of a queue on CUDA.
    pub fn of(queue: &Queue) -> Option<Self> {
        match queue.raw() {
            dx_runtime::interop::RawQueue::Cuda { stream, .. } => {
                Some(Self::new(stream.expose_provenance()))
            }
            _ => None,
        }
    }

    pub fn raw(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

/// An array, and where its library's work on it goes.
pub struct Imported {
    pub tensor: Tensor,
    /// The library's current stream, for an array on a GPU. Without one, the library has made the
    /// stream of [`Gpu::own_queue`](gpu::Gpu::own_queue) wait for its work.
    pub stream: Option<Stream>,
}

impl Library {
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        static CLASSES: [ArrayClass; 3] = [
            ArrayClass::new(Library::Torch, "torch", "Tensor"),
            ArrayClass::new(Library::CuPy, "cupy", "ndarray"),
            ArrayClass::new(Library::NumPy, "numpy", "ndarray"),
        ];
        for class in &CLASSES {
            if class.has_instance(object)? {
                return Ok(class.library);
            }
        }
        Ok(Self::Other)
    }

    pub fn import<T: Element>(self, object: &Bound<'_, PyAny>) -> PyResult<Imported> {
        match self {
            Self::Torch => torch::import::<T>(object),
            Self::CuPy => cupy::import::<T>(object),
            Self::NumPy => numpy::import::<T>(object),
            Self::Other => protocol::import::<T>(object),
        }
    }

    /// The library's object for its current stream, if that is `stream` and holding the object
    /// keeps it alive.
    pub fn stream_owner(
        self,
        py: Python<'_>,
        gpu: usize,
        stream: Stream,
    ) -> PyResult<Option<Py<PyAny>>> {
        let owner = match self {
            _ if stream == Stream::PER_THREAD => None,
            Self::Torch => torch::stream_owner(py, gpu, stream)?,
            Self::CuPy => cupy::stream_owner(py, gpu, stream)?,
            Self::NumPy | Self::Other => None,
        };
        Ok(owner.map(Bound::unbind))
    }

    /// A new array of this library on the device of `like`. On the host it has zeros, as Rust may
    /// not read unwritten memory.
    pub fn new_array<'py, T: Element>(
        self,
        like: &Bound<'py, PyAny>,
        device: ArrayDevice,
        shape: &[usize],
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = like.py();
        let (tuple, dtype) = (PyTuple::new(py, shape)?, T::DTYPE.to_string());
        match self {
            Self::NumPy => numpy::new_array(tuple, &dtype),
            Self::Torch => torch::new_array(like, device, tuple, &dtype),
            Self::CuPy => cupy::new_array(like, tuple, &dtype),
            Self::Other => {
                let zeros = |queue: &Queue| Array::zeros::<T>(queue, shape);
                let array = py.detach(|| match device {
                    ArrayDevice::Host => host::run(&[], zeros),
                    ArrayDevice::Gpu(index) => zeros(gpu::Gpu::get(index)?.own_queue()),
                });
                Ok(Bound::new(py, array.map_err(to_exception)?)?.into_any())
            }
        }
    }
}

/// A library's class of arrays. dx never imports a library that the program has not.
struct ArrayClass {
    library: Library,
    module: &'static str,
    name: &'static str,
    class: PyOnceLock<Py<PyType>>,
}

impl ArrayClass {
    const fn new(library: Library, module: &'static str, name: &'static str) -> Self {
        Self { library, module, name, class: PyOnceLock::new() }
    }

    fn has_instance(&self, object: &Bound<'_, PyAny>) -> PyResult<bool> {
        static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        let py = object.py();
        if let Some(class) = self.class.get(py) {
            return object.is_instance(class.bind(py));
        }
        let Some(module) = MODULES.import(py, "sys", "modules")?.get_item(self.module)? else {
            return Ok(false);
        };
        // Another thread may still be importing the module.
        let class = module.getattr_opt(self.name)?.and_then(|it| it.cast_into::<PyType>().ok());
        match class {
            Some(class) => {
                object.is_instance(self.class.get_or_init(py, || class.unbind()).bind(py))
            }
            None => Ok(false),
        }
    }
}
