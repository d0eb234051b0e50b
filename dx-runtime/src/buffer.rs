//! Device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Mutex;

use dx_std::Pod;

use crate::backend::{ALIGNMENT, Memory};
use crate::error::fail;
use crate::{Device, Queue, Result, RowsMut, View, ViewMut, lock};

/// What every OpenCL device aligns a buffer to.
pub(crate) const MAX_ALIGNMENT: usize = 128;

/// An array in a device's memory, made by [`Queue::upload`] or [`Queue::zeros`].
///
/// It may be dropped while queued work still uses it.
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

pub(crate) struct Allocation {
    pub memory: Box<dyn Memory>,
    /// Each queue waits for the one before it, so this one's work covers every earlier use.
    pub last_queue: Mutex<Option<Queue>>,
    pub device: Device,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(queue) = &*lock(&self.last_queue) {
            queue.stream().before_free();
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// The caller must write every element before the buffer gets out.
    pub(crate) fn unwritten(device: &Device, len: usize) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= MAX_ALIGNMENT,
                "a buffer's elements can be aligned to 128 bytes at most"
            )
        };
        let size = size_of::<T>();
        let most = isize::MAX as usize - ALIGNMENT;
        let Some(bytes) = len.checked_mul(size).filter(|&bytes| bytes.max(len) <= most) else {
            fail!(OutOfMemory, "{len} elements of {size} bytes fit in no memory; allocate less");
        };
        // An empty buffer gets memory too: drivers refuse a size of 0, and no slice may be null.
        let memory = device
            .0
            .driver
            .allocate(bytes.max(1))
            .map_err(|error| device.not_allocated(error, bytes))?;
        let allocation =
            Allocation { memory, last_queue: Mutex::new(None), device: device.clone() };
        Ok(Self { allocation, len, element: PhantomData })
    }

    pub(crate) fn as_view(&self) -> View<'_, T> {
        View::whole(&self.allocation, self.len)
    }

    fn as_view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.as_view())
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// A range of it, to read.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.as_view().view(range)
    }

    /// A range of it, to write.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view(range).map(ViewMut)
    }

    /// The elements before `mid` and the rest, both to write.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        self.as_view_mut().split(mid)
    }

    /// It as an image with rows of `width` elements, for a `Split2` parameter.
    pub fn rows_mut(&mut self, width: usize) -> RowsMut<'_, T> {
        RowsMut::new(self.as_view_mut(), width)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = &self.allocation.device;
        f.debug_struct("Buffer").field("len", &self.len).field("device", device).finish()
    }
}
