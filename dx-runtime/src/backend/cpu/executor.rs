//! Running blocks on one OS thread.
//!
//! Each row of threads is one plain loop across all the blocks of a block row. Once a thread
//! reaches a barrier or a warp collective, or uses shared memory, the rest runs block by block.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use std::{iter, ptr};

use dx_abi::{Kind, Slot};
use dx_std::__private::{
    Answer, BlockRow, Instance, Job, On, SchedulerHooks, SharedArray, Site, Wait, Yielder,
};
use dx_std::__private::{in_kernel, outside_kernel};
use dx_std::Dim3;

use super::catch::{self, Stop};
#[cfg(dx_check)]
use super::check::Checker;
use super::overflow::Detector;
use super::pool::Lease;
use super::shared::SharedMemory;
use super::stack::Stack;
use crate::backend::print::Log;
use crate::types::shape::{Shape, count};
use crate::{Error, Panic, Result, lock};

/// Runs a range of a launch's blocks, on a stack of dx's own. All the ranges share `panicked`.
///
/// # Safety
///
/// The words must suit the kernel, and nothing else may run these blocks.
pub unsafe fn run_blocks(
    kernel: &'static Instance,
    shape: &Shape,
    words: &[MaybeUninit<u64>],
    panicked: &AtomicBool,
    blocks: Range<usize>,
) -> (Option<Failure>, Log) {
    let mut stack = match Stack::for_executor() {
        Ok(stack) => stack,
        Err(error) => return (Some(Failure::of_backend(error)), Log::default()),
    };
    let (overflow, is_nested) = (Detector::new(kernel.path, stack.guard()), in_kernel());
    let run = || {
        let executor = BlockExecutor::new(kernel, shape, words, panicked, &overflow, is_nested);
        // SAFETY: passed on from the caller.
        overflow.watch(|| unsafe { executor.run(blocks) })
    };
    let (failure, log) = outside_kernel(|| corosensei::on_stack(&mut stack, run));
    if overflow.has_overflowed() {
        // Any panic may have followed from it. The stack is dropped, as its reserve may be open.
        return (Some(Failure::of_backend(overflow.error())), log);
    }
    stack.keep_for_executor();
    (failure, log)
}

struct BlockExecutor<'a> {
    kernel: &'static Instance,
    shape: &'a Shape,
    words: &'a [MaybeUninit<u64>],
    /// The running block row, and the number of its first block in the grid.
    block_row: Cell<*const BlockRow<'static>>,
    first: Cell<usize>,
    /// The first thread of the running block to have reached a barrier or a warp collective.
    leader: Cell<Option<usize>>,
    /// Taken by the first leader, so that a kernel without one pays nothing for it.
    lease: RefCell<Option<Lease>>,
    shared: SharedMemory,
    /// The lock that [`SchedulerHooks::run_alone`] takes.
    alone: RefCell<Option<MutexGuard<'static, ()>>>,
    failure: RefCell<Option<Failure>>,
    /// Shared by all the executors of the launch.
    panicked: &'a AtomicBool,
    overflow: &'a Detector,
    /// The launch was made from inside another kernel.
    is_nested: bool,
    log: RefCell<Log>,
    #[cfg(dx_check)]
    checker: Checker,
}

pub struct Failure {
    block: usize,
    thread: usize,
    stop: Stop,
}

impl Failure {
    /// An error that belongs to no thread.
    fn of_backend(error: Error) -> Self {
        Self { block: 0, thread: 0, stop: Stop::Failed(error) }
    }

    pub fn into_error(self, kernel: &Instance, shape: &Shape) -> Error {
        match self.stop {
            Stop::Failed(error) => error,
            Stop::Panicked { location, message } => Error::panicked(Panic {
                kernel: kernel.path.to_owned(),
                location,
                block: position(self.block, shape.grid),
                thread: position(self.thread, shape.block),
                message,
            }),
        }
    }
}

/// The position of a block in its grid, or of a thread in its block, from its number.
pub fn position(number: usize, size: Dim3) -> Dim3 {
    if number < size.x {
        return Dim3::new(number, 0, 0);
    }
    Dim3::new(number % size.x, number / size.x % size.y, number / size.x / size.y)
}

impl<'a> BlockExecutor<'a> {
    fn new(
        kernel: &'static Instance,
        shape: &'a Shape,
        words: &'a [MaybeUninit<u64>],
        panicked: &'a AtomicBool,
        overflow: &'a Detector,
        is_nested: bool,
    ) -> Self {
        Self {
            kernel,
            shape,
            words,
            block_row: Cell::new(ptr::null()),
            first: Cell::new(0),
            leader: Cell::new(None),
            lease: RefCell::new(None),
            shared: SharedMemory::new(shape.shared_bytes),
            alone: RefCell::new(None),
            failure: RefCell::new(None),
            panicked,
            overflow,
            is_nested,
            log: RefCell::default(),
            #[cfg(dx_check)]
            checker: Checker::new(kernel, shape, words),
        }
    }

    /// # Safety
    ///
    /// As for [`run_blocks`]. The executor must outlive the watch of its detector.
    unsafe fn run(&self, mut blocks: Range<usize>) -> (Option<Failure>, Log) {
        let (signature, &Shape { grid, block, .. }) = (self.kernel.signature, self.shape);
        let max_blocks = BlockRow::max_blocks(signature, block);
        // Other blocks may spin on one that has started, so it must not then sleep until they
        // return their stacks to the pool.
        let may_spin = |slot: &Slot| matches!(slot.kind, Kind::Atomics | Kind::PointerMut);
        if Lease::is_scarce(count(block)) && signature.slots().iter().any(may_spin) {
            // The first leader tries again, and reports the error.
            self.lease.replace(self.take_stacks().ok());
        }
        while !blocks.is_empty() && !self.overflow.has_overflowed() {
            let first = position(blocks.start, grid);
            let len = blocks.len().min(grid.x - first.x).min(max_blocks);
            let arguments = self.words.as_ptr().cast();
            // SAFETY: passed on from the caller.
            let block_row =
                unsafe { BlockRow::new(signature, arguments, [first, block, grid], self) };
            #[cfg(dx_check)]
            let block_row = self.checker.watch(block_row);
            self.block_row.set(ptr::from_ref(&block_row).cast());
            self.first.set(blocks.start);
            self.run_block_row(&block_row, len);
            blocks.start += len;
        }
        self.alone.take();
        if self.overflow.has_overflowed() {
            // Blocks of other executors may be spinning until one that was skipped acts.
            self.panicked.store(true, Relaxed);
            if let Some(lease) = &mut *self.lease.borrow_mut() {
                lease.set.is_deep = true;
            }
        }
        #[cfg(dx_check)]
        if let Some(error) = self.checker.finish() {
            // It came before any panic, which it may have caused.
            self.failure.replace(Some(Failure::of_backend(error)));
        }
        (self.failure.take(), self.log.take())
    }

    fn take_stacks(&self) -> Result<Lease> {
        let lease = Lease::take(count(self.shape.block), self.is_nested)?;
        // SAFETY: the executor keeps its one lease until it is dropped, after the watch.
        unsafe { self.overflow.watch_coroutines(&lease.set.guards) };
        Ok(lease)
    }

    /// Runs `blocks` blocks. It *sweeps* each row of threads across all of them, until a thread
    /// needs the rest of its block, and then finishes the blocks one at a time.
    fn run_block_row(&self, block_row: &BlockRow<'_>, blocks: usize) {
        let Dim3 { x: width, y, z } = self.shape.block;
        let (mut row, mut x) = (0, 0);
        while block_row.sweeping.get() {
            if x == blocks * width {
                (row, x) = (row + 1, 0);
            }
            if row == y * z {
                return;
            }
            x = self.enter(Job::new(block_row, row, x..blocks * width), row) + 1;
        }
        // The block that ended the sweep has its shared memory in use, so it goes first.
        let begun = x.saturating_sub(1) / width;
        for block in iter::once(begun).chain((0..blocks).filter(|&block| block != begun)) {
            let xs = block * width..(block + 1) * width;
            #[cfg(dx_check)]
            self.checker.begin_block(self.first.get() + block);
            self.finish_block(block_row, (row, x.clamp(xs.start, xs.end)), xs);
        }
        if let Some(lease) = &mut *self.lease.borrow_mut() {
            lease.dismiss();
        }
    }

    /// Runs the block that spans `xs`, from the thread at `row` and `x` on.
    fn finish_block(
        &self,
        block_row: &BlockRow<'_>,
        (mut row, mut x): (usize, usize),
        xs: Range<usize>,
    ) {
        while self.leader.get().is_none() {
            if x == xs.end {
                (row, x) = (row + 1, xs.start);
            }
            if row == self.shape.block.y * self.shape.block.z {
                return;
            }
            x = self.enter(Job::new(block_row, row, x..xs.end), row) + 1;
        }
        self.drive(On::Block.into());
        self.leader.set(None);
    }

    /// Runs a job in `row`, and gives the `x` of its last thread.
    #[inline]
    fn enter(&self, job: Job<'_>, row: usize) -> usize {
        let entry = self.kernel.entry.expect("the queue refuses `cuda_only` kernels");
        // SAFETY: the caller of `run` vouches for the words, and each thread is entered once.
        if let Err(stop) = catch::stop_of(|| unsafe { job.run(entry) }) {
            self.fail(row, job.last(), stop);
        }
        job.last()
    }

    #[cold]
    fn fail(&self, row: usize, x: usize, stop: Stop) {
        let width = self.shape.block.x;
        let (block, thread) = (self.first.get() + x / width, row * width + x % width);
        self.panicked.store(true, Relaxed);
        #[cfg(dx_check)]
        self.checker.note_panic();
        let mut failure = self.failure.borrow_mut();
        if failure.as_ref().is_none_or(|earlier| block < earlier.block) {
            *failure = Some(Failure { block, thread, stop });
        }
    }

    /// Runs the block's other threads as coroutines, until the leader may go on.
    fn drive(&self, wait: Wait) -> Answer {
        // SAFETY: threads run only inside `run_block_row`, whose block row this is.
        let block_row = unsafe { &*self.block_row.get().cast::<BlockRow<'_>>() };
        let body = move |block: usize, thread: usize, yielder: &Yielder| {
            // The launch has failed, and each further overflow would take megabytes of memory.
            if self.overflow.has_overflowed() {
                return self.panicked.store(true, Relaxed);
            }
            let width = self.shape.block.x;
            let (row, x) = (thread / width, block * width + thread % width);
            self.enter(Job::on_coroutine(block_row, row, x, yielder), row);
        };
        let mut lease = self.lease.borrow_mut();
        let (lease, leader) = lease.as_mut().zip(self.leader.get()).expect("a thread has waited");
        // SAFETY: `run_block_row` dismisses the coroutines, and `enter` catches panics.
        unsafe { lease.drive(leader, wait, &block_row.mask, body) }
    }
}

impl SchedulerHooks for BlockExecutor<'_> {
    fn wait(&self, block: usize, thread: usize, wait: Wait) -> Answer {
        if self.leader.get().is_none() {
            let take =
                || self.take_stacks().unwrap_or_else(|error| catch::raise(Stop::Failed(error)));
            self.lease.borrow_mut().get_or_insert_with(take).start(block, thread);
            self.leader.set(Some(thread));
        }
        self.drive(wait)
    }

    fn deadlock(&self) -> ! {
        catch::raise(Stop::deadlock())
    }

    fn has_panicked(&self) -> bool {
        self.panicked.load(Relaxed)
    }

    fn shared(
        &self,
        site: &'static Site,
        array: &'static SharedArray,
        count: usize,
    ) -> Option<*mut u8> {
        self.shared.array(site, array, count)
    }

    fn run_alone(&self) {
        static ALONE: Mutex<()> = Mutex::new(());
        self.alone.borrow_mut().get_or_insert_with(|| lock(&ALONE));
    }

    fn reserve_in_log(&self, words: usize) -> *mut u64 {
        self.log.borrow_mut().reserve(words).map_or(ptr::null_mut(), <[u64]>::as_mut_ptr)
    }

    fn launch_shared(&self) -> *mut u8 {
        self.shared.start()
    }
}
