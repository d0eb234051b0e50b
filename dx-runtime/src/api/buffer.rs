//! Device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use dx_std::DxData;

use super::view::{View, ViewMut};
use crate::driver::{ALIGNMENT, MAX_ALIGNMENT};
use crate::error::fail;
use crate::memory::allocation::{Allocation, RegionRef};
use crate::memory::value::Element;
use crate::{Device, Operation, Queue, Result, RowsMut};

/// An array in a device's memory, made by [`Queue::upload`] or [`Queue::zeros`].
///
/// It may be dropped while queued work still uses it. Its memory then goes to the device's pool,
/// from which a new buffer of about that size takes it.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut buffer = queue.upload(&[1, 2, 3])?;
/// queue.fill(buffer.view_mut(1..)?, 0)?;
/// assert_eq!(queue.download(&buffer)?, [1, 0, 0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct Buffer<T> {
    allocation: Allocation,
    device: Device,
    /// In bytes. Foreign memory need not start where an allocation would.
    offset: usize,
    len: usize,
    element: PhantomData<T>,
}

/// The bytes that `len` elements take, or `OutOfMemory` if no allocation can be so large.
pub(super) fn size_of_array<T>(len: usize) -> Result<usize> {
    const {
        assert!(
            align_of::<T>() <= MAX_ALIGNMENT,
            "a buffer's elements can be aligned to 128 bytes at most"
        )
    };
    let (size, limit) = (size_of::<T>(), isize::MAX as usize - 2 * ALIGNMENT);
    match len.checked_mul(size).filter(|&bytes| bytes.max(len) <= limit) {
        Some(bytes) => Ok(bytes),
        None => {
            fail!(OutOfMemory, "{len} elements of {size} bytes fit in no memory; allocate less")
        }
    }
}

impl<T: DxData> Buffer<T> {
    /// Allocates `len` elements. `write` initialises them, with work on `queue`.
    pub(super) fn new(
        queue: &Queue,
        len: usize,
        write: impl Fn(RegionRef<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (context, timeline) = (queue.device().context(), queue.core().timeline());
        let allocation = Operation::Allocate
            .run(|| Allocation::pooled(context, timeline, size_of_array::<T>(len)?, &write))?;
        Ok(Self::over(queue.device(), allocation, 0, len))
    }

    /// A buffer over the `len` elements that start `offset` bytes into an allocation.
    pub(super) fn over(device: &Device, allocation: Allocation, offset: usize, len: usize) -> Self {
        allocation.set_element(Element::of::<T>());
        Self { allocation, device: device.clone(), offset, len, element: PhantomData }
    }

    pub(super) fn as_view(&self) -> View<'_, T> {
        View::new(&self.device, &self.allocation, self.offset, self.len)
    }

    pub(super) fn as_view_mut(&mut self) -> ViewMut<'_, T> {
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

    /// Shortens it to `len` elements, if it has more. As a `Vec` does, it keeps its memory.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A range of the buffer, to read.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the range does not lie within it.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.as_view().view(range)
    }

    /// A range of the buffer, to write.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the range does not lie within it.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view(range).map(ViewMut)
    }

    /// The elements before `mid` and the rest, both to write.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut buffer = queue.upload(&[1, 2, 0, 0])?;
    /// let (left, right) = buffer.split_at_mut(2)?;
    /// queue.copy(left, right)?;
    /// assert_eq!(queue.download(&buffer)?, [1, 2, 1, 2]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `mid` is past its end.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        self.as_view_mut().into_split_at_mut(mid)
    }

    /// The buffer as an image with rows of `width` elements, for a `Split2` parameter. [`RowsMut`]
    /// has an example.
    pub fn rows_mut(&mut self, width: usize) -> RowsMut<'_, T> {
        RowsMut::new(self.as_view_mut(), width)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = &self.device;
        f.debug_struct("Buffer").field("len", &self.len).field("device", device).finish()
    }
}
