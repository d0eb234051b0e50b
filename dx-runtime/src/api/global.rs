//! The `dx_` functions: a thin layer over one process-wide queue.

use std::sync::Mutex;

use dx_std::{Args, Dim3, IntoKernel};

use crate::error::fail;
use crate::{Device, Launch, Queue, Result, lock};

static DEFAULT: Mutex<Option<Queue>> = Mutex::new(None);

/// Opens the process-wide device, as [`Device::best`] chooses it. If it is open, nothing happens.
pub fn dx_init_device() -> Result<()> {
    let mut default = lock(&DEFAULT);
    if default.is_none() {
        *default = Some(Device::best()?.queue()?);
    }
    Ok(())
}

/// The queue of the process-wide device.
pub fn dx_get_device_queue() -> Result<Queue> {
    match &*lock(&DEFAULT) {
        Some(queue) => Ok(queue.clone()),
        None => {
            fail!(NotInitialized, "there is no process-wide device; call `dx_init_device()` first")
        }
    }
}

/// The process-wide device.
pub fn dx_get_device_context() -> Result<Device> {
    Ok(dx_get_device_queue()?.device().clone())
}

/// [`Device::block_size`] of the process-wide device.
pub fn dx_get_block_size() -> Result<usize> {
    Ok(dx_get_device_context()?.block_size())
}

/// [`Device::set_block_size`] on the process-wide device. It holds until that is shut down.
pub fn dx_set_block_size(threads: usize) -> Result<()> {
    dx_get_device_context()?.set_block_size(threads)
}

/// Launches `blocks` blocks of `threads` threads on the process-wide queue.
pub fn dx_exec_kernel<P>(
    blocks: impl Into<Dim3>,
    threads: impl Into<Dim3>,
    kernel: impl IntoKernel<P>,
    args: impl Args<P>,
) -> Result<()> {
    dx_get_device_queue()?.launch(Launch::new(blocks, threads), kernel, args)
}

/// [`Queue::wait`] on the process-wide queue.
pub fn dx_global_sync() -> Result<()> {
    dx_get_device_queue()?.wait()
}

/// Waits for the process-wide queue and lets go of its device. If there is none, nothing happens.
///
/// Buffers and queues that still exist keep working.
pub fn dx_shutdown_device() -> Result<()> {
    let queue = lock(&DEFAULT).take();
    queue.map_or(Ok(()), |queue| queue.wait())
}
