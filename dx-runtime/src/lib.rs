//! Launches dx kernels on CUDA, OpenCL and the CPU.
//!
//! Open a [`Device`], make a [`Queue`] on it, move data in [`Buffer`]s and launch kernels. The
//! `dx_` functions, starting with [`dx_init_device`], do the same on one process-wide device.
//!
//! ```
//! use dx_runtime::prelude::*;
//! use dx_std::prelude::*;
//!
//! #[dx_global]
//! fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//!
//! # fn main() -> dx_runtime::Result<()> {
//! let queue = Device::open(Backend::Cpu, 0)?.queue()?;
//! let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut y = queue.zeros::<f32>(3)?;
//! queue.launch(Launch::cover(x.len()), saxpy, (2.0, &x, &mut y))?;
//! assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
//! # Ok(())
//! # }
//! ```
//!
//! The features `cpu` (the default), `opencl` and `cuda` each add a backend. The feature
//! [`check`] makes the CPU backend find races.

#![cfg_attr(not(any(dx_cpu, dx_cuda, dx_opencl)), allow(unused))]
// Only the GPU backends use some of the code that they share with the CPU's.
#![cfg_attr(not(any(dx_cuda, dx_opencl)), allow(dead_code))]

// The layers, from the bottom up. Each imports only from those before it, which tests/layers
// checks.
mod error;
mod support;
mod types;

mod driver;

mod backend;

mod memory;

mod queue;

mod kernel;

mod device;

mod api;

pub use api::buffer::Buffer;
pub use api::call::{Call, CallArg};
pub use api::device::Device;
pub use api::event::Event;
pub use api::function::{AnyKernel, Function};
pub use api::global::{
    dx_exec_kernel, dx_get_block_size, dx_get_device_context, dx_get_device_queue, dx_global_sync,
    dx_init_device, dx_set_block_size, dx_shutdown_device,
};
pub use api::module::Module;
pub use api::nd::{AsElements, AsElementsMut, NdBuffer, NdRanges, NdView, NdViewMut, NdWindow};
pub use api::pinned::Pinned;
pub use api::queue::Queue;
pub use api::replay::{Recording, Replay};
pub use api::rows::RowsMut;
pub use api::tune::Tuned;
pub use api::view::{AsView, AsViewMut, View, ViewMut};
pub use api::{cuda, interop};
pub use dx_std::{
    Arg, Args, Dim3, DxData, IntoKernel, IntoUnsafeKernel, Kernel, Pod, UnsafeKernel,
};
pub use error::{DriverError, Error, ErrorKind, Location, Operation, Panic, Result, check};
pub use kernel::launch::Launch;
use support::lock;
pub use types::backend::Backend;
pub use types::info::{DeviceInfo, MemoryInfo, Version};
pub use types::options::{EventOptions, QueueOptions};
pub use types::parameter::{Parameter, ParameterKind};
pub use types::resources::Resources;

/// What most host programs need: `use dx_runtime::prelude::*;`.
pub mod prelude {
    pub use crate::{Backend, Buffer, Device, Dim3, Kernel, Launch, Queue, View, ViewMut};
    pub use crate::{NdBuffer, NdView, NdViewMut};
    pub use crate::{
        dx_exec_kernel, dx_get_block_size, dx_get_device_context, dx_get_device_queue,
        dx_global_sync, dx_init_device, dx_set_block_size, dx_shutdown_device,
    };
}

/// For dx's own tools and tests. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::support::testing::lower_cpus_as_gpus;
    pub mod cuda {
        pub use crate::error::nvidia::*;
    }
    pub use crate::kernel::specialisation::specialise_every_launch;
}
