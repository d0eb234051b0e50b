//! What a GPU thread does when it panics: fill the fault record and exit.

use core::arch::asm;
use core::mem::offset_of;
use core::panic::{Location, PanicInfo};
use core::ptr;

use dx_abi::{Cause, Fault, Header};

use super::thread::{block_idx, header, thread_idx};
use crate::Dim3;
use crate::target::Atomic;

/// dx-llvm makes this the panic handler.
#[unsafe(export_name = "__dx_support_panic")]
fn on_panic(info: &PanicInfo<'_>) -> ! {
    let message = info.message().as_str().unwrap_or("");
    let location = info.location().map_or(ptr::null(), ptr::from_ref);
    fail(Cause::Other as usize, location.cast(), message.as_ptr(), message.len())
}

/// Whether a thread of this launch, or of an earlier one, has panicked since the queue's last wait.
#[inline(always)]
pub fn has_panicked() -> bool {
    // SAFETY: the header's `claim` is the address of a `u32` that the runtime provides.
    unsafe { Atomic::load(header::<{ offset_of!(Header, claim) }>() as *mut u32) != 0 }
}

/// Marks a pointer as one to a static. dx-ptx then knows that a panic never reads the stack, and
/// drops the code that lays out arguments for formatting.
#[inline(always)]
fn to_static<T>(pointer: *const T) -> *const T {
    let known;
    // SAFETY: a static's generic address is also its global one.
    unsafe {
        asm!(
            "cvta.global.u64 {}, {};",
            out(reg64) known, in(reg64) pointer,
            options(pure, nomem, nostack),
        )
    };
    known
}

/// Ends the thread. The first thread to get here also fills the fault record. It never traps,
/// because a trap would destroy the whole CUDA context.
///
/// dx-llvm and dx-ptx add calls to it, and rely on every parameter having 64 bits.
#[inline(never)]
#[unsafe(export_name = "__dx_support_fail")]
extern "C" fn fail(
    cause: usize,
    location: *const Location<'static>,
    message: *const u8,
    len: usize,
) -> ! {
    let claim = header::<{ offset_of!(Header, claim) }>() as *mut u32;
    let fault = header::<{ offset_of!(Header, fault) }>() as *mut Fault;
    let narrow = |at: Dim3| [at.x as u32, at.y as u32, at.z as u32];
    // SAFETY: the runtime provides both records, and only the thread that sets `claim` writes.
    unsafe {
        if Atomic::swap(claim, 1) == 0 {
            let fault = &mut *fault;
            fault.cause = cause as u32;
            fault.kernel = header::<{ offset_of!(Header, kernel) }>() as u32;
            fault.block = narrow(block_idx());
            fault.thread = narrow(thread_idx());
            fault.message_len = copy(message, len, &mut fault.message);
            fault.file_len = 0;
            if let Some(location) = to_static(location).as_ref() {
                let file = location.file();
                let skip = file.len().saturating_sub(fault.file.len());
                let len = file.len().wrapping_sub(skip);
                fault.file_len = copy(file.as_ptr().add(skip), len, &mut fault.file);
                (fault.line, fault.column) = (location.line(), location.column());
            }
            fault.raised = 1;
        }
        asm!("exit;", options(noreturn, nostack))
    }
}

/// Copies as much of a static text as fits into `to`, and returns that length. `from` must hold
/// `len` bytes.
#[inline(always)]
unsafe fn copy(from: *const u8, len: usize, to: &mut [u8; 256]) -> u32 {
    let (from, len) = (to_static(from), len.min(to.len()));
    let mut i = 0;
    while i < len {
        // SAFETY: `i` is inside both. The empty `asm!` keeps this cold loop from being unrolled.
        unsafe {
            to.as_mut_ptr().add(i).write(from.add(i).read());
            i = i.unchecked_add(1);
            asm!("// {}", inout(reg64) i, options(nomem, nostack));
        }
    }
    len as u32
}
