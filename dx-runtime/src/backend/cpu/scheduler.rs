//! The scheduler, which picks the next thread of a block to run and completes warp collectives.

use std::cell::Cell;
use std::{iter, mem};

use dx_std::__private::{Answer, On, Wait};
use dx_std::warp::SIZE;

/// A warp's time slice. It runs on while its stacks are in the cache, and then the other warps
/// run, because it may be spinning until one of them acts.
const COLLECTIVES_PER_SLICE: usize = 32;

#[derive(Default)]
pub struct Scheduler {
    warps: Vec<Warp>,
    /// The running warp.
    current: usize,
    /// The collectives that the running warp has completed in its time slice.
    collectives: usize,
}

/// Each mask has a bit for each lane.
pub struct Warp {
    /// Lanes that have not returned. Those in neither of the next two masks are at a barrier.
    live: u32,
    /// Lanes that can run.
    ready: u32,
    /// Lanes that wait in a warp collective.
    calling: u32,
    calls: [Wait; SIZE],
    masks: [u32; SIZE],
    answers: [Answer; SIZE],
}

impl Scheduler {
    /// Begins a block of `threads`, in which `running` runs and those before it have returned.
    /// The others start with `answer`.
    pub fn start(&mut self, threads: usize, running: usize, answer: Answer) {
        self.warps.resize_with(threads.div_ceil(SIZE), Warp::new);
        for (first, warp) in (0..).step_by(SIZE).zip(&mut self.warps) {
            let below = |end: usize| !u32::MAX.unbounded_shl(end.saturating_sub(first) as u32);
            warp.live = below(threads) & !below(running);
            warp.ready = below(threads) & !below(running + 1);
            warp.answers.fill(answer);
        }
        (self.current, self.collectives) = (running / SIZE, 0);
    }

    /// The running warp, and the number of its first thread.
    #[inline(always)]
    pub fn current(&mut self) -> (&mut Warp, usize) {
        (&mut self.warps[self.current], self.current * SIZE)
    }

    /// Once the current warp has no ready lane, finds one that has. It is false if all are done.
    pub fn advance(&mut self) -> bool {
        let Some(next) = self.next_warp() else { return false };
        self.current = next;
        true
    }

    fn next_warp(&mut self) -> Option<usize> {
        let warp = &mut self.warps[self.current];
        if warp.calling != 0 {
            warp.answer_calls();
            self.collectives += 1;
            if self.collectives < COLLECTIVES_PER_SLICE {
                return Some(self.current);
            }
        }
        self.collectives = 0;
        let mut around = (self.current + 1..self.warps.len()).chain(0..=self.current);
        around.find(|&warp| self.warps[warp].ready != 0).or_else(|| {
            // A warp with calls always has a ready lane, so every live thread is at a barrier.
            self.warps.iter_mut().for_each(|warp| warp.ready = warp.live);
            self.warps.iter().position(|warp| warp.ready != 0)
        })
    }
}

impl Warp {
    fn new() -> Self {
        let (calls, answers) = ([On::Barrier.into(); SIZE], [Answer::NONE; SIZE]);
        Self { live: 0, ready: 0, calling: 0, calls, masks: [0; SIZE], answers }
    }

    /// A lane to run, and the result of the barrier or warp collective at which it stopped.
    #[inline(always)]
    pub fn next(&mut self) -> Option<(usize, Answer)> {
        let lane = lanes(self.ready).next()?;
        self.ready &= self.ready - 1;
        Some((lane, self.answers[lane]))
    }

    /// Notes where a lane has stopped: at a barrier, in a warp collective, or at its end.
    #[inline(always)]
    pub fn park(&mut self, lane: usize, wait: Wait, mask: &Cell<u32>) {
        match wait.on {
            On::Barrier => {}
            On::Block => self.live &= !(1 << lane),
            _ => {
                self.calling |= 1 << lane;
                (self.calls[lane], self.masks[lane]) = (wait, mask.get());
            }
        }
    }

    /// With no lane ready, completes each operation whose lanes have all arrived.
    fn answer_calls(&mut self) {
        let asking = self.calling & lanes_where(|lane| self.calls[lane].on == On::ActiveLanes);
        let mut untried = self.calling & !asking;
        while let Some(first) = lanes(untried).next() {
            let (on, mask) = (self.calls[first].on, self.masks[first]);
            let group =
                untried & lanes_where(|i| (self.calls[i].on == on) & (self.masks[i] == mask));
            untried &= !group;
            if mask & self.live & !group != 0 {
                continue;
            }
            self.ready |= group;
            if on == On::Shuffle {
                for lane in lanes(group) {
                    let from = self.calls[lane].from as usize % SIZE;
                    self.answers[lane] = Answer::new(self.calls[from].word);
                }
            } else {
                let votes = Answer::new(group & lanes_where(|lane| self.calls[lane].word != 0));
                lanes(group).for_each(|lane| self.answers[lane] = votes);
            }
        }
        if self.ready == 0 {
            self.ready = asking;
            lanes(asking).for_each(|lane| self.answers[lane] = Answer::new(asking));
        }
        self.calling &= !self.ready;
        if self.ready == 0 {
            // A deadlock: the lanes that the callers need are waiting elsewhere, and no barrier can
            // open without the callers. `Answer::NONE` makes each of them report it.
            self.ready = mem::take(&mut self.calling);
            self.answers.fill(Answer::NONE);
        }
    }
}

/// The mask of the lanes that pass the test.
fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    (0..SIZE).fold(0, |lanes, lane| lanes | u32::from(test(lane)) << lane)
}

/// The lanes of a mask, from the lowest up.
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lane = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lane)
    })
}
