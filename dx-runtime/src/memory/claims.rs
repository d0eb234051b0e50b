//! Run-time borrow checking for the buffers of a replay.

use std::borrow::Borrow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::allocation::{Allocation, Region};
use crate::error::fail;
use crate::{Result, lock};

/// Borrows keep two threads from submitting work that conflicts, but a replay has none. So while
/// work is submitted, it claims its parts of any buffers that a replay has recorded.
pub struct Claims<'a, A: Borrow<Allocation>> {
    regions: &'a [Region<A>],
    id: u64,
}

impl<'a, A: Borrow<Allocation>> Claims<'a, A> {
    #[inline]
    pub fn take(regions: &'a [Region<A>]) -> Result<Option<Self>> {
        if recorded(regions).next().is_none() {
            return Ok(None);
        }
        Self::take_recorded(regions).map(Some)
    }

    fn take_recorded(regions: &'a [Region<A>]) -> Result<Self> {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let claims = Self { regions, id: IDS.fetch_add(1, Relaxed) };
        for region in recorded(regions) {
            let (access, mut uses) = (region.access(), lock(region.allocation.borrow().uses()));
            if uses.claims.iter().any(|(id, held)| *id != claims.id && held.conflicts_with(&access))
            {
                fail!(
                    InUse,
                    "a replay and another thread are using one buffer at once, and one of them \
                     writes it; make them take turns"
                );
            }
            uses.claims.push((claims.id, access));
        }
        Ok(claims)
    }
}

impl<A: Borrow<Allocation>> Drop for Claims<'_, A> {
    fn drop(&mut self) {
        for region in recorded(self.regions) {
            lock(region.allocation.borrow().uses()).claims.retain(|(id, _)| *id != self.id);
        }
    }
}

#[inline]
fn recorded<A: Borrow<Allocation>>(regions: &[Region<A>]) -> impl Iterator<Item = &Region<A>> {
    // The flag is set under a borrow, so any work that could conflict with that borrow sees it.
    regions.iter().filter(|region| region.allocation.borrow().recorded().load(Relaxed))
}
