//! The bookkeeping for one piece of work: its number, its uses, and the flow of taints through it.

use std::borrow::Borrow;
use std::sync::{Arc, MutexGuard};

use super::access::Access;
use super::allocation::{Allocation, Origin, Region};
use super::reader::Author;
use super::timeline::{ALL_WORK, State, Timeline};
use super::uses::Use;
use crate::driver::Stream;
use crate::{Result, lock};

/// What a piece of work means for taints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It runs kernels, which may panic.
    Launch,
    /// It moves bytes, and so passes on the taints of what it reads.
    Transfer,
    /// Another library queues it after the call, so dx cannot tell which wait ends it.
    Foreign,
    /// It writes no allocation. The host looks at the taints of what it reads by itself.
    Inspect,
}

/// The lock guard under which one piece of work is queued. Dropping it publishes the number.
pub struct Submission<'a> {
    pub number: u64,
    /// Whether the work should get an event of its own.
    pub wants_event: bool,
    /// Whether an allocation has too many unconfirmed epochs: see `Taints::take_excess`.
    pub is_crowded: bool,
    effect: Effect,
    timeline: &'a Arc<Timeline>,
    state: MutexGuard<'a, State>,
}

impl<'a> Submission<'a> {
    #[inline]
    pub fn begin(timeline: &'a Arc<Timeline>, effect: Effect) -> Self {
        let mut state = timeline.lock();
        let number = timeline.submitted() + 1;
        if effect == Effect::Launch {
            state.reports.note_launch(number);
            timeline.note_launched(number);
        }
        Self { number, wants_event: false, is_crowded: false, effect, timeline, state }
    }

    /// Counts the launch in the previous epoch too. It is for a launch that ran before it was
    /// numbered, while another thread took a panic from the fault record, which may have been this
    /// launch's.
    #[cold]
    pub fn backdate(&mut self) {
        if let Some(taint) = self.state.reports.backdate_launch() {
            self.state.sources.push(taint);
        }
    }

    /// Puts `stream` behind the earlier uses that conflict with the regions, adds the new uses, and
    /// gathers the taints that the work reads. Without `concurrent_ranges` any two uses of a buffer
    /// overlap.
    #[inline]
    pub fn add_uses<A: Borrow<Allocation>>(
        &mut self,
        regions: &[Region<A>],
        stream: &dyn Stream,
        concurrent_ranges: bool,
    ) -> Result<()> {
        let State { reports, sources, followed } = &mut *self.state;
        let launch = (self.effect == Effect::Launch).then_some(&reports.launch);
        let number = if self.effect == Effect::Foreign { ALL_WORK } else { self.number };
        for region in regions {
            let (allocation, access) = (region.allocation.borrow(), region.access());
            // The host waits for one copy of a pinned array, and not for all that came after.
            let is_pinned = allocation.origin() == Origin::Pinned;
            let is_exact = concurrent_ranges || is_pinned;
            let used = if is_exact { access.clone() } else { Access::whole(access.writes) };
            let follow = |earlier: &Use| followed.follow(stream, earlier);
            let mut uses = lock(allocation.uses());
            self.wants_event |= uses.add(used, self.timeline, number, follow)? || is_pinned;

            if self.effect == Effect::Inspect || region.overwrites {
                continue;
            }
            if let Some(launch) = launch
                && region.writes
                && region.bytes() != 0
            {
                uses.taints.add(&access, launch);
                self.is_crowded |= uses.taints.is_crowded();
            }
            // A launch's own taint covers the earlier ones of its epoch.
            uses.taints.collect(&access, launch.map(|launch| launch.epoch()), sources);
        }
        Ok(())
    }

    /// Passes the gathered taints on to what the work writes. Unless the driver took all of the
    /// work, which `is_queued` says, it has overwritten nothing for certain.
    #[inline]
    pub fn spread_taints<A: Borrow<Allocation>>(&mut self, regions: &[Region<A>], is_queued: bool) {
        // Nothing is left to do for a launch whose inputs are clean or from its own queue.
        if !self.state.sources.is_empty() || regions.iter().any(|region| region.overwrites) {
            self.spread_all(regions, is_queued);
        }
    }

    fn spread_all<A: Borrow<Allocation>>(&mut self, regions: &[Region<A>], is_queued: bool) {
        let State { reports, sources, .. } = &mut *self.state;
        for taint in sources.iter_mut() {
            reports.inherit(taint);
            taint.author = Author::current();
        }
        // A replay's regions may overlap, so all are cleared before any is tainted.
        for region in regions.iter().filter(|region| region.overwrites && is_queued) {
            lock(region.allocation.borrow().uses()).taints.clear(&region.access());
        }
        let launch = (self.effect == Effect::Launch).then_some(&reports.launch);
        if launch.is_none() && sources.is_empty() {
            return;
        }
        for region in regions.iter().filter(|region| region.writes && region.bytes() != 0) {
            let (access, mut uses) = (region.access(), lock(region.allocation.borrow().uses()));
            for taint in sources.iter().chain(launch) {
                uses.taints.add(&access, taint);
            }
            self.is_crowded |= uses.taints.is_crowded();
        }
    }
}

impl Drop for Submission<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.state.sources.is_empty() {
            self.state.sources.clear();
        }
        self.timeline.note_submitted(self.number);
    }
}
