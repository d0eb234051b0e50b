//! Host memory that a device copies to and from while the host and its kernels go on.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use dx_std::Pod;

use super::buffer::size_of_array;
use super::transfer::same_length;
use crate::memory::allocation::{Allocation, Origin, RegionRef};
use crate::memory::block::Block;
use crate::memory::pool::retry_with_empty_pools;
use crate::memory::reports::Read;
use crate::queue::trace::Work;
use crate::{AsElements, AsElementsMut, Device, Operation, Queue, Result, View, lock};

/// An array in page-locked host memory, made by [`Device::pinned`].
///
/// [`Queue::write_async`] and [`Queue::read_async`] queue copies with it, which run at the bus's
/// full speed and overlap with kernels on other queues. The host reaches it only through
/// [`slice`](Self::slice) and [`slice_mut`](Self::slice_mut), which wait for those copies. So does
/// dropping it.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (mut host, mut buffer) = (queue.device().pinned::<u32>(4)?, queue.zeros::<u32>(2)?);
/// host.slice_mut(..2)?.copy_from_slice(&[1, 2]);
/// queue.write_async(&mut buffer, &host, ..2)?;
/// queue.read_async(&buffer, &mut host, 2..)?;
/// assert_eq!(host.slice(..)?, [1, 2, 1, 2]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct Pinned<T> {
    allocation: Allocation,
    device: Device,
    len: usize,
    element: PhantomData<T>,
}

impl Device {
    /// Makes a pinned array of `len` elements whose bytes are all zero. Pinning is slow, so keep
    /// the array.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the system cannot pin that much.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let device = Device::open(Backend::Cpu, 0)?;
    /// let host = device.pinned::<f32>(3)?;
    /// assert_eq!(host.slice(..)?, [0.0; 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        Operation::Allocate.run(|| {
            let bytes = size_of_array::<T>(len)?.max(1);
            let memory = retry_with_empty_pools(|| self.driver().allocate_pinned(bytes)).map_err(
                |error| error.during(format_args!("cannot pin {bytes} bytes for {self}")),
            )?;
            // SAFETY: the memory is the host's, new, and of that size.
            unsafe { memory.address().write_bytes(0, bytes) };
            let allocation =
                Allocation::new(self.context(), Block::new(memory, bytes), Origin::Pinned);
            Ok(Pinned { allocation, device: self.clone(), len, element: PhantomData })
        })
    }
}

impl<T: Pod> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device whose queues can copy with it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for the copies into a range, and gives the range to read.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the range is outside the array.
    ///
    /// [`Panic`](crate::ErrorKind::Panic), once, if the range is poisoned as [`Queue::download`]
    /// describes, or if a kernel ahead of one of the copies has panicked and no wait has reported
    /// it. The next wait on that kernel's queue still does.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut host = queue.device().pinned::<u32>(3)?;
    /// queue.read_async(&queue.upload(&[4, 5, 6])?, &mut host, ..)?;
    /// assert_eq!(host.slice(1..)?, [5, 6]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<&[T]> {
        let part = self.part(range)?;
        Operation::Wait.run(|| wait_for_copies(part.reading()))?;
        // SAFETY: no copy writes the range, and a new one would need `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(host(part.reading()).cast(), part.len()) })
    }

    /// Waits for the copies into and out of a range, and gives the range to write.
    ///
    /// The range then counts as rewritten, so it is no longer poisoned.
    ///
    /// # Errors
    ///
    /// Those of [`slice`](Self::slice).
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let device = Device::open(Backend::Cpu, 0)?;
    /// let mut host = device.pinned::<u32>(3)?;
    /// host.slice_mut(1..)?.fill(7);
    /// assert_eq!(host.slice(..)?, [0, 7, 7]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<&mut [T]> {
        let part = self.part(range)?;
        Operation::Wait.run(|| wait_for_copies(part.writing()))?;
        // The host has been told of any poison, and what it leaves in the range is its own data.
        part.writing().clear_taints();
        // SAFETY: no copy uses the range, and a new one would need to borrow `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(host(part.writing()).cast(), part.len()) })
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::new(&self.device, &self.allocation, 0, self.len).view(range)
    }
}

/// The host's address of a region of pinned memory.
fn host(region: RegionRef<'_>) -> *mut u8 {
    region.allocation.memory().address().wrapping_add(region.start)
}

/// Waits for the copies that conflict with the host's access, and reports a panic.
fn wait_for_copies(region: RegionRef<'_>) -> Result<()> {
    let (read, uses) = (Read::new(region), region.allocation.uses());
    let copies = lock(uses).conflicts(&region.access());
    // The slice may be the program's only wait, so it also reports panics ahead of each copy.
    let mut failed = Vec::new();
    for copy in &copies {
        copy.wait()?;
        lock(uses).remove(&copy.timeline, copy.number);
        if copy.is_unreported() {
            let outstanding = copy.timeline.outstanding();
            outstanding.check_early()?;
            failed.extend(outstanding.failed());
        }
    }
    read.check()?;
    read.report(failed)
}

impl Queue {
    /// Queues a copy from a range of a pinned array to a buffer or view of that length.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the range is outside the array or
    /// the lengths differ, and [`WrongDevice`](crate::ErrorKind::WrongDevice) if the array or the
    /// buffer is another device's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (mut host, mut buffer) = (queue.device().pinned::<u32>(3)?, queue.zeros::<u32>(2)?);
    /// host.slice_mut(..)?.copy_from_slice(&[1, 2, 3]);
    /// queue.write_async(&mut buffer, &host, 1..)?;
    /// assert_eq!(queue.download(&buffer)?, [2, 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn write_async<T: Pod>(
        &self,
        to: impl AsElementsMut<T>,
        from: &Pinned<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        Operation::Write.run(|| {
            let from = from.part(range)?;
            self.then_unpacked(&to.__elements(), |to| self.copy_pinned(from, to))
        })
    }

    /// Queues a copy from a buffer or view to a range of that length in a pinned array.
    ///
    /// It reports no panic. The buffer's poison goes with the data, and [`Pinned::slice`] returns
    /// it.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the range is outside the array or
    /// the lengths differ, and [`WrongDevice`](crate::ErrorKind::WrongDevice) if the array or the
    /// buffer is another device's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (mut host, buffer) = (queue.device().pinned::<u32>(3)?, queue.upload(&[8, 9])?);
    /// queue.read_async(&buffer, &mut host, ..2)?;
    /// assert_eq!(host.slice(..)?, [8, 9, 0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn read_async<T: Pod>(
        &self,
        from: impl AsElements<T>,
        to: &mut Pinned<T>,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        Operation::Read.run(|| {
            let to = to.part(range)?;
            self.with_packed(&from.__elements(), |from| self.copy_pinned(from, to))
        })
    }

    fn copy_pinned<T: Pod>(&self, from: View<'_, T>, to: View<'_, T>) -> Result<()> {
        same_length(from.len(), to.len())?;
        let (from, to, bytes) = (from.reading(), to.writing().overwriting(), to.bytes());
        self.core().check_owners(&[from, to])?;
        if bytes == 0 {
            return Ok(());
        }
        let is_to_host = to.allocation.origin() == Origin::Pinned;
        let work = if is_to_host { Work::Read(bytes) } else { Work::Write(bytes) };
        // SAFETY: the lengths are equal, and the host waits for this use before it touches or
        // frees the array.
        self.core().submit(&[from, to], work, |stream| unsafe {
            if is_to_host {
                stream.read(from.span(), host(to), bytes)
            } else {
                stream.write(host(from), to.span(), bytes)
            }
        })
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = &self.device;
        f.debug_struct("Pinned").field("len", &self.len).field("device", device).finish()
    }
}
