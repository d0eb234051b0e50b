//! The elements of an array along one axis.

use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use dx_abi::Kind;

use super::slice::check_bounds;
use super::{Division, Rows};
use crate::together::{Fingerprint, Output, checked_zip};
use crate::{index, target, warp};

/// The elements of an [`NdSplit`](super::NdSplit) along one axis, which need not be adjacent.
///
/// A `Row<T>` belongs to one thread, which may index it. A `Row<T, WarpRows>` or a
/// `Row<T, BlockRows>` is shared out as a [`Split`](crate::Split) is: thread `t` of the warp or the
/// block gets elements `t`, `t + threads` and so on. Iterating over either gives this thread's
/// `(index, &mut element)` pairs. Each [`Division`] has an example.
///
/// # Panics
///
/// Indexing panics if the index is out of bounds.
pub struct Row<'a, T, D = Rows> {
    data: *mut T,
    len: usize,
    stride: usize,
    borrow: PhantomData<(&'a mut [T], D)>,
}

/// The iterator over one thread's part of a [`Row`].
pub struct RowIter<'a, T> {
    row: Row<'a, T>,
    next: usize,
    step: usize,
    fingerprint: Fingerprint,
}

impl<T, D: Division> Row<'_, T, D> {
    /// # Safety
    ///
    /// There must be `len` elements from `data` on, `stride` apart, and they must belong to the
    /// thread, warp or block that `D` names.
    #[inline(always)]
    pub(super) unsafe fn new(data: *mut T, len: usize, stride: usize) -> Self {
        Self { data, len, stride, borrow: PhantomData }
    }

    /// The number of elements in the whole row.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the whole row is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The indices of this thread's elements.
    #[inline(always)]
    pub fn indices(&self) -> impl Iterator<Item = usize> + use<T, D> {
        let ((mut next, step), len) = (own_share::<D>(), self.len);
        core::iter::from_fn(move || take_index(&mut next, step, len))
    }

    /// This thread's `(index, &mut element)` pairs, for one of several passes over the row.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> RowIter<'_, T> {
        Row::<T, D> { borrow: PhantomData, ..*self }.into_iter()
    }

    /// Sets this thread's elements. For a row of one element, that is how a warp or a block gives a
    /// single result.
    #[inline(always)]
    pub fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for (_, element) in self.iter_mut() {
            *element = value;
        }
    }

    #[inline(always)]
    fn element(&self, index: usize) -> *mut T {
        super::along(self.data, index, self.stride)
    }
}

impl<T: Copy> Row<'_, T> {
    /// All the elements.
    ///
    /// # Panics
    ///
    /// If the row does not have `LEN` of them.
    #[inline(always)]
    #[track_caller]
    pub fn get<const LEN: usize>(&self) -> [T; LEN] {
        assert!(self.len == LEN, "the row and the array differ in length");
        // SAFETY: each index is in range, and the row is this thread's.
        core::array::from_fn(|index| unsafe { self.element(index).read() })
    }

    /// Sets all the elements.
    ///
    /// # Panics
    ///
    /// If the row does not have `LEN` of them.
    #[inline(always)]
    #[track_caller]
    pub fn set<const LEN: usize>(&mut self, values: [T; LEN]) {
        assert!(self.len == LEN, "the row and the array differ in length");
        for (index, &value) in values.iter().enumerate() {
            // SAFETY: the index is in range, and the row is this thread's.
            unsafe { self.element(index).write(value) }
        }
    }
}

/// The index of this thread's first element in a row, and the step to its next.
#[inline(always)]
fn own_share<D: Division>() -> (usize, usize) {
    match D::__KIND {
        Kind::BlockRows => (index::number_in_block(), target::block_dim().count()),
        Kind::WarpRows => {
            // The last warp of a block may have fewer lanes.
            let before = warp::id().wrapping_mul(warp::SIZE);
            (warp::lane_id(), target::block_dim().count().wrapping_sub(before).min(warp::SIZE))
        }
        _ => (0, 1),
    }
}

#[inline(always)]
fn take_index(next: &mut usize, step: usize, len: usize) -> Option<usize> {
    let index = *next;
    if index >= len {
        return None;
    }
    // A length is below 2^63, so the sum cannot wrap.
    *next = index.wrapping_add(step);
    Some(index)
}

impl<T> Index<usize> for Row<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        check_bounds(index, self.len);
        // SAFETY: the index is in range, and the row is this thread's.
        unsafe { &*self.element(index) }
    }
}

impl<T> IndexMut<usize> for Row<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        check_bounds(index, self.len);
        // SAFETY: the index is in range, and the row is this thread's.
        unsafe { &mut *self.element(index) }
    }
}

impl<T, D: Division> Output for Row<'_, T, D> {
    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of_row(D::__KIND, self.len)
    }
}

impl<'a, T, D: Division> IntoIterator for Row<'a, T, D> {
    type Item = (usize, &'a mut T);
    type IntoIter = RowIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        let (next, step) = own_share::<D>();
        let Self { data, len, stride, .. } = self;
        let row = Row { data, len, stride, borrow: PhantomData };
        RowIter { row, next, step, fingerprint: self.fingerprint() }
    }
}

impl<'a, T> Iterator for RowIter<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = take_index(&mut self.next, self.step, self.row.len)?;
        // SAFETY: the index is in range, belongs to this thread and comes up once.
        Some((index, unsafe { super::exclusive(self.row.element(index)) }))
    }

    checked_zip!(|self| self.fingerprint);
}

impl<T> FusedIterator for RowIter<'_, T> {}
