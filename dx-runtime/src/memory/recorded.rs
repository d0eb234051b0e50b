//! The regions of a whole recording, which each run submits as one piece of work.

use std::collections::BTreeMap;

use super::allocation::{Allocation, Region, RegionRef};

/// The regions of the steps so far, by the id of their allocation.
#[derive(Default)]
pub struct RecordedRegions(BTreeMap<usize, Parts>);

#[derive(Default)]
struct Parts {
    /// The regions that a step overwrites. No two of them adjoin.
    overwritten: Vec<Region<Allocation>>,
    /// The other regions, whose bytes from before the run may matter.
    read: Vec<Region<Allocation>>,
}

impl RecordedRegions {
    /// Adds the regions of the next step.
    pub fn add(&mut self, regions: &[RegionRef<'_>]) {
        // What an earlier run left in scratch memory does not matter, so nor does its poison.
        let overwrites =
            |region: &RegionRef<'_>| region.overwrites || region.allocation.is_scratch();
        for region in regions.iter().filter(|region| !overwrites(region)) {
            let parts = self.0.entry(region.allocation.id()).or_default();
            // The earlier step's region orders this one too, and leaves no old taint for it to
            // read.
            if !parts.overwritten.iter().any(|earlier| earlier.access().covers(&region.access())) {
                parts.read.push(region.held());
            }
        }
        for region in regions.iter().filter(|region| overwrites(region)) {
            let parts = self.0.entry(region.allocation.id()).or_default();
            let mut joined = region.held().overwriting();
            parts.overwritten.retain(|earlier| !join(&mut joined, earlier));
            parts.overwritten.push(joined);
        }
    }

    /// The regions, of which those that adjoin are joined, because each run goes through them all.
    pub fn into_regions(self) -> Vec<Region<Allocation>> {
        let mut regions = Vec::new();
        for Parts { overwritten, mut read } in self.0.into_values() {
            read.sort_by_key(|region| (region.writes, region.start));
            read.dedup_by(|next, kept| next.writes == kept.writes && join(kept, next));
            regions.extend(read.into_iter().chain(overwritten));
        }
        regions
    }
}

/// Widens `region` to cover `other` if the two adjoin, and returns whether they do.
fn join(region: &mut Region<Allocation>, other: &Region<Allocation>) -> bool {
    if !region.access().adjoins(&other.access()) {
        return false;
    }
    let bytes = region.access().hull(&other.access()).bytes;
    (region.start, region.end) = (bytes.start, bytes.end);
    region.layout = None;
    true
}
