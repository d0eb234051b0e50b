//! An *epoch*: a queue's launches between two resets of its fault record.
//!
//! The record holds one panic, and does not say which launches ran well. So a check that finds it
//! empty *confirms* the launches that have ended, and a check that finds a panic *fails* the epoch:
//! every unconfirmed launch in it may have panicked. The queue then starts a new epoch. A failed
//! epoch remembers the readers to which its panic has been reported.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::reader::{self, Author, Reader};
use super::timeline::Timeline;
use crate::{Error, Result, lock};

pub struct Epoch {
    /// An epoch that starts later has a higher id.
    pub id: u64,
    timeline: Weak<Timeline>,
    /// The highest sequence number up to which no launch has panicked.
    confirmed: AtomicU64,
    error: OnceLock<Error>,
    /// Whether the epoch's own queue has returned the error. For a dropped queue any other will do.
    is_reported: AtomicBool,
    /// The readers to which the error has been reported. Each has its [`Author::failed_waits`] just
    /// after the last wait that returned the error, or 0 if only reads have.
    reported_to: Mutex<HashMap<Reader, u64>>,
    /// The reader that made the queue.
    owner: Reader,
    /// Whether another reader has launched on the queue, or another task has met its poison.
    is_shared: AtomicBool,
}

impl Epoch {
    /// The first epoch of a queue that the current reader is making.
    pub fn first(timeline: Weak<Timeline>) -> Arc<Self> {
        Self::new(timeline, Reader::current(), false)
    }

    pub fn next(&self) -> Arc<Self> {
        Self::new(self.timeline.clone(), self.owner, self.is_shared.load(Relaxed))
    }

    fn new(timeline: Weak<Timeline>, owner: Reader, is_shared: bool) -> Arc<Self> {
        static IDS: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: IDS.fetch_add(1, Relaxed),
            timeline,
            confirmed: AtomicU64::new(0),
            error: OnceLock::new(),
            is_reported: AtomicBool::new(false),
            reported_to: Mutex::default(),
            owner,
            is_shared: AtomicBool::new(is_shared),
        })
    }

    pub fn confirm(&self, number: u64) {
        self.confirmed.fetch_max(number, Release);
    }

    pub fn fail(&self, error: Error) {
        self.error.get_or_init(|| error);
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.get()
    }

    pub fn is_of(&self, timeline: &Timeline) -> bool {
        std::ptr::eq(self.timeline.as_ptr(), timeline)
    }

    pub fn has_same_queue(&self, other: &Self) -> bool {
        self.timeline.ptr_eq(&other.timeline)
    }

    pub fn is_queue_dropped(&self) -> bool {
        self.timeline.upgrade().is_none_or(|timeline| timeline.is_closed())
    }

    pub fn is_reported(&self) -> bool {
        self.is_reported.load(Relaxed)
    }

    pub fn note_reported(&self) {
        self.is_reported.store(true, Relaxed);
    }

    /// Notes that `reader` uses the queue. That makes the queue shared, unless the reader made it.
    pub fn note_user(&self, reader: Reader) {
        if reader != self.owner {
            self.is_shared.store(true, Relaxed);
        }
    }

    /// Notes that the current reader gets the error. `failed_waits` is 0 unless a wait returns it.
    pub fn note_reported_to_reader(&self, failed_waits: u64) {
        let mut reported_to = lock(&self.reported_to);
        let latest = reported_to.entry(Reader::current()).or_default();
        *latest = failed_waits.max(*latest);
    }

    /// Whether the current reader knows that this panic has poisoned memory which `author` wrote.
    ///
    /// For an ordinary thread, one report covers all memory. On a rayon worker the report may have
    /// gone to another task. So if the queue is shared, it covers only the memory that the worker
    /// wrote before a wait that returned the error.
    pub fn is_known(&self, author: Option<Author>) -> bool {
        let (reader, is_worker) = (Reader::current(), reader::is_worker());
        if is_worker {
            self.note_user(reader);
        }
        let Some(&failed_waits) = lock(&self.reported_to).get(&reader) else { return false };
        if !is_worker || !self.is_shared.load(Relaxed) {
            return true;
        }
        author.is_some_and(|author| author.reader == reader && author.failed_waits < failed_waits)
    }
}

/// A dependency on the launches of an epoch, up to a sequence number.
#[derive(Clone)]
pub struct Dependency {
    pub epoch: Arc<Epoch>,
    /// The last launch that may matter.
    pub number: u64,
    /// The last launch that has certainly ended once the work with this dependency has. It is below
    /// `number` where the dependency is an over-approximation, which that work does not wait for.
    pub awaited: u64,
}

impl Dependency {
    /// Whether none of the launches has panicked.
    #[inline]
    pub fn is_confirmed(&self) -> bool {
        self.number <= self.epoch.confirmed.load(Acquire)
    }

    /// Whether one of the launches may have panicked.
    pub fn has_failed(&self) -> bool {
        // A failed epoch confirms nothing more, so the order of these two loads leaves no gap.
        self.epoch.error().is_some() && !self.is_confirmed()
    }

    pub fn is_unconfirmed(&self) -> bool {
        self.epoch.error().is_none() && !self.is_confirmed()
    }

    /// Widens the dependency to cover another of the same epoch, which the same work has.
    #[inline]
    pub fn join(&mut self, other: &Self) {
        self.number = self.number.max(other.number);
        self.awaited = self.awaited.max(other.awaited);
    }

    /// Checks the fault record, after the work with this dependency has ended.
    pub fn check(&self) -> Result<()> {
        self.check_up_to(self.awaited)
    }

    /// Checks the fault record while the work with this dependency may still be running.
    pub fn check_early(&self) -> Result<()> {
        self.check_up_to(0)
    }

    /// Waits for the epoch's queue and checks the fault record, which confirms or fails the epoch.
    pub fn resolve(&self) -> Result<()> {
        if let Some(timeline) = self.epoch.timeline.upgrade() {
            timeline.finish()?;
        }
        self.check_early()
    }

    fn check_up_to(&self, ended: u64) -> Result<()> {
        if self.is_unconfirmed()
            && let Some(timeline) = self.epoch.timeline.upgrade()
        {
            timeline.check(&self.epoch, ended)?;
        }
        Ok(())
    }
}
