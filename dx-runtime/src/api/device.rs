//! An open device.

use std::fmt;
use std::sync::Arc;

use crate::device::DeviceCore;
use crate::driver::Driver;
use crate::error::fail;
use crate::memory::context::Context;
use crate::types::shape::{DEFAULT_THREADS, MAX_THREADS};
use crate::{Backend, DeviceInfo, MemoryInfo, Operation, Result};

/// An open device, which owns buffers and queues.
///
/// Clones are the same device. Opening the same hardware again gives another, which cannot use
/// this one's buffers.
#[derive(Clone)]
pub struct Device(pub(super) Arc<DeviceCore>);

impl Device {
    /// Opens the best device present: CUDA's first, else OpenCL's, else the CPU.
    ///
    /// `DX_BACKEND=cuda|opencl|cpu` and `DX_DEVICE=n` override the choice, and it is an error if
    /// that device is missing. Without `DX_BACKEND`, a backend that is turned on but has no device,
    /// or a device that dx cannot use, is passed over with a note on standard error.
    pub fn best() -> Result<Self> {
        Operation::Open.run(DeviceCore::choose).map(Self)
    }

    /// Opens every device of every backend that is turned on: CUDA's, then OpenCL's, then the CPU.
    ///
    /// A backend without a driver adds none; [`Device::open`] says why. A device that dx cannot use
    /// is left out with a note on standard error.
    pub fn all() -> Result<Vec<Self>> {
        Ok(DeviceCore::all()?.into_iter().map(Self).collect())
    }

    /// Opens device number `index` of a backend. OpenCL numbers its GPUs first.
    pub fn open(backend: Backend, index: usize) -> Result<Self> {
        Operation::Open.run(|| DeviceCore::open(backend, index)).map(Self)
    }

    #[inline]
    pub(super) fn context(&self) -> &Arc<Context> {
        &self.0.context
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

    /// What it is like.
    pub fn info(&self) -> &DeviceInfo {
        self.driver().info()
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.context().is_gpu
    }

    /// The threads that [`Launch::cover`](crate::Launch::cover) puts in a block; 256 at first.
    pub fn block_size(&self) -> usize {
        self.context().chosen_block_size().unwrap_or(DEFAULT_THREADS)
    }

    /// Sets [`block_size`](Self::block_size), from 1 to 1024.
    ///
    /// Until it is set, a CUDA kernel with no shared memory gets 128 or 64 threads where that gives
    /// clearly better occupancy. A kernel's own `block = ...` always wins, and so does a device
    /// with too little room. Over two or three axes, blocks are whole rows of 32 threads.
    pub fn set_block_size(&self, threads: usize) -> Result<()> {
        Operation::Configure.run(|| {
            if !(1..=MAX_THREADS).contains(&threads) {
                fail!(InvalidArgument, "a block has 1 to {MAX_THREADS} threads, not {threads}");
            }
            self.context().choose_block_size(threads);
            Ok(())
        })
    }

    /// How its memory is used now.
    pub fn memory(&self) -> Result<MemoryInfo> {
        let free_bytes = Operation::Query.run(|| self.driver().free_bytes())?;
        let total_bytes = self.info().memory_bytes;
        Ok(MemoryInfo { total_bytes, free_bytes, ..self.context().pool.usage() })
    }

    /// Gives the memory of dropped buffers back to the driver, once the work on them is done.
    ///
    /// dx does so itself before it reports that memory is short. Call this for other libraries
    /// and processes.
    pub fn clear_pool(&self) {
        self.context().pool.clear();
    }

    /// Sets how many bytes of dropped buffers it may keep; 0 keeps none.
    ///
    /// It starts as a quarter of a GPU's memory, and as 256 MiB on other devices.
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
