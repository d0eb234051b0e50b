//! Running the threads of a block that waits.
//!
//! The first thread to wait becomes the driver. It stays on the OS thread's stack, and runs the
//! later ones on coroutines until it may go on itself.

use std::cell::Cell;

use corosensei::CoroutineResult;
use dx_std::__private::{Answer, On, Wait, Yielder};
use dx_std::warp;

use super::stacks::{Coroutine, Lease, Stack, StackSet};

/// Runs a thread of a block on a coroutine, given their numbers.
pub trait Body: FnOnce(usize, usize, &Yielder) + Copy {}
impl<F: FnOnce(usize, usize, &Yielder) + Copy> Body for F {}

impl Lease {
    /// Begins a block in which `driver` runs, and the threads before it have returned.
    pub fn start(&mut self, block: usize, driver: usize) {
        let StackSet { turns, coroutines, .. } = &mut self.0;
        turns.start(coroutines.len(), driver, Answer::new(block as u32));
    }

    /// Runs the other threads until the driver's wait is over, or all have returned.
    ///
    /// # Safety
    ///
    /// `body` must stay valid until [`dismiss`](Self::dismiss), and must not unwind.
    pub unsafe fn drive(
        &mut self,
        driver: usize,
        wait: Wait,
        mask: &Cell<u32>,
        body: impl Body,
    ) -> Answer {
        let StackSet { turns, coroutines, stacks } = &mut self.0;
        turns.current().0.park(driver % warp::SIZE, wait, mask);
        loop {
            let (warp, first) = turns.current();
            let coroutines = &mut coroutines[first..];
            while let Some((lane, answer)) = warp.next() {
                if first + lane == driver {
                    return answer;
                }
                let slot = &mut coroutines[lane];
                // SAFETY: passed on from the caller.
                let coroutine =
                    slot.get_or_insert_with(|| unsafe { spawn(stacks, first + lane, body) });
                match coroutine.resume(answer) {
                    CoroutineResult::Yield(wait) => warp.park(lane, wait, mask),
                    CoroutineResult::Return(()) => {
                        warp.park(lane, On::Block.into(), mask);
                        retire(stacks, slot);
                    }
                }
            }
            if !turns.advance() {
                return Answer::NONE;
            }
        }
    }

    /// Between blocks, ends the coroutines that wait for another.
    pub fn dismiss(&mut self) {
        let StackSet { coroutines, stacks, .. } = &mut self.0;
        for slot in coroutines {
            if let Some(coroutine) = slot {
                coroutine.resume(Answer::NONE);
                retire(stacks, slot);
            }
        }
    }
}

/// # Safety
///
/// As [`Lease::drive`].
#[cold]
unsafe fn spawn(stacks: &mut Vec<Stack>, thread: usize, body: impl Body) -> Coroutine {
    let stack = stacks.pop().expect("there is a stack for every thread but the driver");
    let run = move |yielder: &Yielder, block: Answer| {
        body(block.get().expect("a thread starts with its block") as usize, thread, yielder);
    };
    // SAFETY: passed on from the caller.
    unsafe { Coroutine::with_stack_unchecked(stack, run) }
}

#[cold]
fn retire(stacks: &mut Vec<Stack>, slot: &mut Option<Coroutine>) {
    stacks.extend(slot.take().map(Coroutine::into_stack));
}
