//! Copies into shared memory that overlap with a block's work: software pipelining.

mod window;

use core::mem::MaybeUninit;

use crate::{DxAtomic, dx_shared, dx_syncthreads, target};
use window::Prepared;
pub use window::{Window, Windows};

/// Streams windows of matrices through shared memory, `STAGES - 1` steps ahead of their use.
///
/// From compute capability 8.0 the copies are asynchronous, with `cp.async`, and elsewhere they are
/// plain. The pipeline owns its shared memory and does all the synchronisation, so a stage can be
/// read only once it has arrived. Each window takes `STAGES * ROWS` rows, padded by 16 bytes, or by
/// 32 if its elements have 8 bytes.
///
/// Every thread of the block must make each call, and the closure must give them all the same
/// windows.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// use dx_std::{Pipeline, Window};
///
/// #[dx_global(block = 32)]
/// fn column_sums(x: NdSlice<u32, 2>, sums: &[DxCell<u32>]) {
///     let (column, steps) = (dx_thread_idx_x!(), x.shape()[0].div_ceil(8));
///     let mut stages =
///         Pipeline::<2, _>::new(steps, |step| Window::<_, 8, 32>::new(x, [8 * step, 0]));
///     let mut sum = 0;
///     while let Some(stage) = stages.next() {
///         sum += (0..8).map(|row| stage[[row, column]].get()).sum::<u32>();
///     }
///     sums[column].set(sum);
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (x, mut sums) = (queue.filled_nd([20, 32], 1u32)?, queue.zeros(32)?);
/// queue.launch(Launch::new(1, 32), column_sums, (&x, &mut sums))?;
/// assert_eq!(queue.download(&sums)?, [20; 32]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct Pipeline<const STAGES: usize, F: Steps> {
    windows: F,
    /// The next copy, unless there are no steps. It is prepared a step early, so that its
    /// arithmetic overlaps with the caller's work, and does not hold up the whole block after the
    /// barrier.
    next_copy: MaybeUninit<(F::Windows, <F::Windows as Windows>::__Prepared)>,
    /// What [`owner`](Self::owner) holds until another pipeline takes the same shared memory.
    generation: u32,
    steps: usize,
    /// The step that the next call of `next` returns.
    step: usize,
    /// The index of the stage that holds `step`.
    slot: usize,
}

/// A closure that gives the [`Windows`] of each step of a [`Pipeline`].
pub trait Steps {
    /// What it returns.
    type Windows: Windows;
}

impl<W: Windows, F: Fn(usize) -> W> Steps for F {
    type Windows = W;
}

impl<const STAGES: usize, W: Windows, F: Fn(usize) -> W> Pipeline<STAGES, F> {
    /// Starts the first copies. `windows` gives what each of the `steps` copies, and may be
    /// called more than once for a step. It is a barrier.
    ///
    /// Each place where a closure is written has its own shared memory, as each `dx_shared!` does.
    /// A second pipeline from the same place takes that memory over, with any stage that is still
    /// borrowed.
    ///
    /// # Panics
    ///
    /// If a thread of the block has returned, since its share would not be copied.
    #[inline(always)]
    #[track_caller]
    pub fn new(steps: usize, windows: F) -> Self {
        const { assert!(STAGES != 0, "a pipeline needs at least one stage") };
        // A copy of an earlier pipeline, even one that was never dropped, must not land in these
        // stages.
        #[cfg(target_arch = "nvptx64")]
        target::native::await_copies::<0>();
        // SAFETY: it is a word of shared memory. Any value serves as the first generation.
        let generation = unsafe { target::load(Self::owner()) }.wrapping_add(1);
        // This also waits for any thread that still reads a stage of an earlier pipeline.
        meet_whole_block();
        // SAFETY: it is a word of shared memory, to which all threads write the same value.
        unsafe { target::store(Self::owner(), generation) };
        let next_copy = MaybeUninit::uninit();
        let mut pipeline = Self { windows, next_copy, generation, steps, step: 0, slot: 0 };
        if steps == 0 {
            return pipeline;
        }
        pipeline.prepare_copy(0, 0);
        let mut step = 0;
        while step + 1 < STAGES {
            pipeline.start_copy(step, step);
            step = target::keep_rolled(step + 1);
        }
        pipeline
    }

    /// Waits for the next step's windows and gives their copies, or `None` after the last step.
    /// Every call that returns a stage is a barrier.
    ///
    /// # Panics
    ///
    /// If a thread of the block has returned, or if a later pipeline has taken over the shared
    /// memory.
    #[inline(always)]
    #[track_caller]
    #[expect(clippy::should_implement_trait, reason = "a stage borrows the pipeline")]
    pub fn next(&mut self) -> Option<W::Stage<'_>> {
        if self.step >= self.steps {
            return None;
        }
        if STAGES == 1 {
            dx_syncthreads!();
            self.start_copy(self.step, 0);
        }
        #[cfg(target_arch = "nvptx64")]
        target::native::await_copies::<STAGES>();
        // After this barrier all the copies of this step are visible, and no thread reads the
        // previous step's stage.
        meet_whole_block();
        assert!(
            // SAFETY: it is a word of shared memory.
            unsafe { target::load(Self::owner()) } == self.generation,
            "a later pipeline has taken this one's shared memory; write a closure for each"
        );
        let slot = self.slot;
        if STAGES > 1 {
            let free = if slot == 0 { STAGES - 1 } else { slot - 1 };
            self.start_copy(self.step.saturating_add(STAGES - 1), free);
        }
        self.step += 1;
        self.slot = Self::slot_after(slot);
        // SAFETY: the slots go round below `STAGES`.
        Some(unsafe { W::__stage::<F, STAGES>(slot) })
    }

    /// The word of shared memory that holds the generation of the pipeline which owns the stages.
    /// All pipelines of one type share this word and the stages.
    #[inline(always)]
    fn owner() -> *mut u32 {
        dx_shared!([u32; 1]).as_ptr().cast::<u32>().cast_mut()
    }

    #[inline(always)]
    fn slot_after(slot: usize) -> usize {
        if slot + 1 >= STAGES { 0 } else { slot + 1 }
    }

    /// Starts the prepared copy of `step` into stage `slot`, and prepares the next. It must be
    /// called for each step in turn, including those past the last.
    #[inline(always)]
    fn start_copy(&mut self, step: usize, slot: usize) {
        // SAFETY: there are steps, so `new` or the last call has prepared this one.
        let (windows, copy) = unsafe { self.next_copy.assume_init() };
        if (step < self.steps) & copy.is_possible() {
            // SAFETY: a barrier has ended the reads of this stage.
            unsafe { copy.start() };
        } else if step < self.steps {
            // SAFETY: every caller passes a slot below `STAGES`.
            unsafe { windows.__copy::<F, STAGES>(slot) };
        }
        // `cp.async.wait_group` counts groups, so a step with nothing to copy still commits one.
        #[cfg(target_arch = "nvptx64")]
        target::native::commit_copies();
        self.prepare_copy(step.saturating_add(1), Self::slot_after(slot));
    }

    /// Computes the addresses for the copy of `step` into stage `slot`, as `next_copy`.
    #[inline(always)]
    fn prepare_copy(&mut self, step: usize, slot: usize) {
        // A copy past the last step never starts. Preparing the last one again spares a branch.
        let windows = (self.windows)(step.min(self.steps.wrapping_sub(1)));
        // SAFETY: every caller passes a slot below `STAGES`.
        self.next_copy.write((windows, unsafe { windows.__prepare::<F, STAGES>(slot) }));
    }
}

impl<const STAGES: usize, F: Steps> Drop for Pipeline<STAGES, F> {
    #[inline(always)]
    fn drop(&mut self) {
        // A copy that is still in flight must not land in the shared memory of a later block.
        #[cfg(target_arch = "nvptx64")]
        target::native::await_copies::<0>();
    }
}

/// A barrier that panics unless every thread of the block arrives, since each has a share of the
/// copies.
#[inline(always)]
#[track_caller]
fn meet_whole_block() {
    if target::is_whole_block() {
        dx_syncthreads!();
        return;
    }
    let count = &dx_shared!([DxAtomic<u32>; 1])[0];
    count.store(0);
    dx_syncthreads!();
    count.fetch_add(1);
    dx_syncthreads!();
    let is_whole = count.load() as usize == target::block_dim().count();
    dx_syncthreads!();
    assert!(is_whole, "every thread of a block must take part in a pipeline");
}
