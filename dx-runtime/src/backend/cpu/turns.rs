//! Which waiting threads of a block may go on.

use std::cell::Cell;
use std::mem::discriminant;

use dx_std::__private::WarpOp;
use dx_std::warp;

#[derive(Clone, Copy)]
pub enum State {
    /// Free to run, with the result of its warp operation.
    Ready(u32),
    AtBarrier,
    InWarp {
        mask: u32,
        op: WarpOp,
    },
    /// Free to run, but only to report that it never could have.
    Deadlocked,
    Done,
}

impl State {
    #[inline]
    pub fn may_run(self) -> bool {
        matches!(self, Self::Ready(_) | Self::Deadlocked)
    }
}

pub struct Turns(Box<[Cell<State>]>);

impl Turns {
    pub fn new(threads: usize) -> Self {
        Self(vec![Cell::new(State::Done); threads].into())
    }

    /// Begins a block in which the threads before `first` have finished.
    pub fn start_at(&self, first: usize) {
        for (thread, state) in self.0.iter().enumerate() {
            state.set(if thread < first { State::Done } else { State::Ready(0) });
        }
    }

    #[inline]
    pub fn get(&self, thread: usize) -> State {
        self.0[thread].get()
    }

    #[inline]
    pub fn set(&self, thread: usize, state: State) {
        self.0[thread].set(state);
    }

    /// With every thread waiting or done, frees some. It is false if all are done.
    pub fn release(&self) -> bool {
        let in_warp = |state: &Cell<State>| matches!(state.get(), State::InWarp { .. });
        if !self.0.iter().any(in_warp) {
            let waiting = self.0.iter().filter(|state| matches!(state.get(), State::AtBarrier));
            return waiting.map(|state| state.set(State::Ready(0))).count() != 0;
        }
        if self.0.chunks(warp::SIZE).map(release_warp).sum::<usize>() == 0 {
            self.0
                .iter()
                .filter(|state| in_warp(state))
                .for_each(|state| state.set(State::Deadlocked));
        }
        true
    }
}

/// Completes each operation whose lanes have all arrived, and counts them.
fn release_warp(warp: &[Cell<State>]) -> usize {
    let mut completed = 0;
    let mut tried = 0u32;
    for (first, state) in warp.iter().enumerate() {
        let State::InWarp { mask, op } = state.get() else { continue };
        if tried >> first & 1 != 0 {
            continue;
        }
        let (mut group, mut missing, mut ballot) = (0u32, false, 0);
        let mut words = [0; warp::SIZE];
        for (lane, state) in warp.iter().enumerate().filter(|(lane, _)| mask >> lane & 1 != 0) {
            match state.get() {
                State::InWarp { mask: theirs, op: given }
                    if theirs == mask && discriminant(&given) == discriminant(&op) =>
                {
                    group |= 1 << lane;
                    match given {
                        WarpOp::Ballot(vote) => ballot |= u32::from(vote) << lane,
                        WarpOp::Shuffle { word, .. } => words[lane] = word,
                        WarpOp::Sync => {}
                    }
                }
                State::Done => {}
                _ => missing = true,
            }
        }
        tried |= group;
        if missing {
            continue;
        }
        for (_, state) in warp.iter().enumerate().filter(|(lane, _)| group >> lane & 1 != 0) {
            state.set(State::Ready(match state.get() {
                State::InWarp { op: WarpOp::Shuffle { from, .. }, .. } => {
                    words[from as usize % warp::SIZE]
                }
                _ => ballot,
            }));
        }
        completed += 1;
    }
    completed
}
