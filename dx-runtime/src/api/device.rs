//! An open device.

use std::fmt;
use std::sync::Arc;

use crate::device::{DeviceCore, bits_by_variable};
use crate::driver::{Bits, Driver};
use crate::error::fail;
use crate::kernel::table::Kernels;
use crate::memory::context::Context;
use crate::types::shape::{DEFAULT_THREADS, MAX_THREADS};
use crate::{Backend, DeviceInfo, MemoryInfo, Operation, Result};

/// An open device, which owns buffers and queues.
///
/// Clones are the same device. Opening the same hardware again gives another, which cannot use
/// this one's buffers.
///
/// # Examples
///
/// ```
/// use dx_runtime::{Backend, Device};
///
/// let device = Device::open(Backend::Cpu, 0)?;
/// let queue = device.queue()?;
/// let buffer = queue.upload(&[1u32, 2, 3])?;
/// assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
///
/// assert_eq!(device.clone(), device);
/// assert_ne!(Device::open(Backend::Cpu, 0)?, device);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(super) Arc<DeviceCore>);

impl Device {
    /// Opens the best device present: CUDA's first, else OpenCL's, else the CPU. One that
    /// [cannot give dx's bits](DeviceInfo::rounds_exactly) comes after all that can.
    ///
    /// `DX_BACKEND=cuda|opencl|cpu` and `DX_DEVICE=n` override the choice, and it is an error if
    /// that device is missing. Without `DX_BACKEND`, a backend that is turned on but has no device,
    /// or a device that dx cannot use, is passed over with a note on standard error.
    ///
    /// # Errors
    ///
    /// [`NoDevice`](crate::ErrorKind::NoDevice) if the device that the variables name is missing,
    /// or if there is none at all. [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if a
    /// variable is malformed.
    ///
    /// # Examples
    ///
    /// ```
    /// let device = dx_runtime::Device::best()?;
    /// println!("running on {device}: {}", device.info());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn best() -> Result<Self> {
        Self::best_for_rank(0)
    }

    /// [`best`](Self::best) for one of several processes on a machine, which are numbered from 0.
    ///
    /// They take the best backend's GPUs in turn, and share them if there are too few. `DX_DEVICE`
    /// still overrides the choice.
    ///
    /// # Errors
    ///
    /// Those of `best`.
    ///
    /// # Examples
    ///
    /// ```
    /// let device = dx_runtime::Device::best_for_rank(3)?;
    /// println!("the fourth process runs on {device}");
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn best_for_rank(local_rank: usize) -> Result<Self> {
        Operation::Open.run(|| DeviceCore::choose(local_rank)).map(Self)
    }

    /// Opens every device of every backend that is turned on: CUDA's, then OpenCL's, then the CPU.
    ///
    /// A backend without a driver adds none; [`Device::open`] says why. A device that dx cannot use
    /// is left out with a note on standard error.
    ///
    /// # Errors
    ///
    /// If a driver fails in another way than by having no usable device.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::{Backend, Device};
    ///
    /// let devices = Device::all()?;
    /// assert_eq!(devices.last().map(Device::backend), Some(Backend::Cpu));
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn all() -> Result<Vec<Self>> {
        Ok(DeviceCore::all()?.into_iter().map(Self).collect())
    }

    /// Opens device number `index` of a backend. OpenCL numbers its GPUs first.
    ///
    /// # Errors
    ///
    /// [`NoDevice`](crate::ErrorKind::NoDevice) if the backend's feature is off, its driver is
    /// missing, or it has no usable device of that number.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::{Backend, Device, ErrorKind};
    ///
    /// let device = Device::open(Backend::Cpu, 0)?;
    /// assert_eq!((device.backend(), device.index()), (Backend::Cpu, 0));
    /// assert_eq!(Device::open(Backend::Cpu, 1).unwrap_err().kind(), ErrorKind::NoDevice);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn open(backend: Backend, index: usize) -> Result<Self> {
        Operation::Open.run(|| DeviceCore::open(backend, index, bits_by_variable())).map(Self)
    }

    /// As [`open`](Self::open), but a device that [cannot give dx's
    /// bits](DeviceInfo::rounds_exactly) runs every kernel with its own arithmetic. So do the
    /// tensor cores of Ampere and Ada. Any other device still gives the same bits.
    ///
    /// `DX_INEXACT=1` does this for every device that a program opens.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::{Backend, Device};
    ///
    /// let device = Device::open_inexact(Backend::Cpu, 0)?;
    /// assert!(device.info().rounds_exactly);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn open_inexact(backend: Backend, index: usize) -> Result<Self> {
        Operation::Open.run(|| DeviceCore::open(backend, index, Bits::Inexact)).map(Self)
    }

    #[inline]
    pub(super) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    #[inline]
    pub(super) fn kernels(&self) -> &Kernels {
        &self.0.kernels
    }

    pub(super) fn driver(&self) -> &dyn Driver {
        self.context().driver()
    }

    /// The backend that drives it.
    pub fn backend(&self) -> Backend {
        self.context().backend
    }

    /// Its number for [`Device::open`] and `DX_DEVICE`.
    pub fn index(&self) -> usize {
        self.context().index
    }

    /// The name that its driver gives.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// The device's properties and limits.
    pub fn info(&self) -> &DeviceInfo {
        self.driver().info()
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.context().is_gpu
    }

    /// The threads that [`Launch::cover`](crate::Launch::cover) puts in a block, which is 256 until
    /// [`set_block_size`](Self::set_block_size) changes it.
    pub fn block_size(&self) -> usize {
        self.context().chosen_block_size().unwrap_or(DEFAULT_THREADS)
    }

    /// Sets [`block_size`](Self::block_size), for kernels that have no `block = ...` of their own.
    ///
    /// Over two or three axes, blocks are whole rows of 32 threads. Setting a size also stops CUDA
    /// from splitting blocks for a better occupancy.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless `threads` is from 1 to 1024.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// assert_eq!(device.block_size(), 256);
    /// device.set_block_size(64)?;
    /// assert_eq!(device.block_size(), 64);
    /// assert!(device.set_block_size(2048).is_err());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn set_block_size(&self, threads: usize) -> Result<()> {
        Operation::Configure.run(|| {
            if !(1..=MAX_THREADS).contains(&threads) {
                fail!(InvalidArgument, "a block has 1 to {MAX_THREADS} threads, not {threads}");
            }
            self.context().choose_block_size(threads);
            Ok(())
        })
    }

    /// How the device's memory is used now. [`MemoryInfo`] has an example.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost. [`Error::driver`](crate::Error::driver) has
    /// the driver's code.
    pub fn memory(&self) -> Result<MemoryInfo> {
        let free_bytes = Operation::Query.run(|| self.driver().free_bytes())?;
        let total_bytes = self.info().memory_bytes;
        Ok(MemoryInfo { total_bytes, free_bytes, ..self.context().pool.usage() })
    }

    /// Gives the memory of dropped buffers back to the driver, once the work on them is done.
    ///
    /// dx does so itself before it reports that memory is short. Call this for other libraries
    /// and processes.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// drop(device.queue()?.zeros::<u8>(1 << 20)?);
    /// assert!(device.memory()?.pooled_bytes >= 1 << 20);
    /// device.clear_pool();
    /// assert_eq!(device.memory()?.pooled_bytes, 0);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn clear_pool(&self) {
        self.context().pool.clear();
    }

    /// Sets how many bytes of dropped buffers it may keep; 0 keeps none.
    ///
    /// It starts as a quarter of a GPU's memory, and as 256 MiB on other devices.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// device.set_pool_limit(0);
    /// drop(device.queue()?.zeros::<u8>(1 << 20)?);
    /// assert_eq!(device.memory()?.pooled_bytes, 0);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn set_pool_limit(&self, bytes: usize) {
        self.context().pool.set_limit(bytes);
    }
}

/// Equal to its clones only.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

/// The backend, the number and the name, as in `cuda 0 (NVIDIA H100)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.context(), f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
