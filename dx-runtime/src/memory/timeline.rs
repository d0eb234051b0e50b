//! A queue's timeline: how far its work has got, and whether its launches have panicked.
//!
//! Each piece of work has a sequence number, as with a timeline semaphore. Buffers hold the
//! timeline, so it outlives the queue.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use super::epoch::Epoch;
use super::reports::{Outstanding, Read, Reports};
use super::taints::Taint;
use super::uses::Use;
use crate::driver::Stream;
use crate::{EventOptions, Result, lock};

/// Pieces of work are numbered from 1. This number stands for all that a timeline is ever given.
pub const ALL_WORK: u64 = u64::MAX;

/// How many other timelines one remembers having waited for. Forgetting one only repeats a wait.
const MAX_FOLLOWED: usize = 32;

/// Locks are taken in this order: `checking`, the device's submit lock, `state`, and then an
/// allocation's uses. No thread holds those of two timelines.
pub struct Timeline {
    /// It is dropped with the queue, which has waited by then.
    stream: Weak<dyn Stream>,
    /// Held from numbering a piece of work until the driver has it.
    state: Mutex<State>,
    /// Held from a check of the fault record until the epoch is confirmed or failed.
    checking: Mutex<()>,
    /// The highest sequence number that the driver has been given.
    submitted: AtomicU64,
    /// The sequence number of the last launch or replay.
    launched: AtomicU64,
    /// The highest sequence number that is known to have finished.
    finished: AtomicU64,
    /// The highest sequence number whose panics a wait on this queue has reported.
    reported: AtomicU64,
    failed_epochs: AtomicU64,
}

pub struct State {
    pub reports: Reports,
    /// The taints that the work being submitted reads. It is kept so that a launch need not
    /// allocate.
    pub sources: Vec<Taint>,
    pub followed: Followed,
}

impl Timeline {
    pub fn new(stream: &Arc<dyn Stream>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            stream: Arc::downgrade(stream),
            state: Mutex::new(State {
                reports: Reports::new(Epoch::first(this.clone())),
                sources: Vec::new(),
                followed: Followed(Vec::new()),
            }),
            checking: Mutex::new(()),
            submitted: AtomicU64::new(0),
            launched: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            reported: AtomicU64::new(0),
            failed_epochs: AtomicU64::new(0),
        })
    }

    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    #[inline]
    pub fn submitted(&self) -> u64 {
        self.submitted.load(Acquire)
    }

    #[inline]
    pub(super) fn note_submitted(&self, number: u64) {
        self.submitted.store(number, Release);
    }

    #[inline]
    pub(super) fn note_launched(&self, number: u64) {
        self.launched.store(number, Release);
    }

    pub fn note_finished(&self, number: u64) {
        self.finished.fetch_max(number, Release);
    }

    pub fn has_finished(&self, number: u64) -> bool {
        number <= self.finished.load(Acquire)
    }

    pub fn has_reported(&self, number: u64) -> bool {
        number <= self.reported.load(Acquire)
    }

    /// Whether no launch has come since the last wait. It takes no lock.
    pub fn has_reported_all(&self) -> bool {
        self.has_reported(self.launched.load(Acquire))
    }

    pub fn is_closed(&self) -> bool {
        self.has_finished(ALL_WORK)
    }

    #[inline]
    pub fn failed_epochs(&self) -> u64 {
        self.failed_epochs.load(Acquire)
    }

    /// Whether the current reader's next wait would return a panic that has left the fault record.
    pub fn owes_error(&self) -> bool {
        self.failed_epochs() != 0 && self.lock().reports.owes_error()
    }

    /// Waits for the work given so far.
    pub fn finish(&self) -> Result<()> {
        let submitted = self.submitted();
        if let Some(stream) = self.stream.upgrade() {
            stream.finish()?;
        }
        self.note_finished(submitted);
        Ok(())
    }

    /// Checks the fault record for one of this timeline's epochs. The work up to number `ended`
    /// must have finished.
    pub(super) fn check(&self, epoch: &Epoch, ended: u64) -> Result<()> {
        let _checking = lock(&self.checking);
        let Some(stream) = self.stream.upgrade() else { return Ok(()) };
        if epoch.error().is_some() {
            return Ok(());
        }
        let ended = ended.max(self.finished.load(Acquire));
        if !stream.has_panicked()? {
            epoch.confirm(ended);
            return Ok(());
        }
        // A launch between reading the record and clearing it would lose its own panic.
        let mut state = self.lock();
        if let Some(error) = stream.take_panic()? {
            state.reports.fail(error);
            self.failed_epochs.fetch_add(1, Release);
        }
        Ok(())
    }

    pub fn outstanding(&self) -> Outstanding {
        let mut state = self.lock();
        state.reports.outstanding(self.submitted())
    }

    /// Fails with the panic for a wait or a `read`, once the `outstanding` work has ended.
    pub fn report(&self, outstanding: &Outstanding, read: Option<&Read<'_>>) -> Result<()> {
        outstanding.check()?;
        if let Some(read) = read {
            read.check()?;
        }
        let outcome = self.lock().reports.report(read);
        self.reported.fetch_max(outstanding.submitted, Release);
        outcome
    }

    /// The last wait, when the queue is dropped or the process exits. It fails with the queue's own
    /// pending panic, which does not count as reported to any reader.
    pub fn drain(&self) -> Result<()> {
        let (last, submitted) = {
            let state = self.lock();
            (state.reports.launch.dependency.clone(), self.submitted())
        };
        let checked = self.finish().and_then(|()| last.check());
        self.reported.fetch_max(submitted, Release);
        let mut state = self.lock();
        if let Err(error) = &checked
            && last.is_unconfirmed()
        {
            // Nothing will confirm those launches now.
            state.reports.fail(error.clone());
        }
        checked?;
        state.reports.pending_error().map_or(Ok(()), Err)
    }

    /// [`drain`](Self::drain) for a queue that is dropped.
    pub fn close(&self) -> Result<()> {
        let outcome = self.drain();
        self.note_finished(ALL_WORK);
        outcome
    }
}

/// The other timelines that a queue has waited for, so that it does not repeat a wait.
pub struct Followed(Vec<Predecessor>);

struct Predecessor {
    timeline: Weak<Timeline>,
    /// Its highest sequence number that the queue's new work already comes after.
    number: u64,
}

impl Followed {
    /// Makes `stream`, which is this timeline's, wait for a use by another timeline.
    pub fn follow(&mut self, stream: &dyn Stream, earlier: &Use) -> Result<()> {
        if !earlier.is_running() {
            return Ok(());
        }
        let other = &earlier.timeline;
        let known = self.0.iter().position(|known| known.timeline.as_ptr() == Arc::as_ptr(other));
        if known.is_some_and(|index| earlier.number <= self.0[index].number) {
            return Ok(());
        }
        let number = if let Some(done) = &earlier.done {
            stream.wait_for(&**done)?;
            earlier.number
        } else if let Some(theirs) = other.stream.upgrade() {
            let submitted = other.submitted();
            stream.wait_for(&*theirs.record_event(EventOptions::new().timing(false))?)?;
            submitted
        } else {
            return Ok(());
        };
        match known {
            Some(index) => self.0[index].number = number,
            None => {
                if self.0.len() == MAX_FOLLOWED {
                    self.0.remove(0);
                }
                self.0.push(Predecessor { timeline: Arc::downgrade(other), number });
            }
        }
        Ok(())
    }
}
