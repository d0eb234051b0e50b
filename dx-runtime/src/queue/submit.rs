//! Giving a queue work, in order with the work of other queues.

use std::borrow::Borrow;

use super::QueueCore;
use super::trace::Work;
use crate::driver::Stream;
use crate::memory::allocation::{Allocation, Origin, Region, RegionRef};
use crate::memory::claims::Claims;
use crate::memory::reader::Reader;
use crate::memory::submission::{Effect, Submission};
use crate::{EventOptions, Result, lock};

impl QueueCore {
    /// Refuses regions that the queue's device cannot reach.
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

    /// Submits a piece of work on these regions, which `give` hands to the stream. It runs after
    /// the regions' earlier uses that conflict with it. What the work writes gets the taints of all
    /// that it may read.
    #[inline]
    pub fn submit<A: Borrow<Allocation>>(
        &self,
        regions: &[Region<A>],
        work: Work<'_>,
        give: impl FnOnce(&dyn Stream) -> Result<()>,
    ) -> Result<()> {
        let claims = Claims::take(regions)?;
        let effect = match work {
            Work::Launch(..) | Work::Replay { launches: true, .. } => Effect::Launch,
            Work::Foreign if self.context.capabilities.is_synchronous => Effect::Transfer,
            Work::Foreign => Effect::Foreign,
            _ if regions.iter().any(|region| region.writes) => Effect::Transfer,
            _ => Effect::Inspect,
        };
        if effect == Effect::Launch {
            self.exit_order.note_launch();
        }
        let give = || match &self.track {
            Some(track) => track.time(self.stream(), work, give),
            None => give(self.stream()),
        };
        let is_crowded = if self.context.capabilities.is_synchronous {
            self.run_now(regions, effect, give)?
        } else {
            self.enqueue(regions, work, effect, give)?
        };
        drop(claims);
        if is_crowded {
            self.resolve_excess(regions);
        }
        match &self.backlog {
            Some(backlog) => backlog.add(self.stream(), work),
            None => Ok(()),
        }
    }

    /// Submits to a synchronous stream, and returns [`Submission::is_crowded`]. The work runs
    /// before the timeline is locked, because rayon may start another launch on this thread
    /// meanwhile.
    #[inline]
    fn run_now<A: Borrow<Allocation>>(
        &self,
        regions: &[Region<A>],
        effect: Effect,
        give: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let failed_epochs = self.timeline.failed_epochs();
        let given = Reader::nested(give);
        let mut submission = Submission::begin(&self.timeline, effect);
        self.timeline.note_finished(submission.number);
        if effect == Effect::Launch && self.timeline.failed_epochs() != failed_epochs {
            submission.backdate();
        }
        submission.add_uses(regions, self.stream(), self.context.capabilities.concurrent_ranges)?;
        submission.spread_taints(regions, given.is_ok());
        given.map(|()| submission.is_crowded)
    }

    /// Submits to an asynchronous stream, and returns [`Submission::is_crowded`].
    #[inline]
    fn enqueue<A: Borrow<Allocation>>(
        &self,
        regions: &[Region<A>],
        work: Work<'_>,
        effect: Effect,
        give: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let _device_lock = self.device_lock.as_deref().map(lock);
        let mut submission = Submission::begin(&self.timeline, effect);
        submission.add_uses(regions, self.stream(), self.context.capabilities.concurrent_ranges)?;
        let given = give();
        submission.spread_taints(regions, given.is_ok());
        given?;
        if submission.wants_event && !matches!(work, Work::Foreign | Work::Nothing) {
            let done = self.stream().record_event(EventOptions::new().timing(false))?.into();
            for region in regions {
                let mut uses = lock(region.allocation.borrow().uses());
                uses.set_event(&self.timeline, submission.number, &done);
            }
        }
        Ok(submission.is_crowded)
    }

    /// Waits for the oldest of the many other queues that have tainted these regions.
    #[cold]
    fn resolve_excess<A: Borrow<Allocation>>(&self, regions: &[Region<A>]) {
        for region in regions {
            let excess = lock(region.allocation.borrow().uses()).taints.take_excess();
            for dependency in excess.iter().filter(|it| !it.epoch.is_of(&self.timeline)) {
                // A failure here is the other queue's device's, and that queue's next wait reports
                // it.
                let _ = dependency.resolve();
            }
        }
    }
}
