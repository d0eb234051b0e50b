//! `reduce`, `sum` and `dot`: a launch for each level, until one total is left.

use dx_runtime::{AsView, AsViewMut, Launch, Pod, Result, View, ViewMut};
use dx_std::math::Real;

use super::destination::Sealed;
use super::{Destination, Primitives, Scratch, Target, expect_len};
use crate::kernels::dot::{self, dot_chunks, dot_tiles};
use crate::kernels::reduce::JobArgs;
use crate::kernels::tile::{self, THREADS};
use crate::operator::Kernels;
use crate::{Compiled, Number};

impl Target<'_> {
    pub(super) fn uses_tiles<T>(&self) -> bool {
        self.plan.gpu && tile::fits::<T>()
    }

    /// The size of a tile or chunk: how many values one launch reduces to one total.
    pub(super) fn span<T>(&self) -> usize {
        if self.uses_tiles::<T>() { tile::size(tile::rows_for::<T>()) } else { self.plan.chunk }
    }

    /// The scratch elements that hold the partial totals of every level of a reduction of `len`
    /// values, with each level [`aligned`].
    pub(super) fn spare_len<T>(&self, mut len: usize) -> usize {
        let mut spare = 0;
        while len > 1 {
            len = len.div_ceil(self.span::<T>());
            spare += aligned(len);
        }
        spare
    }

    /// Sets each of `totals` to the reduction of one tile or chunk of `x`.
    pub(super) fn totals<T: Pod, S: Pod>(
        &mut self,
        kernels: &Kernels<T, S>,
        x: View<'_, T>,
        totals: ViewMut<'_, T>,
    ) -> Result<()> {
        let (count, job) = (totals.len(), JobArgs { x, totals });
        if self.uses_tiles::<T>() {
            self.launch(Launch::new(count, THREADS), kernels.reduce_tiles, (job, kernels.state))
        } else {
            let arguments = (job, self.plan.chunk, kernels.state);
            self.launch(self.plan.chunks(count), kernels.reduce_chunks, arguments)
        }
    }

    /// `spare` must have [`spare_len`](Self::spare_len) elements.
    fn reduce<T: Pod, O: Compiled<T>>(
        &mut self,
        x: View<'_, T>,
        out: ViewMut<'_, T>,
        spare: ViewMut<'_, T>,
    ) -> Result<()> {
        // SAFETY: the element is `T` itself, or both are numbers of one size.
        unsafe { self.reduce_levels(&O::__kernels(), x.cast()?, out.cast()?, spare.cast()?) }
    }

    fn reduce_levels<T: Pod, S: Pod>(
        &mut self,
        kernels: &Kernels<T, S>,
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
        self.reduce_levels(kernels, totals.view(..count)?, out, spare)
    }

    fn dot<T: Real + Number>(
        &mut self,
        [x, y]: [View<'_, T>; 2],
        out: ViewMut<'_, T>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        expect_len("dot", "y", y.len(), x.len())?;
        let span = if self.plan.gpu { tile::size(dot::ROWS) } else { self.plan.chunk };
        let count = x.len().div_ceil(span);
        let (mut totals, spare) = scratch.arrays(self.queue, count, self.spare_len::<T>(count))?;
        if self.plan.gpu {
            self.launch(Launch::new(count, THREADS), dot_tiles::<T>, (x, y, &mut totals))?;
        } else {
            self.launch(self.plan.chunks(count), dot_chunks::<T>, (x, y, &mut totals, span))?;
        }
        self.reduce::<T, T::__Sum>(totals.view(..)?, out, spare)
    }
}

/// Rounds `len` up, so that an array which follows one of that length starts on a multiple of 16
/// bytes for any element type.
pub(super) fn aligned(len: usize) -> usize {
    len.next_multiple_of(16)
}

impl Primitives {
    /// The sum of the elements. Integers wrap, and floats take [`reduce`](Self::reduce)'s order.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn sum<T: Number>(&mut self, x: impl AsView<T>) -> Result<T> {
        self.reduce(x, T::__Sum::default())
    }

    /// Combines all the elements, or gives the operator's identity if there are none.
    ///
    /// The reduction is pairwise: neighbours are combined in pairs, then neighbouring pairs, and so
    /// on. One that is left over at the end of a round goes on to the next as it is.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn reduce<T: Pod, O: Compiled<T>>(&mut self, x: impl AsView<T>, _operator: O) -> Result<T> {
        let ((mut on, workspace), x) = (self.0.__parts()?, x.to_view());
        let (spare, mut out) =
            workspace.partials.arrays(on.queue, on.spare_len::<T>(x.len()), 1)?;
        on.reduce::<T, O>(x, out.view_mut(..)?, spare)?;
        on.download_one(&out)
    }

    /// The [`sum`](Self::sum) of the rounded products of the elements.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `y` differ in length, and those of [every
    /// primitive](Primitives#errors).
    pub fn dot<T: Real + Number>(&mut self, x: impl AsView<T>, y: impl AsView<T>) -> Result<T> {
        let (mut on, workspace) = self.0.__parts()?;
        let mut out = workspace.secondary.array(on.queue, 1)?;
        on.dot([x.to_view(), y.to_view()], out.view_mut(..)?, &mut workspace.partials)?;
        on.download_one(&out)
    }
}

impl<D: Destination> Primitives<D> {
    /// [`reduce`](Primitives::reduce) to one element on the device, without waiting.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `out` has one element, and those of [every
    /// primitive](Primitives#errors).
    pub fn reduce_into<T: Pod, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let ((mut on, workspace), x, out) = (self.0.__parts()?, x.to_view(), out.to_view_mut());
        expect_len("reduce_into", "out", out.len(), 1)?;
        let spare = workspace.partials.array(on.queue, on.spare_len::<T>(x.len()))?;
        on.reduce::<T, O>(x, out, spare)
    }

    /// [`dot`](Primitives::dot) to one element on the device, without waiting.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `x` and `y` have one length and `out` has one element, and those of
    /// [every primitive](Primitives#errors).
    pub fn dot_into<T: Real + Number>(
        &mut self,
        x: impl AsView<T>,
        y: impl AsView<T>,
        mut out: impl AsViewMut<T>,
    ) -> Result<()> {
        let ((mut on, workspace), out) = (self.0.__parts()?, out.to_view_mut());
        expect_len("dot_into", "out", out.len(), 1)?;
        on.dot([x.to_view(), y.to_view()], out, &mut workspace.partials)
    }
}
