//! PyTorch's tensors.
//!
//! They come through DLPack's C exchange API, which also names the current stream. It is far
//! quicker than `__dlpack__`, but does not look at autograd or at lazy negation, so this module
//! does.

use dlpark::python::ImportedDlpack;
use dlpark::python::consumer::exchange::ExchangeApi;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use super::{Imported, Stream, protocol};
use crate::element::Element;
use crate::error::refuse;
use crate::tensor::{ArrayDevice, Tensor};

pub fn import<T: Element>(object: &Bound<'_, PyAny>) -> PyResult<Imported> {
    static IS_GRAD_ENABLED: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    if object.getattr(intern!(py, "requires_grad"))?.is_truthy()?
        && IS_GRAD_ENABLED.import(py, "torch", "is_grad_enabled")?.call0()?.is_truthy()?
    {
        refuse!(
            "the tensor requires grad, and autograd cannot see into a kernel; pass \
             `tensor.detach()`, or call this under `torch.no_grad()` or in a \
             `torch.autograd.Function`"
        );
    }
    if object.call_method0(intern!(py, "is_neg"))?.is_truthy()? {
        refuse!("the tensor's memory holds its negation; pass `tensor.resolve_neg()`");
    }
    if T::DTYPE.is_complex() && object.call_method0(intern!(py, "is_conj"))?.is_truthy()? {
        refuse!("the tensor's memory holds its conjugate; pass `tensor.resolve_conj()`");
    }

    let Some(api) = ExchangeApi::from_object(object.as_borrowed())? else {
        return protocol::import::<T>(&object.call_method0(intern!(py, "detach"))?);
    };
    let exchanged = api.import_managed_no_sync(object.as_borrowed());
    let exchanged =
        exchanged.map_err(|error| protocol::explain_refusal(object, T::DTYPE, error))?;
    let (dlpack, stream) = exchanged.into_parts();
    let tensor = Tensor::new::<T>(ImportedDlpack::Versioned(dlpack))?;
    let stream =
        (tensor.device != ArrayDevice::Host).then(|| Stream::new(stream.expose_provenance()));
    Ok(Imported { tensor, stream })
}

/// PyTorch's current stream, if it is `stream` and is one of PyTorch's own. PyTorch never destroys
/// those, but an `ExternalStream` may be destroyed at any time.
pub fn stream_owner(
    py: Python<'_>,
    gpu: usize,
    stream: Stream,
) -> PyResult<Option<Bound<'_, PyAny>>> {
    let current = py.import("torch.cuda")?.call_method1("current_stream", (gpu,))?;
    let handle: usize = current.getattr("cuda_stream")?.extract()?;
    // An external stream has its handle as its id.
    let is_external = handle != 0 && current.getattr("stream_id")?.eq(handle)?;
    Ok((Stream::new(handle) == stream && !is_external).then_some(current))
}

/// Keeps PyTorch's allocator from reusing a tensor's memory until the work on one of its own
/// streams has ended, even if the tensor was made on another.
pub fn note_use(tensor: &Bound<'_, PyAny>, stream: &Py<PyAny>) -> PyResult<()> {
    tensor.call_method1(intern!(tensor.py(), "record_stream"), (stream,)).map(drop)
}

/// Tells autograd that a tensor changes, so that a backward pass which has saved it fails.
pub fn note_write(tensor: &Bound<'_, PyAny>) -> PyResult<()> {
    static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let increment = INCREMENT.import(tensor.py(), "torch.autograd.graph", "increment_version")?;
    increment.call1((tensor,)).map(drop)
}

pub fn new_array<'py>(
    like: &Bound<'py, PyAny>,
    device: ArrayDevice,
    shape: Bound<'py, PyTuple>,
    dtype: &str,
) -> PyResult<Bound<'py, PyAny>> {
    static TORCH: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let py = like.py();
    let torch = TORCH.get_or_try_init(py, || py.import("torch").map(Bound::unbind))?.bind(py);
    let options = PyDict::new(py);
    options.set_item(intern!(py, "dtype"), torch.getattr(dtype)?)?;
    let method = match device {
        ArrayDevice::Host => intern!(py, "new_zeros"),
        ArrayDevice::Gpu(_) => intern!(py, "new_empty"),
    };
    like.call_method(method, (shape,), Some(&options))
}
