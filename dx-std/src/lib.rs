//! Everything a dx kernel sees: indices, views of memory, barriers, warps, atomics and maths.
//!
//! A kernel is an ordinary function under [`#[dx_global]`](dx_global), in any target of a
//! package whose `build.rs` calls `dx_build::build()`. The dx-runtime crate launches it.
//!
//! ```
//! use dx_std::prelude::*;
//!
//! #[dx_global]
//! pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//! ```

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(allow_internal_unstable, asm_experimental_arch, const_type_name),
    allow(internal_features)
)]

// Linking `std` gives floats its methods, which win over those of any trait. If only the host build
// linked it, `x.fract()` could be one function there and another on the GPU.
extern crate std;

/// Reports an access, barrier or fence to check mode. Without `cfg(dx_check)` it expands to
/// nothing.
macro_rules! watch {
    ($event:ident($($argument:expr),*)) => {
        #[cfg(dx_check)]
        $crate::target::watch::$event($($argument),*);
    };
}

/// A loop that is unrolled in the GPU build, so that the arrays it indexes stay in registers. In
/// the host build it is a plain loop, since unrolling there would only slow compilation.
macro_rules! repeat {
    (for $counter:ident in 0..$end:tt $body:block) => {{
        #[cfg(target_arch = "nvptx64")]
        $crate::dx_unroll!(for $counter in 0..$end $body);
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_parens, clippy::needless_range_loop)]
        for $counter in 0..$end $body
    }};
}

#[allow(missing_docs, reason = "public only through `__private`")]
mod abi;
mod atomic;
pub mod block;
mod cell;
pub mod closure;
mod data;
mod dim;
#[allow(missing_docs, reason = "public only through `__private`")]
mod float_methods;
mod host;
mod index;
mod index_macros;
#[allow(missing_docs, reason = "public only through `__private`")]
mod instance;
mod kernel;
pub mod math;
pub mod nd;
mod pipeline;
mod pod;
mod print;
mod scalar;
mod shared;
mod split;
mod split2;
mod sync;
#[allow(missing_docs, reason = "public only through `__private`")]
mod target;
pub mod tile;
#[allow(missing_docs, reason = "public only through `__private`")]
mod together;
mod unroll;
mod vec4;
pub mod warp;
mod wide;

pub use abi::arg::{Arg, Args};
pub use atomic::DxAtomic;
pub use cell::DxCell;
pub use data::DxData;
pub use dim::Dim3;
pub use dx_macros::{
    DxData, DxParams, Pod, dx_constant, dx_device, dx_fn, dx_global, dx_instances, dx_println,
};
pub use kernel::{IntoKernel, IntoUnsafeKernel, Kernel, UnsafeKernel};
pub use nd::{NdSlice, NdSplit};
pub use pipeline::{Pipeline, Steps, Window, Windows};
pub use pod::Pod;
pub use print::Print;
pub use scalar::{Integer, Scalar};
pub use split::{Split, SplitIter};
pub use split2::{Split2, Split2Iter};
pub use vec4::{Load4, Store4, Vec4};
pub use wide::{LoadWide, StoreWide};

/// Positive infinity as an `f32`.
pub const DX_PARALLEL_INF_F: f32 = f32::INFINITY;
/// Positive infinity as an `f64`.
pub const DX_PARALLEL_INF_D: f64 = f64::INFINITY;

/// What most kernels need: `use dx_std::prelude::*;`.
pub mod prelude {
    pub use crate::math::Real;
    pub use crate::{
        DX_PARALLEL_INF_D, DX_PARALLEL_INF_F, Dim3, DxAtomic, DxCell, DxData, DxParams, Load4,
        LoadWide, NdSlice, NdSplit, Pod, Split, Split2, Store4, StoreWide, Vec4, block, math, nd,
        warp,
    };
    pub use crate::{
        dx_block_dim, dx_block_dim_x, dx_block_dim_y, dx_block_dim_z, dx_block_idx, dx_block_idx_x,
        dx_block_idx_y, dx_block_idx_z, dx_global_idx, dx_global_idx_x, dx_global_idx_y,
        dx_global_idx_z, dx_global_offset, dx_global_offset_x, dx_global_offset_y,
        dx_global_offset_z, dx_grid_dim, dx_grid_dim_x, dx_grid_dim_y, dx_grid_dim_z,
        dx_thread_idx, dx_thread_idx_x, dx_thread_idx_y, dx_thread_idx_z,
    };
    pub use crate::{
        dx_constant, dx_device, dx_fn, dx_global, dx_has_panicked, dx_println, dx_shared,
        dx_syncthreads, dx_threadfence, dx_unroll,
    };
    // One module cannot hold both the attribute and the macro of this name.
    pub use dx_macros::dx_host;
}

/// For dx's own macros and crates. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    #[cfg(target_arch = "nvptx64")]
    pub use dx_abi::KernelRecord;
    pub use dx_abi::{Kind, Parameters, Shape, Signature};

    pub use crate::abi::arg::{Band, BufferArg, Sink, StridedLayout};
    #[cfg(target_arch = "nvptx64")]
    pub use crate::abi::describe::describe;
    pub use crate::abi::param::{ArgBlock, Cursor, Param};
    pub use crate::closure::capture::{Capture, Copied};
    pub use crate::closure::parameter::{Argument, Env, Parameter, Passed};
    pub use crate::closure::{At, Closure, Code};
    pub use crate::data::{find_tags, offset_in, type_text};
    pub use crate::index::{global_idx, global_offset};
    pub use crate::instance::{Definition, Instance};
    pub use crate::kernel::MarkedDxGlobal;
    pub use crate::pod::{Mover, Parts, Pod, Structure, TypeText};
    pub use crate::print::print;
    pub use crate::shared::{Dense, Element, Site, launch_sized, shared, shared_nd};
    pub use crate::target::*;
    pub mod float_methods {
        pub use crate::float_methods::*;
    }
    pub mod together {
        pub use crate::together::{IsIterator, IsNeither, IsOutput, Operand, check};
    }
    pub mod unroll {
        pub use crate::unroll::*;
    }
}
