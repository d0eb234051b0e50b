//! `select`.

use dx_runtime::{AsView, AsViewMut, Launch, Result, View, ViewMut};

use super::destination::Sealed;
use super::scratch::{bits, bits_mut};
use super::{Destination, Primitives, Target, Workspace, expect_len, refuse};
use crate::kernels::scan;
use crate::kernels::select::{
    JobArgs, MASK, THREADS, WARP_RUN, select_chunks, select_count_chunks, select_count_warps,
    select_warps,
};
use crate::number::Bits;
use crate::{Number, Sum};

impl Primitives {
    /// Copies the values whose flag is not zero to the start of `out`, in order, and counts them.
    ///
    /// `out` must have room for all the values. The rest of it is left as it was.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `flags` and `values` differ in length or `out` is shorter, and those of
    /// [every primitive](Primitives#errors).
    pub fn select<T: Number>(
        &mut self,
        values: impl AsView<T>,
        flags: impl AsView<u8>,
        mut out: impl AsViewMut<T>,
    ) -> Result<usize> {
        let (values, out) = (bits(values.to_view())?, bits_mut(out.to_view_mut())?);
        let (mut on, workspace) = self.0.__parts()?;
        let count = on.select(values, flags.to_view(), out, workspace)?;
        on.download_one(&count)
    }
}

impl<D: Destination> Primitives<D> {
    /// [`select`](Primitives::select) with the count in one element on the device, without waiting.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `count` has one element, and those of
    /// [`select`](Primitives::select).
    pub fn select_into<T: Number>(
        &mut self,
        values: impl AsView<T>,
        flags: impl AsView<u8>,
        mut out: impl AsViewMut<T>,
        mut count: impl AsViewMut<usize>,
    ) -> Result<()> {
        let (mut on, workspace) = self.0.__parts()?;
        expect_len("select_into", "count", count.to_view().len(), 1)?;
        on.check_device(count.to_view())?;
        let (values, out) = (bits(values.to_view())?, bits_mut(out.to_view_mut())?);
        let counted = on.select(values, flags.to_view(), out, workspace)?;
        on.copy(counted.view(..)?, count.to_view_mut())
    }
}

impl Target<'_> {
    /// Returns the element of scratch memory that will hold the count.
    fn select<'w, B: Bits>(
        &mut self,
        values: View<'_, B>,
        flags: View<'_, u8>,
        out: ViewMut<'_, B>,
        Workspace { partials, secondary, .. }: &'w mut Workspace,
    ) -> Result<ViewMut<'w, usize>> {
        let len = values.len();
        expect_len("select", "flags", flags.len(), len)?;
        if out.len() < len {
            return refuse(format_args!(
                "`select` may keep all {len} values, and `out` has room for {}; pass a longer one",
                out.len()
            ));
        }
        let size = if self.plan.gpu { WARP_RUN } else { self.plan.chunk };
        // An extra, empty run makes the last element of the exclusive scan the total count.
        let runs = len.div_ceil(size) + 1;
        let (mut sums, mut masks) =
            partials.arrays::<usize, u32>(self.queue, 2 * runs, len.div_ceil(MASK))?;
        let (mut counts, mut starts) = sums.split_at_mut(runs)?;
        let warps = Launch::new(runs.div_ceil(THREADS / MASK), THREADS);
        if self.plan.gpu {
            let whole = if flags.is_aligned_to(4) { len / 4 * 4 } else { 0 };
            // SAFETY: bytes have no padding.
            let words = unsafe { flags.view(..whole)?.cast::<u32>() }?;
            self.launch(warps, select_count_warps, (flags, words, &mut masks, &mut counts))?;
        } else {
            let arguments = (flags, size, &mut masks, &mut counts);
            self.launch(self.plan.chunks(runs), select_count_chunks, arguments)?;
        }
        let job =
            scan::JobArgs { x: counts.view(..)?, out: starts.view_mut(..)?, inclusive: false };
        self.scan::<usize, Sum>(job, secondary)?;
        let job = JobArgs { values, masks: &masks, starts: &starts, out };
        if self.plan.gpu {
            self.launch(warps, select_warps::<B>, (job,))?;
        } else {
            self.launch(self.plan.chunks(runs), select_chunks::<B>, (job, size))?;
        }
        sums.into_view_mut(2 * runs - 1..)
    }
}
