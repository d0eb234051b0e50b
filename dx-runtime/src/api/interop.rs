//! The driver's own handles, for calling other libraries on dx's buffers, and dx on theirs.
//!
//! dx keeps owning each handle, which is valid while the object that gave it lives.

pub use crate::types::raw::{RawDevice, RawMemory, RawQueue};

use super::buffer::size_of_array;
use crate::error::fail;
use crate::memory::allocation::{Allocation, Origin, RegionRef};
use crate::memory::block::Block;
use crate::{AsView, AsViewMut, Buffer, Device, DxData, Operation, Pod, Queue, Result};

impl Device {
    /// The driver's handles for the device. [`RawDevice`] has an example.
    pub fn raw(&self) -> RawDevice {
        self.driver().raw()
    }

    /// A buffer of `len` elements in memory that another library owns, and that dx never frees.
    ///
    /// Dropping the buffer, and any replay that uses it, waits for dx's work on the memory.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the handle is null, another
    /// backend's, misaligned, or known to be too short.
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) for a `cl_mem` of another context.
    ///
    /// # Safety
    ///
    /// The memory must be this device's, in the context of [`raw`](Self::raw), and hold `len`
    /// elements that kernels may write, for as long as the buffer and those replays live. No other
    /// buffer may overlap it. Foreign work on it must have ended, or follow
    /// [`Queue::raw_memory_mut`]. A `cl_mem` must start on a multiple of 128 bytes, as all do that
    /// OpenCL allocates.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::interop::RawMemory;
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut values = vec![0u32; 3];
    /// let memory = RawMemory::Cpu { address: values.as_mut_ptr().cast() };
    /// // SAFETY: the vector has that many elements, and is left alone until the buffer is dropped.
    /// let mut buffer = unsafe { queue.device().foreign_buffer::<u32>(memory, 3) }?;
    /// queue.fill(&mut buffer, 7)?;
    /// drop(buffer);
    /// assert_eq!(values, [7, 7, 7]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub unsafe fn foreign_buffer<T: Pod>(
        &self,
        memory: RawMemory,
        len: usize,
    ) -> Result<Buffer<T>> {
        Operation::Allocate.run(|| {
            let bytes = size_of_array::<T>(len)?;
            // SAFETY: passed on from the caller.
            let Some((memory, offset)) = unsafe { self.driver().adopt(memory, bytes) }? else {
                fail!(InvalidArgument, "{memory:?} is null, or is not memory of {self}'s backend");
            };
            if !offset.is_multiple_of(align_of::<T>()) {
                let (name, align) = (std::any::type_name::<T>(), align_of::<T>());
                fail!(InvalidArgument, "the memory is not aligned to {align} bytes for `{name}`");
            }
            let allocation =
                Allocation::new(self.context(), Block::new(memory, bytes), Origin::Foreign);
            Ok(Buffer::over(self, allocation, offset, len))
        })
    }
}

impl Queue {
    /// The driver's handle for the queue. [`RawQueue`] has an example.
    pub fn raw(&self) -> RawQueue {
        self.core().stream().raw()
    }

    /// The driver's handle for a buffer or view, for work on [`raw`](Self::raw) to read.
    ///
    /// This counts as a read on this queue. So foreign work that is queued before dx next touches
    /// the buffer comes after its earlier writes, and before its later ones and its release.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the buffer belongs to another device.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::interop::RawMemory;
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let buffer = queue.upload(&[1u32, 2, 3])?;
    /// if let RawMemory::Cpu { address } = queue.raw_memory(buffer.view(2..)?)? {
    ///     // SAFETY: the view has an element, and the CPU backend has finished its work.
    ///     assert_eq!(unsafe { address.cast::<u32>().read() }, 3);
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn raw_memory<T: DxData>(&self, memory: impl AsView<T>) -> Result<RawMemory> {
        self.lend(memory.__view().reading())
    }

    /// [`raw_memory`](Self::raw_memory) for work that writes it, which is ordered with reads too.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the buffer belongs to another device.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::interop::RawMemory;
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut buffer = queue.zeros::<u32>(2)?;
    /// if let RawMemory::Cpu { address } = queue.raw_memory_mut(&mut buffer)? {
    ///     // SAFETY: the buffer has an element, and the CPU backend has finished its work.
    ///     unsafe { address.cast::<u32>().write(5) };
    /// }
    /// assert_eq!(queue.download(&buffer)?, [5, 0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn raw_memory_mut<T: DxData>(&self, memory: impl AsViewMut<T>) -> Result<RawMemory> {
        self.lend(memory.__view().writing())
    }

    fn lend(&self, region: RegionRef<'_>) -> Result<RawMemory> {
        Operation::Query.run(|| {
            self.core().check_owners(&[region])?;
            self.core().lend(region)?;
            Ok(region.allocation.memory().raw(region.start))
        })
    }
}
