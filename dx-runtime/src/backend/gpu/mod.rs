//! What the two backends that run PTX have in common.

mod log;

use std::ffi::CString;
use std::mem::offset_of;

use dx_abi::{Cause, Fault, Header};
use dx_ptx::{KernelInfo, Nvidia, TensorCores};
use dx_std::Dim3;

use crate::driver::Bits;
use crate::driver::code::numbers;
use crate::support::is_switched_on;
use crate::{Error, ErrorKind, Location, Panic, Result, Version};

pub use log::DeviceLog;
#[cfg(dx_cuda)]
pub use log::OpenLog;

/// The most registers in each thread with which a block of 1024 fits an NVIDIA multiprocessor.
pub const FULL_BLOCK_REGISTERS: usize = 64;

/// Whether the kernel uses the print log.
pub fn prints(kernel: &KernelInfo) -> bool {
    kernel.header_reads.contains(&offset_of!(Header, log))
}

/// Text for a driver's compiler, which must have no NUL.
pub fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error))
}

/// The error for a fault record that a thread has filled.
pub fn panic_of(fault: &Fault) -> Error {
    let text = |bytes: &[u8], len: u32| {
        let bytes = bytes.get(..len as usize).filter(|bytes| !bytes.is_empty())?;
        Some(String::from_utf8_lossy(bytes).into_owned())
    };
    let position = |[x, y, z]: [u32; 3]| Dim3::new(x as usize, y as usize, z as usize);
    let (line, column) = (fault.line, fault.column);
    let cause = Cause::from_number(fault.cause).message().map(str::to_owned);
    Error::panicked(Panic {
        kernel: numbers::name(fault.kernel as usize).as_deref().unwrap_or("?").to_owned(),
        location: text(&fault.file, fault.file_len).map(|file| Location { file, line, column }),
        block: position(fault.block),
        thread: position(fault.thread),
        message: text(&fault.message, fault.message_len).or(cause),
    })
}

/// An NVIDIA GPU of this generation, with what the user allows of its tensor cores.
pub fn nvidia(capability: Version, bits: Bits) -> Nvidia {
    let tensor_cores = if is_switched_on("DX_EMULATE_TILES") {
        TensorCores::Emulated
    } else if bits == Bits::Inexact {
        TensorCores::Inexact
    } else {
        TensorCores::Exact
    };
    Nvidia { capability: 10 * capability.major + capability.minor, tensor_cores }
}

/// The error for a kernel that cannot be compiled for a device.
pub fn build_error(error: dx_ptx::Error) -> Error {
    let is_refused = matches!(error, dx_ptx::Error::Refused { .. });
    Error::new(if is_refused { ErrorKind::Unsupported } else { ErrorKind::Build }, error)
}
