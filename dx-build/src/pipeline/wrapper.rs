//! The root crate of the GPU build, which dx-build hands to rustc as text.

#![no_std]

extern crate user;

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::{c_char, c_int};

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    dx_std::__private::on_panic(info)
}

/// Lets a crate link `alloc`. A kernel that reaches the marker is refused.
#[global_allocator]
static HEAP: NoHeap = NoHeap;

struct NoHeap;

unsafe extern "C" {
    safe fn dx_allocate() -> *mut u8;
}

// SAFETY: it never runs.
unsafe impl GlobalAlloc for NoHeap {
    #[inline(always)]
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        dx_allocate()
    }

    #[inline(always)]
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

// `core` calls these two. Their usual home, compiler_builtins, takes no part in LTO.

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> c_int {
    for i in 0..len {
        // SAFETY: both have `len` bytes.
        let (left, right) = unsafe { (*left.add(i), *right.add(i)) };
        if left != right {
            return c_int::from(left) - c_int::from(right);
        }
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const c_char) -> usize {
    let mut len = 0;
    // SAFETY: a zero ends the text.
    while unsafe { *text.add(len) } != 0 {
        len += 1;
    }
    len
}
