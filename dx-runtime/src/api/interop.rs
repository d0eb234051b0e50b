//! The driver's own handles, for calling other libraries on dx's buffers, and dx on theirs.
//!
//! dx keeps owning each handle, which is valid while the object that gave it lives.

use std::sync::Arc;

pub use crate::types::raw::{RawDevice, RawMemory, RawQueue};

use super::buffer::size_of_array;
use crate::error::fail;
use crate::memory::allocation::{Allocation, Origin, RegionRef};
use crate::memory::block::Block;
use crate::{AsView, AsViewMut, Buffer, Device, DxData, Operation, Pod, Queue, Result, lock};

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
    /// elements for as long as the buffer and those replays live. If it is read-only, nothing may
    /// write the buffer. dx orders no work between two buffers that overlap, so one must not be
    /// written where the other is in use. Foreign work on it must have ended, come earlier on the
    /// stream of each queue that uses it, or follow [`Queue::raw_memory_mut`]. A `cl_mem` must
    /// start on a multiple of 128 bytes, as all do that OpenCL allocates.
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
        // SAFETY: passed on from the caller.
        unsafe { self.foreign_buffer_with_owner(memory, len, Arc::new(())) }
    }

    /// [`foreign_buffer`](Self::foreign_buffer) for memory that is valid while `owner` lives.
    ///
    /// dx keeps `owner` until the buffer and its replays are gone, and their work has ended.
    ///
    /// # Errors
    ///
    /// Those of [`foreign_buffer`](Self::foreign_buffer).
    ///
    /// # Safety
    ///
    /// As for [`foreign_buffer`](Self::foreign_buffer), but the memory need only outlive `owner`.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::interop::RawMemory;
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut values = vec![1u32, 2, 3];
    /// let memory = RawMemory::Cpu { address: values.as_mut_ptr().cast() };
    /// let owner = std::sync::Arc::new(values);
    /// // SAFETY: the vector has that many elements, and nothing else can reach it now.
    /// let buffer = unsafe { queue.device().foreign_buffer_with_owner::<u32>(memory, 3, owner) }?;
    /// assert_eq!(queue.download(&buffer)?, [1, 2, 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub unsafe fn foreign_buffer_with_owner<T: Pod>(
        &self,
        memory: RawMemory,
        len: usize,
        owner: Arc<impl Send + Sync + 'static>,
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
            let allocation = Allocation::foreign(self.context(), Block::new(memory, bytes), owner);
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

    /// Drops a [foreign buffer](Device::foreign_buffer), and does not wait for this queue's work on
    /// it.
    ///
    /// It suits memory whose library orders its own work, and its frees, on this queue's stream.
    /// The work of other queues is still waited for. Any other buffer is simply dropped.
    ///
    /// # Safety
    ///
    /// The memory must stay valid until this queue's work so far has ended, and other work on it
    /// must be ordered after that.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::interop::RawMemory;
    ///
    /// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
    /// let mut values = [0u32; 2];
    /// let memory = RawMemory::Cpu { address: values.as_mut_ptr().cast() };
    /// // SAFETY: the array has that many elements, and is left alone until the wait.
    /// unsafe {
    ///     let mut buffer = queue.device().foreign_buffer::<u32>(memory, 2)?;
    ///     queue.fill(&mut buffer, 7)?;
    ///     queue.hand_back(buffer);
    /// }
    /// queue.wait()?;
    /// assert_eq!(values, [7, 7]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub unsafe fn hand_back<T: DxData>(&self, buffer: Buffer<T>) {
        let allocation = buffer.as_view().reading().allocation;
        // A replay that uses the buffer still needs to know what it must follow.
        if allocation.origin() == Origin::Foreign && !allocation.is_shared() {
            lock(allocation.uses()).forget(self.core().timeline());
        }
    }

    fn lend(&self, region: RegionRef<'_>) -> Result<RawMemory> {
        Operation::Query.run(|| {
            self.core().check_owners(&[region])?;
            self.core().lend(region)?;
            Ok(region.allocation.memory().raw(region.start))
        })
    }
}
