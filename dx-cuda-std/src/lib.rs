//! The API of Rust-CUDA's `cuda_std`, on top of dx.
//!
//! Kernels written for it build with stable Rust, and run on CUDA, OpenCL and the CPU. Depend on
//! this crate as `cuda_std`, call `dx_build::build()` from `build.rs`, and launch with dx-runtime.
//! dx's `docs/porting.md` lists what differs.
//!
//! ```
//! use cuda_std::prelude::*;
//! use dx_runtime::prelude::*;
//!
//! #[kernel]
//! pub unsafe fn squares(x: &[f32], out: *mut f32) {
//!     let i = thread::index_1d() as usize;
//!     if let Some(x) = x.get(i) {
//!         unsafe { *out.add(i) = x * x };
//!     }
//! }
//!
//! let queue = Device::open(Backend::Cpu, 0)?.queue()?;
//! let (x, mut out) = (queue.upload(&[1.0, 2.0, 3.0])?, queue.zeros(3)?);
//! // SAFETY: `out` is as long as `x`.
//! unsafe { queue.launch_unsafe(Launch::new(1, 32), squares, (&x, &mut out))? };
//! # assert_eq!(queue.download(&out)?, [1.0, 4.0, 9.0]);
//! # Ok::<(), dx_runtime::Error>(())
//! ```

#![no_std]

extern crate alloc;
#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod atomic;
pub mod float;
pub mod intrinsics;
pub mod mem;
mod parameter;
pub mod shared;
pub mod thread;
mod unsupported;
pub mod warp;

// A macro from a glob import may share its name with one of the standard prelude only if the two
// are the same macro. So these are `core`'s, and std's on the host.
#[doc(no_inline)]
pub use core::{assert_eq, assert_ne};
#[cfg(not(target_arch = "nvptx64"))]
#[doc(no_inline)]
pub use std::{print, println};

#[doc(inline)]
pub use dx_macros::{DeviceCopy, address_space, externally_visible, gpu_only, kernel};
#[cfg(target_arch = "nvptx64")]
pub use dx_macros::{cuda_print as print, cuda_println as println};
#[doc(no_inline)]
pub use dx_std::__private::Pod as DeviceCopy;
pub use float::GpuFloat;
pub use float::extra::FloatExt;
#[doc(no_inline)]
pub use half::{bf16, f16};
#[doc(hidden)]
pub use unsupported::{cfg, misc, ptr};
#[cfg(feature = "vek")]
pub use vek;
pub use {glam, half};

/// What most kernels need. A kernel may name the types of `alloc`, but cannot allocate.
pub mod prelude {
    #[doc(no_inline)]
    pub use {
        crate::{assert_eq, assert_ne, f16, kernel, print, println, thread},
        alloc::borrow::ToOwned,
        alloc::boxed::Box,
        alloc::format,
        alloc::rc::Rc,
        alloc::string::{String, ToString},
        alloc::vec::Vec,
    };
}

/// For dx's own macros. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use dx_std;
    #[cfg(not(target_arch = "nvptx64"))]
    pub use inventory;

    pub use crate::__register_shared_static as register_shared_static;
    pub use crate::parameter::{Atomic, atomics, only};
    pub use crate::shared::statics::*;
}
