//! Blocks that lie side by side, and the rows of threads that cross them.

use core::cell::Cell;
use core::ops::Range;

use dx_abi::{Header, Kind, Signature, Slot};

use super::copies::has_wide_features;
use super::entry::Entry;
use super::hooks::{SchedulerHooks, Yielder};
use super::single::Single;
use super::thread::FrameGuard;
use crate::Dim3;
use crate::index::ThreadPosition;

/// Blocks that are adjacent along x. A thread is identified by its row, which counts y and z within
/// its block, and by an `x` that counts on through all the blocks.
pub struct BlockRow<'a> {
    /// The parameter buffer.
    pub(super) arguments: *const Header,
    first: Dim3,
    block_dim: Dim3,
    grid_dim: Dim3,
    /// 2^32 over the width of a block, rounded up, so that a multiplication can divide by the
    /// width.
    pub(super) reciprocal: usize,
    pub(super) hooks: &'a dyn SchedulerHooks,
    /// Whether a row of threads may run on from one block into the next. The first thread that
    /// synchronises or uses shared memory clears it, and blocks then run one at a time.
    pub sweeping: Cell<bool>,
    /// The mask of the latest warp collective.
    pub mask: Cell<u32>,
    /// Whether the processor has AVX2 and the other features that the `wide` and `single` copies of
    /// a kernel need.
    pub(super) wide: bool,
    single: Option<Single>,
    #[cfg(dx_check)]
    pub watcher: Option<&'a dyn super::watch::Watcher>,
}

/// Threads of one row, for an entry to run in order.
pub struct Job<'a> {
    pub(super) block_row: &'a BlockRow<'a>,
    /// The row's first thread.
    pub(super) row: Dim3,
    /// The running thread, which the executor reads after a panic has unwound. It has 32 bits,
    /// because a wider store would halve the lanes of a vectorised `f32` loop.
    pub(super) x: Cell<u32>,
    pub(super) end: usize,
    pub(super) yielder: Option<&'a Yielder>,
    /// Whether the threads are [`Single`].
    pub(super) single: bool,
}

impl<'a> BlockRow<'a> {
    /// The most threads in a row for which `reciprocal` divides exactly.
    const MAX_WIDTH: usize = 1 << 22;
    /// The most threads in a row of blocks that have several rows. Those rows often read the same
    /// memory, which should stay in the cache.
    const MAX_TALL_WIDTH: usize = 1 << 12;

    /// The most blocks that a block row may have.
    pub fn max_blocks(signature: &Signature, block_dim: Dim3) -> usize {
        let is_line = |slot: &Slot| slot.kind.is_split() && slot.launch_axes() == 1;
        match block_dim {
            Dim3 { x, y: 1, z: 1 } => Self::MAX_WIDTH / x,
            // The index of a `Split` would jump where a row enters the next block.
            _ if signature.slots().iter().any(is_line) => 1,
            Dim3 { x, .. } => Self::MAX_TALL_WIDTH / x,
        }
    }

    /// The block row that starts at the block `first`.
    ///
    /// # Safety
    ///
    /// `arguments` must match `signature` for as long as the block row lives.
    pub unsafe fn new(
        signature: &Signature,
        arguments: *const Header,
        [first, block_dim, grid_dim]: [Dim3; 3],
        hooks: &'a dyn SchedulerHooks,
    ) -> Self {
        let position =
            ThreadPosition { thread: Dim3::new(0, 0, 0), block: first, block_dim, grid_dim };
        // A thread may spin until a block that has started writes a cell, so such blocks must not
        // be left half done.
        let may_spin = [Kind::Cells, Kind::Atomics, Kind::Pointer, Kind::PointerMut]
            .into_iter()
            .any(|kind| signature.has(kind));
        let wide = has_wide_features();
        Self {
            arguments,
            first,
            block_dim,
            grid_dim,
            reciprocal: (1usize << 32).div_ceil(block_dim.x),
            hooks,
            sweeping: Cell::new(block_dim.y * block_dim.z == 1 || !may_spin),
            mask: Cell::new(0),
            wide,
            // SAFETY: passed on from the caller.
            single: unsafe { Single::of(signature, arguments, position) }.filter(|_| wide),
            #[cfg(dx_check)]
            watcher: None,
        }
    }

    /// A position that gives a `Split` the thread's indices, though its x runs past the first
    /// block.
    #[inline(always)]
    pub(super) fn position(&self, thread: Dim3) -> ThreadPosition {
        ThreadPosition {
            thread,
            block: self.first,
            block_dim: self.block_dim,
            grid_dim: self.grid_dim,
        }
    }
}

impl<'a> Job<'a> {
    /// A job for the longest prefix of the threads `xs` that one copy of the kernel can run.
    #[inline]
    pub fn new(block_row: &'a BlockRow<'a>, row: usize, xs: Range<usize>) -> Self {
        let height = block_row.block_dim.y;
        let (y, z) = if row < height { (row, 0) } else { (row % height, row / height) };
        let row = Dim3::new(0, y, z);
        let singles =
            block_row.single.as_ref().map_or(0..0, |single| single.in_row(block_row.position(row)));
        let single = singles.contains(&xs.start);
        let end = match single {
            true => xs.end.min(singles.end),
            false if xs.start < singles.start => xs.end.min(singles.start),
            false => xs.end,
        };
        Self { block_row, row, x: Cell::new(xs.start as u32), end, yielder: None, single }
    }

    /// A job for one thread on a coroutine. If the thread suspends, the coroutine goes on to run
    /// the same thread of later blocks.
    #[inline]
    pub fn on_coroutine(
        block_row: &'a BlockRow<'a>,
        row: usize,
        x: usize,
        yielder: &'a Yielder,
    ) -> Self {
        Self { yielder: Some(yielder), single: false, ..Self::new(block_row, row, x..x + 1) }
    }

    /// Runs the threads, until one panics or needs the rest of its block, as at a barrier.
    ///
    /// # Safety
    ///
    /// The block row's arguments must be those of `entry`. There must be a thread to run, within
    /// [`BlockRow::max_blocks`] and the launch, and no thread may run twice.
    #[inline]
    pub unsafe fn run(&self, entry: Entry) {
        let _outer = if self.yielder.is_some() { FrameGuard::NONE } else { FrameGuard::leave() };
        // SAFETY: passed on from the caller.
        unsafe { entry(self) }
    }

    /// The `x` of the last thread that ran.
    #[inline]
    pub fn last(&self) -> usize {
        self.x.get() as usize
    }
}
