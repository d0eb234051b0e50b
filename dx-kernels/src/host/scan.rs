//! `inclusive_scan` and `exclusive_scan`.

use dx_runtime::{AsView, AsViewMut, Launch, Pod, Result, View, ViewMut};

use super::reduce::aligned;
use super::{Destination, Primitives, Scratch, Target, expect_len};
use crate::Compiled;
use crate::kernels::look_back::{self, Padded};
use crate::kernels::scan::JobArgs;
use crate::kernels::tile::{self, THREADS};
use crate::operator::Kernels;

type Job<'a, T> = JobArgs<View<'a, T>, ViewMut<'a, T>, bool>;

impl Target<'_> {
    pub(super) fn scan<T: Pod, O: Compiled<T>>(
        &mut self,
        JobArgs { x, out, inclusive }: Job<'_, T>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        // SAFETY: the element is `T` itself, or both are numbers of one size.
        let job = unsafe { JobArgs { x: x.cast()?, out: out.cast()?, inclusive } };
        let kernels = O::__kernels();
        if !self.plan.cooperative || !self.uses_tiles::<T>() {
            let spare = scratch.array(self.queue, 2 * self.spare_len::<T>(x.len()))?;
            return self.scan_in_two_passes(&kernels, job, spare);
        }
        let tiles = x.len().div_ceil(tile::size(tile::rows_for::<T>()));
        let mut status = scratch.array(self.queue, look_back::words(tiles))?;
        self.fill(status.view_mut(..)?, 0)?;
        let launch = Launch::new(tiles, THREADS).shared::<Padded<T>>(look_back::USERS);
        self.launch(launch, kernels.scan_tiles, (job, status, kernels.state))
    }

    /// Reduce-then-scan: reduces each tile or chunk, scans those totals, and then scans each tile
    /// or chunk from its prefix.
    fn scan_in_two_passes<T: Pod, S: Pod>(
        &mut self,
        kernels: &Kernels<T, S>,
        job: Job<'_, T>,
        mut spare: ViewMut<'_, T>,
    ) -> Result<()> {
        let parts = job.x.len().div_ceil(self.span::<T>());
        let count = if parts > 1 { parts } else { 0 };
        let (mut totals, mut spare) = spare.split_at_mut(aligned(count))?;
        let (mut starts, spare) = spare.split_at_mut(aligned(count))?;
        if count != 0 {
            self.totals(kernels, job.x, totals.view_mut(..count)?)?;
            let (x, out) = (totals.view(..count)?, starts.view_mut(..count)?);
            self.scan_in_two_passes(kernels, JobArgs { x, out, inclusive: false }, spare)?;
        }
        let starts = starts.view(..count)?;
        if self.uses_tiles::<T>() {
            let arguments = (job, starts, kernels.state);
            self.launch(Launch::new(parts, THREADS), kernels.scan_tiles_from, arguments)
        } else {
            let arguments = (job, starts, self.plan.chunk, kernels.state);
            self.launch(self.plan.chunks(parts), kernels.scan_chunks, arguments)
        }
    }
}

impl<D: Destination> Primitives<D> {
    /// Sets `out[i]` to the combination of the elements before `x[i]`.
    ///
    /// Those fall into one run for each set bit of `i`, the longest first. Starting from the
    /// operator's identity, the [`reduce`](Primitives::reduce) of each run is combined in turn.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `out` differ in length, and those of [every
    /// primitive](Primitives#errors).
    pub fn exclusive_scan<T: Pod, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let ((mut on, workspace), x, out) = (self.0.__parts()?, x.to_view(), out.to_view_mut());
        expect_len("exclusive_scan", "out", out.len(), x.len())?;
        on.scan::<T, O>(JobArgs { x, out, inclusive: false }, &mut workspace.secondary)
    }

    /// Sets `out[i]` to what [`exclusive_scan`](Self::exclusive_scan) would, combined with `x[i]`.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `out` differ in length, and those of [every
    /// primitive](Primitives#errors).
    pub fn inclusive_scan<T: Pod, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let ((mut on, workspace), x, out) = (self.0.__parts()?, x.to_view(), out.to_view_mut());
        expect_len("inclusive_scan", "out", out.len(), x.len())?;
        on.scan::<T, O>(JobArgs { x, out, inclusive: true }, &mut workspace.secondary)
    }
}
