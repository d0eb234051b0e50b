//! Running the threads of a block.
//!
//! They start as a plain loop. The first one to wait becomes the driver: it stays on the OS
//! thread's stack, and runs the later ones on coroutines until it may go on itself.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use corosensei::{CoroutineResult, Yielder};
use dx_std::__private::{Instance, Job, SharedKey, Team, WarpOp};
use dx_std::Dim3;

use super::catch::{self, Stop};
use super::shared::SharedMemory;
use super::stacks::{Lease, Stack};
use super::turns::{State, Turns};
use crate::backend::Shape;
use crate::launch::count;
use crate::print::Log;
use crate::{Error, Panic};

/// Runs blocks of one launch, one after another, on one OS thread.
pub struct Crew<'a> {
    kernel: &'static Instance,
    shape: &'a Shape,
    words: &'a [MaybeUninit<u64>],
    block: Cell<usize>,
    position: Cell<Dim3>,
    driver: Cell<Option<usize>>,
    /// Made at the first wait, so that a kernel without one allocates nothing.
    waiting: OnceCell<Waiting>,
    shared: SharedMemory,
    failure: RefCell<Option<Failure>>,
    log: RefCell<Log>,
}

type Coroutine = corosensei::Coroutine<(), (), (), Stack>;

struct Waiting {
    turns: Turns,
    yielders: Box<[Cell<*const Yielder<(), ()>>]>,
    /// Only the driver touches these two.
    coroutines: RefCell<Vec<Option<Coroutine>>>,
    stacks: RefCell<Lease>,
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

fn position(number: usize, size: Dim3) -> Dim3 {
    if number < size.x {
        return Dim3::new(number, 0, 0);
    }
    Dim3::new(number % size.x, number / size.x % size.y, number / size.x / size.y)
}

impl<'a> Crew<'a> {
    pub fn new(kernel: &'static Instance, shape: &'a Shape, words: &'a [MaybeUninit<u64>]) -> Self {
        Self {
            kernel,
            shape,
            words,
            block: Cell::new(0),
            position: Cell::new(Dim3::new(0, 0, 0)),
            driver: Cell::new(None),
            waiting: OnceCell::new(),
            shared: SharedMemory::new(shape.shared_bytes),
            failure: RefCell::new(None),
            log: RefCell::default(),
        }
    }

    /// # Safety
    ///
    /// The words must suit the kernel, and nothing else may run these blocks.
    pub unsafe fn run(&self, blocks: Range<usize>) -> (Option<Failure>, Log) {
        let threads = count(self.shape.block);
        for block in blocks {
            self.block.set(block);
            self.position.set(position(block, self.shape.grid));
            let mut next = 0;
            while next < threads && self.driver.get().is_none() {
                next = self.enter(next..threads) + 1;
            }
            if let (Some(driver), Some(waiting)) = (self.driver.get(), self.waiting.get()) {
                waiting.turns.set(driver, State::Done);
                self.drive(driver, waiting);
                self.driver.set(None);
            }
        }
        (self.failure.take(), self.log.take())
    }

    /// Runs threads until one panics or has waited, and gives the number of the last one.
    fn enter(&self, threads: Range<usize>) -> usize {
        let entry = self.kernel.entry.expect("the queue refuses `cuda_only` kernels");
        let job = Job {
            block: self.words.as_ptr().cast(),
            index: self.position.get(),
            block_dim: self.shape.block,
            grid_dim: self.shape.grid,
            team: self,
            last: Cell::new(threads.start),
        };
        // SAFETY: the caller of `run` vouches for the words, and each thread is entered once.
        if let Err(stop) = catch::stop_of(|| unsafe { entry(&job, threads) }) {
            let (block, thread) = (self.block.get(), job.last.get());
            self.failure.borrow_mut().get_or_insert(Failure { block, thread, stop });
        }
        job.last.get()
    }

    /// Parks `thread` in `state`, and returns what it was released with.
    #[inline]
    fn wait(&self, thread: usize, state: State) -> u32 {
        let (driver, waiting) = match (self.driver.get(), self.waiting.get()) {
            (Some(driver), Some(waiting)) => (driver, waiting),
            _ => (thread, self.take_over(thread)),
        };
        waiting.turns.set(thread, state);
        if thread == driver {
            self.drive(driver, waiting);
        } else {
            // SAFETY: the coroutine that this call runs on stored its yielder when it started.
            unsafe { &*waiting.yielders[thread].get() }.suspend(());
        }
        match waiting.turns.get(thread) {
            State::Ready(result) => result,
            _ => catch::raise(Stop::deadlock()),
        }
    }

    #[cold]
    fn take_over(&self, driver: usize) -> &Waiting {
        let threads = count(self.shape.block);
        let waiting = self.waiting.get_or_init(|| Waiting {
            stacks: match Lease::take(threads - 1) {
                Ok(lease) => RefCell::new(lease),
                Err(error) => catch::raise(Stop::Failed(error)),
            },
            turns: Turns::new(threads),
            yielders: (0..threads).map(|_| Cell::new(ptr::null())).collect(),
            coroutines: RefCell::new((0..threads).map(|_| None).collect()),
        });
        waiting.turns.start_at(driver);
        self.driver.set(Some(driver));
        waiting
    }

    /// Runs the other threads until the driver may go on, or all are done.
    fn drive(&self, driver: usize, waiting: &Waiting) {
        let (mut coroutines, mut stacks) =
            (waiting.coroutines.borrow_mut(), waiting.stacks.borrow_mut());
        loop {
            for (thread, slot) in coroutines.iter_mut().enumerate().skip(driver + 1) {
                if !waiting.turns.get(thread).may_run() {
                    continue;
                }
                let coroutine = slot.get_or_insert_with(|| {
                    let body = move |yielder: &Yielder<(), ()>, ()| {
                        waiting.yielders[thread].set(yielder);
                        self.enter(thread..thread + 1);
                    };
                    // SAFETY: `run` drives every coroutine to its end before the borrows expire.
                    unsafe { Coroutine::with_stack_unchecked(stacks.pop(), body) }
                });
                if let CoroutineResult::Return(()) = coroutine.resume(()) {
                    waiting.turns.set(thread, State::Done);
                    stacks.extend(slot.take().map(Coroutine::into_stack));
                }
            }
            if !waiting.turns.release() || waiting.turns.get(driver).may_run() {
                return;
            }
        }
    }
}

impl Team for Crew<'_> {
    fn barrier(&self, thread: usize) {
        self.wait(thread, State::AtBarrier);
    }

    fn exchange(&self, thread: usize, mask: u32, op: WarpOp) -> u32 {
        self.wait(thread, State::InWarp { mask, op })
    }

    fn shared(&self, key: SharedKey) -> Option<*mut u8> {
        self.shared.array(key)
    }

    fn reserve_in_log(&self, words: usize) -> *mut u64 {
        self.log.borrow_mut().reserve(words).map_or(ptr::null_mut(), <[u64]>::as_mut_ptr)
    }

    fn launch_shared(&self) -> *mut u8 {
        self.shared.start()
    }
}
