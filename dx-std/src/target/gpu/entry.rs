//! Kernel entries, and the records through which dx-ptx finds them.

use core::any::type_name;

use dx_abi::{KernelRecord, RawText};

use super::thread::{assume_block, block_dim, block_idx, grid_dim, thread_idx};
use crate::Dim3;
use crate::abi::describe::describe;
use crate::abi::param::{ArgBlock, Cursor};
use crate::abi::text::Text;
use crate::index::ThreadPosition;
use crate::instance::{Definition, Instance};

/// Declares the entry and the record of an instance, and gives a `&'static Instance`.
///
/// The entry is declared beside the kernel, so that its debug information is the kernel's crate's.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! __dx_instance {
    (listed $kernel:ty, $path:expr, $ptx:expr) => {{
        #[cfg(dx_entries)]
        const _: () = {
            use $crate::__private::{Definition, KernelRecord, describe, kernel_record};
            $crate::__dx_instance!(entry __dx_entry);
            const PARAMETERS: $crate::__private::Parameters = <$kernel as Definition>::PARAMETERS;
            const WORDS: usize = <$kernel as Definition>::SIGNATURE.words();
            #[used]
            static __DX_RECORD: KernelRecord = kernel_record::<$kernel>(
                __dx_entry::<$kernel, WORDS> as *const (),
                $path,
                "",
                &describe::<{ describe::<0>(PARAMETERS).len }>(PARAMETERS).bytes,
            );
        };
        $crate::__private::never_launched(::core::option::Option::None)
    }};
    // rustc compiles the entry for each instance whose record the crate's code mentions.
    (open $kernel:ty) => {{
        $crate::__dx_instance!(entry __dx_entry_open);
        $crate::__private::never_launched(::core::option::Option::Some(const {
            &$crate::__private::open_record::<$kernel>($crate::__dx_instance!(
                sized $kernel,
                9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36
                37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
                65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92
                93 94 95 96 97 98 99 100 101 102 103 104 105
            ))
        }))
    }};
    (is $kernel:ty, $listed:ty) => {
        const { $crate::__private::have_one_name::<$kernel, $listed>() }
    };
    (entry $name:ident) => {
        unsafe extern "ptx-kernel" fn $name<
            K: $crate::__private::Definition,
            const WORDS: usize,
        >(
            block: $crate::__private::ArgBlock<WORDS>,
        ) {
            // SAFETY: the runtime passes a parameter buffer that matches the signature, and obeys
            // `K::BLOCK`.
            unsafe { $crate::__private::run::<K, WORDS>(&block) }
        }
    };
    // A const argument may not depend on a generic parameter, so each possible size is spelt out.
    (sized $kernel:ty, $($words:literal)*) => {
        match <$kernel as $crate::__private::Definition>::SIGNATURE.words() {
            $($words => __dx_entry_open::<$kernel, $words> as *const (),)*
            _ => ::core::unreachable!(),
        }
    };
}

// The list of sizes in `__dx_instance!` runs from an empty parameter buffer to the largest.
const _: () = assert!(size_of::<dx_abi::Header>() == 9 * 8 && dx_abi::MAX_BYTES == 105 * 8);

/// Stands for an instance in the GPU build's copy of host code, which never runs.
pub fn never_launched(_record: Option<&'static KernelRecord>) -> &'static Instance {
    unreachable!("a kernel cannot launch another")
}

/// Whether two types have the same name. `TypeId`s cannot be compared in a constant.
pub const fn have_one_name<A, B>() -> bool {
    let (mut a, mut b) = (type_name::<A>().as_bytes(), type_name::<B>().as_bytes());
    while let ([first, rest_of_a @ ..], [second, rest_of_b @ ..]) = (a, b)
        && *first == *second
    {
        (a, b) = (rest_of_a, rest_of_b);
    }
    a.is_empty() && b.is_empty()
}

/// The record of an open instance, which the host build finds by its type name.
pub const fn open_record<K: Definition>(entry: *const ()) -> KernelRecord {
    // An array's length may not depend on `K`, so this has room for the longest likely text.
    const ROOM: usize = 32 << 10;
    let description: &Text<ROOM> = const { &describe(K::PARAMETERS) };
    assert!(description.len <= ROOM, "the names of the kernel's parameters are too long");
    kernel_record::<K>(entry, K::PATH, type_name::<K>(), description.as_str().as_bytes())
}

/// The record that tells dx-ptx about the instance of `K` with this entry.
pub const fn kernel_record<K: Definition>(
    entry: *const (),
    path: &'static str,
    open_type: &'static str,
    description: &'static [u8],
) -> KernelRecord {
    KernelRecord {
        magic: KernelRecord::MAGIC,
        entry,
        path: RawText::new(path.as_bytes()),
        open_type: RawText::new(open_type.as_bytes()),
        line: K::LINE as usize,
        cuda_only: K::CUDA_ONLY as u32,
        registers: K::REGISTERS,
        block: if let Some(Dim3 { x, y, z }) = K::BLOCK { [x, y, z] } else { [0; 3] },
        description: RawText::new(description),
        is_unsafe: K::IS_UNSAFE as u32,
        needs_flat_launch: K::NEEDS_FLAT_LAUNCH as u32,
        signature: *K::SIGNATURE,
    }
}

/// The body of every entry.
///
/// # Safety
///
/// `block` must hold the arguments of `K`, and the launch must have the block size `K::BLOCK`.
#[inline(always)]
pub unsafe fn run<K: Definition, const WORDS: usize>(block: &ArgBlock<WORDS>) {
    if let Some(size) = K::BLOCK {
        // SAFETY: passed on from the caller.
        unsafe { assume_block(size) };
    }
    let position = ThreadPosition {
        thread: thread_idx(),
        block: block_idx(),
        block_dim: block_dim(),
        grid_dim: grid_dim(),
    };
    // SAFETY: passed on from the caller.
    unsafe { K::call(&Cursor::new(block, position, false)) }
}
