//! The static that each kernel instance leaves in the GPU build.
//!
//! The compiler reads it and removes it in the same build, so it is no part of the stored format.

use core::fmt;

use crate::Signature;

/// Ties an entry, whose name is mangled, to its kernel. It has no padding.
#[repr(C)]
pub struct KernelRecord {
    /// [`KernelRecord::MAGIC`].
    pub magic: [u8; 8],
    /// The entry function.
    pub entry: *const (),
    /// The kernel's Rust path. That of a listed instance ends in its generic arguments.
    pub path: RawText,
    /// For an open instance, the type name that [`open_path`] takes. For a listed one, nothing.
    pub open_type: RawText,
    /// The line of the kernel's attribute.
    pub line: usize,
    /// 1 if the kernel is `cuda_only`, else 0.
    pub cuda_only: u32,
    /// The most registers that a thread may have, or zero for no limit.
    pub registers: u32,
    /// The only block size that the kernel may have, or zeros if any will do.
    pub block: [usize; 3],
    /// A line `name:type` for each slot after the header's.
    pub description: RawText,
    /// 1 if the kernel is an `unsafe fn`, else 0.
    pub is_unsafe: u32,
    /// 1 if the kernel may only be launched along x, else 0.
    pub needs_flat_launch: u32,
    /// The layout of the parameter buffer.
    pub signature: Signature,
}

impl KernelRecord {
    /// Tells a record from the crate's other statics.
    pub const MAGIC: [u8; 8] = *b"dxkernel";
}

// SAFETY: nothing writes to a record, or to what it points to.
unsafe impl Sync for KernelRecord {}

/// The path of an open instance, such as `demo::shift<app::Metres>`. Both builds get it from the
/// kernel's own path, and from the name of the type that `#[dx_global]` declares for the instance.
pub fn open_path<'a>(path: &'a str, type_name: &'a str) -> impl fmt::Display + 'a {
    let arguments = type_name.split_once("::__DxKernel").map_or("", |(_, arguments)| arguments);
    fmt::from_fn(move |f| {
        f.write_str(path)?;
        // A listed instance has no space after a comma either.
        for (i, argument) in arguments.split(", ").enumerate() {
            write!(f, "{}{argument}", if i == 0 { "" } else { "," })?;
        }
        Ok(())
    })
}

/// UTF-8 text as an address and a length. Unlike a `&str`, it has a defined layout.
#[repr(C)]
pub struct RawText {
    /// The first byte. It points to no static if the text is empty.
    pub start: *const u8,
    /// The number of bytes.
    pub len: usize,
}

impl RawText {
    /// Points to `bytes`.
    pub const fn new(bytes: &'static [u8]) -> Self {
        Self { start: bytes.as_ptr(), len: bytes.len() }
    }
}
