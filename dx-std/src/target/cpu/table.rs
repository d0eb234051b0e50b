//! The program's table of PTX: that of open instances, and of kernels outside a library.
//!
//! The table is a section of the executable or shared library, to which dx-build adds parts and the
//! linker gives bounds. So it needs no code in the crates that it serves, and no constructor.

use core::slice;

cfg_select! {
    windows => {
        // The linker sorts the parts of a section by what follows the `$`.
        #[unsafe(link_section = ".dxptx$a")]
        static START: [u8; 1] = [0];
        #[unsafe(link_section = ".dxptx$c")]
        static STOP: [u8; 1] = [0];
    }
    _ => {
        // Without any part there would be no section, and so no bounds.
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__TEXT,__dx_ptx"))]
        #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = "dx_ptx"))]
        #[used]
        static EMPTY: [u8; 1] = [0];

        unsafe extern "Rust" {
            #[cfg_attr(target_vendor = "apple", link_name = "\x01section$start$__TEXT$__dx_ptx")]
            #[cfg_attr(not(target_vendor = "apple"), link_name = "__start_dx_ptx")]
            static START: [u8; 0];
            #[cfg_attr(target_vendor = "apple", link_name = "\x01section$end$__TEXT$__dx_ptx")]
            #[cfg_attr(not(target_vendor = "apple"), link_name = "__stop_dx_ptx")]
            static STOP: [u8; 0];
        }
    }
}

/// The bytes that [`dx_abi::table::parts`] reads.
pub fn table() -> &'static [u8] {
    // The compiler must not take the bounds for two separate objects.
    let start = core::hint::black_box((&raw const START).cast::<u8>());
    let stop = core::hint::black_box((&raw const STOP).cast::<u8>());
    // SAFETY: the linker has put read-only bytes between the two, which last as long as this code.
    unsafe { slice::from_raw_parts(start, stop.addr() - start.addr()) }
}
