//! One instance of a kernel: the function, with a value for each of its generic parameters.
//!
//! An instance is *listed* if `#[dx_global]` names its generic arguments, or if it has none. It
//! then lies in a static. Any other is *open*: it exists because some code mentions it, in both
//! builds.

use core::sync::atomic::AtomicUsize;

use dx_abi::{Parameters, Signature};

use crate::Dim3;
use crate::abi::param::Cursor;

/// A kernel's compile-time description. `#[dx_global]` declares a type with the kernel's generic
/// parameters, and implements this trait for it.
///
/// # Safety
///
/// `call` must decode just what `PARAMETERS` and `SIGNATURE` describe.
pub unsafe trait Definition: 'static {
    /// The kernel's Rust path, with no generic arguments.
    const PATH: &'static str;
    /// The line of the attribute.
    const LINE: u32;
    const PARAMETERS: Parameters;
    /// The layout of `PARAMETERS`. It has no default, so that an error in it points to the kernel.
    const SIGNATURE: &'static Signature;
    /// The block size that the option `block` fixes.
    const BLOCK: Option<Dim3>;
    /// The most registers that a thread may have, or 0 for no limit.
    const REGISTERS: u32;
    const IS_UNSAFE: bool;
    const CUDA_ONLY: bool;
    /// Whether the kernel assumes that its thread's (x, y, z) is the position of its element of a
    /// `Split`. That only holds in a launch along x alone.
    const NEEDS_FLAT_LAUNCH: bool;
    /// Whether the kernel's package has `opt-level = 2` or more.
    const OPTIMISED: bool;

    /// Runs one thread.
    ///
    /// # Safety
    ///
    /// The cursor must be at the kernel's arguments, and the kernel's own conditions must hold.
    unsafe fn call(cursor: &Cursor);
}

/// An instance as the runtime sees it.
pub struct Instance {
    /// The kernel's Rust path, with its generic arguments.
    pub path: &'static str,
    /// The line of the attribute. The path and the line together identify the instance's PTX.
    pub line: u32,
    pub signature: &'static Signature,
    pub parameters: Parameters,
    pub is_unsafe: bool,
    pub cuda_only: bool,
    /// See [`Definition::NEEDS_FLAT_LAUNCH`].
    pub needs_flat_launch: bool,
    pub block: Option<Dim3>,
    /// What the CPU backend runs. A `cuda_only` kernel has none.
    #[cfg(not(target_arch = "nvptx64"))]
    pub entry: Option<crate::target::Entry>,
    /// PTX modules that include this instance's. If it is empty, the PTX is in the program's table.
    pub ptx: &'static str,
    /// Whether another open instance has this path too, so that the path cannot find its PTX.
    pub is_ambiguous: bool,
    /// The runtime's number for it; 0 until its first launch.
    pub number: AtomicUsize,
}

impl Instance {
    /// The instance of `K` that has this path and PTX.
    pub const fn new<K: Definition>(path: &'static str, ptx: &'static str) -> Self {
        // Only the GPU build uses the value, but any build should check it.
        let _ = K::REGISTERS;
        Self {
            path,
            line: K::LINE,
            signature: K::SIGNATURE,
            parameters: K::PARAMETERS,
            is_unsafe: K::IS_UNSAFE,
            cuda_only: K::CUDA_ONLY,
            needs_flat_launch: K::NEEDS_FLAT_LAUNCH,
            block: K::BLOCK,
            #[cfg(not(target_arch = "nvptx64"))]
            entry: if K::CUDA_ONLY { None } else { Some(crate::target::run::<K>) },
            ptx,
            is_ambiguous: false,
            number: AtomicUsize::new(0),
        }
    }
}
