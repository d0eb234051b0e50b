//! A queue's timeline: how far its work has got, and which other queues that work depends on.
//!
//! Each piece of work has a sequence number, as with a timeline semaphore. Buffers hold the
//! timeline, so it outlives the queue. A write is *unconfirmed* until a wait has *reported* on it,
//! because until then a panic that no caller knows of may have *poisoned* it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use super::launchers;
use super::uses::Use;
use crate::driver::Stream;
use crate::{Error, EventOptions, Result, lock};

/// Pieces of work are numbered from 1. This number stands for all that a timeline is ever given.
pub const ALL_WORK: u64 = u64::MAX;

pub struct Timeline {
    /// It is dropped with the queue, which has waited by then.
    stream: Weak<dyn Stream>,
    /// Held from numbering a piece of work until the driver has it.
    submit_lock: Arc<Mutex<()>>,
    /// The highest sequence number that the driver has been given.
    submitted: AtomicU64,
    /// The highest sequence number that is known to have finished.
    finished: AtomicU64,
    /// The highest sequence number whose panics a wait has reported.
    reported: AtomicU64,
    panics: Mutex<Panics>,
    panic_count: AtomicU64,
    links: Mutex<Vec<Link>>,
}

/// The panics that have been taken from the stream.
#[derive(Default)]
struct Panics {
    /// The first that no wait on this queue has returned yet.
    pending: Option<Error>,
    /// The last one, for other threads that had launched by then: see [`launchers`].
    latest: Option<Error>,
}

/// An unconfirmed dependency: a snapshot of a [`Link`] to a timeline whose panic would poison
/// work on this one.
pub struct Dependency {
    timeline: Arc<Timeline>,
    depends: u64,
    follows: u64,
}

/// What this timeline knows of another, in the other's sequence numbers.
struct Link {
    timeline: Arc<Timeline>,
    /// The other's highest number that new work on this queue already comes after.
    follows: u64,
    /// The other's highest number whose writes this queue has used.
    depends: u64,
    /// The other's highest number whose panics this queue has reported.
    reported: u64,
}

impl Link {
    fn is_unconfirmed(&self) -> bool {
        self.depends > self.reported && !self.timeline.has_reported(self.depends)
    }

    fn matters(&self) -> bool {
        !self.timeline.has_reported(self.depends) || !self.timeline.has_finished(self.follows)
    }
}

/// The lock guard under which one piece of work is queued. Dropping it publishes the number.
pub struct SubmitGuard<'a> {
    pub number: u64,
    timeline: &'a Timeline,
    _guard: MutexGuard<'a, ()>,
}

impl Drop for SubmitGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.timeline.submitted.store(self.number, Release);
    }
}

impl Timeline {
    pub fn new(stream: &Arc<dyn Stream>, submit_lock: Arc<Mutex<()>>) -> Arc<Self> {
        Arc::new(Self {
            stream: Arc::downgrade(stream),
            submit_lock,
            submitted: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            reported: AtomicU64::new(0),
            panics: Mutex::default(),
            panic_count: AtomicU64::new(0),
            links: Mutex::default(),
        })
    }

    #[inline]
    pub fn lock_for_submit(&self) -> SubmitGuard<'_> {
        let guard = lock(&self.submit_lock);
        SubmitGuard { number: self.submitted.load(Relaxed) + 1, timeline: self, _guard: guard }
    }

    pub fn has_finished(&self, number: u64) -> bool {
        number <= self.finished.load(Acquire)
    }

    pub fn has_reported(&self, number: u64) -> bool {
        number <= self.reported.load(Acquire)
    }

    pub fn note_finished(&self, number: u64) {
        self.finished.fetch_max(number, Release);
    }

    /// Waits for the work given so far, and returns the number of its last piece.
    pub fn finish(&self) -> Result<u64> {
        let submitted = self.submitted.load(Acquire);
        self.stream.upgrade().map_or(Ok(()), |stream| stream.finish())?;
        self.note_finished(submitted);
        Ok(submitted)
    }

    /// Makes `stream`, which is this timeline's, wait for a use by another timeline.
    pub fn follow(&self, stream: &dyn Stream, earlier: &Use) -> Result<()> {
        let other = &earlier.timeline;
        let (running, unconfirmed) = (earlier.is_running(), earlier.is_unconfirmed());
        if !running && !unconfirmed {
            return Ok(());
        }
        let submitted = other.submitted.load(Acquire);
        let inherited = if unconfirmed { other.dependencies() } else { Vec::new() };
        let mut links = lock(&self.links);
        let own = unconfirmed.then(|| (other.clone(), earlier.number.min(submitted)));
        for (timeline, number) in
            inherited.into_iter().map(|it| (it.timeline, it.depends)).chain(own)
        {
            if !std::ptr::eq(&*timeline, self) {
                let link = link_to(&mut links, &timeline);
                link.depends = link.depends.max(number);
            }
        }
        let link = link_to(&mut links, other);
        if running && earlier.number > link.follows {
            if let Some(done) = &earlier.done {
                stream.wait_for(&**done)?;
                link.follows = earlier.number;
            } else if let Some(theirs) = other.stream.upgrade() {
                stream.wait_for(&*theirs.record_event(EventOptions::new().timing(false))?)?;
                link.follows = submitted;
            }
        }
        Ok(())
    }

    /// The dependencies that are unconfirmed now.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let snapshot = |link: &Link| Dependency {
            timeline: link.timeline.clone(),
            depends: link.depends,
            follows: link.follows,
        };
        lock(&self.links).iter().filter(|link| link.is_unconfirmed()).map(snapshot).collect()
    }

    /// Locks the panics, and first takes any new one from the stream.
    fn panics(&self) -> Result<MutexGuard<'_, Panics>> {
        let mut panics = lock(&self.panics);
        if let Some(stream) = self.stream.upgrade()
            && stream.has_panicked()?
        {
            // A launch between reading the record and clearing it would lose its own panic.
            let _guard = lock(&self.submit_lock);
            panics.latest = stream.take_panic()?;
            panics.pending = panics.pending.take().or(panics.latest.clone());
            self.panic_count.fetch_add(1, Relaxed);
        }
        Ok(panics)
    }

    fn pending_error(&self) -> Result<Option<Error>> {
        Ok(self.panics()?.pending.clone())
    }

    /// Fails with a panic that the next wait will return too.
    pub fn check(&self) -> Result<()> {
        let others = self.dependencies();
        let mut timelines =
            [self].into_iter().chain(others.iter().map(|dependency| &*dependency.timeline));
        timelines.try_for_each(|timeline| timeline.pending_error()?.map_or(Ok(()), Err))
    }

    /// Notes that this thread is about to launch, and so must be told of any later panic.
    #[inline]
    pub fn note_launcher(self: &Arc<Self>) {
        launchers::note(self, self.panic_count.load(Relaxed));
    }

    /// Fails with a panic, once: this timeline's own, or else one that poisoned its inputs. It takes
    /// what [`dependencies`](Self::dependencies) and then [`finish`](Self::finish) returned.
    pub fn report(self: &Arc<Self>, dependencies: &[Dependency], finished: u64) -> Result<()> {
        let mut panics = self.panics()?;
        let is_owed =
            launchers::settle(self).is_some_and(|seen| seen < self.panic_count.load(Relaxed));
        let mut found = panics.pending.take().or(panics.latest.clone().filter(|_| is_owed));
        drop(panics);
        for Dependency { timeline, depends, follows } in dependencies {
            // Work that this queue did not wait for may still be running, and may yet panic.
            let ended = *follows.max(&timeline.finished.load(Acquire)).min(depends);
            let reported = match timeline.pending_error()? {
                None => ended,
                Some(_) if found.is_some() => continue,
                theirs => {
                    found = theirs;
                    timeline.forget_if_closed();
                    *depends
                }
            };
            let mut links = lock(&self.links);
            let link = links.iter_mut().find(|link| Arc::ptr_eq(&link.timeline, timeline));
            link.into_iter().for_each(|link| link.reported = link.reported.max(reported));
        }
        lock(&self.links).retain(Link::matters);
        self.reported.fetch_max(finished, Release);
        found.map_or(Ok(()), Err)
    }

    /// A dropped queue cannot report its panic, so once another has, that is the end of it.
    fn forget_if_closed(&self) {
        if self.has_finished(ALL_WORK) {
            self.reported.store(ALL_WORK, Release);
            lock(&self.links).clear();
        }
    }

    /// The last wait, when the queue is dropped. It fails with the timeline's own panic, which is
    /// kept for the users of its buffers, as are those that poisoned its inputs.
    pub fn close(&self) -> Result<()> {
        let own = self.finish().and_then(|_| self.pending_error()?.map_or(Ok(()), Err));
        let mut poisoners = self.dependencies();
        poisoners.retain(|dependency| !matches!(dependency.timeline.pending_error(), Ok(None)));
        // Two timelines may hold each other, so no other link is kept.
        lock(&self.links)
            .retain(|link| poisoners.iter().any(|it| Arc::ptr_eq(&it.timeline, &link.timeline)));
        if own.is_ok() && poisoners.is_empty() {
            self.reported.store(ALL_WORK, Release);
        }
        self.note_finished(ALL_WORK);
        own
    }
}

fn link_to<'a>(links: &'a mut Vec<Link>, timeline: &Arc<Timeline>) -> &'a mut Link {
    let known = links.iter().position(|link| Arc::ptr_eq(&link.timeline, timeline));
    let index = known.unwrap_or_else(|| {
        links.retain(Link::matters);
        links.push(Link { timeline: timeline.clone(), follows: 0, depends: 0, reported: 0 });
        links.len() - 1
    });
    &mut links[index]
}
