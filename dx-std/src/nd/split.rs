//! An N-dimensional array divided among the threads of a launch.

use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::num::NonZero;

use dx_abi::{ArrayWindow, Kind, index_axes};

use super::walk::Walk;
use super::{BlockRows, Components, Division, Elements, Row, Rows, WarpRows, address_of};
use crate::dim::mad;
use crate::index::ThreadPosition;
use crate::split::Stride;
use crate::together::{Fingerprint, Output, checked_zip};
use crate::{target, warp};

/// An N-dimensional array, or a window of one, shared out so that each element belongs to one
/// thread.
///
/// Iterating yields this thread's `(index, &mut element)` pairs, in the coordinates of the whole
/// array. With another [`Division`] than [`Elements`] it yields `(index, row)` pairs, whose index
/// lacks the axis that the [`Row`] runs along.
///
/// The launch's x axis strides over the last axis of that index, y over the one before, and z over
/// the rest. Warps and blocks take rows in order of their numbers. So any launch covers the whole
/// array, and `Launch::auto()` gives each part an owner of its own. The launch offset plays no
/// part.
///
/// The host passes `&mut array`, an `NdViewMut` or an `NdWindow`.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn differences(u: NdSlice<i32, 2>, out: NdSplit<i32, 2>) {
///     for ([y, x], out) in out {
///         *out = u[[y, x + 1]] - u[[y, x - 1]];
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let u = queue.upload_nd([2, 4], &[0, 1, 4, 9, 0, 2, 8, 18])?;
/// let mut out = queue.zeros_nd::<i32, 2>(u.shape())?;
/// queue.launch(Launch::auto(), differences, (&u, out.window_mut((.., 1..3))?))?;
/// assert_eq!(queue.download(&out)?, [0, 4, 8, 0, 0, 8, 16, 0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct NdSplit<'a, T, const N: usize, D = Elements>(NdSplitIter<'a, T, N, D>);

/// The iterator over one thread's part of an [`NdSplit`].
pub struct NdSplitIter<'a, T, const N: usize, D = Elements> {
    /// The window's first element.
    data: *mut T,
    /// The length of the last row, which is shorter than the others where `chunks_mut` has divided
    /// a buffer unevenly.
    last_row_len: usize,
    window: ArrayWindow<N>,
    walk: Walk,
    borrow: PhantomData<(&'a mut [T], D)>,
}

impl<'a, T, const N: usize, D: Division> NdSplit<'a, T, N, D> {
    /// With `once`, the caller knows that the thread has exactly one part.
    ///
    /// # Safety
    ///
    /// The window's elements must be distinct, start at `data`, and be this parameter's alone.
    /// `position` must be the running thread's.
    #[inline(always)]
    pub(crate) unsafe fn new(
        data: *mut T,
        last_row_len: usize,
        window: ArrayWindow<N>,
        position: ThreadPosition,
        once: bool,
    ) -> Self {
        let (first, last, count) = NdSplitIter::<T, N, D>::INDEX_AXES;
        let product = |end: usize| {
            let (mut product, mut axis) = (1usize, first);
            while axis < end {
                product = product.wrapping_mul(window.extent[axis]);
                axis += 1;
            }
            product
        };
        let stride = |(first, step), end| Stride::new(first, step, end, once);
        let unused = stride((0, 1), 1);
        let axes = match (D::__KIND, count) {
            (Kind::WarpRows, _) => [stride(along_warps(), product(last + 1)), unused, unused],
            (Kind::BlockRows, _) => [stride(along_blocks(), product(last + 1)), unused, unused],
            (_, 1) => [stride(position.along_line(), window.extent[last]), unused, unused],
            (_, 2) => [
                stride(position.along_columns(), window.extent[last]),
                stride(position.along_rows(), window.extent[first]),
                unused,
            ],
            _ => [
                stride(position.along_columns(), window.extent[last]),
                stride(position.along(|dim| dim.y), window.extent[last.saturating_sub(1)]),
                stride(position.along(|dim| dim.z), product(last.saturating_sub(1))),
            ],
        };
        #[cfg(not(target_arch = "nvptx64"))]
        if once && count >= 2 {
            let x = window.start[last].wrapping_add(axes[0].next);
            // SAFETY: the CPU backend sets `once` only for a thread that is clear of the border.
            unsafe { target::assume_inside(x, window.layout.shape[last]) };
        }
        let walk = Walk::new(axes, once);
        Self(NdSplitIter { data, last_row_len, window, walk, borrow: PhantomData })
    }

    /// The length of each axis of the whole array.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.0.window.layout.shape
    }
}

/// The number of this thread's block in the launch, and the number of blocks.
#[inline(always)]
fn along_blocks() -> (usize, usize) {
    let grid = target::grid_dim();
    (target::block_idx().number_in(grid), grid.count())
}

/// The number of this thread's warp in the launch, and the number of warps.
#[inline(always)]
fn along_warps() -> (usize, usize) {
    let (block, blocks) = along_blocks();
    let warps = target::block_dim().count().div_ceil(warp::SIZE);
    (mad(block, warps, warp::id()), blocks.wrapping_mul(warps))
}

impl<'a, T, const N: usize, D: Division> NdSplitIter<'a, T, N, D> {
    /// The first and the last of the axes that a part's index has, and how many those are.
    const INDEX_AXES: (usize, usize, usize) = {
        let axes = index_axes(D::__KIND, N);
        (axes.start, axes.end - 1, axes.end - axes.start)
    };

    /// How many axes of the launch the parts are spread over.
    const LAUNCH_AXES: usize = match (D::__KIND, Self::INDEX_AXES.2) {
        (Kind::WarpRows | Kind::BlockRows, _) => 1,
        (_, count @ ..3) => count,
        _ => 3,
    };

    /// The next part's first element, and that element's index in the whole array.
    #[inline(always)]
    fn next_part(&mut self) -> Option<([usize; N], *mut T)> {
        let position = self.walk.take(Self::LAUNCH_AXES)?;
        let (first, mut axis, _) = Self::INDEX_AXES;
        let mut local = [0; N];
        // Each axis of the launch maps to one axis of the array, innermost first. The launch's last
        // axis covers all that remain, so its position is unflattened by division.
        let mut launch_axis = 0;
        while launch_axis + 1 < Self::LAUNCH_AXES {
            local[axis] = position[launch_axis];
            (axis, launch_axis) = (axis - 1, launch_axis + 1);
        }
        let mut rest = position[launch_axis];
        while axis > first {
            // SAFETY: a window that has a part has no empty axis among those that index it.
            let extent = unsafe { NonZero::new_unchecked(self.window.extent[axis]) };
            (local[axis], rest) = (rest % extent, rest / extent);
            axis -= 1;
        }
        local[first] = rest;

        let element = address_of(self.data, local, self.window.layout.strides);
        let (mut index, mut axis) = (local, 0);
        while axis < N {
            index[axis] = index[axis].wrapping_add(self.window.start[axis]);
            axis += 1;
        }
        Some((index, element))
    }

    /// The next row and its index, which has `M = N - 1` axes.
    #[inline(always)]
    fn next_row<const M: usize, Owner: Division>(
        &mut self,
    ) -> Option<([usize; M], Row<'a, T, Owner>)> {
        let (index, data) = self.next_part()?;
        let (first, ..) = Self::INDEX_AXES;
        let along = if first == 0 { M } else { 0 };
        let layout = &self.window.layout;
        let is_last_chunk = N == 2 && first == 0 && index[0].wrapping_add(1) == layout.shape[0];
        let len = if is_last_chunk { self.last_row_len } else { layout.shape[along] };
        // SAFETY: a window holds whole rows, and this one belongs to this owner and comes up once.
        let row = unsafe { Row::new(data, len, layout.strides[along]) };
        Some((core::array::from_fn(|axis| index[first + axis]), row))
    }

    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        let (first, last, _) = Self::INDEX_AXES;
        Fingerprint::of_parts(D::__KIND, &self.window.extent[first..last + 1])
    }
}

impl<T, const N: usize, D: Division> Output for NdSplit<'_, T, N, D> {
    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }
}

impl<'a, T, const N: usize, D> IntoIterator for NdSplit<'a, T, N, D>
where
    NdSplitIter<'a, T, N, D>: Iterator,
{
    type Item = <Self::IntoIter as Iterator>::Item;
    type IntoIter = NdSplitIter<'a, T, N, D>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0
    }
}

impl<'a, T, const N: usize> Iterator for NdSplitIter<'a, T, N> {
    type Item = ([usize; N], &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (index, element) = self.next_part()?;
        // SAFETY: the element is in the window, belongs to this thread and comes up once.
        Some((index, unsafe { super::exclusive(element) }))
    }

    checked_zip!(|self| self.fingerprint());
}

/// Stable Rust cannot write `[usize; N - 1]`, so each number of axes has its own `impl`.
macro_rules! rows {
    ($division:ident of $owner:ident) => {
        rows!($division of $owner: 2 1, 3 2, 4 3, 5 4, 6 5);
    };
    ($division:ident of $owner:ident: $($axes:literal $index_axes:literal),*) => {$(
        impl<'a, T> Iterator for NdSplitIter<'a, T, $axes, $division> {
            type Item = ([usize; $index_axes], Row<'a, T, $owner>);

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                self.next_row()
            }

            checked_zip!(|self| self.fingerprint());
        }
    )*};
}

rows!(Components of Rows);
rows!(Rows of Rows);
rows!(WarpRows of WarpRows);
rows!(BlockRows of BlockRows);

impl<T, const N: usize, D> FusedIterator for NdSplitIter<'_, T, N, D> where Self: Iterator {}
