//! Running the threads of a block that has barriers or warp collectives.
//!
//! The first thread to reach one becomes the *leader*. It stays on the executor's stack, and runs
//! the later threads as coroutines until it may go on itself.

use std::cell::Cell;

use corosensei::CoroutineResult;
use dx_std::__private::{Answer, On, Wait, Yielder};
use dx_std::warp;

use super::pool::{Coroutine, Lease, StackSet};
use super::stack::Stack;

/// Runs a thread of a block on a coroutine, given their numbers.
pub trait Body: FnOnce(usize, usize, &Yielder) + Copy {}
impl<F: FnOnce(usize, usize, &Yielder) + Copy> Body for F {}

impl Lease {
    /// Begins a block in which `leader` runs, and the threads before it have returned.
    pub fn start(&mut self, block: usize, leader: usize) {
        let StackSet { scheduler, coroutines, .. } = &mut self.set;
        scheduler.start(coroutines.len(), leader, Answer::new(block as u32));
    }

    /// Runs the other threads until the leader's barrier or warp collective completes, or all have
    /// returned.
    ///
    /// # Safety
    ///
    /// `body` must stay valid until [`dismiss`](Self::dismiss), and must not unwind.
    pub unsafe fn drive(
        &mut self,
        leader: usize,
        wait: Wait,
        mask: &Cell<u32>,
        body: impl Body,
    ) -> Answer {
        let StackSet { scheduler, coroutines, stacks, .. } = &mut self.set;
        let (leaders_warp, _) = scheduler.current();
        leaders_warp.park(leader % warp::SIZE, wait, mask);
        loop {
            let (warp, first) = scheduler.current();
            let coroutines = &mut coroutines[first..];
            while let Some((lane, answer)) = warp.next() {
                if first + lane == leader {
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
            if !scheduler.advance() {
                return Answer::NONE;
            }
        }
    }

    /// Between blocks, ends the coroutines, which are waiting to be reused for a next block.
    pub fn dismiss(&mut self) {
        let StackSet { coroutines, stacks, .. } = &mut self.set;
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
    let stack = stacks.pop().expect("there is a stack for every thread but the leader");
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
