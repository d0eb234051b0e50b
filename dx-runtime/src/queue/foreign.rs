//! The flow of taints through another library's work.
//!
//! dx sees only that regions are lent out, one call at a time and in any order. So it takes the
//! regions that a queue lends with no work of its own in between as the arguments of one launch.

use std::collections::VecDeque;

use super::QueueCore;
use super::trace::Work;
use crate::memory::allocation::{Region, RegionRef, WeakAllocation};
use crate::{Result, lock};

/// It is more regions than a library's call takes. Without a limit, the list would grow for ever in
/// a program that only lends buffers.
const MAX_LOANS: usize = 64;

#[derive(Default)]
pub struct Loans {
    regions: VecDeque<Region<WeakAllocation>>,
    /// The sequence number of the last loan.
    number: u64,
}

impl QueueCore {
    /// Orders the work that another library goes on to queue on a region.
    pub fn lend(&self, region: RegionRef<'_>) -> Result<()> {
        // Dropping the last handle to an allocation may wait, so these outlive the lock.
        let mut earlier = Vec::new();
        let mut loans = lock(&self.loans);
        if loans.number != self.timeline.submitted() {
            loans.regions.clear();
        }
        self.submit(&[region], Work::Foreign, |_| Ok(()))?;
        loans.number = self.timeline.submitted();

        earlier
            .extend(loans.regions.iter().filter_map(|it| Some(it.with(it.allocation.upgrade()?))));
        for other in &earlier {
            if region.writes {
                region.inherit_taints(other.borrowed());
            }
            if other.writes {
                other.inherit_taints(region);
            }
        }
        let is_repeated = earlier.iter().any(|other| {
            other.allocation.id() == region.allocation.id() && other.access() == region.access()
        });
        if !is_repeated {
            if loans.regions.len() == MAX_LOANS {
                loans.regions.pop_front();
            }
            loans.regions.push_back(region.with(region.allocation.downgrade()));
        }
        Ok(())
    }
}
