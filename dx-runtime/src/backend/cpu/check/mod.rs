//! Check mode: finding the first fault in the blocks that one executor runs, which come in order.

mod clock;
mod fences;
mod order;
mod region;
mod report;
mod sets;
mod spare;
mod stamp;
mod waits;

use std::cell::RefCell;
use std::mem::{self, MaybeUninit};
use std::ops::Range;

use dx_abi::Kind;
use dx_std::__private::watch::{Atomically, Declaration, Source, Watcher};
use dx_std::__private::{BlockRow, Instance, On};

use super::catch::{self, Stop};
use crate::check::FindingKind;
use crate::types::shape::{Shape, count};
use crate::{Error, Result};
use order::Order;
use region::{Fault, How, Name, Region};
use report::Reporter;
use sets::Sets;
use spare::Spare;
use stamp::Stamp;
use waits::{Waiter, Waits};

/// Whether the kernel's blocks can affect each other. If so one executor runs them all, so that
/// each run is the same, and a block that spins finds that all those that started have ended.
pub fn needs_order(kernel: &Instance) -> bool {
    kernel.signature.slots().iter().any(|slot| matches!(slot.kind, Kind::Cells | Kind::Atomics))
}

/// A fault may send a thread into an endless loop, so threads stop after this many more accesses.
const ACCESSES_AFTER_A_FAULT: u64 = 1 << 24;

/// The race detector of one executor. It keeps the first fault that it finds.
pub struct Checker(RefCell<State>);

struct State {
    reporter: Reporter,
    order: Order,
    waits: Waits,
    regions: Vec<Region>,
    sets: Sets,
    spare: Spare,
    error: Option<Error>,
    /// The error is an unwritten read. A write before the next barrier would show it to be a race.
    is_tentative: bool,
    /// Checking has stopped at a fault or a panic, because later faults may be its consequences.
    is_over: bool,
    accesses_left: u64,
}

impl Checker {
    pub fn new(kernel: &'static Instance, shape: &Shape, words: &[MaybeUninit<u64>]) -> Self {
        let mut spare = Spare::take();
        let order = Order::new(spare.time, count(shape.block));
        let mut sets = mem::take(&mut spare.sets);
        sets.begin_launch(order.launch);
        let mut state = State {
            reporter: Reporter { kernel, shape: *shape },
            order,
            waits: Waits::default(),
            regions: Vec::new(),
            sets,
            spare,
            error: None,
            is_tentative: false,
            is_over: false,
            accesses_left: u64::MAX,
        };
        for (number, slot) in kernel.signature.slots().iter().enumerate() {
            if slot.kind == Kind::Cells {
                let words = &words[usize::from(slot.offset) / 8..];
                // SAFETY: a slice is an address and a length.
                let [start, len] = [0, 1].map(|i| unsafe { words[i].assume_init() } as usize);
                let size = slot.size as usize;
                state.add(start..start + len * size, size, Name::Parameter(number));
            }
        }
        Self(RefCell::new(state))
    }

    /// Makes the block row run one block at a time, and report each access, barrier and fence.
    pub fn watch<'a>(&'a self, mut block_row: BlockRow<'a>) -> BlockRow<'a> {
        block_row.sweeping.set(false);
        block_row.watcher = Some(self);
        block_row
    }

    pub fn begin_block(&self, block: usize) {
        self.with(|state| {
            state.is_over = state.is_tentative;
            state.order.begin_block(block);
            state.sets.shorten(&state.order);
        });
    }

    pub fn note_panic(&self) {
        self.with(|state| state.is_over = !state.is_tentative);
    }

    /// Hands the shadow memory on to the next launch, and returns the fault, if there was one.
    pub fn finish(&self) -> Option<Error> {
        let state = &mut *self.0.borrow_mut();
        let mut spare = mem::take(&mut state.spare);
        (spare.time, spare.sets) = (state.order.now, mem::take(&mut state.sets));
        spare.put_back(state.regions.drain(..).map(|region| region.shadow));
        state.error.take()
    }

    #[inline(always)]
    fn count_access(&self) {
        // SAFETY: no borrow outlives its method, and none runs a kernel's code meanwhile.
        let left = unsafe { &mut (*self.0.as_ptr()).accesses_left };
        match left.checked_sub(1) {
            Some(fewer) => *left = fewer,
            // `finish` replaces this panic with the fault.
            None => catch::raise(Stop::Panicked { location: None, message: None }),
        }
    }

    /// Records one of the commonest accesses. It gives `None` for any that needs the slow path.
    #[inline(always)]
    fn fast_path(
        &self,
        thread: usize,
        at: *mut u8,
        bytes: usize,
        source: Source,
        how: How,
    ) -> Option<()> {
        // SAFETY: no borrow outlives its method, and none runs a kernel's code meanwhile.
        let State { regions, sets, order, .. } = unsafe { &mut *self.0.as_ptr() };
        let region = regions.iter_mut().find(|region| region.holds(at.addr()))?;
        let stamp = Stamp::quick(order.now, thread, source)?;
        region.touch_fast((at.addr(), bytes), (stamp, how), sets, order)
    }

    #[inline(never)]
    fn slow_path(&self, thread: usize, at: *mut u8, bytes: usize, source: Source, writes: bool) {
        let how = if writes { How::Write } else { How::Read };
        self.with(|state| _ = state.access(thread, at, bytes, source, how));
    }

    /// Applies an event to the state, unless checking has stopped.
    #[inline(always)]
    fn with(&self, event: impl FnOnce(&mut State)) {
        let mut state = self.0.borrow_mut();
        if !state.is_over {
            event(&mut state);
        }
    }
}

impl State {
    fn stop_on_error(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.note(error);
            self.is_over = true;
        }
    }

    fn note(&mut self, error: Error) {
        self.error = Some(error);
        self.accesses_left = self.accesses_left.min(ACCESSES_AFTER_A_FAULT);
    }

    fn add(&mut self, addresses: Range<usize>, element: usize, name: Name) {
        if !addresses.is_empty() {
            let region = Region::new(addresses, element, name, &mut self.spare);
            // Shared arrays come last and are used most, so they go to the front.
            let added = region.map(|region| self.regions.insert(0, region));
            self.stop_on_error(added);
        }
    }

    /// Notes a use of `dx_shared!`, and zeroes the array if that is the block's first.
    fn declare(&mut self, array: Declaration) {
        let Declaration { start, bytes, element, is_launch_sized: is_dynamic, source } = array;
        let name = Name::Shared { source, block: self.order.block, is_dynamic };
        if let Some(region) = self.regions.iter_mut().find(|region| region.holds(start.addr())) {
            let is_declared =
                matches!(region.name, Name::Shared { block, .. } if block == self.order.block);
            region.name = if is_declared { region.name } else { name };
            if is_dynamic {
                let refined = region.refine(element, &mut self.sets, &mut self.spare);
                self.stop_on_error(refined);
            }
            if is_declared {
                return;
            }
        } else {
            self.add(start.addr()..start.addr() + bytes, element, name);
        }
        // Otherwise an unwritten read would see another block's data, and runs would differ.
        // SAFETY: the array is this executor's, and the block has not used it yet.
        unsafe { start.write_bytes(0, bytes) };
    }

    /// Checks an access, and says whether it is to shared memory.
    #[inline(always)]
    fn access(
        &mut self,
        thread: usize,
        at: *mut u8,
        bytes: usize,
        source: Source,
        how: How,
    ) -> bool {
        let Some(index) = self.regions.iter().position(|it| it.holds(at.addr())) else {
            return false;
        };
        let access = (Stamp::new(self.order.now, thread, source), how);
        for unit in self.regions[index].units(at.addr(), bytes) {
            if let Err(fault) = self.regions[index].touch(unit, access, &mut self.sets, &self.order)
            {
                self.fault(fault, access, index, at.addr(), bytes);
            }
        }
        self.regions[index].is_shared()
    }

    #[cold]
    fn fault(
        &mut self,
        fault: Fault,
        access: (Stamp, How),
        region: usize,
        at: usize,
        bytes: usize,
    ) {
        let is_race = matches!(fault, Fault::Race(..));
        if !self.is_over && (is_race || !self.is_tentative) {
            let element = (&self.regions[region], at, bytes);
            self.note(self.reporter.access(fault, access, element, &self.order));
            (self.is_over, self.is_tentative) = (is_race, !is_race);
        }
    }

    /// Reports two threads that wait at different barriers or warp collectives, if there are any.
    fn stuck(&mut self, kind: FindingKind, waiters: Option<[Waiter; 2]>) {
        if let Some(both) = waiters {
            self.stop_on_error(Err(self.reporter.waiters(kind, self.order.block, both)));
        }
    }
}

impl Watcher for Checker {
    fn declare(&self, array: Declaration) {
        self.with(|state| state.declare(array));
    }

    fn read(&self, thread: usize, at: *mut u8, bytes: usize, source: Source) {
        self.count_access();
        if self.fast_path(thread, at, bytes, source, How::Read).is_none() {
            self.slow_path(thread, at, bytes, source, false);
        }
    }

    fn write(&self, thread: usize, at: *mut u8, bytes: usize, source: Source) {
        self.count_access();
        if self.fast_path(thread, at, bytes, source, How::Write).is_none() {
            self.slow_path(thread, at, bytes, source, true);
        }
    }

    fn atomic(&self, thread: usize, at: *mut u8, bytes: usize, source: Source, how: Atomically) {
        self.count_access();
        self.with(|state| {
            let is_shared = state.access(thread, at, bytes, source, How::Atomic(how));
            if !state.order.fences.all.is_empty() {
                state.order.fences.atomic(thread, at.addr(), is_shared, how);
            }
        });
    }

    fn fence(&self, thread: usize) {
        self.with(|state| state.order.fence(thread));
    }

    fn arrive(&self, thread: usize, on: On, mask: u32, source: Source) {
        self.with(|state| {
            let waiters = state.waits.arrive(thread, on, mask, source);
            state.stuck(FindingKind::DifferentBarriers, waiters);
        });
    }

    fn resume(&self, thread: usize) {
        self.with(|state| {
            state.is_over = state.waits.resume(thread, &mut state.order) && state.is_tentative;
        });
    }

    fn deadlock(&self, thread: usize) {
        self.with(|state| state.stuck(FindingKind::MissingLane, state.waits.deadlock(thread)));
    }
}
