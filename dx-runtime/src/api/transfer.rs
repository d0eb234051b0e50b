//! Making buffers, and copies that pass through the host.

use std::sync::atomic::Ordering::Relaxed;

use dx_std::{DxData, Pod};

use super::nd::Elements;
use crate::error::fail;
use crate::memory::allocation::RegionRef;
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::{AsElements, AsElementsMut, Buffer, Operation, Queue, Result, View};

/// What a copy between devices holds on the host at a time.
const STAGING_BYTES: usize = 16 << 20;

impl Queue {
    /// Makes a buffer that holds a copy of `data`. It blocks as [`write`](Self::write) does.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the device has no room, even with its pool
    /// emptied.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let primes = queue.upload(&[2, 3, 5])?;
    /// assert_eq!(queue.download(&primes)?, [2, 3, 5]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn upload<T: DxData>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::new(self, data.len(), |all| self.write_region(all, data))
    }

    /// Makes a buffer of `len` elements whose bytes are all zero. For a type that is not `Pod`, use
    /// [`filled`](Self::filled).
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the device has no room, even with its pool
    /// emptied.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let sums = queue.zeros::<f32>(3)?;
    /// assert_eq!(queue.download(&sums)?, [0.0; 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len, |all| self.fill_region(all, &[Transfer::Fill { to: all, word: 0 }]))
    }

    /// Makes a buffer of `len` copies of `value`.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the device has no room, even with its pool
    /// emptied.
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

    /// Marks a buffer as dx-kernels' scratch memory, whose contents no longer matter. That clears
    /// its poison now, and at the start of each run of a replay. Tuning neither saves nor compares
    /// it.
    #[doc(hidden)]
    pub fn __use_as_scratch<T: DxData>(&self, buffer: &mut Buffer<T>) {
        let all = buffer.as_view().writing();
        all.allocation.mark_as_scratch();
        all.clear_taints();
    }

    /// Copies a buffer or view to a new vector.
    ///
    /// It first waits for the queue's work as [`wait`](Self::wait) does, but not for its callbacks.
    ///
    /// # Errors
    ///
    /// [`Panic`](crate::ErrorKind::Panic) if `wait` would return one, or if the memory is
    /// *poisoned* and the calling thread has not been told of that panic. Memory is poisoned when a
    /// launch that panicked may have written it, directly or through later work, and stays so until
    /// a write, a fill or a copy from clean memory replaces it. A rayon task on a queue that it
    /// shares is told again for each range that it reads.
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the buffer is another device's, and
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the host has no room.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// # use dx_std::prelude::*;
    /// #[dx_global]
    /// fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    ///     for (i, y) in y {
    ///         *y += a * x[i];
    ///     }
    /// }
    ///
    /// let (x, mut y) = (queue.upload(&[1.0f32; 2])?, queue.zeros::<f32>(3)?);
    /// assert_eq!(queue.download(x.view(1..)?)?, [1.0]);
    ///
    /// // `x` is too short, so the last thread panics. Each reader of `y` is told once.
    /// queue.launch(Launch::cover(3), saxpy, (2.0, &x, &mut y))?;
    /// assert!(queue.download(&y).is_err());
    /// assert_eq!(queue.download(&y)?, [2.0, 2.0, 0.0]);
    /// std::thread::scope(|scope| {
    ///     scope.spawn(|| assert!(queue.download(&y).is_err()));
    /// });
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn download<T: DxData>(&self, from: impl AsElements<T>) -> Result<Vec<T>> {
        let (from, mut data) = (from.__elements(), Vec::<T>::new());
        Operation::Read.run(|| {
            let Some(from) = from.contiguous() else {
                return self.download(&self.packed_to_read(&from)?);
            };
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

    /// Copies a buffer or view to a slice of the same length, after waiting as
    /// [`download`](Self::download) does.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, and the errors
    /// of `download`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (values, mut middle) = (queue.upload(&[1, 2, 3, 4])?, [0; 2]);
    /// queue.read(values.view(1..3)?, &mut middle)?;
    /// assert_eq!(middle, [2, 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn read<T: DxData>(&self, from: impl AsElements<T>, to: &mut [T]) -> Result<()> {
        let from = from.__elements();
        Operation::Read.run(|| {
            same_length(from.len(), to.len())?;
            let Some(from) = from.contiguous() else {
                return self.read(&self.packed_to_read(&from)?, to);
            };
            if !T::__IS_POD {
                // A driver that fails half-way could leave a torn, and so invalid, element.
                return self.download(from).map(|data| to.copy_from_slice(&data));
            }
            // SAFETY: the slice has room, and any bits make a `Pod`.
            unsafe { self.read_region(from.reading(), to.as_mut_ptr().cast()) }
        })
    }

    /// Packs a strided view for the host. It checks for poison before packing, so that the panic
    /// counts as reported for the view's own bytes, and not only for the temporary copy.
    fn packed_to_read<T: DxData>(&self, from: &Elements<'_, T>) -> Result<Buffer<T>> {
        self.core().check_owners(&[from.region(false)])?;
        self.core().wait_to_read(from.region(false))?;
        self.packed(from)
    }

    /// Waits, reports a panic, and copies a region to the host.
    ///
    /// # Safety
    ///
    /// `to` must have room for the region.
    pub(super) unsafe fn read_region(&self, from: RegionRef<'_>, to: *mut u8) -> Result<()> {
        self.core().check_owners(&[from])?;
        // After a panic the host's memory stays as it was.
        self.core().wait_to_read(from)?;
        // SAFETY: passed on from the caller.
        unsafe { self.copy_to_host(from, to) }?;
        // A replay borrows nothing, so another thread may have run one between the wait and the
        // copy.
        if from.allocation.recorded().load(Relaxed) {
            self.core().wait_to_read(from)?;
        }
        Ok(())
    }

    /// Copies a region to the host. It reports no panic, so the caller must handle the taints.
    ///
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
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, and
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the buffer is another device's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut values = queue.zeros::<u32>(4)?;
    /// queue.write(values.view_mut(2..)?, &[7, 8])?;
    /// assert_eq!(queue.download(&values)?, [0, 0, 7, 8]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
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

    /// Overwrites a region with `data`, which has as many bytes.
    pub(super) fn write_region<T>(&self, to: RegionRef<'_>, data: &[T]) -> Result<()> {
        if to.bytes() == 0 {
            return Ok(());
        }
        let queued = self.core().submit(&[to.overwriting()], Work::Write(to.bytes()), |stream| {
            // SAFETY: the callers give equal lengths, and the copy ends before this call does.
            unsafe { stream.write(data.as_ptr().cast(), to.span(), to.bytes()) }
        });
        self.finish_transfer(queued)
    }

    /// Waits for a copy, even after an error, because the driver may hold the host's memory by
    /// then.
    fn finish_transfer(&self, queued: Result<()>) -> Result<()> {
        queued.and(self.core().finish())
    }

    /// Copies from a buffer on this device to one of the same length on any other.
    ///
    /// Between CUDA devices, and with peer access, the copy is queued on `to_queue`. Otherwise it
    /// is a [`read`](Self::read) on this queue and a [`write`](Self::write) on `to_queue`, which
    /// block.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, and
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if a buffer is not on its queue's device. A
    /// copy that blocks also has the errors of `read`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let other = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (from, mut to) = (queue.upload(&[1, 2, 3])?, other.zeros::<i32>(3)?);
    /// queue.copy_across(&from, &other, &mut to)?;
    /// assert_eq!(other.download(&to)?, [1, 2, 3]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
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
            let is_direct = target.spans(source);
            if !is_direct {
                // This reports poison anywhere in the source once, before any part is written.
                self.core().wait_to_read(from.region(false))?;
            }
            let copy = |from: View<'_, T>, to: View<'_, T>| {
                if is_direct {
                    to_queue.copy_regions(from.reading(), to.writing())
                } else {
                    self.copy_through_host(from, to_queue, to)
                }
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
        for start in (0..from.len()).step_by(step) {
            let part = start..from.len().min(start.saturating_add(step));
            let (from, to) = (from.view(part.clone())?, to.view(part)?.writing());
            to_queue.write_region(to, &self.download(from)?)?;
            // Any poison has been reported to this thread, but others must still find it in the
            // copy.
            to.inherit_taints(from.reading());
        }
        Ok(())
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
