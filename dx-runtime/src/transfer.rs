//! Making buffers and moving their data.

use dx_std::Pod;

use crate::buffer::Allocation;
use crate::error::fail;
use crate::view::{AsView, AsViewMut};
use crate::{Buffer, Queue, Result, View};

impl Queue {
    /// A new buffer that holds a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unwritten(self.device(), data.len())?;
        self.write(&mut buffer, data)
            .map_err(|error| self.device().not_allocated(error, size_of_val(data)))?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::<T>::unwritten(self.device(), len)?;
        let all = buffer.as_view();
        if all.bytes() != 0 {
            let _turn = self.order([all.allocation()])?;
            // SAFETY: the span is the new buffer's.
            unsafe { self.stream().clear(all.span(), all.bytes()) }
                .map_err(|error| self.device().not_allocated(error, all.bytes()))?;
        }
        Ok(buffer)
    }

    /// Waits as [`wait`](Self::wait) does, and returns a copy of a buffer or view.
    pub fn download<T: Pod>(&self, from: impl AsView<T>) -> Result<Vec<T>> {
        let from = from.__view();
        let mut data = Vec::<T>::new();
        if data.try_reserve_exact(from.len()).is_err() {
            fail!(
                OutOfMemory,
                "the host has no room for {} bytes; download in parts",
                from.bytes()
            );
        }
        // SAFETY: there is room for the elements, and any bits make a `Pod`.
        unsafe {
            self.read_raw(from, data.as_mut_ptr())?;
            data.set_len(from.len());
        }
        Ok(data)
    }

    /// [`download`](Self::download) into a slice of the same length.
    pub fn read<T: Pod>(&self, from: impl AsView<T>, to: &mut [T]) -> Result<()> {
        let from = from.__view();
        same_length(from.len(), to.len())?;
        // SAFETY: the slice has room, and any bits make a `Pod`.
        unsafe { self.read_raw(from, to.as_mut_ptr()) }
    }

    /// # Safety
    ///
    /// `to` must have room for the view.
    unsafe fn read_raw<T: Pod>(&self, from: View<'_, T>, to: *mut T) -> Result<()> {
        self.prepare(&[from.allocation()]).map(drop)?;
        self.wait()?;
        if from.bytes() != 0 {
            // SAFETY: passed on from the caller; a view lies inside its buffer.
            unsafe { self.stream().read(from.span(), to.cast(), from.bytes()) }?;
        }
        Ok(())
    }

    /// Copies `data` into a buffer or view of the same length, after the work given so far.
    pub fn write<T: Pod>(&self, to: impl AsViewMut<T>, data: &[T]) -> Result<()> {
        let to = to.__view();
        same_length(data.len(), to.len())?;
        self.write_view(to, data)
    }

    fn write_view<T: Pod>(&self, to: View<'_, T>, data: &[T]) -> Result<()> {
        self.prepare(&[to.allocation()]).map(drop)?;
        if to.bytes() != 0 {
            // SAFETY: the callers give equal lengths, and hold the view mutably.
            unsafe { self.stream().write(data.as_ptr().cast(), to.span(), to.bytes()) }?;
        }
        Ok(())
    }

    /// Queues a copy between two buffers or views of the same length on this device.
    pub fn copy<T: Pod>(&self, from: impl AsView<T>, to: impl AsViewMut<T>) -> Result<()> {
        let (from, to) = (from.__view(), to.__view());
        same_length(from.len(), to.len())?;
        self.copy_view(from, to)
    }

    fn copy_view<T: Pod>(&self, from: View<'_, T>, to: View<'_, T>) -> Result<()> {
        let _turn = self.prepare(&[from.allocation(), to.allocation()])?;
        if to.bytes() != 0 {
            // SAFETY: the callers give equal lengths, and hold `to` mutably, apart from `from`.
            unsafe { self.stream().copy(from.span(), to.span(), to.bytes()) }?;
        }
        Ok(())
    }

    /// Sets every element of a buffer or view to `value`, after the work given so far.
    pub fn fill<T: Pod>(&self, to: impl AsViewMut<T>, value: T) -> Result<()> {
        let to = to.__view();
        // An element may have any size, so write a few and double them.
        let mut done = to.len().min((4096 / size_of::<T>().max(1)).max(1));
        self.write_view(to.view(..done)?, &vec![value; done])?;
        while done < to.len() {
            let more = done.min(to.len() - done);
            self.copy_view(to.view(..more)?, to.view(done..done + more)?)?;
            done += more;
        }
        Ok(())
    }

    pub(crate) fn prepare(
        &self,
        buffers: &[&Allocation],
    ) -> Result<Option<std::sync::MutexGuard<'_, ()>>> {
        buffers.iter().try_for_each(|buffer| self.check_owner(buffer))?;
        self.order(buffers.iter().copied())
    }
}

fn same_length(from: usize, to: usize) -> Result<()> {
    if from != to {
        fail!(
            InvalidArgument,
            "cannot copy {from} elements to {to}; take a view of the longer side"
        );
    }
    Ok(())
}
