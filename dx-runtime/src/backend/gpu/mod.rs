//! What the two backends that run PTX have in common.

mod log;

use std::mem::offset_of;

use dx_abi::{Cause, Fault, Header};
use dx_ptx::{KernelInfo, Module};
use dx_std::__private::Instance;
use dx_std::Dim3;

use super::Prover;
use crate::error::fail;
use crate::kernel::code::{Code, Source};
use crate::kernel::launch::axes;
use crate::kernel::numbers;
use crate::kernel::variant::Variant;
use crate::{Error, ErrorKind, Location, Panic, Result};

pub use log::DeviceLog;
#[cfg(feature = "cuda")]
pub use log::OpenLog;

/// What each of 1024 threads may have of an NVIDIA multiprocessor's registers.
pub const FULL_BLOCK_REGISTERS: usize = 64;

/// The kernel as this variant, in the form that dx's own have.
pub fn module(kernel: &Code, variant: Variant) -> Result<(KernelInfo, Module)> {
    let (mut info, mut module) = match &kernel.source {
        Source::Compiled(instance) => embedded(instance)?,
        Source::File(file, index) => {
            let info = &file.kernels()[*index];
            let module = file.module(info);
            (info.clone(), module.map_err(|error| Error::new(ErrorKind::InvalidModule, error))?)
        }
        Source::Foreign(ptx, index, buffers) => {
            let adopted = dx_ptx::foreign::adopt(&ptx.text, &ptx.entries[*index].name, buffers);
            return adopted.map_err(|error| match error {
                // The caller names the kernel.
                dx_ptx::Error::Refused { function: None, place: None, reason, .. } => {
                    Error::new(ErrorKind::Unsupported, reason)
                }
                _ => Error::new(ErrorKind::Unsupported, error),
            });
        }
    };
    if let Some(most) = kernel.register_cap {
        info.registers = Some(most);
        module.cap_registers(most);
    }
    module.specialise(variant.axes, variant.single);
    module.assume(variant.proven);
    Ok((info, module))
}

/// Its module, once that is known to agree with the host's build.
fn embedded(kernel: &Instance) -> Result<(KernelInfo, Module)> {
    let Some((info, text)) = KernelInfo::find(kernel.ptx, kernel.path, kernel.line) else {
        fail!(
            Build,
            "it has no PTX; a kernel must be in the library of a package whose build.rs calls \
             `dx_build::build()`, and under no `cfg` that holds on the host alone"
        );
    };
    let same_block = info.block == kernel.block.map(axes);
    let same_types = info.parameters == kernel.parameters();
    if !same_block || !same_types || info.slots != kernel.signature.slots() {
        fail!(
            Build,
            "its parameters or its block size differ between the host and GPU builds; look for a \
             type that depends on `cfg`, or on a feature that only the application turns on"
        );
    }
    Ok((info, dx_ptx::parse(text).map_err(|error| Error::new(ErrorKind::Build, error))?))
}

pub fn prover(kernel: &Code, variant: Variant) -> Option<Prover> {
    let proof = module(kernel, variant).ok()?.1.proof();
    Some(Box::new(move |shape, arguments| {
        // SAFETY: every byte is written, and on a GPU backend an address is only a number.
        let words = unsafe { arguments.words().assume_init_ref() };
        proof.run(words, axes(shape.grid), axes(shape.block))
    }))
}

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
