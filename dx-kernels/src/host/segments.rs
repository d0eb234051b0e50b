//! `segmented_reduce` and the segmented scans. `kernels::segments` explains their levels.

use core::ops::Range;
use std::vec::Vec;

use dx_runtime::{AsView, AsViewMut, Launch, Pod, Result, View, ViewMut};
use dx_std::warp;

use super::indices::IndexList;
use super::{Destination, Index, Primitives, Scratch, Target, expect_len, refuse};
use crate::Compiled;
use crate::kernels::indices::IndicesArgs;
use crate::kernels::segments::{JobArgs, LEAF, ScanArgs, Step, slot_above};
use crate::kernels::tile::THREADS;
use crate::operator::Kernels;

/// The fewest lanes that share a piece. Smaller teams would have smaller pieces, and so need more
/// scratch memory and more levels.
const MIN_TEAM: usize = 4;
/// The most tasks for one thread of a CPU.
const MAX_BATCH: usize = 1024;

impl<D: Destination> Primitives<D> {
    /// Sets `out[i]` to the [`reduce`](Primitives::reduce) of `x[offsets[i]..offsets[i + 1]]`, with
    /// the same bits. So `offsets` has one more element than `out`, as a CSR matrix's row offsets
    /// do.
    ///
    /// Offsets that decrease or pass the end of `x` are a panic, which the queue's next wait
    /// reports.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `offsets` has one more element than `out`, and those of [every
    /// primitive](Primitives#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (x, offsets) = (queue.upload(&[1, 2, 3, 4])?, queue.upload(&[0u32, 3, 3, 4])?);
    /// let mut sums = queue.zeros(3)?;
    /// Primitives::new(&queue).segmented_reduce(&x, &offsets, &mut sums, Sum)?;
    /// assert_eq!(queue.download(&sums)?, [6, 0, 4]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn segmented_reduce<T: Pod, I: Index, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        offsets: impl AsView<I>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let (mut on, workspace) = self.0.__parts()?;
        let (offsets, out) = (IndexList::new(offsets.to_view())?, out.to_view_mut());
        expect_len("segmented_reduce", "offsets", offsets.len(), out.len() + 1)?;
        on.segmented_reduce::<T, O>(x.to_view(), offsets, out, &mut workspace.partials)
    }

    /// The [`exclusive_scan`](Self::exclusive_scan) of each segment, with the same bits.
    ///
    /// The segments are those of [`segmented_reduce`](Self::segmented_reduce). `out` has the length
    /// of `x`, and its elements outside every segment are left as they were.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `out` differ in length or `offsets` is empty, and those of
    /// [every primitive](Primitives#errors).
    pub fn segmented_exclusive_scan<T: Pod, I: Index, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        offsets: impl AsView<I>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let offsets = IndexList::new(offsets.to_view())?;
        self.segmented_scan::<T, O>(x.to_view(), offsets, out.to_view_mut(), false)
    }

    /// As [`segmented_exclusive_scan`](Self::segmented_exclusive_scan), with the
    /// [`inclusive_scan`](Self::inclusive_scan) of each segment.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `x` and `out` differ in length or `offsets` is empty, and those of
    /// [every primitive](Primitives#errors).
    pub fn segmented_inclusive_scan<T: Pod, I: Index, O: Compiled<T>>(
        &mut self,
        x: impl AsView<T>,
        offsets: impl AsView<I>,
        mut out: impl AsViewMut<T>,
        _operator: O,
    ) -> Result<()> {
        let offsets = IndexList::new(offsets.to_view())?;
        self.segmented_scan::<T, O>(x.to_view(), offsets, out.to_view_mut(), true)
    }

    fn segmented_scan<T: Pod, O: Compiled<T>>(
        &mut self,
        x: View<'_, T>,
        offsets: IndexList<'_>,
        out: ViewMut<'_, T>,
        inclusive: bool,
    ) -> Result<()> {
        let (mut on, workspace) = self.0.__parts()?;
        let name = if inclusive { "segmented_inclusive_scan" } else { "segmented_exclusive_scan" };
        expect_len(name, "out", out.len(), x.len())?;
        if offsets.len() == 0 {
            return refuse(format_args!(
                "`{name}` needs one more offset than there are segments, and `offsets` is empty"
            ));
        }
        // SAFETY: the element is `T` itself, or both are numbers of one size.
        let (x, out) = unsafe { (x.cast()?, out.cast()?) };
        let segments = Segments::new(&on, O::__kernels(), x, offsets);
        segments.scan(&mut on, out, inclusive, &mut workspace.partials)
    }
}

impl Target<'_> {
    pub(super) fn segmented_reduce<T: Pod, O: Compiled<T>>(
        &mut self,
        x: View<'_, T>,
        offsets: IndexList<'_>,
        out: ViewMut<'_, T>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        // SAFETY: the element is `T` itself, or both are numbers of one size.
        let (x, out) = unsafe { (x.cast()?, out.cast()?) };
        let segments = Segments::new(self, O::__kernels(), x, offsets);
        let mut totals = scratch.array(self.queue, segments.slots())?;
        segments.reduce_long_segments(self, &mut totals)?;
        segments.reduce_step(self, 0, totals.view(..)?, out)
    }
}

type Job<'a, T> = JobArgs<View<'a, T>, IndicesArgs<View<'a, u32>, bool>, View<'a, T>, Step>;

/// An input with its segments, and the layout of the levels above it.
struct Segments<'a, T: Pod, S: Pod> {
    kernels: Kernels<T, S>,
    x: View<'a, T>,
    offsets: IndexList<'a>,
    /// Whether the lanes of a warp share each piece. Otherwise one thread takes it.
    uses_teams: bool,
    /// The most values in a piece, which is a power of two.
    piece: usize,
    /// The slots of levels 1, 2 and so on, in an array that holds them all. There are enough levels
    /// for one segment that spans the input, since the host cannot see the offsets.
    levels: Vec<Range<usize>>,
}

impl<'a, T: Pod, S: Pod> Segments<'a, T, S> {
    fn new(
        on: &Target<'_>,
        kernels: Kernels<T, S>,
        x: View<'a, T>,
        offsets: IndexList<'a>,
    ) -> Self {
        let uses_teams = on.uses_tiles::<T>();
        let piece = if uses_teams {
            // A segment of the mean length then keeps most lanes of its team busy.
            let mean_len = x.len() / (offsets.len() - 1).max(1);
            LEAF * mean_len.div_ceil(LEAF).next_power_of_two().clamp(MIN_TEAM, warp::SIZE)
        } else {
            on.plan.chunk
        };
        let (mut levels, mut longest, mut slots, mut start) = (Vec::new(), x.len(), x.len(), 0);
        while longest > piece {
            longest = longest.div_ceil(piece);
            slots = slot_above(slots, piece.ilog2());
            levels.push(start..start + slots);
            start += slots;
        }
        Self { kernels, x, offsets, uses_teams, piece, levels }
    }

    fn slots(&self) -> usize {
        self.levels.last().map_or(0, |level| level.end)
    }

    /// The launch and the first argument of one [`Step`].
    fn step<'t>(
        &'t self,
        on: &Target<'_>,
        level: usize,
        totals: View<'t, T>,
    ) -> (Launch, Job<'t, T>) {
        let tasks = if level == 0 { self.offsets.len() - 1 } else { self.levels[level - 1].len() };
        let batch = if on.plan.gpu { 1 } else { (tasks / (8 * on.plan.runs)).clamp(1, MAX_BATCH) };
        let launch = if self.uses_teams {
            Launch::new((tasks * (self.piece / LEAF)).div_ceil(THREADS), THREADS)
        } else {
            on.plan.chunks(tasks.div_ceil(batch))
        };
        let step = Step { level: level as u32, piece_log: self.piece.ilog2(), tasks, batch };
        (launch, JobArgs { x: self.x, offsets: self.offsets.argument(), totals, step })
    }

    fn reduce_step(
        &self,
        on: &mut Target<'_>,
        level: usize,
        totals: View<'_, T>,
        out: ViewMut<'_, T>,
    ) -> Result<()> {
        let Kernels { reduce_segment_teams, reduce_segment_chunks, state, .. } = self.kernels;
        let kernel = if self.uses_teams { reduce_segment_teams } else { reduce_segment_chunks };
        let (launch, job) = self.step(on, level, totals);
        on.launch(launch, kernel, (job, out, state))
    }

    /// The up-sweep: fills each level with the totals of the pieces below it.
    fn reduce_long_segments(&self, on: &mut Target<'_>, totals: &mut ViewMut<'_, T>) -> Result<()> {
        for (below, slots) in self.levels.iter().enumerate() {
            let (lower, mut upper) = totals.split_at_mut(slots.start)?;
            self.reduce_step(on, below + 1, lower.view(..)?, upper.view_mut(..slots.len())?)?;
        }
        Ok(())
    }

    fn scan(
        &self,
        on: &mut Target<'_>,
        mut out: ViewMut<'_, T>,
        inclusive: bool,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Kernels { scan_segment_teams, scan_segment_chunks, state, .. } = self.kernels;
        let kernel = if self.uses_teams { scan_segment_teams } else { scan_segment_chunks };
        let (mut totals, mut starts) = scratch.arrays(on.queue, self.slots(), self.slots())?;
        self.reduce_long_segments(on, &mut totals)?;

        // The down-sweep scans each segment's top level, and then the pieces below from the top
        // down.
        for level in [0].into_iter().chain((1..=self.levels.len()).rev()) {
            let own = if level == 0 {
                self.slots()..self.slots()
            } else {
                self.levels[level - 1].clone()
            };
            let (starts, upper) = starts.split_at_mut(own.start)?;
            let before = upper.view(..own.len())?;
            let scan = ScanArgs { before, out: &mut out, starts, inclusive };
            let (launch, job) = self.step(on, level, totals.view(..)?);
            on.launch(launch, kernel, (job, scan, state))?;
        }
        Ok(())
    }
}
