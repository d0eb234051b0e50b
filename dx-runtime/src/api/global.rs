//! The `dx_` functions: a thin layer over one process-wide queue.

use std::sync::Mutex;

use dx_std::{Args, Dim3, IntoKernel};

use crate::error::fail;
use crate::{Device, Launch, Queue, Result, lock};

static DEFAULT: Mutex<Option<Queue>> = Mutex::new(None);

/// Opens the process-wide device, as [`Device::best`] chooses it. If one is open, nothing happens.
///
/// # Errors
///
/// Those of `Device::best`.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// println!("running on {}", dx_get_device_context()?);
/// dx_shutdown_device()?;
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_init_device() -> Result<()> {
    let mut default = lock(&DEFAULT);
    if default.is_none() {
        *default = Some(Device::best()?.queue()?);
    }
    Ok(())
}

/// The queue of the process-wide device.
///
/// # Errors
///
/// [`NotInitialized`](crate::ErrorKind::NotInitialized) if no process-wide device is open.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// let queue = dx_get_device_queue()?;
/// assert_eq!(queue.download(&queue.upload(&[1, 2])?)?, [1, 2]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_get_device_queue() -> Result<Queue> {
    match &*lock(&DEFAULT) {
        Some(queue) => Ok(queue.clone()),
        None => {
            fail!(NotInitialized, "there is no process-wide device; call `dx_init_device()` first")
        }
    }
}

/// The process-wide device.
///
/// # Errors
///
/// [`NotInitialized`](crate::ErrorKind::NotInitialized) if no process-wide device is open.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// assert_eq!(&dx_get_device_context()?, dx_get_device_queue()?.device());
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_get_device_context() -> Result<Device> {
    Ok(dx_get_device_queue()?.device().clone())
}

/// The [`Device::block_size`] of the process-wide device.
///
/// # Errors
///
/// [`NotInitialized`](crate::ErrorKind::NotInitialized) if no process-wide device is open.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// assert_eq!(dx_get_block_size()?, 256);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_get_block_size() -> Result<usize> {
    Ok(dx_get_device_context()?.block_size())
}

/// Calls [`Device::set_block_size`] on the process-wide device. The size holds until the device is
/// shut down.
///
/// # Errors
///
/// [`NotInitialized`](crate::ErrorKind::NotInitialized) if no process-wide device is open, and
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `threads` is from 1 to 1024.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// dx_set_block_size(64)?;
/// assert_eq!(dx_get_block_size()?, 64);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_set_block_size(threads: usize) -> Result<()> {
    dx_get_device_context()?.set_block_size(threads)
}

/// Launches `blocks` blocks of `threads` threads on the process-wide queue.
///
/// # Errors
///
/// [`NotInitialized`](crate::ErrorKind::NotInitialized) if no process-wide device is open, and the
/// errors of [`Queue::launch`].
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # use dx_std::prelude::*;
/// #[dx_global]
/// fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
///     for (i, y) in y {
///         *y += a * x[i];
///     }
/// }
///
/// # // SAFETY: the example has no other thread yet. Its kernel has no GPU build.
/// # unsafe { std::env::set_var("DX_BACKEND", "cpu") };
/// dx_init_device()?;
/// let queue = dx_get_device_queue()?;
/// let (x, mut y) = (queue.upload(&[1.0f32; 4])?, queue.zeros::<f32>(4)?);
/// dx_exec_kernel(2, 2, saxpy, (3.0, &x, &mut y))?;
/// assert_eq!(queue.download(&y)?, [3.0; 4]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_exec_kernel<P>(
    blocks: impl Into<Dim3>,
    threads: impl Into<Dim3>,
    kernel: impl IntoKernel<P>,
    args: impl Args<P>,
) -> Result<()> {
    dx_get_device_queue()?.launch(Launch::new(blocks, threads), kernel, args)
}

/// Calls [`Queue::wait`] on the process-wide queue.
///
/// # Errors
///
/// [`NotInitialized`](crate::ErrorKind::NotInitialized) if no process-wide device is open, and the
/// errors of `Queue::wait`.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// let event = dx_get_device_queue()?.record_event()?;
/// dx_global_sync()?;
/// assert!(event.is_done()?);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_global_sync() -> Result<()> {
    dx_get_device_queue()?.wait()
}

/// Waits for the process-wide queue and releases its device. If none is open, nothing happens.
///
/// Buffers and queues that still exist keep working. A program that ends without this call has a
/// pending panic printed to standard error, but its exit status does not change.
///
/// # Errors
///
/// Those of [`Queue::wait`]. The device is released all the same.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// dx_init_device()?;
/// dx_shutdown_device()?;
/// assert!(dx_get_device_queue().is_err());
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub fn dx_shutdown_device() -> Result<()> {
    let queue = lock(&DEFAULT).take();
    queue.map_or(Ok(()), |queue| queue.wait())
}
