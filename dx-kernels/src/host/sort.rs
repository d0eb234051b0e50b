//! `sort` and `sort_pairs`. There is an even number of passes, so the last ends where it began.

use core::ops::Range;

use dx_runtime::{AsViewMut, Launch, Pod, Result, View, ViewMut};

use super::scratch::bits_mut;
use super::{Primitives, Scratch, Target, expect_len};
use crate::kernels::scan;
use crate::kernels::sort::chunks::{sort_chunks, sort_count_chunks};
use crate::kernels::sort::counts::{self, sort_count_tiles, sort_starts};
use crate::kernels::sort::runs::{self, sort_count_runs, sort_runs};
use crate::kernels::sort::tiles::{self, PlacesArgs, sort_tiles};
use crate::kernels::sort::{DIGITS, PassArgs};
use crate::number::{Bits, Order};
use crate::{Number, Sum};

/// The counts and starts of a run take 4 KiB, which is little beside so many keys.
const SHORTEST_RUN: usize = 24 << 10;

/// With no values, they are empty.
struct Pairs<'a, K, V> {
    keys: ViewMut<'a, K>,
    values: ViewMut<'a, V>,
}

type Pass<'a, K, V> =
    PassArgs<View<'a, K>, View<'a, V>, ViewMut<'a, K>, ViewMut<'a, V>, u32, [Order<K>; 2]>;

struct Sort<'a, K, V> {
    on: &'a Target,
    from: Pairs<'a, K, V>,
    to: Pairs<'a, K, V>,
    order: Order<K>,
}

impl Primitives {
    /// Sorts keys from the smallest to the largest. Floats take the order of `total_cmp`.
    pub fn sort<K: Number>(&mut self, mut keys: impl AsViewMut<K>) -> Result<()> {
        let mut keys = bits_mut(keys.to_view_mut())?;
        let (none, keys) = keys.split_at_mut(0)?;
        // SAFETY: it has no bytes.
        self.sort_bits(Pairs { keys, values: unsafe { none.cast::<()>() }? }, K::__ORDER)
    }

    /// [`sort`](Self::sort), with each value moved as its key is. Equal keys keep their order.
    pub fn sort_pairs<K: Number, V: Number>(
        &mut self,
        mut keys: impl AsViewMut<K>,
        mut values: impl AsViewMut<V>,
    ) -> Result<()> {
        let (keys, values) = (bits_mut(keys.to_view_mut())?, bits_mut(values.to_view_mut())?);
        expect_len("sort_pairs", "values", values.len(), keys.len())?;
        self.sort_bits(Pairs { keys, values }, K::__ORDER)
    }

    fn sort_bits<K: Bits, V: Pod>(&mut self, from: Pairs<'_, K, V>, order: Order<K>) -> Result<()> {
        let Self { on, partials, scanning, copy } = self;
        let (keys, values) = copy.arrays(&on.queue, from.keys.len(), from.values.len())?;
        let sort = Sort { on, from, to: Pairs { keys, values }, order };
        if on.plan.cooperative {
            sort.in_tiles(partials)
        } else {
            sort.by_counting_first(partials, scanning)
        }
    }
}

impl<K: Bits, V: Pod> Sort<'_, K, V> {
    /// The orders in which a pass reads and writes keys.
    fn orders(&self, byte: usize) -> [Order<K>; 2] {
        [0, size_of::<K>() - 1].map(|end| if byte == end { self.order } else { Order::unsigned() })
    }

    /// The arguments with which a pass moves these pairs.
    fn pass(&mut self, byte: usize, pairs: Range<usize>) -> Result<Pass<'_, K, V>> {
        Ok(PassArgs {
            orders: self.orders(byte),
            shift: 8 * byte as u32,
            keys: self.from.keys.view(pairs.clone())?,
            values: self.from.values.view(if size_of::<V>() == 0 { 0..0 } else { pairs })?,
            keys_out: self.to.keys.view_mut(..)?,
            values_out: self.to.values.view_mut(..)?,
        })
    }

    /// Each pass counts the digits of each run or chunk, scans the counts, and then moves the pairs.
    fn by_counting_first(mut self, partials: &mut Scratch, scanning: &mut Scratch) -> Result<()> {
        let (on, len) = (self.on, self.from.keys.len());
        let size = match on.plan.gpu {
            // Few of these blocks fit on a compute unit, and short runs end more evenly.
            true => {
                let tile = runs::tile_size::<K, V>();
                on.plan.run_size(len / 2, tile).max(SHORTEST_RUN.next_multiple_of(tile))
            }
            false => on.plan.sort_chunk,
        };
        let chunks = len.div_ceil(size);
        let blocks = Launch::new(chunks, tiles::THREADS);
        let (mut counts, mut starts) =
            partials.arrays(&on.queue, DIGITS * chunks, DIGITS * chunks)?;
        for byte in 0..size_of::<K>() {
            let pass = self.pass(byte, 0..len)?;
            let arguments = (pass.keys, pass.orders[0], pass.shift, size, &mut counts);
            match on.plan.gpu {
                true => on.queue.launch(blocks, sort_count_runs::<K>, arguments),
                false => on.queue.launch(on.plan.chunks(chunks), sort_count_chunks::<K>, arguments),
            }?;
            let (x, out) = (counts.view(..)?, starts.view_mut(..)?);
            on.scan::<u64, Sum>(scan::JobArgs { x, out, inclusive: false }, scanning)?;
            let arguments = (pass, size, &starts);
            match on.plan.gpu {
                true => on.queue.launch(
                    blocks.shared::<u8>(runs::SHARED_BYTES),
                    sort_runs::<K, V>,
                    arguments,
                ),
                false => on.queue.launch(on.plan.chunks(chunks), sort_chunks::<K, V>, arguments),
            }?;
            core::mem::swap(&mut self.from, &mut self.to);
        }
        Ok(())
    }

    fn in_tiles(mut self, partials: &mut Scratch) -> Result<()> {
        let (on, len, tile) = (self.on, self.from.keys.len(), tiles::size::<K, V>());
        let portion = (on.plan.sort_portion / tile).max(1) * tile;
        let status_words = |keys: usize| keys.div_ceil(tile) * DIGITS + 1;
        let rows = size_of::<K>() * DIGITS;
        let (mut status, mut places) = partials.arrays::<u32, u64>(
            &on.queue,
            status_words(len.min(portion)),
            rows + DIGITS,
        )?;
        let (mut starts, mut spare) = places.split_at_mut(rows)?;

        on.fill(starts.view_mut(..)?, 0)?;
        let size = on.plan.run_size(len, counts::BATCH * counts::THREADS);
        let arguments = (&self.from.keys, self.order, size, &mut starts);
        let launch = Launch::new(len.div_ceil(size), counts::THREADS);
        on.queue.launch(launch, sort_count_tiles::<K>, arguments)?;
        on.queue.launch(Launch::cover(rows), sort_starts, (&mut starts,))?;

        for byte in 0..size_of::<K>() {
            let mut starts = starts.view_mut(byte * DIGITS..(byte + 1) * DIGITS)?;
            let mut ends = spare.view_mut(..)?;
            for first in (0..len).step_by(portion) {
                let keys = portion.min(len - first);
                let mut status = status.view_mut(..status_words(keys))?;
                on.fill(status.view_mut(..)?, 0)?;
                let places = PlacesArgs { status, starts: &starts, ends: &mut ends };
                let launch = Launch::new(keys.div_ceil(tile), tiles::THREADS);
                let pass = self.pass(byte, first..first + keys)?;
                on.queue.launch(launch, sort_tiles::<K, V>, (pass, places))?;
                core::mem::swap(&mut starts, &mut ends);
            }
            core::mem::swap(&mut self.from, &mut self.to);
        }
        Ok(())
    }
}
