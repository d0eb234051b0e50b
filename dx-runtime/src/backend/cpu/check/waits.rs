//! The barrier or warp collective at which each thread of a block waits.

use dx_std::__private::On;
use dx_std::__private::watch::Source;
use dx_std::warp::SIZE;

use super::super::scheduler::lanes;
use super::order::Order;

#[derive(Clone, Copy)]
pub struct Waiter {
    pub thread: usize,
    pub on: On,
    mask: u32,
    pub source: Source,
    /// It is cleared for all the threads at a barrier when the first of them resumes.
    is_waiting: bool,
}

#[derive(Default)]
pub struct Waits {
    /// The latest barrier or warp collective of each thread.
    threads: Vec<Option<Waiter>>,
    /// The first thread to have reached the block's current barrier.
    first_arrival: Option<Waiter>,
}

impl Waits {
    /// Records an arrival. If an earlier thread waits at a different barrier, it returns the two.
    pub fn arrive(&mut self, thread: usize, on: On, mask: u32, at: Source) -> Option<[Waiter; 2]> {
        if self.threads.len() <= thread {
            self.threads.resize((thread + 1).next_multiple_of(SIZE), None);
        }
        // A shuffle is a step of the operation that began with the thread's last ballot.
        let source = self.threads[thread].filter(|_| on == On::Shuffle).map_or(at, |it| it.source);
        let waiter = Waiter { thread, on, mask, source, is_waiting: true };
        self.threads[thread] = Some(waiter);
        if on != On::Barrier {
            return None;
        }
        let first_arrival = *self.first_arrival.get_or_insert(waiter);
        let is_same = std::ptr::eq(first_arrival.source, source) || first_arrival.source == source;
        (!is_same).then_some([first_arrival, waiter])
    }

    /// Orders the threads that have met, and says whether that was at a barrier. Ballots and
    /// shuffles order nothing, because a GPU's compiler moves accesses across them.
    pub fn resume(&mut self, thread: usize, order: &mut Order) -> bool {
        let Some(own) = self.waiting(thread) else { return false };
        let first = thread / SIZE * SIZE;
        let end =
            |waiter: &mut Option<Waiter>| waiter.iter_mut().for_each(|it| it.is_waiting = false);
        match own.on {
            On::Barrier => {
                self.threads.iter_mut().for_each(end);
                self.first_arrival = None;
                order.barrier();
            }
            On::WarpBarrier => {
                let met = lanes(own.mask).filter(|lane| self.waiting(first + lane).is_some());
                let group = met.fold(0, |group, lane| group | 1 << lane);
                lanes(group).for_each(|lane| end(&mut self.threads[first + lane]));
                order.sync_warp(first, group);
            }
            _ => end(&mut self.threads[thread]),
        }
        own.on == On::Barrier
    }

    /// A thread whose warp operation cannot end, and a lane that it waits for.
    pub fn deadlock(&self, thread: usize) -> Option<[Waiter; 2]> {
        let own = self.waiting(thread)?;
        let mut named =
            lanes(own.mask).filter_map(|lane| self.waiting(thread / SIZE * SIZE + lane));
        Some([own, named.find(|other| (other.on, other.mask) != (own.on, own.mask))?])
    }

    fn waiting(&self, thread: usize) -> Option<Waiter> {
        self.threads[thread].filter(|waiter| waiter.is_waiting)
    }
}
