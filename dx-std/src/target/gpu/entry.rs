//! Kernel entries, and the records through which dx-ptx finds them.

use dx_abi::{KernelRecord, RawText, Signature};

use super::thread::{block_dim, block_idx, grid_dim, thread_idx};
use crate::Dim3;
use crate::abi::param::{ArgBlock, Cursor};
use crate::index::Place;

/// Nothing launches kernels in this build, so a handle needs only a name.
pub struct Instance {
    pub path: &'static str,
}

/// The record that `__dx_instance!` leaves in a static.
pub const fn kernel_record(
    entry: *const (),
    (path, line): (&'static str, u32),
    (signature, description): (Signature, &'static [u8]),
    is_unsafe: bool,
    block: Option<Dim3>,
    registers: u32,
    cuda_only: bool,
) -> KernelRecord {
    KernelRecord {
        magic: KernelRecord::MAGIC,
        entry,
        path: RawText::new(path.as_bytes()),
        line: line as usize,
        cuda_only: cuda_only as u32,
        registers,
        block: if let Some(Dim3 { x, y, z }) = block { [x, y, z] } else { [0; 3] },
        description: RawText::new(description),
        is_unsafe: is_unsafe as usize,
        signature,
    }
}

/// Declares one instance of a kernel, and gives its `&'static Instance`.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! __dx_instance {
    ($path:expr, $parameters:expr, $is_unsafe:expr, $block:expr, $registers:expr, $cuda_only:tt, $ptx:expr, $call:expr) => {{
        const __DX_PARAMETERS: $crate::__private::Parameters = $parameters;
        const __DX_SIGNATURE: $crate::__private::Signature =
            $crate::__private::Signature::of(__DX_PARAMETERS);
        #[cfg(dx_entries)]
        unsafe extern "ptx-kernel" fn __dx_entry(
            block: $crate::__private::ArgBlock<{ __DX_SIGNATURE.words() }>,
        ) {
            // SAFETY: the runtime passes a block that matches the signature, and obeys `$block`.
            unsafe { $crate::__private::run(&block, $block, $call) }
        }
        #[cfg(dx_entries)]
        #[used]
        static __DX_RECORD: $crate::__private::KernelRecord = $crate::__private::kernel_record(
            __dx_entry as *const (),
            ($path, ::core::line!()),
            (__DX_SIGNATURE, $crate::__dx_describe!(__DX_PARAMETERS)),
            $is_unsafe,
            $block,
            $registers,
            $cuda_only,
        );
        &$crate::__private::Instance { path: $path }
    }};
}

/// The body of every entry.
///
/// # Safety
///
/// `block` must be what `kernel` decodes, and the launch must have the block size `fixed`.
#[inline(always)]
pub unsafe fn run<const WORDS: usize>(
    block: &ArgBlock<WORDS>,
    fixed: Option<Dim3>,
    kernel: impl Fn(&Cursor),
) {
    let (thread, size) = (thread_idx(), block_dim());
    if let Some(fixed) = fixed {
        // SAFETY: passed on from the caller. It removes the bounds checks on a tile of that size.
        unsafe {
            core::hint::assert_unchecked((size.x == fixed.x) & (thread.x < fixed.x));
            core::hint::assert_unchecked((size.y == fixed.y) & (thread.y < fixed.y));
            core::hint::assert_unchecked((size.z == fixed.z) & (thread.z < fixed.z));
        }
    }
    let place = Place { thread, block: block_idx(), block_dim: size, grid_dim: grid_dim() };
    kernel(&Cursor::new(block, place, false));
}
