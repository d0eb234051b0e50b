//! The queued work on an allocation, from which follows what new work must wait for.

use std::sync::Arc;

use super::access::Access;
use super::taints::Taints;
use super::timeline::Timeline;
use crate::Result;
use crate::driver::Event;

/// Past this many uses, those of one queue merge, which can only add waits.
const MAX_USES: usize = 32;

/// An access by a piece of queued work.
#[derive(Clone)]
pub struct Use {
    pub access: Access,
    pub timeline: Arc<Timeline>,
    /// The work's sequence number on that timeline.
    pub number: u64,
    /// The event that follows the work. Without one, a wait covers the whole timeline.
    pub done: Option<Arc<dyn Event>>,
}

impl Use {
    pub fn is_running(&self) -> bool {
        !self.timeline.has_finished(self.number)
    }

    /// Whether it is a write that no wait on its queue has reported on.
    pub fn is_unreported(&self) -> bool {
        self.access.writes && !self.timeline.has_reported(self.number)
    }

    pub fn wait(&self) -> Result<()> {
        match &self.done {
            _ if !self.is_running() => Ok(()),
            Some(done) => done.wait(),
            None => self.timeline.finish(),
        }
    }
}

/// All that is known of the work on one allocation, under one lock.
#[derive(Default)]
pub struct Uses {
    list: Vec<Use>,
    /// How far past `MAX_USES` the list may grow before it is merged again.
    slack: usize,
    /// Whether queues take turns to write the allocation, so that each use is worth an event.
    contended: bool,
    /// Whether a finished write stays until it is reported on. `Pinned::slice` needs its queue.
    pub keeps_unreported: bool,
    pub taints: Taints,
    /// What each call that is submitting work has claimed, by the id of its `Claims`.
    pub claims: Vec<(u64, Access)>,
}

impl Uses {
    /// Adds a use, after giving `follow` those of other timelines that must come before it.
    /// Returns whether it should get an event.
    #[inline]
    pub fn add(
        &mut self,
        access: Access,
        timeline: &Arc<Timeline>,
        number: u64,
        mut follow: impl FnMut(&Use) -> Result<()>,
    ) -> Result<bool> {
        let mut repeated = None;
        for earlier in &mut self.list {
            if Arc::ptr_eq(&earlier.timeline, timeline) {
                if earlier.access == access {
                    repeated = Some(earlier);
                }
            } else if earlier.access.conflicts_with(&access) {
                self.contended |= access.writes && earlier.is_running();
                follow(earlier)?;
            }
        }
        match repeated {
            Some(earlier) => (earlier.number, earlier.done) = (number, None),
            None => self.push(Use { access, timeline: timeline.clone(), number, done: None }),
        }
        Ok(self.contended)
    }

    fn push(&mut self, new: Use) {
        self.list.retain(|old| {
            // A write comes after every use that it overlaps, and a read only after its own
            // queue's.
            let follows = new.access.writes
                || !old.access.writes && Arc::ptr_eq(&old.timeline, &new.timeline);
            if follows && new.access.covers(&old.access) {
                return false;
            }
            old.is_running() || self.keeps_unreported && old.is_unreported()
        });
        if self.list.len() >= MAX_USES + self.slack {
            self.merge();
        }
        self.list.push(new);
    }

    /// Leaves one read and one write for each timeline.
    fn merge(&mut self) {
        let key = |work: &Use| (Arc::as_ptr(&work.timeline), work.access.writes);
        self.list.sort_unstable_by_key(|work| (key(work), work.number));
        self.list.dedup_by(|later, kept| {
            if key(later) != key(kept) {
                return false;
            }
            later.access = later.access.hull(&kept.access);
            std::mem::swap(later, kept);
            true
        });
        // The uses of many queues do not merge, and must not be sorted again for each new one.
        self.slack = 2 * self.list.len().saturating_sub(MAX_USES / 2);
    }

    pub fn set_event(&mut self, timeline: &Arc<Timeline>, number: u64, done: &Arc<dyn Event>) {
        let same = |work: &&mut Use| Arc::ptr_eq(&work.timeline, timeline) && work.number == number;
        for work in self.list.iter_mut().filter(same) {
            work.done = Some(done.clone());
        }
    }

    /// Forgets a piece of work that has finished.
    pub fn remove(&mut self, timeline: &Arc<Timeline>, number: u64) {
        self.list.retain(|work| !Arc::ptr_eq(&work.timeline, timeline) || work.number != number);
    }

    /// Forgets all the work of one timeline, whether or not it has finished.
    pub fn forget(&mut self, timeline: &Arc<Timeline>) {
        self.list.retain(|work| !Arc::ptr_eq(&work.timeline, timeline));
    }

    pub fn conflicts(&self, access: &Access) -> Vec<Use> {
        self.list.iter().filter(|work| work.access.conflicts_with(access)).cloned().collect()
    }

    /// Whether `timeline` could write the whole allocation at once, with no wait for another.
    pub fn is_free_for(&self, timeline: &Arc<Timeline>) -> bool {
        self.list.iter().all(|work| Arc::ptr_eq(&work.timeline, timeline) || !work.is_running())
    }

    /// Resets pooled memory for a new buffer. Only the uses that are still running are kept.
    pub fn renew(&mut self) {
        self.list.retain(Use::is_running);
        self.contended = false;
        self.taints.clear(&Access::whole(true));
    }

    pub fn take(&mut self) -> Vec<Use> {
        std::mem::take(&mut self.list)
    }
}
