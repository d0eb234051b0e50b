//! `collect` and `collect_into`.

use dx_runtime::{AsViewMut, Buffer, Launch, Queue, Result, ViewMut};
use dx_std::__private::{Argument, Passed};
use dx_std::DxData;

use super::inputs::Writing;
use super::{Iter, assert_read_only};
use crate::host::{Plan, refuse};
use crate::kernels::chain::adaptors::Store;
use crate::kernels::chain::select::{
    MASK, TILE, count_chunks, count_tiles, place_tiles, select_chunks, select_tiles, warp_run,
};
use crate::kernels::chain::{Stage, Yields};
use crate::kernels::look_back::{self, Padded};
use crate::kernels::tile::{THREADS, WARPS};
use crate::{Primitives, Sum};

/// The most that `collect` allocates before it knows how many items a filter keeps.
const MAX_GUESS_BYTES: usize = 1 << 30;

/// The result of the first pass of a two-pass stream compaction.
struct Kept {
    /// The number of items in a chunk.
    size: usize,
    /// A bit for each item, which is set if the item is kept.
    masks: Buffer<u64>,
    /// How many items are kept ahead of each chunk.
    starts: Buffer<usize>,
    count: usize,
}

impl Kept {
    /// Scans `counts`, and waits for the total. The last count is that of an extra, empty chunk, so
    /// the last start is the total.
    fn new(
        queue: &Queue,
        plan: Plan,
        size: usize,
        masks: Buffer<u64>,
        counts: Buffer<usize>,
    ) -> Result<Self> {
        let mut starts = queue.__for_output(counts.len())?;
        Primitives::__with_plan(queue, plan).exclusive_scan(&counts, &mut starts, Sum)?;
        let count = queue.download(starts.view(counts.len() - 1..)?)?[0];
        Ok(Self { size, masks, starts, count })
    }
}

fn expect_room(count: usize, room: usize) -> Result<usize> {
    if count > room {
        return refuse(format_args!(
            "`collect_into` has {count} items, and `out` has room for {room}; pass a longer one"
        ));
    }
    Ok(count)
}

impl<S: Stage, A: Argument<Parameter = S::Parameter>> Iter<'_, S, A> {
    /// A new buffer of the items, in order. After a `filter` it waits, to learn the length.
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let x = queue.upload(&[3, -1, 4])?;
    /// let positive = queue.iter(&x).filter(dx_fn!(|&x| x > 0)).collect()?;
    /// assert_eq!(queue.download(&positive)?, [3, 4]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn collect<T: DxData>(self) -> Result<Buffer<T>>
    where
        S: Yields<T>,
    {
        const {
            if S::FILTERS {
                assert_read_only::<S::Parameter>();
            }
        };
        let (queue, len) = (self.queue, self.len.clone()?);
        // As a constant, the test lets rustc compile only the kernels that the chain needs.
        if const { !S::FILTERS } {
            let mut out = queue.__for_output(len)?;
            self.store(out.view_mut(..)?)?;
            Ok(out)
        } else if self.selects_in_one_pass::<T>() {
            let mut out = queue.__for_output(len.min(MAX_GUESS_BYTES / size_of::<T>().max(1)))?;
            let count = self.select_tiles(len, out.view_mut(..)?)?;
            if (out.len() / 4..=out.len()).contains(&count) {
                out.truncate(count);
                return Ok(out);
            }
            // The guess was too small, or would hold on to far too much memory.
            let mut exact = queue.__for_output(count)?;
            if count > out.len() {
                self.select_tiles(len, exact.view_mut(..)?)?;
            } else {
                queue.copy(out.view(..count)?, &mut exact)?;
            }
            Ok(exact)
        } else {
            let kept = self.count_kept(len)?;
            let mut out = queue.__for_output(kept.count)?;
            self.place_kept(len, &kept, out.view_mut(..)?)?;
            Ok(out)
        }
    }

    /// Writes the items to the start of `out`, in order, and counts them. After a `filter` it
    /// waits.
    ///
    /// The rest of `out` is left as it was.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the items do not fit. After a `filter`, `out` then holds the first of
    /// them, and otherwise it is unchanged. Also those of [every consumer](Iter#errors).
    pub fn collect_into<T: DxData>(self, mut out: impl AsViewMut<T>) -> Result<usize>
    where
        S: Yields<T>,
    {
        const {
            if S::FILTERS {
                assert_read_only::<S::Parameter>();
            }
        };
        let (len, out) = (self.len.clone()?, out.to_view_mut());
        let room = out.len();
        if const { !S::FILTERS } {
            self.store(out.into_view_mut(..expect_room(len, room)?)?)?;
            Ok(len)
        } else if self.selects_in_one_pass::<T>() {
            expect_room(self.select_tiles(len, out)?, room)
        } else {
            let kept = self.count_kept(len)?;
            self.place_kept(len, &kept, out)?;
            expect_room(kept.count, room)
        }
    }

    /// Writes each item to its own index of `out`, which must have the length of the inputs.
    fn store<T: DxData>(self, out: ViewMut<'_, T>) -> Result<()>
    where
        S: Yields<T>,
    {
        self.then::<Store<S, T>, _>(Writing(out)).run()
    }

    fn selects_in_one_pass<T: DxData>(&self) -> bool {
        self.plan.cooperative && warp_run::<T>() != 0
    }

    /// Single-pass compaction: writes as many items as fit, and returns the count of all that are
    /// kept.
    fn select_tiles<T: DxData>(&self, len: usize, out: ViewMut<'_, T>) -> Result<usize>
    where
        S: Yields<T>,
    {
        let (tiles, room) = (len.div_ceil(WARPS * warp_run::<T>()), out.len());
        let mut status = self.queue.zeros::<u64>(look_back::words(tiles))?;
        let launch = Launch::new(tiles, THREADS).shared::<Padded<usize>>(look_back::USERS);
        let arguments = (Passed(&self.arguments), len, out, room, &mut status);
        // SAFETY: the lengths are those of the inputs and of `out`, and each tile has a block.
        unsafe { self.queue.launch_unsafe(launch, select_tiles::<S, T>, arguments) }?;
        Ok(self.queue.download(status.view(look_back::RESULT..=look_back::RESULT)?)?[0] as usize)
    }

    /// The first pass: marks and counts the items that the filters keep.
    fn count_kept(&self, len: usize) -> Result<Kept> {
        let size = if self.plan.gpu { MASK } else { self.plan.shared_chunk(len, MASK) };
        let mut masks = self.queue.__for_output(len.div_ceil(MASK))?;
        let mut counts = self.queue.__for_output(len.div_ceil(size) + 1)?;
        let (queue, chain, chunks) = (self.queue, Passed(&self.arguments), counts.len());
        // SAFETY: `len` is the length of the inputs.
        unsafe {
            if self.plan.gpu {
                let launch = Launch::new(chunks.div_ceil(TILE / MASK), THREADS);
                queue.launch_unsafe(launch, count_tiles::<S>, (chain, len, &mut masks, &mut counts))
            } else {
                let arguments = (chain, len, size, &mut masks, &mut counts);
                queue.launch_unsafe(self.plan.chunks(chunks), count_chunks::<S>, arguments)
            }
        }?;
        Kept::new(self.queue, self.plan, size, masks, counts)
    }

    /// The second pass: writes as many items as fit.
    fn place_kept<T: DxData>(&self, len: usize, kept: &Kept, out: ViewMut<'_, T>) -> Result<()>
    where
        S: Yields<T>,
    {
        let (Kept { size, masks, starts, .. }, room) = (kept, out.len());
        let (queue, chain) = (self.queue, Passed(&self.arguments));
        // SAFETY: the lengths are those of the inputs and of `out`.
        unsafe {
            if self.plan.gpu {
                let launch = Launch::new(len.div_ceil(TILE), THREADS);
                queue.launch_unsafe(
                    launch,
                    place_tiles::<S, T>,
                    (chain, len, masks, starts, out, room),
                )
            } else {
                let arguments = (chain, len, *size, masks, starts, out, room);
                queue.launch_unsafe(
                    self.plan.chunks(starts.len()),
                    select_chunks::<S, T>,
                    arguments,
                )
            }
        }
    }
}
