//! What the two backends that run PTX have in common.

mod log;

use std::mem::offset_of;

use dx_abi::{Cause, Fault, Header};
use dx_ptx::KernelInfo;
use dx_std::Dim3;

use crate::driver::code::numbers;
use crate::{Error, Location, Panic};

pub use log::DeviceLog;
#[cfg(dx_cuda)]
pub use log::OpenLog;

/// What each of 1024 threads may have of an NVIDIA multiprocessor's registers.
pub const FULL_BLOCK_REGISTERS: usize = 64;

pub fn prints(kernel: &KernelInfo) -> bool {
    kernel.header_reads.contains(&offset_of!(Header, log))
}

/// The error for a record that a thread has filled.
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
