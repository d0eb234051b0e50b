//! A device's properties, and its use of memory.

use std::fmt;

use bytesize::ByteSize;
use dx_std::Dim3;

use crate::types::shape::{MAX_BLOCK, MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS};

/// A description of a device, in the same terms on every backend. What the backend does not have,
/// or does not tell, is `None`.
///
/// # Examples
///
/// ```
/// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
/// let info = device.info();
/// assert_eq!((info.warp_size, info.max_block_threads), (32, 1024));
/// assert_eq!(info.compute_capability, None); // It is not an NVIDIA GPU.
/// println!("{info}");
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that its driver gives.
    pub name: String,
    /// Who made it, or its OpenCL driver.
    pub vendor: Option<String>,
    /// The newest CUDA that the driver supports, or an OpenCL driver's own version.
    pub driver_version: Option<String>,
    /// The newest OpenCL that it supports, on that backend.
    pub opencl_version: Option<Version>,
    /// The generation of an NVIDIA GPU.
    pub compute_capability: Option<Version>,
    /// Its multiprocessors, or its threads if it is a CPU.
    pub compute_units: usize,
    /// How many threads a compute unit can hold at once.
    pub threads_per_unit: Option<usize>,
    /// The lanes of a warp as kernels see it, which is 32 everywhere.
    pub warp_size: usize,
    /// Whether warp operations are the hardware's own. Elsewhere dx emulates them, more slowly.
    pub native_warps: bool,
    /// Whether products of [tiles](dx_std::tile) run on tensor cores. Elsewhere dx emulates them,
    /// far more slowly.
    pub tensor_cores: bool,
    /// Whether a block that has started keeps running while others spin.
    ///
    /// Only then may a thread spin until another block acts, and only on one that it knows to have
    /// started, as when each block takes its number from an atomic counter.
    pub blocks_make_progress: bool,
    /// The size of its memory. The CPU backend has none of its own.
    pub memory_bytes: Option<usize>,
    /// The size of the largest buffer, where the driver has such a limit.
    pub max_buffer_bytes: Option<usize>,
    /// The size of its constant memory.
    pub constant_bytes: Option<usize>,
    /// The most threads in a block.
    pub max_block_threads: usize,
    /// The most threads along each axis of a block.
    pub max_block: Dim3,
    /// The most blocks along each axis of a grid.
    pub max_grid: Dim3,
    /// The most shared memory in a block.
    pub max_shared_bytes: usize,
    /// The most shared memory in a block of a `cuda_only` kernel.
    pub max_cuda_only_shared_bytes: Option<usize>,
    /// The highest [priority](crate::QueueOptions::priority) of a queue.
    pub max_queue_priority: Option<u32>,
    /// Whether kernels may use `f64`.
    pub f64: bool,
    /// Whether kernels may use atomics of 64 bits. Those of 32 work everywhere.
    pub atomics64: bool,
    /// Whether `f32` is IEEE's, with subnormals. If not, a kernel that computes with `f32` is
    /// refused, unless the device was [opened as inexact](crate::Device::open_inexact).
    pub rounds_exactly: bool,
}

impl DeviceInfo {
    /// The description of a device that has no limits but dx's own.
    pub(crate) fn new(name: String, compute_units: usize) -> Self {
        Self {
            name,
            vendor: None,
            driver_version: None,
            opencl_version: None,
            compute_capability: None,
            compute_units,
            threads_per_unit: None,
            warp_size: 32,
            native_warps: false,
            tensor_cores: false,
            blocks_make_progress: true,
            memory_bytes: None,
            max_buffer_bytes: None,
            constant_bytes: None,
            max_block_threads: MAX_THREADS,
            max_block: MAX_BLOCK,
            max_grid: MAX_GRID,
            max_shared_bytes: MAX_SHARED_BYTES,
            max_cuda_only_shared_bytes: None,
            max_queue_priority: None,
            f64: true,
            atomics64: true,
            rounds_exactly: true,
        }
    }
}

/// One line, as in `NVIDIA H100, 132 compute units, 79.2 GiB, compute capability 9.0, driver 13.0`.
impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} compute units", self.name, self.compute_units)?;
        let facts = [
            self.memory_bytes.map(|bytes| size(bytes).to_string()),
            self.compute_capability.map(|version| format!("compute capability {version}")),
            self.opencl_version.map(|version| format!("OpenCL {version}")),
            self.driver_version.as_ref().map(|version| format!("driver {version}")),
            (!self.f64).then(|| "no f64".into()),
            (!self.atomics64).then(|| "no 64-bit atomics".into()),
            (!self.rounds_exactly).then(|| "inexact f32".into()),
        ];
        facts.iter().flatten().try_for_each(|fact| write!(f, ", {fact}"))
    }
}

/// A version number, which is ordered by `major` and then by `minor`.
///
/// # Examples
///
/// ```
/// use dx_runtime::Version;
///
/// let hopper = Version { major: 9, minor: 0 };
/// assert!(hopper > Version { major: 8, minor: 9 });
/// assert_eq!(hopper.to_string(), "9.0");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u32,
    /// The number after it.
    pub minor: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// How a device's memory is used at one moment.
///
/// # Examples
///
/// ```
/// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
/// let buffer = device.queue()?.zeros::<u8>(1 << 20)?;
/// assert_eq!(device.memory()?.buffer_bytes, 1 << 20);
/// drop(buffer);
/// let memory = device.memory()?;
/// assert_eq!((memory.buffer_bytes, memory.pooled_bytes), (0, 1 << 20));
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Its size. The CPU backend has none of its own.
    pub total_bytes: Option<usize>,
    /// What no process holds. Only CUDA tells.
    pub free_bytes: Option<usize>,
    /// What the buffers of this [`Device`](crate::Device) hold.
    pub buffer_bytes: usize,
    /// What dropped buffers have left in its pool for new ones.
    pub pooled_bytes: usize,
}

/// As in `77.1 GiB free of 79.2 GiB; 1.5 GiB in buffers, 0 B pooled`.
impl fmt::Display for MemoryInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(free) = self.free_bytes {
            write!(f, "{} free of ", size(free))?;
        }
        if let Some(total) = self.total_bytes {
            write!(f, "{}; ", size(total))?;
        }
        write!(f, "{} in buffers, {} pooled", size(self.buffer_bytes), size(self.pooled_bytes))
    }
}

fn size(bytes: usize) -> ByteSize {
    ByteSize::b(bytes as u64)
}
