//! Checked calls and owned handles.
//!
//! opencl3's own objects panic when a release fails, so dx uses the plain calls that it exports.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUFFER_SIZE, CL_INVALID_COMMAND_QUEUE,
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, ClError,
    DLOPEN_FUNCTION_NOT_AVAILABLE, error_text,
};
use opencl3::event::{release_event, wait_for_events};
use opencl3::types::{cl_event, cl_int, cl_kernel};

use crate::{Backend, DriverError, Error, ErrorKind, Result};

/// What NVIDIA's driver answers after an illegal access.
const NVIDIA_FAULT: cl_int = -9999;

pub trait Checked<T> {
    fn checked(self) -> Result<T>;
}

impl<T> Checked<T> for Result<T, cl_int> {
    #[inline]
    fn checked(self) -> Result<T> {
        self.map_err(|code| {
            let (kind, meaning) = match code {
                CL_MEM_OBJECT_ALLOCATION_FAILURE
                | CL_OUT_OF_HOST_MEMORY
                | CL_INVALID_BUFFER_SIZE => (
                    ErrorKind::OutOfMemory,
                    "the device is out of memory, or allows no buffer so large; drop some buffers \
                     or allocate less",
                ),
                CL_BUILD_PROGRAM_FAILURE => (ErrorKind::Build, "the driver refused the OpenCL C"),
                CL_OUT_OF_RESOURCES => (
                    ErrorKind::Driver,
                    "the device is short of some resource, or a kernel faulted; try smaller blocks \
                     or fewer buffers, and look for a stray pointer in an unsafe kernel",
                ),
                CL_INVALID_COMMAND_QUEUE | NVIDIA_FAULT => (
                    ErrorKind::DeviceLost,
                    "a kernel faulted, and this device and its buffers are lost; look for a stray \
                     pointer in an unsafe kernel, and restart the process",
                ),
                _ => (ErrorKind::Driver, "the OpenCL driver failed"),
            };
            let name = Some(error_text(code).to_owned()).filter(|name| name != "UNKNOWN_ERROR");
            Error::of_driver(kind, meaning, DriverError { backend: Backend::OpenCl, code, name })
        })
    }
}

impl<T> Checked<T> for Result<T, ClError> {
    fn checked(self) -> Result<T> {
        self.map_err(|error| error.0).checked()
    }
}

type Release = unsafe fn(*mut c_void) -> Result<(), cl_int>;

/// One reference to an OpenCL object.
pub struct Owned {
    raw: *mut c_void,
    release: Release,
    id: u64,
}

// SAFETY: OpenCL's calls are thread-safe, but for setting a kernel's arguments, which takes a lock.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    ///
    /// The caller must own a reference to `raw`, which `release` gives up.
    pub unsafe fn new(raw: *mut c_void, release: Release) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { raw, release, id: NEXT_ID.fetch_add(1, Relaxed) }
    }

    /// A number that no other reference in the process has, or will have.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn get(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: see `new`. A failure means that the driver has lost the object already.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// Takes ownership of a command's event. opencl3 asks every command for one, wanted or not.
pub fn event(command: Result<cl_event, cl_int>) -> Result<Owned, cl_int> {
    // SAFETY: the event is new, so this is its one owner.
    command.map(|event| unsafe { Owned::new(event, release_event) })
}

/// Checks that a command was queued, and releases its event.
pub fn queued(command: Result<cl_event, cl_int>) -> Result<()> {
    event(command).map(drop).checked()
}

/// Waits for a command to end. On Mesa 22.3 even a blocking one returns early, if another thread
/// has flushed it meanwhile.
pub fn completed(command: Result<cl_event, cl_int>) -> Result<()> {
    wait_for_events(&[event(command).checked()?.get()]).checked()
}

/// Queues a kernel with no event, which would double the cost on NVIDIA's driver.
///
/// # Safety
///
/// The kernel's arguments must be set, and meet its safety conditions.
pub unsafe fn launch(
    queue: &Owned,
    kernel: cl_kernel,
    groups: [usize; 3],
    group: [usize; 3],
) -> Result<(), cl_int> {
    let all = [0, 1, 2].map(|axis| groups[axis] * group[axis]);
    let (all, group, none) = (all.as_ptr(), group.as_ptr(), ptr::null_mut());
    let status = cl3::load_library().as_ref().ok().and_then(|library| {
        library.clEnqueueNDRangeKernel(
            queue.get(),
            kernel,
            3,
            ptr::null(),
            all,
            group,
            0,
            none,
            none,
        )
    });
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        0 => Ok(()),
        failure => Err(failure),
    }
}
