//! Running blocks on one OS thread.
//!
//! Each row of a strip is one plain loop across all its blocks. Once a thread waits or uses shared
//! memory, the rest of the strip runs block by block.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use std::{iter, ptr};

use dx_abi::{Kind, Slot};
use dx_std::__private::{Answer, Instance, Job, On, SharedArray, Site, Strip, Team, Wait, Yielder};
use dx_std::Dim3;

use super::catch::{self, Stop};
#[cfg(dx_check)]
use super::check::Checker;
use super::shared::SharedMemory;
use super::stacks::Lease;
use crate::backend::print::Log;
use crate::types::shape::{Shape, count};
use crate::{Error, Panic, lock};

/// Runs blocks of one launch.
pub struct BlockExecutor<'a> {
    kernel: &'static Instance,
    shape: &'a Shape,
    words: &'a [MaybeUninit<u64>],
    /// The running strip, and the number of its first block in the grid.
    strip: Cell<*const Strip<'static>>,
    first: Cell<usize>,
    /// The first thread of the running block to have waited.
    driver: Cell<Option<usize>>,
    /// Taken at the first wait, so that a kernel without one pays nothing for it.
    lease: RefCell<Option<Lease>>,
    shared: SharedMemory,
    alone: RefCell<Option<MutexGuard<'static, ()>>>,
    failure: RefCell<Option<Failure>>,
    /// Shared by all the executors of the launch.
    panicked: &'a AtomicBool,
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

pub fn position(number: usize, size: Dim3) -> Dim3 {
    if number < size.x {
        return Dim3::new(number, 0, 0);
    }
    Dim3::new(number % size.x, number / size.x % size.y, number / size.x / size.y)
}

impl<'a> BlockExecutor<'a> {
    pub fn new(
        kernel: &'static Instance,
        shape: &'a Shape,
        words: &'a [MaybeUninit<u64>],
        panicked: &'a AtomicBool,
    ) -> Self {
        Self {
            kernel,
            shape,
            words,
            strip: Cell::new(ptr::null()),
            first: Cell::new(0),
            driver: Cell::new(None),
            lease: RefCell::new(None),
            shared: SharedMemory::new(shape.shared_bytes),
            alone: RefCell::new(None),
            failure: RefCell::new(None),
            panicked,
            log: RefCell::default(),
            #[cfg(dx_check)]
            checker: Checker::new(kernel, shape, words),
        }
    }

    /// # Safety
    ///
    /// The words must suit the kernel, and nothing else may run these blocks.
    pub unsafe fn run(&self, mut blocks: Range<usize>) -> (Option<Failure>, Log) {
        let (signature, &Shape { grid, block, .. }) = (self.kernel.signature, self.shape);
        let most = Strip::most_blocks(signature, block);
        // Others may spin on a block that has started, so it must not then sleep for their stacks.
        let may_spin = |slot: &Slot| matches!(slot.kind, Kind::Atomics | Kind::PointerMut);
        if Lease::is_scarce(count(block)) && signature.slots().iter().any(may_spin) {
            // The first wait tries again, and reports the error.
            self.lease.replace(Lease::take(count(block)).ok());
        }
        while !blocks.is_empty() {
            let first = position(blocks.start, grid);
            let len = blocks.len().min(grid.x - first.x).min(most);
            let arguments = self.words.as_ptr().cast();
            // SAFETY: passed on from the caller.
            let strip = unsafe { Strip::new(signature, arguments, [first, block, grid], self) };
            #[cfg(dx_check)]
            let strip = self.checker.watch(strip);
            self.strip.set(ptr::from_ref(&strip).cast());
            self.first.set(blocks.start);
            self.run_strip(&strip, len);
            blocks.start += len;
        }
        self.alone.take();
        #[cfg(dx_check)]
        if let Some(error) = self.checker.finish() {
            // It came before any panic, which it may have caused.
            self.failure.replace(Some(Failure { block: 0, thread: 0, stop: Stop::Failed(error) }));
        }
        (self.failure.take(), self.log.take())
    }

    fn run_strip(&self, strip: &Strip<'_>, blocks: usize) {
        let Dim3 { x: width, y, z } = self.shape.block;
        let (mut row, mut x) = (0, 0);
        while strip.sweeping.get() {
            if x == blocks * width {
                (row, x) = (row + 1, 0);
            }
            if row == y * z {
                return;
            }
            x = self.enter(Job::new(strip, row, x..blocks * width), row) + 1;
        }
        // The block that ended the sweep has its shared memory in use, so it goes first.
        let begun = x.saturating_sub(1) / width;
        for block in iter::once(begun).chain((0..blocks).filter(|&block| block != begun)) {
            let xs = block * width..(block + 1) * width;
            #[cfg(dx_check)]
            self.checker.begin_block(self.first.get() + block);
            self.finish_block(strip, (row, x.clamp(xs.start, xs.end)), xs);
        }
        self.lease.borrow_mut().iter_mut().for_each(Lease::dismiss);
    }

    /// Runs the block that spans `xs`, from the thread at `row` and `x` on.
    fn finish_block(&self, strip: &Strip<'_>, (mut row, mut x): (usize, usize), xs: Range<usize>) {
        while self.driver.get().is_none() {
            if x == xs.end {
                (row, x) = (row + 1, xs.start);
            }
            if row == self.shape.block.y * self.shape.block.z {
                return;
            }
            x = self.enter(Job::new(strip, row, x..xs.end), row) + 1;
        }
        self.drive(On::Block.into());
        self.driver.set(None);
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

    fn drive(&self, wait: Wait) -> Answer {
        // SAFETY: threads run only inside `run_strip`, whose strip this is.
        let strip = unsafe { &*self.strip.get().cast::<Strip<'_>>() };
        let body = move |block: usize, thread: usize, yielder: &Yielder| {
            let width = self.shape.block.x;
            let (row, x) = (thread / width, block * width + thread % width);
            self.enter(Job::on_coroutine(strip, row, x, yielder), row);
        };
        let mut lease = self.lease.borrow_mut();
        let (lease, driver) = lease.as_mut().zip(self.driver.get()).expect("a thread has waited");
        // SAFETY: `run_strip` dismisses the coroutines, and `enter` catches panics.
        unsafe { lease.drive(driver, wait, &strip.mask, body) }
    }
}

impl Team for BlockExecutor<'_> {
    fn wait(&self, block: usize, thread: usize, wait: Wait) -> Answer {
        if self.driver.get().is_none() {
            let take = || {
                Lease::take(count(self.shape.block))
                    .unwrap_or_else(|error| catch::raise(Stop::Failed(error)))
            };
            self.lease.borrow_mut().get_or_insert_with(take).start(block, thread);
            self.driver.set(Some(thread));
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
        static TURN: Mutex<()> = Mutex::new(());
        self.alone.borrow_mut().get_or_insert_with(|| lock(&TURN));
    }

    fn reserve_in_log(&self, words: usize) -> *mut u64 {
        self.log.borrow_mut().reserve(words).map_or(ptr::null_mut(), <[u64]>::as_mut_ptr)
    }

    fn launch_shared(&self) -> *mut u8 {
        self.shared.start()
    }
}
