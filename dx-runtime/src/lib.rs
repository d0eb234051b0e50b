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

mod backend;
pub mod check;
pub mod cuda;
mod device;
mod error;
mod global;
pub mod interop;
mod kernel;
mod memory;
mod print;
mod queue;
mod testing;

pub use device::info::{DeviceInfo, MemoryInfo, Version};
pub use device::{Backend, Device};
pub use dx_std::{Arg, Args, Dim3, IntoKernel, IntoUnsafeKernel, Kernel, Pod, UnsafeKernel};
pub use error::{DriverError, Error, ErrorKind, Location, Operation, Panic, Result};
pub use global::{
    dx_exec_kernel, dx_get_block_size, dx_get_device_context, dx_get_device_queue, dx_global_sync,
    dx_init_device, dx_set_block_size, dx_shutdown_device,
};
pub use kernel::call::{Call, CallArg};
pub use kernel::function::{AnyKernel, Function, Resources};
pub use kernel::launch::Launch;
pub use kernel::module::Module;
pub use kernel::parameter::{Parameter, ParameterKind};
pub use memory::buffer::Buffer;
pub use memory::pinned::Pinned;
pub use memory::rows::RowsMut;
pub use memory::view::{AsView, AsViewMut, View, ViewMut};
pub use queue::event::{Event, EventOptions};
pub use queue::replay::{Recording, Replay};
pub use queue::{Queue, QueueOptions};

/// What most host programs need: `use dx_runtime::prelude::*;`.
pub mod prelude {
    pub use crate::{Backend, Buffer, Device, Dim3, Kernel, Launch, Queue, View, ViewMut};
    pub use crate::{
        dx_exec_kernel, dx_get_block_size, dx_get_device_context, dx_get_device_queue,
        dx_global_sync, dx_init_device, dx_set_block_size, dx_shutdown_device,
    };
}

/// For dx's own tools and tests. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::testing::lower_cpus_as_gpus;
    pub mod cuda {
        pub use crate::cuda::driver::*;
    }
    pub use crate::kernel::specialisation::prove_every_launch;
}

/// No lock here guards a rule that a panic could leave broken, so poisoning is ignored.
#[inline]
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
