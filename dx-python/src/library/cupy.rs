//! CuPy's arrays.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use super::{Imported, Stream, protocol};
use crate::element::Element;
use crate::tensor::ArrayDevice;

pub fn import<T: Element>(object: &Bound<'_, PyAny>) -> PyResult<Imported> {
    let tensor = protocol::export::<T>(object, Some(protocol::NO_ORDER))?;
    let stream = match tensor.device {
        ArrayDevice::Gpu(index) => Some(handle_of(&current_stream(object.py(), index)?)?),
        ArrayDevice::Host => None,
    };
    Ok(Imported { tensor, stream })
}

fn current_stream(py: Python<'_>, gpu: usize) -> PyResult<Bound<'_, PyAny>> {
    static CURRENT_STREAM: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    CURRENT_STREAM.import(py, "cupy.cuda", "get_current_stream")?.call1((gpu,))
}

fn handle_of(stream: &Bound<'_, PyAny>) -> PyResult<Stream> {
    Ok(Stream::new(stream.getattr(intern!(stream.py(), "ptr"))?.extract()?))
}

/// CuPy's current stream, if it is `stream` and owns its handle. A `cupy.cuda.Stream` destroys its
/// handle when it is dropped, and an `ExternalStream` does not own one.
pub fn stream_owner(
    py: Python<'_>,
    gpu: usize,
    stream: Stream,
) -> PyResult<Option<Bound<'_, PyAny>>> {
    let current = current_stream(py, gpu)?;
    let is_owner = current.get_type().is(py.import("cupy.cuda")?.getattr("Stream")?);
    Ok((is_owner && handle_of(&current)? == stream).then_some(current))
}

pub fn new_array<'py>(
    like: &Bound<'py, PyAny>,
    shape: Bound<'py, PyTuple>,
    dtype: &str,
) -> PyResult<Bound<'py, PyAny>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = like.py();
    let class = NDARRAY.import(py, "cupy", "ndarray")?;
    // CuPy allocates on the current device, so this is `with like.device:`.
    let device = like.getattr(intern!(py, "device"))?;
    device.call_method0(intern!(py, "__enter__"))?;
    let array = class.call1((shape, dtype));
    device.call_method1(intern!(py, "__exit__"), (py.None(), py.None(), py.None()))?;
    array
}
