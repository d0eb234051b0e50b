//! A compiled kernel's use of registers and memory.

use super::shape::MAX_THREADS;
use crate::Version;

/// A compiled kernel's use of registers and memory. What the backend does not tell is `None`.
///
/// These are the figures of the program that serves any launch. A specialisation for a launch has
/// fewer checks, and mostly takes fewer registers.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_std::prelude::*;
///
/// #[dx_global(block = 64)]
/// fn tiled() {}
///
/// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
/// let resources = device.function(tiled)?.resources()?;
/// assert_eq!(resources.max_block_threads, 64);
/// assert_eq!(resources.registers, None); // Only CUDA tells.
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// The most threads in a block.
    pub max_block_threads: usize,
    /// A block's shared arrays, apart from the dynamic one.
    pub shared_bytes: Option<usize>,
    /// Its constant memory.
    pub constant_bytes: Option<usize>,
    /// Each thread's stack: local arrays, and registers that did not fit.
    pub private_bytes: Option<usize>,
    /// Each thread's 32-bit registers.
    pub registers: Option<usize>,
    /// The compute capability that its PTX was written for.
    pub ptx_version: Option<Version>,
    /// The compute capability that the driver compiled it for.
    pub binary_version: Option<Version>,
}

impl Resources {
    /// The resources of a kernel of which the backend tells nothing.
    pub(crate) const UNKNOWN: Self = Self {
        max_block_threads: MAX_THREADS,
        shared_bytes: None,
        private_bytes: None,
        constant_bytes: None,
        registers: None,
        ptx_version: None,
        binary_version: None,
    };
}
