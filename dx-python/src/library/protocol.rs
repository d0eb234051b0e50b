//! Importing an array through `__dlpack__`, which every library has.

use dlpark::ffi::{DLDevice, DLDeviceType, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
use pyo3::exceptions::{PyBufferError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Imported;
use crate::element::{Dtype, Element};
use crate::error::refuse;
use crate::gpu::Gpu;
use crate::tensor::{ArrayDevice, Tensor, wrong_dtype};
use crate::to_exception;

/// The value of `stream` that asks the producer to order nothing.
pub const NO_ORDER: isize = -1;

/// Imports the array of a library whose stream is unknown.
pub fn import<T: Element>(object: &Bound<'_, PyAny>) -> PyResult<Imported> {
    let Some(method) = object.getattr_opt(intern!(object.py(), "__dlpack_device__"))? else {
        return Err(PyTypeError::new_err(format!(
            "expected an array of NumPy, PyTorch, CuPy or another library with DLPack, and got \
             `{}`; convert it, as with `numpy.asarray(x, \"{}\")`",
            object.get_type().name()?,
            T::DTYPE
        )));
    };
    let (kind, device_id) = method.call0()?.extract()?;
    let device = ArrayDevice::of(DLDevice { device_type: DLDeviceType(kind), device_id })?;
    let stream = match device {
        ArrayDevice::Host => None,
        ArrayDevice::Gpu(index) => {
            let gpu = object.py().detach(|| Gpu::get(index)).map_err(to_exception)?;
            Some(gpu.own_stream().0 as isize)
        }
    };
    let tensor = export::<T>(object, stream)?;
    if tensor.device != device {
        refuse!("the array says that it is on {device}, but lent memory on {}", tensor.device);
    }
    Ok(Imported { tensor, stream: None })
}

/// Calls `__dlpack__`.
pub fn export<T: Element>(object: &Bound<'_, PyAny>, stream: Option<isize>) -> PyResult<Tensor> {
    let py = object.py();
    let (method, max_version) = (intern!(py, "__dlpack__"), intern!(py, "max_version"));
    let options = PyDict::new(py);
    options.set_item(max_version, (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION))?;
    if let Some(stream) = stream {
        options.set_item(intern!(py, "stream"), stream)?;
    }
    let mut capsule = object.call_method(method, (), Some(&options));
    // A library from before DLPack 1.0 does not know the option.
    if capsule.as_ref().is_err_and(|error| error.is_instance_of::<PyTypeError>(py)) {
        options.del_item(max_version)?;
        capsule = object.call_method(method, (), Some(&options));
    }
    let capsule = capsule.map_err(|error| explain_refusal(object, T::DTYPE, error))?;
    Tensor::new::<T>(dlpark::python::from_dlpack(capsule.as_borrowed(), None, None)?)
}

/// Turns a library's refusal to export into a `TypeError` or a `ValueError` that has it as its
/// cause.
pub fn explain_refusal(object: &Bound<'_, PyAny>, wanted: Dtype, refusal: PyErr) -> PyErr {
    let py = object.py();
    if !refusal.is_instance_of::<PyBufferError>(py) && !refusal.is_instance_of::<PyRuntimeError>(py)
    {
        return refusal;
    }
    let given = object.getattr(intern!(py, "dtype")).map(|dtype| dtype.to_string());
    let error = match given {
        Ok(given) if given.trim_start_matches("torch.") != wanted.to_string() => {
            wrong_dtype(wanted, given)
        }
        _ => {
            // PyTorch adds a backtrace.
            let text = refusal.value(py).to_string();
            let why = text.lines().next().unwrap_or_default();
            PyValueError::new_err(format!(
                "the array's library cannot lend it ({why}); pass a plain, dense copy"
            ))
        }
    };
    error.set_cause(py, Some(refusal));
    error
}
