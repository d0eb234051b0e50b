//! `reduce`, `sum` and `dot`: a launch for each level, until one total is left.

use dx_runtime::{AsView, AsViewMut, Launch, Pod, Result, View, ViewMut};
use dx_std::math::Real;

use super::{Primitives, Target, expect_len};
use crate::kernels::dot::{self, dot_chunks, dot_tiles};
use crate::kernels::reduce::JobArgs;
use crate::kernels::tile::{self, THREADS};
use crate::operator::Kernels;
use crate::{Compiled, Number};

impl Target {
    pub(super) fn uses_tiles<T>(&self) -> bool {
        self.plan.gpu && tile::suits::<T>()
    }

    /// How many values have one total.
    pub(super) fn span<T>(&self) -> usize {
        if self.uses_tiles::<T>() { tile::size(tile::rows_for::<T>()) } else { self.plan.chunk }
    }

    /// The totals of all the levels above `len` values, with room to align each level.
    pub(super) fn spare<T>(&self, len: usize) -> usize {
        let above = |&len: &usize| (len > 1).then(|| len.div_ceil(self.span::<T>()));
        core::iter::successors(Some(len), above).skip(1).map(aligned).sum()
    }

    pub(super) fn totals<T: Pod>(
        &self,
        kernels: &Kernels<T>,
        x: View<'_, T>,
        totals: ViewMut<'_, T>,
    ) -> Result<()> {
        let (count, job) = (totals.len(), JobArgs { x, totals });
        if self.uses_tiles::<T>() {
            self.queue.launch(Launch::new(count, THREADS), kernels.reduce_tiles, (job,))
        } else {
            self.queue.launch(
                self.plan.chunks(count),
                kernels.reduce_chunks,
                (job, self.plan.chunk),
            )
        }
    }

    fn reduce<T: Pod>(
        &self,
        kernels: &Kernels<T>,
        x: View<'_, T>,
        out: ViewMut<'_, T>,
        mut spare: ViewMut<'_, T>,
    ) -> Result<()> {
        let count = x.len().div_ceil(self.span::<T>());
        if count <= 1 {
            return self.totals(kernels, x, out);
        }
        let (mut totals, spare) = spare.split_at_mut(aligned(count))?;
        self.totals(kernels, x, totals.view_mut(..count)?)?;
        self.reduce(kernels, totals.view(..count)?, out, spare)
    }
}

/// A length after which the next array starts on 16 bytes.
pub(super) fn aligned(len: usize) -> usize {
    len.next_multiple_of(16)
}

impl Primitives {
    /// The sum of the elements. Integers wrap, and floats take [`reduce`](Self::reduce)'s order.
    pub fn sum<T: Number>(&mut self, x: impl AsView<T>) -> Result<T> {
        self.reduce(x, T::__Sum::default())
    }

    /// Combines all the elements, or gives the operator's identity if there are none.
    ///
    /// Neighbours are combined in pairs, then neighbouring pairs, and so on. One that is left
    /// over at the end of a round goes on to the next as it is.
    pub fn reduce<T: Pod, O: Compiled<T>>(&mut self, x: impl AsView<T>, _operator: O) -> Result<T> {
        let (Self { on, partials, .. }, x) = (self, x.to_view());
        let (spare, mut out) = partials.arrays(&on.queue, on.spare::<T>(x.len()), 1)?;
        reduce::<T, O>(on, x, out.view_mut(..)?, spare)?;
        on.only(&out)
    }

    /// [`reduce`](Self::reduce) to one element on the device, without waiting.
    pub fn reduce_into<T: Pod, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let (Self { on, partials, .. }, x, out) = (self, x.to_view(), out.to_view_mut());
        expect_len("reduce_into", "out", out.len(), 1)?;
        reduce::<T, O>(on, x, out, partials.array(&on.queue, on.spare::<T>(x.len()))?)
    }

    /// The [`sum`](Self::sum) of the rounded products of the elements.
    pub fn dot<T: Real + Number>(&mut self, x: impl AsView<T>, y: impl AsView<T>) -> Result<T> {
        let (Self { on, partials, scanning, .. }, x, y) = (self, x.to_view(), y.to_view());
        expect_len("dot", "y", y.len(), x.len())?;
        let span = if on.plan.gpu { tile::size(dot::ROWS) } else { on.plan.chunk };
        let count = x.len().div_ceil(span);
        let mut totals = scanning.array::<T>(&on.queue, count)?;
        if on.plan.gpu {
            on.queue.launch(Launch::new(count, THREADS), dot_tiles::<T>, (x, y, &mut totals))?;
        } else {
            on.queue.launch(on.plan.chunks(count), dot_chunks::<T>, (x, y, &mut totals, span))?;
        }
        let (spare, mut out) = partials.arrays(&on.queue, on.spare::<T>(count), 1)?;
        reduce::<T, T::__Sum>(on, totals.view(..)?, out.view_mut(..)?, spare)?;
        on.only(&out)
    }
}

fn reduce<T: Pod, O: Compiled<T>>(
    on: &Target,
    x: View<'_, T>,
    out: ViewMut<'_, T>,
    spare: ViewMut<'_, T>,
) -> Result<()> {
    // SAFETY: the element is `T` itself, or both are integers.
    unsafe { on.reduce(&O::__kernels(), x.cast()?, out.cast()?, spare.cast()?) }
}
