//! Borrowed ranges of a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use dx_std::{DxData, Pod};

use crate::driver::MAX_ALIGNMENT;
use crate::error::fail;
use crate::memory::allocation::{Allocation, RegionRef};
use crate::{AsElements, AsElementsMut, Buffer, Device, Operation, Result, RowsMut};

/// A range of a [`Buffer`] to read, as `&[T]` is of a `Vec<T>`.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let buffer = queue.upload(&[1, 2, 3, 4])?;
/// let middle = buffer.view(1..)?.view(..2)?;
/// assert_eq!(queue.download(middle)?, [2, 3]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    device: &'a Device,
    allocation: &'a Allocation,
    /// In bytes.
    offset: usize,
    len: usize,
    element: PhantomData<T>,
}

/// A range of a [`Buffer`] to write, as `&mut [T]` is of a `Vec<T>`.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut buffer = queue.zeros::<u8>(4)?;
/// let mut end = buffer.view_mut(2..)?;
/// queue.fill(&mut end, 1)?;
/// queue.fill(end.view_mut(1..)?, 2)?;
/// assert_eq!(queue.download(&buffer)?, [0, 0, 1, 2]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Errors
///
/// Its methods give `InvalidArgument` for a range or a midpoint that does not lie within it.
pub struct ViewMut<'a, T>(pub(super) View<'a, T>);

impl<'a, T: DxData> View<'a, T> {
    pub(super) fn new(
        device: &'a Device,
        allocation: &'a Allocation,
        offset: usize,
        len: usize,
    ) -> Self {
        Self { device, allocation, offset, len, element: PhantomData }
    }

    pub(super) fn reading(self) -> RegionRef<'a> {
        let Self { allocation, offset, .. } = self;
        RegionRef::new(allocation, offset, offset + self.bytes(), false)
    }

    /// The caller must hold it mutably.
    pub(super) fn writing(self) -> RegionRef<'a> {
        RegionRef { writes: true, ..self.reading() }
    }

    pub(super) fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A range of it.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the range does not lie within it.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (range, len) = (bounded(range, self.len), self.len);
        if range.start > range.end || range.end > len {
            let refuse = || fail!(InvalidArgument, "{range:?} is not a range of {len} elements");
            return Operation::View.run(refuse);
        }
        Ok(Self { offset: self.offset + range.start * size_of::<T>(), len: range.len(), ..*self })
    }

    /// The device that it is on.
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// Whether it starts on a multiple of `bytes`. Any but a power of two up to 128 gives `false`.
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT && self.offset.is_multiple_of(bytes)
    }
}

// A write through another type could leave an invalid value in any `T` but plain data.
impl<'a, T: Pod> View<'a, T> {
    /// The same bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless the bytes are aligned for `U`, and are a whole number of them.
    ///
    /// # Safety
    ///
    /// No byte that was last written as padding may be read as part of a number.
    pub unsafe fn cast<U: Pod>(self) -> Result<View<'a, U>> {
        let (bytes, size, align) = (self.bytes(), size_of::<U>(), align_of::<U>());
        let Self { device, allocation, offset, .. } = self;
        if bytes == 0 {
            return Ok(View::new(device, allocation, 0, 0));
        }
        if !bytes.is_multiple_of(size) || !self.is_aligned_to(align) {
            return Operation::View.run(|| fail!(
                InvalidArgument,
                "{bytes} bytes at offset {offset} are no array of `{}`, which has size {size} and \
                 alignment {align}; take a view that is",
                std::any::type_name::<U>()
            ));
        }
        Ok(View::new(device, allocation, offset, bytes / size))
    }
}

/// The range with its open ends at 0 and `len`. A bound that overflows saturates, and so is refused
/// as past the end.
pub(super) fn bounded(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

impl<'a, T: DxData> ViewMut<'a, T> {
    /// [`view_mut`](Self::view_mut), but it consumes this view and keeps its lifetime.
    pub fn into_view_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.view(range).map(Self)
    }

    /// The device that it is on.
    pub fn device(&self) -> &'a Device {
        self.0.device()
    }

    /// As [`View::is_aligned_to`].
    pub fn is_aligned_to(&self, bytes: usize) -> bool {
        self.0.is_aligned_to(bytes)
    }

    /// [`split_at_mut`](Self::split_at_mut), but it consumes this view and keeps its lifetime.
    pub fn into_split_at_mut(self, mid: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.view(..mid)?), Self(self.0.view(mid..)?)))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// A range of it, to read.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.0.view(range)
    }

    /// A range of it, to write.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view(range).map(ViewMut)
    }

    /// The elements before `mid` and the rest, both to write.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        ViewMut(self.0).into_split_at_mut(mid)
    }

    /// The view as an image with rows of `width` elements, for a `Split2` parameter.
    pub fn rows_mut(&mut self, width: usize) -> RowsMut<'_, T> {
        RowsMut::new(ViewMut(self.0), width)
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// As [`View::cast`].
    ///
    /// # Errors
    ///
    /// Those of [`View::cast`].
    ///
    /// # Safety
    ///
    /// The condition of [`View::cast`] must hold for as long as the buffer lives.
    pub unsafe fn cast<U: Pod>(self) -> Result<ViewMut<'a, U>> {
        // SAFETY: passed on from the caller.
        unsafe { self.0.cast() }.map(ViewMut)
    }
}

impl<T> View<'_, T> {
    fn range(&self) -> Range<usize> {
        let start = self.offset / size_of::<T>().max(1);
        start..start + self.len
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.range()).finish()
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewMut").field(&self.0.range()).finish()
    }
}

/// Device memory to read: a reference to a buffer, or a view. The trait is sealed.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// fn first(queue: &Queue, data: impl dx_runtime::AsView<u32>) -> dx_runtime::Result<u32> {
///     Ok(queue.download(data.to_view().view(..1)?)?[0])
/// }
///
/// let buffer = queue.upload(&[5u32, 6])?;
/// assert_eq!([first(&queue, &buffer)?, first(&queue, buffer.view(1..)?)?], [5, 6]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory of `{T}` to read",
    note = "pass `&buffer` or a view",
    note = "if it is a `Result`, as `view` and `view_mut` give, add a `?`"
)]
pub trait AsView<T>: AsElements<T> + Sealed<T> {
    /// All of it as a view.
    fn to_view(&self) -> View<'_, T> {
        self.__view()
    }
}

/// Device memory to write: `&mut buffer`, or a [`ViewMut`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory of `{T}` to write",
    note = "pass `&mut buffer` or a `ViewMut`",
    note = "if it is a `Result`, as `view` and `view_mut` give, add a `?`"
)]
pub trait AsViewMut<T>: AsView<T> + AsElementsMut<T> + SealedMut {
    /// All of it as a view to write.
    fn to_view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.__view())
    }
}

pub trait SealedMut {}

pub trait Sealed<T> {
    #[doc(hidden)]
    fn __view(&self) -> View<'_, T>;
}

/// Calls `$each!` with the types that give read access. A tuple does not reborrow what it holds,
/// so references to references are among them.
macro_rules! readers {
    ($each:ident) => {
        $each!(
            &Buffer<T>,
            &&Buffer<T>,
            &&mut Buffer<T>,
            View<'_, T>,
            &View<'_, T>,
            &ViewMut<'_, T>
        );
        $crate::api::view::writers!($each);
    };
}

/// Calls `$each!` with the types that give write access.
macro_rules! writers {
    ($each:ident) => {
        $each!(&mut Buffer<T>, &mut &mut Buffer<T>, ViewMut<'_, T>, &mut ViewMut<'_, T>);
    };
}
pub(crate) use {readers, writers};

macro_rules! as_view {
    ($($type:ty),*) => {$(
        impl<T: DxData> AsView<T> for $type {}
        impl<T: DxData> Sealed<T> for $type {
            #[inline]
            fn __view(&self) -> View<'_, T> {
                self.as_view()
            }
        }
    )*};
}

macro_rules! as_view_mut {
    ($($type:ty),*) => {$(
        impl<T: DxData> AsViewMut<T> for $type {}
        impl<T: DxData> SealedMut for $type {}
    )*};
}

impl<T: DxData> View<'_, T> {
    pub(super) fn as_view(&self) -> View<'_, T> {
        *self
    }
}

impl<T: DxData> ViewMut<'_, T> {
    pub(super) fn as_view(&self) -> View<'_, T> {
        self.0
    }
}

readers!(as_view);
writers!(as_view_mut);
