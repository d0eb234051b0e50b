//! Making buffers, and copies that pass through the host.

use dx_std::{DxData, Pod};

use crate::error::fail;
use crate::memory::allocation::RegionRef;
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::{AsElements, AsElementsMut, Buffer, Operation, Queue, Result, View, lock};

/// What a copy between devices holds on the host at a time.
const STAGING_BYTES: usize = 16 << 20;

impl Queue {
    /// A new buffer that holds a copy of `data`. It blocks as [`write`](Self::write) does.
    pub fn upload<T: DxData>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::new(self, data.len(), |all| {
            self.write_region(all, data)?;
            // No kernel has had a part in it, so no panic can have poisoned it.
            lock(all.allocation.uses()).renew();
            Ok(())
        })
    }

    /// A new buffer of `len` elements whose bytes are all zero. For a type that is not `Pod`, use
    /// [`filled`](Self::filled).
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len, |all| self.fill_region(all, &[Transfer::Fill { to: all, word: 0 }]))
    }

    /// A new buffer of `len` copies of `value`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let nearest = queue.filled(3, None::<u32>)?;
    /// assert_eq!(queue.download(&nearest)?, [None; 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn filled<T: DxData>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        Buffer::new(self, len, |all| self.fill_region(all, &Transfer::fill(all, value)))
    }

    /// A new buffer of unspecified but valid elements, for dx-kernels to overwrite. On a GPU that
    /// saves a pass over the memory. The host's own memory must never be read uninitialised.
    #[doc(hidden)]
    pub fn __for_output<T: DxData>(&self, len: usize) -> Result<Buffer<T>> {
        if T::__IS_POD && self.device().is_gpu() {
            return Buffer::new(self, len, |_| Ok(()));
        }
        self.filled(len, T::__SAMPLE)
    }

    /// A copy of a buffer or view.
    ///
    /// It first waits and reports a panic as [`wait`](Self::wait) does, but waits for no callback.
    pub fn download<T: DxData>(&self, from: impl AsElements<T>) -> Result<Vec<T>> {
        let (from, mut data) = (from.__elements(), Vec::<T>::new());
        Operation::Read.run(|| {
            let Some(from) = from.contiguous() else { return self.download(&self.packed(&from)?) };
            if data.try_reserve_exact(from.len()).is_err() {
                let bytes = from.bytes();
                fail!(OutOfMemory, "the host has no room for {bytes} bytes; download in parts");
            }
            // SAFETY: there is room for the elements, and a buffer holds only valid ones.
            unsafe {
                self.read_region(from.reading(), data.as_mut_ptr().cast())?;
                data.set_len(from.len());
            }
            Ok(data)
        })
    }

    /// [`download`](Self::download) into a slice of the same length.
    pub fn read<T: DxData>(&self, from: impl AsElements<T>, to: &mut [T]) -> Result<()> {
        let from = from.__elements();
        Operation::Read.run(|| {
            same_length(from.len(), to.len())?;
            let Some(from) = from.contiguous() else { return self.read(&self.packed(&from)?, to) };
            if !T::__IS_POD {
                // A driver that fails half-way could leave a torn, and so invalid, element.
                return self.download(from).map(|data| to.copy_from_slice(&data));
            }
            // SAFETY: the slice has room, and any bits make a `Pod`.
            unsafe { self.read_region(from.reading(), to.as_mut_ptr().cast()) }
        })
    }

    /// # Safety
    ///
    /// `to` must have room for the region.
    unsafe fn read_region(&self, from: RegionRef<'_>, to: *mut u8) -> Result<()> {
        self.core().check_owners(&[from])?;
        // After a panic the host's memory stays as it was.
        self.core().submit(&[from], Work::Nothing, |_| Ok(()))?;
        self.core().wait_for_kernels()?;
        // SAFETY: passed on from the caller.
        unsafe { self.copy_to_host(from, to) }
    }

    /// # Safety
    ///
    /// The queue must reach the region, and `to` must have room for it.
    pub(super) unsafe fn copy_to_host(&self, from: RegionRef<'_>, to: *mut u8) -> Result<()> {
        if from.bytes() == 0 {
            return Ok(());
        }
        let queued = self.core().submit(&[from], Work::Read(from.bytes()), |stream| {
            // SAFETY: passed on from the caller, and the copy ends before this call does.
            unsafe { stream.read(from.span(), to, from.bytes()) }
        });
        self.finish_transfer(queued)
    }

    /// Copies `data` into a buffer or view of the same length, after the work given so far.
    ///
    /// It blocks until all of that is done, and reports no panic.
    /// [`write_async`](Self::write_async) does not block.
    pub fn write<T: DxData>(&self, to: impl AsElementsMut<T>, data: &[T]) -> Result<()> {
        let to = to.__elements();
        Operation::Write.run(|| {
            same_length(data.len(), to.len())?;
            self.core().check_owners(&[to.region(true)])?;
            match to.contiguous() {
                Some(to) => self.write_region(to.writing(), data),
                None => self.finish_transfer(self.unpack(&self.upload(data)?, &to)),
            }
        })
    }

    pub(super) fn write_region<T>(&self, to: RegionRef<'_>, data: &[T]) -> Result<()> {
        if to.bytes() == 0 {
            return Ok(());
        }
        let queued = self.core().submit(&[to], Work::Write(to.bytes()), |stream| {
            // SAFETY: the callers give equal lengths, and the copy ends before this call does.
            unsafe { stream.write(data.as_ptr().cast(), to.span(), to.bytes()) }
        });
        self.finish_transfer(queued)
    }

    /// It waits even after an error, because the driver may hold the host's memory by then.
    fn finish_transfer(&self, queued: Result<()>) -> Result<()> {
        queued.and(self.core().finish().map(drop))
    }

    /// Copies from a buffer on this device to one of the same length on any other.
    ///
    /// Between CUDA devices, and with peer access, it is queued on `to_queue`. Otherwise it is a
    /// [`read`](Self::read) here and a [`write`](Self::write) there, which block.
    pub fn copy_across<T: DxData>(
        &self,
        from: impl AsElements<T>,
        to_queue: &Self,
        to: impl AsElementsMut<T>,
    ) -> Result<()> {
        let (from, to) = (from.__elements(), to.__elements());
        Operation::Copy.run(|| {
            from.check_copy_to(&to)?;
            self.core().check_owners(&[from.region(false)])?;
            to_queue.core().check_owners(&[to.region(true)])?;
            let (source, target) = (from.device().context(), to_queue.device().context());
            if target.reaches(source) {
                return to_queue.copy_elements(&from, &to);
            }
            let copy = |from: View<'_, T>, to: View<'_, T>| match target.spans(source) {
                true => to_queue.copy_regions(from.reading(), to.writing()),
                false => self.copy_through_host(from, to_queue, to),
            };
            self.with_packed(&from, |from| to_queue.then_unpacked(&to, |to| copy(from, to)))
        })
    }

    fn copy_through_host<T: DxData>(
        &self,
        from: View<'_, T>,
        to_queue: &Self,
        to: View<'_, T>,
    ) -> Result<()> {
        let step = match size_of::<T>() {
            0 => usize::MAX,
            size => STAGING_BYTES.div_ceil(size),
        };
        (0..from.len()).step_by(step).try_for_each(|start| {
            let part = start..from.len().min(start.saturating_add(step));
            let data = self.download(from.view(part.clone())?)?;
            to_queue.write_region(to.view(part)?.writing(), &data)
        })
    }
}

pub fn same_length(from: usize, to: usize) -> Result<()> {
    if from != to {
        fail!(
            InvalidArgument,
            "cannot copy {from} elements to {to}; take a view of the longer side"
        );
    }
    Ok(())
}
