//! What dx needs of NVIDIA's driver, and what its failures mean to a user.
//!
//! It is outside the CUDA backend so that cargo-dx, which is built without one, can share its
//! messages.

use std::fmt::Display;

use crate::error::fail;
use crate::{Backend, DriverError, Error, ErrorKind, Result, Version};

/// The file that is loaded.
pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// The first CUDA with every call that the backend makes.
const OLDEST: Version = Version { major: 11, minor: 8 };
const UPDATE: &str = "update it to release 520 or later";

/// The error for a library that does not load.
pub fn absent<T>(cause: impl Display) -> Result<T> {
    fail!(NoDevice, "the NVIDIA driver does not load ({cause}); install it, and check `nvidia-smi`")
}

/// The error for a call that the library lacks.
pub fn lacks<T>(call: &str) -> Result<T> {
    fail!(NoDevice, "the NVIDIA driver is too old to have `{call}`; {UPDATE}")
}

/// The answer of `cuDriverGetVersion`, if that is new enough.
pub fn version(number: i32) -> Result<Version> {
    let version = Version { major: number as u32 / 1000, minor: number as u32 % 1000 / 10 };
    if version < OLDEST {
        fail!(
            NoDevice,
            "the NVIDIA driver is too old: it has CUDA {version}, and dx needs {OLDEST}; {UPDATE}"
        );
    }
    Ok(version)
}

/// Refuses a GPU older than `sm_70`, the first with a barrier that threads may reach at different
/// instructions.
pub fn check_capability(major: u32) -> Result<()> {
    if major < 7 {
        fail!(NoDevice, "dx needs compute capability 7.0 or later on CUDA; use the opencl backend");
    }
    Ok(())
}

/// The error for the `CUresult` `code`, which the driver calls `name`.
#[cold]
pub fn error(code: i32, name: Option<String>) -> Error {
    use ErrorKind::{Build, DeviceLost, Driver, InvalidLaunch, NoDevice, OutOfMemory, Unsupported};
    // Each comment has the arm's names in cuda.h, without `CUDA_ERROR_`.
    let (kind, meaning) = match code {
        // OUT_OF_MEMORY
        2 => (OutOfMemory, "the driver is out of memory; drop some buffers or allocate less"),
        // STUB_LIBRARY
        34 => (
            NoDevice,
            "libcuda is the toolkit's stub; install the NVIDIA driver, and keep the stub off the \
             library path",
        ),
        // INSUFFICIENT_DRIVER
        35 => (NoDevice, "the NVIDIA driver is too old; update it"),
        // DEVICE_UNAVAILABLE
        46 => (NoDevice, "the device is busy or in exclusive mode; check `nvidia-smi`"),
        // NO_DEVICE
        100 => (
            NoDevice,
            "the NVIDIA driver found no device; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        ),
        // SYSTEM_NOT_READY
        802 => (NoDevice, "the system's GPUs are not ready; start `nvidia-fabricmanager`"),
        // SYSTEM_DRIVER_MISMATCH, COMPAT_NOT_SUPPORTED_ON_DEVICE
        803 | 804 => (
            NoDevice,
            "libcuda does not match the kernel's driver; reboot, or install the driver again",
        ),
        // INVALID_IMAGE, INVALID_PTX
        200 | 218 => (Build, "the driver refused the PTX"),
        // NO_BINARY_FOR_GPU
        209 => (Build, "the PTX is for a newer GPU; compile it for this one's `-arch`"),
        // JIT_COMPILER_NOT_FOUND, JIT_COMPILATION_DISABLED
        221 | 223 => (
            Build,
            "the driver's PTX compiler is missing or switched off; install \
             libnvidia-ptxjitcompiler",
        ),
        // UNSUPPORTED_PTX_VERSION
        222 => (Build, "the NVIDIA driver is too old for this PTX; update it"),
        // UNSUPPORTED_LIMIT, PEER_ACCESS_UNSUPPORTED, NOT_SUPPORTED
        215 | 217 | 801 => (Unsupported, "this device or system cannot do that"),
        // LAUNCH_OUT_OF_RESOURCES
        701 => (InvalidLaunch, "a block needs more registers than there are; use smaller blocks"),
        // LAUNCH_TIMEOUT
        702 => (
            DeviceLost,
            "the display's watchdog ended a kernel, and CUDA is unusable until the process \
             restarts; split the launch",
        ),
        // ECC_UNCORRECTABLE, NVLINK_UNCORRECTABLE, CONTAINED
        214 | 220 | 226 => (
            DeviceLost,
            "the GPU had a hardware fault, and CUDA is unusable until the process restarts; \
             check `nvidia-smi -q`",
        ),
        // ILLEGAL_ADDRESS, CONTEXT_IS_DESTROYED, ASSERT, HARDWARE_STACK_ERROR to LAUNCH_FAILED,
        // TENSOR_MEMORY_LEAK
        700 | 709 | 710 | 714..=719 | 721 => (
            DeviceLost,
            "a kernel faulted, and CUDA is unusable until the process restarts; run it under \
             compute-sanitizer",
        ),
        _ => (Driver, "the CUDA driver failed"),
    };
    Error::of_driver(kind, meaning, DriverError { backend: Backend::Cuda, code, name })
}
