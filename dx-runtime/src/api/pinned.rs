//! Host memory that a device copies to and from while the host and its kernels go on.

use std::fmt;
use std::ops::RangeBounds;

use dx_std::Pod;

use super::buffer::size_of_array;
use super::transfer::same_length;
use crate::memory::allocation::{Allocation, Origin, RegionRef};
use crate::memory::block::Block;
use crate::memory::pool::retry_with_empty_pools;
use crate::queue::trace::Work;
use crate::{AsElements, AsElementsMut, Device, Operation, Queue, Result, View, lock};

/// An array in the host's memory that the system cannot move, made by [`Device::pinned`].
///
/// [`Queue::write_async`] and [`Queue::read_async`] queue copies with it, which run at the bus's
/// full speed and overlap with kernels on other queues. The host reaches it only through
/// [`slice`](Self::slice) and [`slice_mut`](Self::slice_mut), which wait for those copies. So does
/// dropping it.
pub struct Pinned<T> {
    allocation: Allocation,
    device: Device,
    len: usize,
    element: std::marker::PhantomData<T>,
}

impl Device {
    /// A pinned array of `len` elements whose bytes are all zero. Pinning is slow, so keep it.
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
            Ok(Pinned { allocation, device: self.clone(), len, element: std::marker::PhantomData })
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

    /// Waits for the copies into a range, and gives it to read.
    ///
    /// If a kernel ahead of one has panicked, and no wait has reported it, that is the error, once.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<&[T]> {
        let part = self.part(range)?;
        settle(part.reading())?;
        // SAFETY: no copy writes the range, and a new one would need `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(host(part.reading()).cast(), part.len()) })
    }

    /// [`slice`](Self::slice) to write, which waits for the copies out of the range too.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<&mut [T]> {
        let part = self.part(range)?;
        settle(part.writing())?;
        // SAFETY: no copy uses the range, and a new one would need to borrow `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(host(part.writing()).cast(), part.len()) })
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::new(&self.device, &self.allocation, 0, self.len).view(range)
    }
}

fn host(region: RegionRef<'_>) -> *mut u8 {
    region.allocation.memory().address().wrapping_add(region.start)
}

fn settle(region: RegionRef<'_>) -> Result<()> {
    let uses = region.allocation.uses();
    let copies = lock(uses).conflicts(&region.access());
    Operation::Wait.run(|| {
        copies.iter().try_for_each(|copy| copy.wait())?;
        copies.iter().for_each(|copy| lock(uses).remove(&copy.timeline, copy.number));
        copies
            .iter()
            .filter(|copy| copy.is_unconfirmed())
            .try_for_each(|copy| copy.timeline.check())
    })
}

impl Queue {
    /// Queues a copy from a range of a pinned array to a buffer or view of that length.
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
        let (from, to, bytes) = (from.reading(), to.writing(), to.bytes());
        self.core().check_owners(&[from, to])?;
        if bytes == 0 {
            return Ok(());
        }
        let reads = to.allocation.origin() == Origin::Pinned;
        let work = if reads { Work::Read(bytes) } else { Work::Write(bytes) };
        // SAFETY: the lengths are equal, and the host waits for this use before it touches or
        // frees the array.
        self.core().submit(&[from, to], work, |stream| unsafe {
            match reads {
                true => stream.read(from.span(), host(to), bytes),
                false => stream.write(host(from), to.span(), bytes),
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
