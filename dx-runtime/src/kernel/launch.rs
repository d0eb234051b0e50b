//! The size of a launch as the user gives it, and checking it against the limits.

use dx_std::Dim3;
use dx_std::warp::SIZE as WARP;

use crate::Result;
use crate::driver::{Limits, SmallerBlocks};
use crate::error::fail;
use crate::types::shape::{DEFAULT_THREADS, MAX_BLOCK, MAX_GRID, MAX_THREADS, Shape, count};

/// How many threads run a kernel, and how they form blocks.
///
/// A block has at most 1024 threads, 64 of them along z, and 48 KiB of shared memory unless the
/// kernel is `cuda_only`. A grid has fewer than 2^31 blocks along x, and at most 65535 along y and
/// z. A launch with no threads does nothing, and is an error if the kernel has a split with
/// elements.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_std::prelude::*;
///
/// #[dx_global]
/// fn scale(factor: f32, values: Split<f32>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// let mut values = queue.upload(&[1.0f32; 1000])?;
/// queue.launch(Launch::cover(1000), scale, (2.0, &mut values))?;
/// queue.launch(Launch::new(8, 128), scale, (3.0, &mut values))?;
/// assert_eq!(queue.download(&values)?, [6.0; 1000]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    size: Size,
    offset: Dim3,
    shared_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Size {
    Exact {
        grid: Dim3,
        block: Dim3,
    },
    Cover(Dim3),
    /// dx has picked these blocks, so a device may cut them as it may those of `Cover`.
    Picked {
        grid: Dim3,
        block: Dim3,
    },
    /// It becomes one of the others once the arguments are known.
    Auto,
}

impl Launch {
    /// A grid of `blocks` blocks, each of `threads` threads.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::prelude::*;
    /// use dx_std::prelude::*;
    ///
    /// #[dx_global]
    /// fn count(out: Split<usize>) {
    ///     let (grid, block) = (dx_grid_dim!(), dx_block_dim!());
    ///     for (_, out) in out {
    ///         *out = grid.x * grid.y * block.x * block.y;
    ///     }
    /// }
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// // Four blocks of 8 by 8 threads.
    /// let mut sizes = queue.zeros::<usize>(1)?;
    /// queue.launch(Launch::new((2, 2), (8, 8)), count, (&mut sizes,))?;
    /// assert_eq!(queue.download(&sizes)?, [4 * 64]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        Self::of(Size::Exact { grid: blocks.into(), block: threads.into() })
    }

    /// At least one thread for each position in `size`, which is `x`, `(x, y)` or `(x, y, z)`.
    ///
    /// Blocks have the kernel's `block = ...` if it has one, else the device's
    /// [block size](crate::Device::set_block_size). The grid is rounded up, so surplus threads run.
    ///
    /// A kernel that can observe its block, through its indices, a barrier, shared memory or a warp
    /// collective, gets those blocks on every device, or the launch is refused. For any other
    /// kernel a device may split them, which keeps the same threads and global indices.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::prelude::*;
    /// use dx_std::prelude::*;
    ///
    /// #[dx_global]
    /// fn block_sizes(out: &[DxCell<usize>]) {
    ///     let threads = block::reduce(1, |a, b| a + b);
    ///     if dx_thread_idx_x!() == 0 {
    ///         out[dx_block_idx_x!()].set(threads);
    ///     }
    /// }
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut sizes = queue.zeros::<usize>(2)?;
    /// queue.launch(Launch::cover(300), block_sizes, (&mut sizes,))?;
    /// assert_eq!(queue.download(&sizes)?, [256, 256]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn cover(size: impl Into<Dim3>) -> Self {
        Self::of(Size::Cover(size.into()))
    }

    /// A thread for each element of the kernel's `Split`, `Split2` or `NdSplit`, or a thread, warp
    /// or block for each row of an `NdSplit` that has rows. Of several, the largest decides.
    ///
    /// Blocks are as for [`cover`](Self::cover), but narrower for a narrow array. The launch fails
    /// if the kernel has no such parameter.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn coordinates(out: NdSplit<usize, 3>) {
    ///     for ([z, y, x], out) in out {
    ///         *out = 100 * z + 10 * y + x;
    ///     }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut volume = queue.zeros_nd([2, 1, 3])?;
    /// queue.launch(Launch::auto(), coordinates, (&mut volume,))?;
    /// assert_eq!(queue.download(&volume)?, [0, 1, 2, 100, 101, 102]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn auto() -> Self {
        Self::of(Size::Auto)
    }

    pub(crate) fn picked(grid: Dim3, block: Dim3) -> Self {
        Self::of(Size::Picked { grid, block })
    }

    /// This launch, with the size that `size` gives in place of `auto`.
    #[inline]
    pub(crate) fn or_sized(self, size: impl FnOnce() -> Result<Self>) -> Result<Self> {
        Ok(if self.size == Size::Auto { Self { size: size()?.size, ..self } } else { self })
    }

    fn of(size: Size) -> Self {
        Self { size, offset: Dim3::new(0, 0, 0), shared_bytes: 0 }
    }

    /// Adds an offset to every thread's global index.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::prelude::*;
    /// use dx_std::prelude::*;
    ///
    /// #[dx_global]
    /// fn number(out: &[DxCell<usize>]) {
    ///     out[dx_global_idx_x!()].set(dx_global_idx_x!());
    /// }
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut out = queue.zeros::<usize>(4)?;
    /// queue.launch(Launch::new(1, 2).offset(2, 0, 0), number, (&mut out,))?;
    /// assert_eq!(queue.download(&out)?, [0, 0, 2, 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn offset(self, x: usize, y: usize, z: usize) -> Self {
        Self { offset: Dim3::new(x, y, z), ..self }
    }

    /// Gives `dx_shared!([T])` room for `len` elements in each block.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::prelude::*;
    /// use dx_std::prelude::*;
    ///
    /// #[dx_global]
    /// fn reverse(values: &[DxCell<u32>]) {
    ///     let (tile, t) = (dx_shared!([u32]), dx_thread_idx_x!());
    ///     tile[t].set(values[t].get());
    ///     dx_syncthreads!();
    ///     values[t].set(tile[tile.len() - 1 - t].get());
    /// }
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut values = queue.upload(&[1, 2, 3])?;
    /// queue.launch(Launch::new(1, 3).shared::<u32>(3), reverse, (&mut values,))?;
    /// assert_eq!(queue.download(&values)?, [3, 2, 1]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn shared<T>(self, len: usize) -> Self {
        Self { shared_bytes: len.saturating_mul(size_of::<T>()), ..self }
    }

    /// A lower bound on its threads along each axis, whatever block is picked.
    #[inline]
    pub(crate) fn least_threads(&self) -> Dim3 {
        match self.size {
            Size::Cover(size) => size,
            Size::Exact { grid, block } | Size::Picked { grid, block } => {
                each_axis(grid, block, usize::saturating_mul)
            }
            Size::Auto => Dim3::new(1, 1, 1),
        }
    }

    /// A lower bound on its blocks, for a kernel with this `block = ...`.
    #[inline]
    pub(crate) fn least_blocks(&self, fixed: Option<Dim3>) -> usize {
        match (self.size, fixed) {
            (Size::Exact { grid, .. } | Size::Picked { grid, .. }, _) => count(grid),
            (Size::Cover(size), Some(block)) => count(each_axis(size, block, usize::div_ceil)),
            _ => 0,
        }
    }

    /// The checked shape, or `None` if there are no threads. `fixed` is the kernel's `block = ...`,
    /// and `chosen` is the size that the user has set for `cover`.
    #[inline(always)]
    pub(crate) fn resolve(
        &self,
        fixed: Option<Dim3>,
        chosen: Option<usize>,
        limits: &Limits,
    ) -> Result<Option<Shape>> {
        let (grid, block) = match self.size {
            Size::Exact { grid, block } | Size::Picked { grid, block } => (grid, block),
            Size::Auto => fail!(
                InvalidLaunch,
                "`Launch::auto` has no size without arguments; use `Launch::cover` or `Launch::new`"
            ),
            Size::Cover(size) => {
                let block = fixed.unwrap_or_else(|| pick_block(size, chosen, limits));
                let blocks =
                    |size: usize, block| if block == 1 { size } else { size.div_ceil(block) };
                (each_axis(size, block, blocks), block)
            }
        };
        let threads = count(block);
        if threads > MAX_THREADS || block.z > MAX_BLOCK.z {
            fail!(
                InvalidLaunch,
                "a block of {block} threads is past the limit of {MAX_THREADS} in all and \
                 {} along z; use more, smaller blocks, or `Launch::cover`",
                MAX_BLOCK.z
            );
        }
        if threads == 0 || count(grid) == 0 {
            return Ok(None);
        }
        if let Some(fixed) = fixed.filter(|&fixed| fixed != block) {
            fail!(
                InvalidLaunch,
                "it is declared with blocks of {fixed} threads, not {block}; pass that size, or \
                 use `Launch::cover`"
            );
        }
        if grid.x > MAX_GRID.x || grid.y > MAX_GRID.y || grid.z > MAX_GRID.z {
            fail!(
                InvalidLaunch,
                "a grid of {grid} blocks is past the limit of {MAX_GRID}; launch fewer, and let \
                 each thread take several elements"
            );
        }
        let end =
            each_axis(self.offset, each_axis(grid, block, |a, b| a * b), usize::saturating_add);
        if (end.x | end.y | end.z | count(grid).saturating_mul(threads)) >> 63 != 0 {
            fail!(
                InvalidLaunch,
                "the number of threads and every global index must stay below 2^63"
            );
        }
        let shared = self.shared_bytes.saturating_add(limits.shared_bytes);
        if shared > limits.shared_room {
            fail!(
                InvalidLaunch,
                "a block would need {shared} bytes of shared memory, and the limit is {} KiB; ask \
                 for less in `Launch::shared`",
                limits.shared_room >> 10
            );
        }
        let shape = Shape { grid, block, offset: self.offset, shared_bytes: self.shared_bytes };
        if fixed.is_none() && !matches!(self.size, Size::Exact { .. }) {
            return fit_picked_blocks(shape, chosen, limits).map(Some);
        }
        if threads > limits.threads {
            fail!(
                Unsupported,
                "this device has room for {} of its threads in a block, not {threads}; use \
                 smaller blocks, or smaller local arrays",
                limits.threads
            );
        }
        Ok(Some(shape))
    }
}

/// Splits the blocks that dx picked, if the device needs or prefers smaller ones and the kernel
/// cannot tell.
#[inline]
fn fit_picked_blocks(shape: Shape, chosen: Option<usize>, limits: &Limits) -> Result<Shape> {
    let (threads, room) = (count(shape.block), limits.threads);
    if threads <= room {
        if chosen.is_none() && threads > limits.cover_threads {
            return Ok(shape.split_blocks(limits.cover_threads).unwrap_or(shape));
        }
        return Ok(shape);
    }
    let cause = match limits.smaller_blocks {
        // The only foreign kernel that is left with blocks too large is the strided copy.
        SmallerBlocks::Split | SmallerBlocks::Cover => match shape.split_blocks(room) {
            Some(split) => return Ok(split),
            None => "smaller blocks would be too many for a grid",
        },
        _ => "smaller blocks could change its results, because it can observe its block",
    };
    fail!(
        Unsupported,
        "this device has room for {room} of its threads in a block, not {threads}, and {cause}; \
         choose a size that suits all your devices with `#[dx_global(block = ...)]` or \
         `Device::set_block_size`, or use smaller local arrays"
    )
}

/// The block of `cover`. For dx's own kernels it is the same on every device.
#[inline]
fn pick_block(size: Dim3, chosen: Option<usize>, limits: &Limits) -> Dim3 {
    let mut threads = chosen.unwrap_or(DEFAULT_THREADS);
    if limits.smaller_blocks == SmallerBlocks::Cover && threads > limits.threads {
        threads = 1 << limits.threads.max(1).ilog2();
    }
    match (size, threads / WARP) {
        (Dim3 { y: ..=1, z: ..=1, .. }, _) | (_, 0) => Dim3::new(threads, 1, 1),
        (Dim3 { z: 2.., .. }, rows @ 2..) => Dim3::new(WARP, rows / 2, 2),
        (_, rows) => Dim3::new(WARP, rows, 1),
    }
}

#[inline]
fn each_axis(a: Dim3, b: Dim3, join: impl Fn(usize, usize) -> usize) -> Dim3 {
    Dim3::new(join(a.x, b.x), join(a.y, b.y), join(a.z, b.z))
}
