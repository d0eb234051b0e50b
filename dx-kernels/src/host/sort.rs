//! `sort` and `sort_pairs`, by whole keys or by a range of their bits.

use core::ops::{Bound, Range, RangeBounds};

use dx_runtime::{AsViewMut, Launch, Pod, Result, View, ViewMut};

use super::scratch::bits_mut;
use super::{Destination, Primitives, Scratch, Target, expect_len, refuse};
use crate::kernels::scan;
use crate::kernels::sort::chunks::{sort_chunks, sort_count_chunks};
use crate::kernels::sort::counts::{self, sort_count_tiles, sort_starts};
use crate::kernels::sort::runs::{self, sort_count_runs, sort_runs};
use crate::kernels::sort::tiles::{self, OffsetsArgs, sort_tiles};
use crate::kernels::sort::{DIGIT_BITS, DIGITS, Digit, PassArgs};
use crate::number::{Bits, Order};
use crate::{Number, Sum};

/// The counts and starts of a run take 4 KiB, which is little beside so many keys.
const MIN_RUN: usize = 24 << 10;

/// Keys, and a value for each. To sort keys alone, `V` is `()` and `values` is empty.
pub(super) struct Pairs<'a, K, V> {
    pub keys: ViewMut<'a, K>,
    pub values: ViewMut<'a, V>,
}

type Pass<'a, K, V> =
    PassArgs<View<'a, K>, View<'a, V>, ViewMut<'a, K>, ViewMut<'a, V>, Digit, [Order<K>; 2]>;

/// A sort in progress. Each pass moves the pairs from `from` to `to`, and then the two swap.
pub(super) struct Sort<'a, K, V> {
    pub from: Pairs<'a, K, V>,
    pub to: Pairs<'a, K, V>,
    pub order: Order<K>,
    /// The bits of a key that decide its position.
    pub bits: Range<u32>,
}

impl<D: Destination> Primitives<D> {
    /// Sorts keys from the smallest to the largest. Floats take the order of `total_cmp`.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn sort<K: Number>(&mut self, keys: impl AsViewMut<K>) -> Result<()> {
        self.sort_by_bits(keys, ..)
    }

    /// [`sort`](Self::sort), with each value moved as its key is. Equal keys keep their order.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `keys` and `values` differ in length, and those of [every
    /// primitive](Primitives#errors).
    pub fn sort_pairs<K: Number, V: Number>(
        &mut self,
        keys: impl AsViewMut<K>,
        values: impl AsViewMut<V>,
    ) -> Result<()> {
        self.sort_pairs_by_bits(keys, values, ..)
    }

    /// [`sort`](Self::sort) by a range of each key's bits, of which bit 0 is the lowest. Keys that
    /// are equal in those bits keep their order. It takes one pass for every 8 bits.
    ///
    /// As in CUB, the bits are those of the unsigned integer that sorts as the key does. That is a
    /// signed integer or a positive float with its top bit flipped, and a negative float with every
    /// bit flipped.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `bits` is not a range of the key's bits, and those of [every
    /// primitive](Primitives#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut keys = queue.upload(&[0x121u32, 0x312, 0x210])?;
    /// Primitives::new(&queue).sort_by_bits(&mut keys, 4..8)?;
    /// assert_eq!(queue.download(&keys)?, [0x312, 0x210, 0x121]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn sort_by_bits<K: Number>(
        &mut self,
        mut keys: impl AsViewMut<K>,
        bits: impl RangeBounds<u32>,
    ) -> Result<()> {
        let mut keys = bits_mut(keys.to_view_mut())?;
        let (none, keys) = keys.split_at_mut(0)?;
        // SAFETY: the view is empty.
        let values = unsafe { none.cast::<()>() }?;
        self.sort_in_place(Pairs { keys, values }, K::__ORDER, bit_range::<K>(bits)?)
    }

    /// [`sort_by_bits`](Self::sort_by_bits), with each value moved as its key is.
    ///
    /// # Errors
    ///
    /// Those of [`sort_pairs`](Self::sort_pairs) and [`sort_by_bits`](Self::sort_by_bits).
    pub fn sort_pairs_by_bits<K: Number, V: Number>(
        &mut self,
        mut keys: impl AsViewMut<K>,
        mut values: impl AsViewMut<V>,
        bits: impl RangeBounds<u32>,
    ) -> Result<()> {
        let (keys, values) = (bits_mut(keys.to_view_mut())?, bits_mut(values.to_view_mut())?);
        expect_len("sort_pairs", "values", values.len(), keys.len())?;
        self.sort_in_place(Pairs { keys, values }, K::__ORDER, bit_range::<K>(bits)?)
    }

    fn sort_in_place<K: Bits, V: Pod>(
        &mut self,
        from: Pairs<'_, K, V>,
        order: Order<K>,
        bits: Range<u32>,
    ) -> Result<()> {
        let (mut on, workspace) = self.0.__parts()?;
        let (keys, values) = workspace.copy.arrays(on.queue, from.keys.len(), from.values.len())?;
        let mut sort = Sort { from, to: Pairs { keys, values }, order, bits };
        sort.run(&mut on, &mut workspace.partials, &mut workspace.secondary)?;
        if sort.passes() % 2 == 1 {
            // The last pass has ended in scratch memory.
            on.copy(sort.from.keys.view(..)?, sort.to.keys)?;
            on.copy(sort.from.values.view(..)?, sort.to.values)?;
        }
        Ok(())
    }
}

fn bit_range<K>(bits: impl RangeBounds<u32>) -> Result<Range<u32>> {
    let width = 8 * size_of::<K>() as u32;
    let start = match bits.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match bits.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => width,
    };
    if start > end || end > width {
        return refuse(format_args!(
            "cannot sort by bits {start}..{end} of keys that have {width}; pass a range within \
             0..{width}"
        ));
    }
    Ok(start..end)
}

impl<K: Bits, V: Pod> Sort<'_, K, V> {
    /// Runs every pass, which leaves the sorted pairs in `self.from`.
    pub fn run(
        &mut self,
        on: &mut Target<'_>,
        partials: &mut Scratch,
        secondary: &mut Scratch,
    ) -> Result<()> {
        if self.bits.is_empty() {
            Ok(())
        } else if on.plan.cooperative {
            self.in_one_sweep(on, partials)
        } else {
            self.by_counting_first(on, partials, secondary)
        }
    }

    fn passes(&self) -> usize {
        self.bits.len().div_ceil(DIGIT_BITS as usize)
    }

    /// The arguments with which pass number `number` moves these pairs.
    fn pass(&mut self, number: usize, pairs: Range<usize>) -> Result<Pass<'_, K, V>> {
        let order_if = |is_end: bool| if is_end { self.order } else { Order::unsigned() };
        let shift = self.bits.start + DIGIT_BITS * number as u32;
        let width = DIGIT_BITS.min(self.bits.end - shift);
        // The first pass turns numbers into unsigned keys, and the last turns them back.
        Ok(PassArgs {
            orders: [order_if(number == 0), order_if(number + 1 == self.passes())],
            digit: Digit { shift, mask: (1 << width) - 1 },
            keys: self.from.keys.view(pairs.clone())?,
            values: self.from.values.view(if size_of::<V>() == 0 { 0..0 } else { pairs })?,
            keys_out: self.to.keys.view_mut(..)?,
            values_out: self.to.values.view_mut(..)?,
        })
    }

    /// Each pass counts the digits of each run or chunk, scans the counts, and then moves the
    /// pairs.
    fn by_counting_first(
        &mut self,
        on: &mut Target<'_>,
        partials: &mut Scratch,
        secondary: &mut Scratch,
    ) -> Result<()> {
        let len = self.from.keys.len();
        let size = if on.plan.gpu {
            // Few of these blocks fit on a compute unit, so twice as many runs balance the load
            // better.
            let tile = runs::tile_size::<K, V>();
            on.plan.run_size(len / 2, tile).max(MIN_RUN.next_multiple_of(tile))
        } else {
            on.plan.sort_chunk
        };
        let chunks = len.div_ceil(size);
        let blocks = Launch::new(chunks, tiles::THREADS);
        let (mut counts, mut starts) =
            partials.arrays(on.queue, DIGITS * chunks, DIGITS * chunks)?;
        for number in 0..self.passes() {
            let pass = self.pass(number, 0..len)?;
            let arguments = (pass.keys, pass.orders[0], pass.digit, size, &mut counts);
            if on.plan.gpu {
                on.launch(blocks, sort_count_runs::<K>, arguments)?;
            } else {
                on.launch(on.plan.chunks(chunks), sort_count_chunks::<K>, arguments)?;
            }
            let (x, out) = (counts.view(..)?, starts.view_mut(..)?);
            on.scan::<u64, Sum>(scan::JobArgs { x, out, inclusive: false }, secondary)?;
            let arguments = (pass, size, &starts);
            if on.plan.gpu {
                on.launch(blocks.shared::<u8>(runs::SHARED_BYTES), sort_runs::<K, V>, arguments)?;
            } else {
                on.launch(on.plan.chunks(chunks), sort_chunks::<K, V>, arguments)?;
            }
            core::mem::swap(&mut self.from, &mut self.to);
        }
        Ok(())
    }

    /// Onesweep: one launch counts the digits of all passes, and each pass then reads its keys
    /// once.
    fn in_one_sweep(&mut self, on: &mut Target<'_>, partials: &mut Scratch) -> Result<()> {
        let (len, tile) = (self.from.keys.len(), tiles::size::<K, V>());
        let portion = (on.plan.sort_portion / tile).max(1) * tile;
        let status_words = |keys: usize| keys.div_ceil(tile) * DIGITS + 1;
        let counters = self.passes() * DIGITS;
        let (mut status, mut offsets) = partials.arrays::<u32, u64>(
            on.queue,
            status_words(len.min(portion)),
            counters + DIGITS,
        )?;
        let (mut starts, mut spare) = offsets.split_at_mut(counters)?;

        on.fill(starts.view_mut(..)?, 0)?;
        let size = on.plan.run_size(len, counts::BATCH * counts::THREADS);
        let mask = K::low(u64::MAX >> (64 - self.bits.len()));
        let arguments = (&self.from.keys, self.order, self.bits.start, mask, size, &mut starts);
        let launch = Launch::new(len.div_ceil(size), counts::THREADS);
        on.launch(launch, sort_count_tiles::<K>, arguments)?;
        on.launch(Launch::cover(counters), sort_starts, (&mut starts,))?;

        for number in 0..self.passes() {
            let mut starts = starts.view_mut(number * DIGITS..(number + 1) * DIGITS)?;
            let mut ends = spare.view_mut(..)?;
            for first in (0..len).step_by(portion) {
                let keys = portion.min(len - first);
                let mut status = status.view_mut(..status_words(keys))?;
                on.fill(status.view_mut(..)?, 0)?;
                let offsets = OffsetsArgs { status, starts: &starts, ends: &mut ends };
                let launch = Launch::new(keys.div_ceil(tile), tiles::THREADS);
                let pass = self.pass(number, first..first + keys)?;
                on.launch(launch, sort_tiles::<K, V>, (pass, offsets))?;
                core::mem::swap(&mut starts, &mut ends);
            }
            core::mem::swap(&mut self.from, &mut self.to);
        }
        Ok(())
    }
}
