//! The memory of a Python array, as DLPack has lent it.

use std::fmt;

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::python::ImportedDlpack;
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;

use crate::element::{Dtype, Element};
use crate::error::refuse;
use crate::layout::Layout;

/// The device that holds an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ArrayDevice {
    Host,
    /// A GPU, with its CUDA device index.
    Gpu(usize),
}

impl ArrayDevice {
    pub fn of(device: DLDevice) -> PyResult<Self> {
        match (device.device_type, usize::try_from(device.device_id)) {
            (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Ok(Self::Host),
            (DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, Ok(index)) => Ok(Self::Gpu(index)),
            (DLDeviceType(kind), _) => refuse!(
                "the array is on a device of DLPack's type {kind}, which dx cannot use; move it \
                 to the host or to a CUDA GPU"
            ),
        }
    }
}

impl fmt::Display for ArrayDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => write!(f, "cpu"),
            Self::Gpu(index) => write!(f, "cuda:{index}"),
        }
    }
}

/// An imported DLPack tensor, whose memory stays valid while it lives. That memory is aligned for
/// its elements, and not null unless it has none. Dropping the tensor may run Python's code, so no
/// lock may be held then.
pub struct Tensor {
    pub layout: Layout,
    pub device: ArrayDevice,
    dlpack: ImportedDlpack,
}

impl Tensor {
    /// Fails unless the elements are `T`s that a kernel can read.
    pub fn new<T: Element>(dlpack: ImportedDlpack) -> PyResult<Self> {
        let malformed =
            |error| PyBufferError::new_err(format!("the array's DLPack is bad: {error}"));
        let tensor = dlpack.validate().map_err(malformed)?;
        if Dtype(tensor.dtype()) != T::DTYPE {
            return Err(wrong_dtype(T::DTYPE, Dtype(tensor.dtype())));
        }
        let device = ArrayDevice::of(tensor.device())?;
        let data = tensor.data_ptr().expose_provenance();
        let first = data.wrapping_add(tensor.byte_offset() as usize);
        let strides = tensor.strides_or_compact().map_err(malformed)?;
        if data == 0 && tensor.num_elements() != 0 {
            refuse!("the array has a shape but no memory; pass one that holds its elements");
        }
        let Some(layout) = Layout::new(first, size_of::<T>(), tensor.shape(), &strides) else {
            refuse!("the array's strides {strides:?} lead out of the address space");
        };
        if !layout.is_empty() && !first.is_multiple_of(align_of::<T>()) {
            let (align, dtype) = (align_of::<T>(), T::DTYPE);
            refuse!("the array is not aligned to {align} bytes, as {dtype} needs; pass a copy");
        }
        Ok(Self { layout, device, dlpack })
    }

    /// Whether it came in the form from before DLPack 1.0, which has no flags.
    pub fn is_legacy(&self) -> bool {
        matches!(self.dlpack, ImportedDlpack::Legacy(_))
    }

    pub fn check_writable(&self) -> PyResult<()> {
        if self.dlpack.flags().contains(DlpackFlags::READ_ONLY) {
            refuse!("the array is read-only, and the function writes it; pass a copy");
        }
        if self.dlpack.flags().contains(DlpackFlags::IS_COPIED) {
            refuse!("the array's library lent a copy, so writes would be lost; pass another array");
        }
        if self.layout.may_repeat_elements() {
            refuse!(
                "the array's elements may share memory, as in a broadcast, and the function \
                 writes it; pass a copy"
            );
        }
        Ok(())
    }
}

pub fn wrong_dtype(wanted: Dtype, given: impl fmt::Display) -> PyErr {
    PyTypeError::new_err(format!(
        "expected an array of {wanted}, and got one of {given}; convert it with `astype` or `to`"
    ))
}

/// One of a call's arrays.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub tensor: &'a Tensor,
    pub writes: bool,
}

impl Use<'_> {
    /// Whether the two uses would race: one writes, and their arrays may overlap.
    pub fn conflicts_with(self, other: Use<'_>) -> bool {
        (self.writes || other.writes)
            && crate::overlap::may_overlap(&self.tensor.layout, &other.tensor.layout)
    }
}
