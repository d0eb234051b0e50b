//! The driver's own handles.

use std::ffi::c_void;

/// A device as its driver knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RawDevice {
    /// On CUDA.
    #[non_exhaustive]
    Cuda {
        /// The primary `CUcontext`, which CUDA's runtime API and its libraries use too.
        context: *mut c_void,
        /// The `CUdevice`.
        device: i32,
    },
    /// On OpenCL.
    #[non_exhaustive]
    OpenCl {
        /// The `cl_context`.
        context: *mut c_void,
        /// The `cl_device_id`.
        device: *mut c_void,
    },
    /// The CPU backend has no driver.
    Cpu,
}

/// A queue as its driver knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RawQueue {
    /// On CUDA.
    #[non_exhaustive]
    Cuda {
        /// The `CUstream`, which is also a `cudaStream_t`.
        stream: *mut c_void,
    },
    /// On OpenCL.
    #[non_exhaustive]
    OpenCl {
        /// The in-order `cl_command_queue`.
        queue: *mut c_void,
    },
    /// The CPU backend finishes each piece of work within its call.
    Cpu,
}

/// The first element of a buffer or view, as its driver knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RawMemory {
    /// On CUDA.
    Cuda {
        /// The `CUdeviceptr`.
        address: u64,
    },
    /// On OpenCL.
    OpenCl {
        /// The `cl_mem`.
        memory: *mut c_void,
        /// The bytes before the element.
        offset: usize,
    },
    /// On the CPU backend.
    Cpu {
        /// The host's address.
        address: *mut c_void,
    },
}
