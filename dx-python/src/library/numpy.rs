//! NumPy's arrays.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use super::{ArrayClass, Imported, Library, protocol};
use crate::element::Element;
use crate::tensor::ArrayDevice;

pub fn import<T: Element>(object: &Bound<'_, PyAny>) -> PyResult<Imported> {
    static MASKED: ArrayClass = ArrayClass::new(Library::NumPy, "numpy.ma", "MaskedArray");
    if MASKED.has_instance(object)? {
        return Err(PyTypeError::new_err(
            "a kernel cannot see a masked array's mask; pass `array.filled()` or `array.data`",
        ));
    }
    let mut tensor = protocol::export::<T>(object, None)?;
    // NumPy works on the host, even where it remembers that the memory is managed.
    tensor.device = ArrayDevice::Host;
    Ok(Imported { tensor, stream: None })
}

pub fn new_array<'py>(shape: Bound<'py, PyTuple>, dtype: &str) -> PyResult<Bound<'py, PyAny>> {
    static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    ZEROS.import(shape.py(), "numpy", "zeros")?.call1((shape, dtype))
}
