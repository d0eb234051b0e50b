//! The queued work on an allocation, from which follows what new work must wait for.

use std::ops::Range;
use std::sync::Arc;

use super::timeline::Timeline;
use crate::Result;
use crate::driver::Event;

/// Past this many uses, those of one queue merge, which can only add waits.
const MAX_USES: usize = 32;

/// Bytes, and whether they may be written.
#[derive(Clone, PartialEq, Eq)]
pub struct Access {
    pub bytes: Range<usize>,
    pub writes: bool,
}

impl Access {
    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && self.bytes.start.max(other.bytes.start) < self.bytes.end.min(other.bytes.end)
    }

    fn contains(&self, other: &Self) -> bool {
        self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
            && (self.writes || !other.writes)
    }
}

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

    /// Whether it is a write that an unreported panic may have poisoned.
    pub fn is_unconfirmed(&self) -> bool {
        self.access.writes && !self.timeline.has_reported(self.number)
    }

    pub fn wait(&self) -> Result<()> {
        match &self.done {
            _ if !self.is_running() => Ok(()),
            Some(done) => done.wait(),
            None => self.timeline.finish().map(drop),
        }
    }
}

#[derive(Default)]
pub struct Uses {
    list: Vec<Use>,
    /// Queues take turns to write it, so each use is worth an event of its own.
    contended: bool,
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
            let comes_first = new.access.writes || Arc::ptr_eq(&old.timeline, &new.timeline);
            let is_covered = comes_first && new.access.contains(&old.access);
            !is_covered && (old.is_running() || old.is_unconfirmed())
        });
        if self.list.len() >= MAX_USES {
            self.list
                .sort_by_key(|work| (Arc::as_ptr(&work.timeline), work.access.writes, work.number));
            self.list.dedup_by(|later, kept| {
                let (a, b) = (&kept.access, &later.access);
                let merges = Arc::ptr_eq(&later.timeline, &kept.timeline) && a.writes == b.writes;
                if merges {
                    later.access.bytes =
                        a.bytes.start.min(b.bytes.start)..a.bytes.end.max(b.bytes.end);
                    std::mem::swap(later, kept);
                }
                merges
            });
        }
        self.list.push(new);
    }

    pub fn set_event(&mut self, timeline: &Arc<Timeline>, number: u64, done: &Arc<dyn Event>) {
        let same = |work: &&mut Use| Arc::ptr_eq(&work.timeline, timeline) && work.number == number;
        self.list.iter_mut().filter(same).for_each(|work| work.done = Some(done.clone()));
    }

    /// Forgets a piece of work that has finished, and that no panic can have poisoned.
    pub fn remove(&mut self, timeline: &Arc<Timeline>, number: u64) {
        self.list.retain(|work| !Arc::ptr_eq(&work.timeline, timeline) || work.number != number);
    }

    pub fn conflicts(&self, access: &Access) -> Vec<Use> {
        self.list.iter().filter(|work| work.access.conflicts_with(access)).cloned().collect()
    }

    /// Whether `timeline` could write it all at once, with no wait for another.
    pub fn is_free_for(&self, timeline: &Arc<Timeline>) -> bool {
        self.list.iter().all(|work| Arc::ptr_eq(&work.timeline, timeline) || !work.is_running())
    }

    /// Forgets the work that is done, because nothing that it wrote is left.
    pub fn renew(&mut self) {
        self.list.retain(Use::is_running);
        self.contended = false;
    }

    pub fn take(&mut self) -> Vec<Use> {
        std::mem::take(&mut self.list)
    }
}
