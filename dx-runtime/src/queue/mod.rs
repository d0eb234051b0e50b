//! A queue: giving it work in order with that of other queues, and waiting for it.

mod backlog;
mod callbacks;
mod set;
pub mod trace;

use std::borrow::Borrow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

pub use set::QueueSet;

use crate::driver::Stream;
use crate::error::Doing;
use crate::memory::allocation::{Allocation, Origin, Region, RegionRef};
use crate::memory::claims::Claims;
use crate::memory::context::Context;
use crate::memory::pool::retry_with_empty_pools;
use crate::memory::timeline::{ALL_WORK, Timeline};
use crate::{ErrorKind, EventOptions, Operation, QueueOptions, Result, lock};
use backlog::Backlog;
use callbacks::Callbacks;
use trace::{Track, Work};

/// The state behind a [`Queue`](crate::Queue), which knows nothing of types or kernels.
pub struct QueueCore {
    stream: Arc<dyn Stream>,
    timeline: Arc<Timeline>,
    callbacks: OnceLock<Callbacks>,
    track: Option<Track>,
    backlog: Option<Backlog>,
    pub options: QueueOptions,
    pub context: Arc<Context>,
}

impl QueueCore {
    fn new(
        context: &Arc<Context>,
        options: QueueOptions,
        submit_lock: Arc<Mutex<()>>,
    ) -> Result<Self> {
        let options = options.within(context.driver().info());
        let stream = retry_with_empty_pools(|| context.driver().stream(options));
        let stream = stream.map_err(|error| error.during("cannot make a queue"));
        let stream: Arc<dyn Stream> = Arc::from(stream.doing(Operation::Open)?);
        let track = Track::open(context, &*stream).doing(Operation::Open)?;
        let needs_backlog = !context.capabilities.has_backpressure;
        Ok(Self {
            timeline: Timeline::new(&stream, submit_lock),
            stream,
            callbacks: OnceLock::new(),
            track,
            backlog: needs_backlog.then(Backlog::default),
            options,
            context: context.clone(),
        })
    }

    pub fn wait(&self) -> Result<()> {
        let callbacks = self.callbacks.get();
        callbacks.inspect(|callbacks| callbacks.wait());
        let outcome =
            self.wait_for_kernels().and_then(|()| callbacks.map_or(Ok(()), Callbacks::report));
        outcome.doing(Operation::Wait)
    }

    /// All of a wait but the callbacks, which may need a lock that a reader holds.
    pub fn wait_for_kernels(&self) -> Result<()> {
        let dependencies = self.timeline.dependencies();
        let finished = self.finish()?;
        self.stream().show_printed()?;
        self.timeline.report(&dependencies, finished)
    }

    /// Waits for the device alone, and reports no panic.
    pub fn finish(&self) -> Result<u64> {
        let finished = self.timeline.finish().inspect_err(|error| {
            self.context.loss_reported.fetch_or(error.kind() == ErrorKind::DeviceLost, Relaxed);
        })?;
        self.track.as_ref().map_or(Ok(()), Track::flush).and(Ok(finished))
    }

    pub fn stream(&self) -> &dyn Stream {
        &*self.stream
    }

    pub fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    #[inline]
    pub fn check_owners(&self, regions: &[RegionRef<'_>]) -> Result<()> {
        let mut allocations = regions.iter().map(|region| region.allocation);
        let Some(stray) = allocations.find(|it| !self.context.reaches(it.context())) else {
            return Ok(());
        };
        let (thing, fix) = match stray.origin() {
            Origin::Pinned => ("the pinned array", "make it with this device's `pinned`"),
            _ => ("a buffer", "bring the data here with `Queue::copy_across`"),
        };
        self.context.refuse(thing, stray.context(), fix)
    }

    /// Has `give` queue a piece of work on these regions, behind their earlier uses that conflict
    /// with it.
    #[inline]
    pub fn submit<A: Borrow<Allocation>>(
        &self,
        regions: &[Region<A>],
        work: Work<'_>,
        give: impl FnOnce(&dyn Stream) -> Result<()>,
    ) -> Result<()> {
        let (_claims, timeline) = (Claims::take(regions)?, self.timeline());
        if matches!(work, Work::Launch(..) | Work::Replay(_)) {
            timeline.note_launcher();
        }
        let give = || match &self.track {
            Some(track) => track.time(self.stream(), work, give),
            None => give(self.stream()),
        };
        if self.context.capabilities.is_synchronous {
            // It runs within the call, and rayon may start another launch on this thread meanwhile.
            give()?;
            let guard = timeline.lock_for_submit();
            timeline.note_finished(guard.number);
            return self.add_uses(regions, guard.number).map(drop);
        }
        let guard = timeline.lock_for_submit();
        // Foreign work is queued after this call, so dx cannot tell which wait ends it.
        let number = if matches!(work, Work::Foreign) { ALL_WORK } else { guard.number };
        let wants_event = self.add_uses(regions, number)?;
        give()?;
        if wants_event && !matches!(work, Work::Foreign | Work::Nothing) {
            let done = self.stream().record_event(EventOptions::new().timing(false))?.into();
            let allocations = regions.iter().map(|region| region.allocation.borrow());
            allocations.for_each(|it| lock(it.uses()).set_event(timeline, number, &done));
        }
        drop(guard);
        self.backlog.as_ref().map_or(Ok(()), |backlog| backlog.add(self.stream(), work))
    }

    #[inline]
    fn add_uses<A: Borrow<Allocation>>(&self, regions: &[Region<A>], number: u64) -> Result<bool> {
        let (timeline, mut wants_event) = (self.timeline(), false);
        for region in regions {
            let (allocation, mut access) = (region.allocation.borrow(), region.access());
            // The host waits for one copy of a pinned array, and not for all that came after.
            let is_pinned = allocation.origin() == Origin::Pinned;
            if !self.context.capabilities.concurrent_ranges && !is_pinned {
                access.bytes = 0..usize::MAX;
            }
            let follow = |earlier: &_| timeline.follow(self.stream(), earlier);
            wants_event |=
                is_pinned | lock(allocation.uses()).add(access, timeline, number, follow)?;
        }
        Ok(wants_event)
    }
}

/// A panic that nobody waited for must not vanish.
impl Drop for QueueCore {
    fn drop(&mut self) {
        let callbacks = self.callbacks.get();
        callbacks.inspect(|callbacks| callbacks.wait());
        let closed = self.timeline.close();
        let shown = self.stream.show_printed();
        let traced = self.track.as_ref().map_or(Ok(()), Track::flush);
        let outcome =
            closed.and(shown).and(traced).and(callbacks.map_or(Ok(()), Callbacks::report));
        if let Err(error) = outcome
            && !self.context.loss_reported.load(Relaxed)
        {
            eprintln!("dx: a queue was dropped with an error that nothing waited for: {error}");
        }
    }
}
