//! The driver calls that can fail at run time.
//!
//! cust links the driver and names its types, but returns statuses as an enum from CUDA 11.4, for
//! which a newer code is undefined behaviour. So these are declared again, returning an integer.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use cust::sys::{
    CUcontext, CUdevice, CUdeviceptr, CUevent, CUfunction, CUfunction_attribute, CUjit_option,
    CUmodule, CUstream,
};

use crate::{Error, ErrorKind, Result};

unsafe extern "C" {
    pub fn cuInit(flags: c_uint) -> Status;
    fn cuGetErrorName(status: c_int, name: *mut *const c_char) -> Status;

    pub fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> Status;
    pub fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> Status;
    pub fn cuCtxSetCurrent(context: CUcontext) -> Status;

    pub fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) -> Status;
    pub fn cuMemFree_v2(address: CUdeviceptr) -> Status;
    pub fn cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint) -> Status;
    pub fn cuMemHostGetDevicePointer_v2(
        address: *mut CUdeviceptr,
        host: *mut c_void,
        flags: c_uint,
    ) -> Status;
    pub fn cuMemFreeHost(address: *mut c_void) -> Status;
    pub fn cuMemcpyHtoDAsync_v2(
        to: CUdeviceptr,
        from: *const c_void,
        bytes: usize,
        stream: CUstream,
    ) -> Status;
    pub fn cuMemcpyDtoHAsync_v2(
        to: *mut c_void,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Status;
    pub fn cuMemcpyDtoDAsync_v2(
        to: CUdeviceptr,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Status;
    pub fn cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, stream: CUstream) -> Status;

    pub fn cuStreamCreate(stream: *mut CUstream, flags: c_uint) -> Status;
    pub fn cuStreamDestroy_v2(stream: CUstream) -> Status;
    pub fn cuStreamSynchronize(stream: CUstream) -> Status;
    pub fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) -> Status;
    pub fn cuEventCreate(event: *mut CUevent, flags: c_uint) -> Status;
    pub fn cuEventRecord(event: CUevent, stream: CUstream) -> Status;
    pub fn cuEventQuery(event: CUevent) -> Status;
    pub fn cuEventSynchronize(event: CUevent) -> Status;
    pub fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent) -> Status;
    pub fn cuEventDestroy_v2(event: CUevent) -> Status;

    pub fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    ) -> Status;
    pub fn cuModuleUnload(module: CUmodule) -> Status;
    pub fn cuModuleGetFunction(
        function: *mut CUfunction,
        module: CUmodule,
        name: *const c_char,
    ) -> Status;
    pub fn cuFuncGetAttribute(
        value: *mut c_int,
        attribute: CUfunction_attribute,
        function: CUfunction,
    ) -> Status;
    pub fn cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        shared_bytes: c_uint,
        stream: CUstream,
        params: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Status;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_int);

impl Status {
    #[inline]
    pub fn check(self) -> Result<()> {
        if self.0 == 0 { Ok(()) } else { Err(self.error()) }
    }

    /// The answer of a query for whether work is done.
    pub fn ready(self) -> Result<bool> {
        const NOT_READY: c_int = 600;
        if self.0 == NOT_READY { Ok(false) } else { self.check().map(|()| true) }
    }

    /// Whether the call may have been refused because its context was not the current one.
    #[inline]
    pub fn is_about_context(self) -> bool {
        const INVALID_CONTEXT: c_int = 201;
        const INVALID_HANDLE: c_int = 400;
        const CONTEXT_IS_DESTROYED: c_int = 709;
        matches!(self.0, INVALID_CONTEXT | INVALID_HANDLE | CONTEXT_IS_DESTROYED)
    }

    /// For a release in `drop`. It fails only once the context is lost, which frees everything.
    pub fn ignore(self) {}

    #[cold]
    fn error(self) -> Error {
        use ErrorKind::{Build, Driver, NoDevice, OutOfMemory};
        let (kind, meaning) = match self.0 {
            2 => (OutOfMemory, "the device is out of memory; drop some buffers or allocate less"),
            34 => (
                NoDevice,
                "libcuda is the toolkit's stub; install the NVIDIA driver, and keep the stub off the library path",
            ),
            35 | 222 => (NoDevice, "the NVIDIA driver is too old; update it"),
            46 => (NoDevice, "the device is busy or in exclusive mode; check `nvidia-smi`"),
            100 => (
                NoDevice,
                "the NVIDIA driver found no device; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
            ),
            803 | 804 => (
                NoDevice,
                "libcuda does not match the kernel's driver; reboot, or install the driver again",
            ),
            218 => (Build, "the driver refused the PTX"),
            221 | 223 => (
                Build,
                "the driver's PTX compiler is missing or switched off; install libnvidia-ptxjitcompiler",
            ),
            700 | 702 | 709..=719 => (
                Driver,
                "a kernel faulted, and CUDA is unusable until the process restarts; run it under compute-sanitizer",
            ),
            _ => (Driver, "the CUDA driver failed"),
        };
        let mut name = ptr::null();
        // SAFETY: on success the driver gives a static string.
        let name = unsafe {
            (cuGetErrorName(self.0, &mut name).0 == 0 && !name.is_null())
                .then(|| CStr::from_ptr(name))
        };
        let name = name.map_or("CUDA error".into(), CStr::to_string_lossy);
        Error::new(kind, format_args!("{meaning} ({name} {})", self.0))
    }
}

/// A handle of the driver's.
#[derive(Clone, Copy)]
pub struct Handle<T>(pub *mut T);

// SAFETY: the driver API may be called with any handle from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// The handle that a call writes.
    pub fn made(call: impl FnOnce(*mut *mut T) -> Status) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call(&mut raw).check().map(|()| Self(raw))
    }
}
