//! The driver's own handles.

use std::ffi::c_void;

/// A device as its driver knows it.
///
/// # Examples
///
/// ```
/// use dx_runtime::interop::RawDevice;
///
/// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
/// match device.raw() {
///     RawDevice::Cuda { context, .. } => println!("CUcontext {context:p}"),
///     RawDevice::OpenCl { context, .. } => println!("cl_context {context:p}"),
///     other => assert_eq!(other, RawDevice::Cpu),
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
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
///
/// # Examples
///
/// ```
/// use dx_runtime::interop::RawQueue;
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// match queue.raw() {
///     RawQueue::Cuda { stream, .. } => println!("CUstream {stream:p}"),
///     RawQueue::OpenCl { queue, .. } => println!("cl_command_queue {queue:p}"),
///     other => assert_eq!(other, RawQueue::Cpu),
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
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
///
/// # Examples
///
/// ```
/// use dx_runtime::interop::RawMemory;
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// let buffer = queue.zeros::<f32>(16)?;
/// match queue.raw_memory(buffer.view(4..)?)? {
///     RawMemory::Cuda { address } => println!("CUdeviceptr {address:#x}"),
///     RawMemory::OpenCl { offset, .. } => assert_eq!(offset, 16),
///     RawMemory::Cpu { address } => assert!(address.cast::<f32>().is_aligned()),
///     other => panic!("{other:?} is newer than this program"),
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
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
