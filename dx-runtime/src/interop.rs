//! The driver's own handles, for calling other libraries on dx's queues and buffers.
//!
//! dx keeps owning each handle, which is valid while the object that gave it lives.

use std::ffi::c_void;

use crate::{AsView, Device, Pod, Queue, Result};

/// A device as its driver knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RawDevice {
    /// On CUDA.
    Cuda {
        /// The primary `CUcontext`, which CUDA's runtime API and its libraries use too.
        context: *mut c_void,
        /// The `CUdevice`.
        device: i32,
    },
    /// On OpenCL.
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
    Cuda {
        /// The `CUstream`, which is also a `cudaStream_t`.
        stream: *mut c_void,
    },
    /// On OpenCL.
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

impl Device {
    /// The driver's handles for it.
    pub fn raw(&self) -> RawDevice {
        self.0.driver.raw()
    }
}

impl Queue {
    /// The driver's handle for it.
    pub fn raw(&self) -> RawQueue {
        self.stream().raw()
    }

    /// The driver's handle for a buffer or view, to use in work on [`raw`](Self::raw).
    ///
    /// This counts as a use on this queue. So foreign work that is queued before dx next touches
    /// the buffer comes after its earlier uses, and before its later ones and its release.
    pub fn raw_memory<T: Pod>(&self, memory: impl AsView<T>) -> Result<RawMemory> {
        let view = memory.__view();
        self.prepare(&[view.allocation()]).map(drop)?;
        let span = view.span();
        Ok(span.memory.raw(span.offset))
    }
}
