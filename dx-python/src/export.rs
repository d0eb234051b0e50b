//! One of dx's buffers as an array that any library can take through DLPack.

use std::sync::Arc;

use dlpark::ffi::{DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::{CudaStreamRequest, DlpackExporter, ExportRequest, export_dlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use dx_runtime::interop::RawMemory;
use dx_runtime::{Buffer, Error, ErrorKind, NdBuffer, Queue, Result};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::element::{Dtype, Element};
use crate::error::refuse;
use crate::layout::Shape;
use crate::library::Stream;
use crate::to_exception;

/// An array in dx's memory, which `numpy.from_dlpack` and its counterparts in other libraries take
/// with no copy.
///
/// It suits a result whose size is known only after a kernel has run. On a GPU, dropping it and all
/// that was made from it waits for the whole GPU, as `cudaFree` does. So
/// [`new_output`](crate::AnyArray::new_output) is quicker where the shape is known.
///
/// # Examples
///
/// ```
/// # use {dx_python::{Array, Input}, pyo3::prelude::*};
/// #[pyfunction]
/// fn frozen_transpose(x: Input<'_, f32, 2>) -> PyResult<Array> {
///     dx_python::run(&x, |queue, x| {
///         let mut copy = queue.zeros_nd(x.shape())?;
///         queue.copy(x, &mut copy)?;
///         Ok(Array::new(queue, copy)?.permuted_axes(&[1, 0])?.read_only())
///     })
/// }
/// ```
#[pyclass(frozen, module = "dx")]
pub struct Array {
    memory: Arc<Memory>,
    dtype: Dtype,
    shape: Vec<usize>,
    /// In elements.
    strides: Vec<usize>,
    flags: DlpackFlags,
}

/// The buffer of an [`Array`]. Each export holds a reference to it, which its consumer may drop on
/// any thread.
struct Memory {
    address: usize,
    device: DLDevice,
    /// The elements are ready once this queue's work is done.
    queue: Queue,
    _buffer: Box<dyn Send + Sync>,
}

/// Waits for the whole GPU, because the buffer goes back to dx's pool and consumers may have queued
/// work on it on any stream.
impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(cuda) = self.queue.device().cuda() {
            // A failure here is the device's, and the next call reports it.
            let _ = cuda.synchronize();
        }
    }
}

impl Array {
    /// Takes an array over. A consumer's work will follow that of `queue`. [`Array`] has an
    /// example.
    ///
    /// # Errors
    ///
    /// `WrongDevice` if the array is not on the queue's device, and `Unsupported` on OpenCL.
    pub fn new<T: Element, const N: usize>(queue: &Queue, array: NdBuffer<T, N>) -> Result<Self> {
        let shape = array.shape();
        Self::shaped(queue, array.into_buffer(), &shape)
    }

    /// [`new`](Self::new) for a buffer, which becomes an array of one axis.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_python::{Array, FlatInput}, pyo3::prelude::*};
    /// #[pyfunction]
    /// fn primes_beside(x: FlatInput<'_, f32>) -> PyResult<Array> {
    ///     dx_python::run(&x, |queue, _| Array::flat(queue, queue.upload(&[2u32, 3, 5])?))
    /// }
    /// ```
    pub fn flat<T: Element>(queue: &Queue, buffer: Buffer<T>) -> Result<Self> {
        let shape = [buffer.len()];
        Self::shaped(queue, buffer, &shape)
    }

    pub(crate) fn zeros<T: Element>(queue: &Queue, shape: &[usize]) -> Result<Self> {
        let len = shape.iter().fold(1, |len, &axis| axis.saturating_mul(len));
        Self::shaped(queue, queue.zeros::<T>(len)?, shape)
    }

    /// The buffer must have just the elements of the shape.
    fn shaped<T: Element>(queue: &Queue, mut buffer: Buffer<T>, shape: &[usize]) -> Result<Self> {
        let index = buffer.device().index() as i32;
        let (address, device) = match queue.raw_memory_mut(&mut buffer)? {
            RawMemory::Cpu { address } => (address.expose_provenance(), DLDevice::CPU),
            RawMemory::Cuda { address } => (address as usize, DLDevice::cuda(index)),
            _ => {
                let why =
                    "Python's libraries take no memory of OpenCL's; copy it to the CPU backend";
                return Err(Error::new(ErrorKind::Unsupported, why));
            }
        };
        let memory = Memory { address, device, queue: queue.clone(), _buffer: Box::new(buffer) };
        let stride =
            |axis| shape[axis + 1..].iter().fold(1, |len, &axis| usize::wrapping_mul(axis, len));
        Ok(Self {
            memory: Arc::new(memory),
            dtype: T::DTYPE,
            shape: shape.to_vec(),
            strides: (0..shape.len()).map(stride).collect(),
            flags: DlpackFlags::empty(),
        })
    }

    /// The same elements, with the present axis `axes[i]` as axis `i`. [`Array`] has an example.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `axes` names each axis once.
    pub fn permuted_axes(self, axes: &[usize]) -> Result<Self> {
        let count = self.shape.len();
        if axes.len() != count || !(0..count).all(|axis| axes.contains(&axis)) {
            let why = format_args!("{axes:?} does not name each of the {count} axes once");
            return Err(Error::new(ErrorKind::InvalidArgument, why));
        }
        let permuted = |values: &[usize]| axes.iter().map(|&axis| values[axis]).collect();
        Ok(Self { shape: permuted(&self.shape), strides: permuted(&self.strides), ..self })
    }

    /// The array with DLPack's flag that forbids writing it. [`Array`] has an example.
    ///
    /// NumPy and dx heed the flag. PyTorch and CuPy have no read-only arrays.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { flags: DlpackFlags::READ_ONLY, ..self }
    }

    fn managed<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let metadata = Dynamic::new(&self.shape[..], &self.strides[..]).prepare_as::<M>();
        let metadata = metadata.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        let mut tensor = metadata.initialize(self.memory.clone());
        tensor.set_data(std::ptr::with_exposed_provenance_mut(self.memory.address));
        tensor.set_device(self.memory.device).set_dtype(self.dtype.0);
        tensor.set_flags(self.flags).map_err(|error| PyBufferError::new_err(error.to_string()))?;
        // SAFETY: the tensor keeps the buffer alive, and its layout stays within that.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl Array {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    #[getter]
    fn dtype(&self) -> String {
        self.dtype.to_string()
    }

    fn __repr__(&self) -> String {
        let (shape, device) = (Shape(&self.shape), self.memory.queue.device());
        format!("<dx.Array of {}, shape {shape}, on {device}>", self.dtype)
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        (self.memory.device.device_type.0, self.memory.device.device_id)
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<&Bound<'_, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        export_dlpack(&Exporter(self), py, request)
    }
}

/// A wrapper that keeps dlpark's trait out of the public API.
struct Exporter<'a>(&'a Array);

impl DlpackExporter for Exporter<'_> {
    fn device(&self) -> DLDevice {
        self.0.memory.device
    }

    fn flags(&self) -> DlpackFlags {
        self.0.flags
    }

    fn prepare_export(&self, _: Python<'_>, request: &ExportRequest<'_>) -> PyResult<()> {
        let queue = &self.0.memory.queue;
        let (Some(cuda), Some(own)) = (queue.device().cuda(), Stream::of(queue)) else {
            if !matches!(
                request.cuda_stream()?,
                CudaStreamRequest::Omitted | CudaStreamRequest::NoSync
            ) {
                refuse!("an array on the host has no stream; pass `stream=None`");
            }
            return Ok(());
        };
        let consumer = match request.cuda_stream()? {
            CudaStreamRequest::NoSync => return Ok(()),
            CudaStreamRequest::Omitted | CudaStreamRequest::LegacyDefault => Stream::LEGACY,
            CudaStreamRequest::PerThreadDefault => Stream::PER_THREAD,
            CudaStreamRequest::Pointer(handle) => Stream::new(handle),
        };
        if consumer == own {
            return Ok(());
        }
        // SAFETY: the queue's stream is live, and DLPack requires that the consumer's is.
        unsafe { cuda.order_streams(own.raw(), consumer.raw()) }.map_err(to_exception)
    }

    fn export_legacy(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensor>> {
        self.0.managed()
    }

    fn export_versioned(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensorVersioned>> {
        self.0.managed()
    }
}
