//! The part of an array that a launch writes.

use std::fmt;

use dx_abi::{ArrayLayout, ArrayWindow, Kind, index_axes};
use dx_std::DxData;

use super::{NdRanges, NdView};
use crate::error::fail;
use crate::{Buffer, Operation, Result, View, ViewMut};

/// A box within an array, as the argument for an `NdSplit` parameter.
///
/// A kernel writes only the box, but sees the indices and the shape of the whole array, so it can
/// use them on its inputs too. A [slice](crate::NdBuffer::slice_mut) has indices of its own
/// instead.
///
/// The launch fails if the window cuts the rows that its `NdSplit` is divided into.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn own_index(out: NdSplit<usize, 1>) {
///     for ([i], out) in out {
///         *out = i;
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut line = queue.zeros_nd::<usize, 1>([5])?;
/// queue.launch(Launch::auto(), own_index, (line.window_mut((3..,))?,))?;
/// assert_eq!(queue.download(&line)?, [0, 0, 0, 3, 4]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[must_use]
pub struct NdWindow<'a, T, const N: usize> {
    /// From the box's first element to its last.
    pub(super) hull: View<'a, T>,
    pub(super) window: ArrayWindow<N>,
    /// It is less than the length of the last axis only for the chunks of a buffer.
    pub(super) last_row_len: usize,
}

impl<'a, T: DxData, const N: usize> NdWindow<'a, T, N> {
    pub(super) fn whole(view: NdView<'a, T, N>) -> Self {
        let NdView { hull, layout } = view;
        let window = ArrayWindow { layout, start: [0; N], extent: layout.shape };
        Self { hull, window, last_row_len: layout.shape[N - 1] }
    }

    pub(super) fn new(view: NdView<'a, T, N>, ranges: impl NdRanges<N>) -> Result<Self> {
        let ranges = ranges.__bounded(view.shape());
        let start = ranges.each_ref().map(|range| range.start);
        let part = view.slice(ranges)?;
        let window = ArrayWindow { layout: view.layout, start, extent: part.shape() };
        Ok(Self { hull: part.hull, window, ..Self::whole(view) })
    }

    /// Fails with the reason if an `NdSplit` of this kind cannot take the window.
    #[inline]
    pub(super) fn check(&self, kind: Kind) -> Result<(), String> {
        let ArrayWindow { layout: ArrayLayout { shape, .. }, extent, .. } = self.window;
        let indexed = index_axes(kind, N);
        if let Some(axis) = (0..N).find(|it| !indexed.contains(it) && extent[*it] != shape[*it]) {
            return Err(format!(
                "the kernel takes whole rows along axis {axis}, and the window has {} of that \
                 axis's {} elements; take a slice along that axis first",
                extent[axis], shape[axis]
            ));
        }
        if self.last_row_len != shape[N - 1] && indexed.end == N {
            return Err(format!(
                "the last chunk has {} elements and not {}, which only `Rows`, `WarpRows` and \
                 `BlockRows` allow",
                self.last_row_len,
                shape[N - 1]
            ));
        }
        Ok(())
    }
}

impl<'a, T: DxData> ViewMut<'a, T> {
    /// As [`Buffer::chunks_mut`], but it consumes the view and keeps its lifetime.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `len` is 0.
    pub fn chunks_mut(self, len: usize) -> Result<NdWindow<'a, T, 2>> {
        if len == 0 || len > isize::MAX as usize {
            return Operation::View.run(|| {
                fail!(InvalidArgument, "a chunk has from 1 to 2^63 - 1 elements, not {len}")
            });
        }
        let layout = ArrayLayout { shape: [self.len().div_ceil(len), len], strides: [len, 1] };
        let window = ArrayWindow { layout, start: [0; 2], extent: layout.shape };
        let last_row_len = match self.len() % len {
            0 => len,
            rest => rest,
        };
        Ok(NdWindow { hull: self.0, window, last_row_len })
    }
}

impl<T: DxData> Buffer<T> {
    /// The buffer as rows of `len` elements, of which the last may be shorter. That is the argument
    /// for an `NdSplit<T, 2, _>` that gives a row to each thread, warp or block;
    /// [`Rows`](dx_std::nd::Rows) has an example.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `len` is 0.
    pub fn chunks_mut(&mut self, len: usize) -> Result<NdWindow<'_, T, 2>> {
        self.as_view_mut().chunks_mut(len)
    }
}

impl<T, const N: usize> fmt::Debug for NdWindow<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ArrayWindow { layout, start, extent } = self.window;
        let ranges: [_; N] = std::array::from_fn(|axis| start[axis]..start[axis] + extent[axis]);
        f.debug_struct("NdWindow").field("shape", &layout.shape).field("ranges", &ranges).finish()
    }
}
