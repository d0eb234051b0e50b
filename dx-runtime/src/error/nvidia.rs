//! What dx needs of NVIDIA's driver, and what its failures mean to a user.
//!
//! This is apart from the backend because cargo-dx, which is built without that, says the same.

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

/// The PTX is for `sm_70`, the first with a barrier that threads may reach at different instructions.
pub fn check_capability(major: u32) -> Result<()> {
    if major < 7 {
        fail!(NoDevice, "dx needs compute capability 7.0 or later on CUDA; use the opencl backend");
    }
    Ok(())
}

/// The error for a call's status, which has that name.
#[cold]
pub fn error(code: i32, name: Option<String>) -> Error {
    use ErrorKind::{Build, DeviceLost, Driver, InvalidLaunch, NoDevice, OutOfMemory, Unsupported};
    let (kind, meaning) = match code {
        2 => (OutOfMemory, "the driver is out of memory; drop some buffers or allocate less"),
        34 => (
            NoDevice,
            "libcuda is the toolkit's stub; install the NVIDIA driver, and keep the stub off the library path",
        ),
        35 => (NoDevice, "the NVIDIA driver is too old; update it"),
        46 => (NoDevice, "the device is busy or in exclusive mode; check `nvidia-smi`"),
        100 => (
            NoDevice,
            "the NVIDIA driver found no device; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        ),
        802 => (NoDevice, "the system's GPUs are not ready; start `nvidia-fabricmanager`"),
        803 | 804 => (
            NoDevice,
            "libcuda does not match the kernel's driver; reboot, or install the driver again",
        ),
        200 | 218 => (Build, "the driver refused the PTX"),
        209 => (Build, "the PTX is for a newer GPU; compile it for this one's `-arch`"),
        221 | 223 => (
            Build,
            "the driver's PTX compiler is missing or switched off; install libnvidia-ptxjitcompiler",
        ),
        222 => (Build, "the NVIDIA driver is too old for this PTX; update it"),
        215 | 217 | 801 => (Unsupported, "this device or system cannot do that"),
        701 => (InvalidLaunch, "a block needs more registers than there are; use smaller blocks"),
        702 => (
            DeviceLost,
            "the display's watchdog ended a kernel, and CUDA is unusable until the process restarts; split the launch",
        ),
        214 | 220 | 226 => (
            DeviceLost,
            "the GPU had a hardware fault, and CUDA is unusable until the process restarts; check `nvidia-smi -q`",
        ),
        700 | 709 | 710 | 714..=719 | 721 => (
            DeviceLost,
            "a kernel faulted, and CUDA is unusable until the process restarts; run it under compute-sanitizer",
        ),
        _ => (Driver, "the CUDA driver failed"),
    };
    Error::of_driver(kind, meaning, DriverError { backend: Backend::Cuda, code, name })
}
