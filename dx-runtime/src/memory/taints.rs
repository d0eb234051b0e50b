//! Taint tracking: the launches from which the bytes of an allocation may derive.
//!
//! A taint disappears when its launches are confirmed or its bytes are overwritten. If its epoch
//! fails instead, the taint is *poison*, and a read of those bytes returns the error.

use std::sync::Arc;

use super::access::Access;
use super::epoch::{Dependency, Epoch};
use super::reader::{Author, Reader};

/// Past this many ranges, those of one epoch and author merge, which can only taint more bytes.
const MAX_RANGES: usize = 64;
/// From this many unconfirmed epochs on, a submission resolves half of them. Each write hands its
/// taints to the next, so with no limit many queues would cost quadratic time.
const MAX_EPOCHS: usize = 64;
/// The same bytes keep only this many panics, so that a buffer stays cheap however often it fails.
const MAX_POISONS: usize = 8;

#[derive(Clone)]
pub struct Taint {
    pub dependency: Dependency,
    /// Who submitted the last work that wrote the bytes.
    pub author: Author,
    /// The readers to which this poison has been reported for these bytes. It matters for rayon's
    /// workers, for which the epoch's own list is not enough.
    reported_to: Vec<Reader>,
}

impl Taint {
    /// The taint of an epoch that has no launch yet.
    pub fn new(epoch: Arc<Epoch>) -> Self {
        let dependency = Dependency { epoch, number: 0, awaited: 0 };
        Self { dependency, author: Author::current(), reported_to: Vec::new() }
    }

    pub fn epoch(&self) -> &Arc<Epoch> {
        &self.dependency.epoch
    }

    /// Whether this poison has been reported to the current reader.
    pub fn is_known(&self) -> bool {
        self.reported_to.contains(&Reader::current()) || self.epoch().is_known(Some(self.author))
    }

    #[inline]
    fn has_same_epoch(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.epoch(), other.epoch())
    }

    /// Widens the taint to cover another of the same epoch, whose bytes the work did not wait for.
    fn absorb(&mut self, other: &Self) {
        self.dependency.number = self.dependency.number.max(other.dependency.number);
        self.reported_to.retain(|reader| other.reported_to.contains(reader));
    }
}

/// A taint on some bytes.
#[derive(Clone)]
struct TaintedRange {
    access: Access,
    taint: Taint,
    /// The views with gaps whose poison a reader knows of. They cannot be cut out of the range.
    reported_views: Vec<(Reader, Access)>,
}

/// The taints of one allocation. Ranges may overlap.
#[derive(Default)]
pub struct Taints {
    ranges: Vec<TaintedRange>,
    /// How far past `MAX_RANGES` the list may grow before it is merged again.
    slack: usize,
    /// Whether the last merge left `MAX_EPOCHS` unconfirmed epochs.
    is_crowded: bool,
}

impl Taints {
    /// Appends the taints of these bytes to `found`, but for those of the epoch `except`.
    #[inline]
    pub fn collect(
        &mut self,
        access: &Access,
        except: Option<&Arc<Epoch>>,
        found: &mut Vec<Taint>,
    ) {
        for TaintedRange { access: bytes, taint, reported_views } in &mut self.ranges {
            let is_excepted = except.is_some_and(|epoch| Arc::ptr_eq(epoch, taint.epoch()));
            if is_excepted || !bytes.overlaps(access) || taint.dependency.is_confirmed() {
                continue;
            }
            // A worker may know of the poison only as its author, and new work changes the author.
            let reader = Reader::current();
            if taint.dependency.has_failed()
                && !taint.reported_to.contains(&reader)
                && taint.is_known()
            {
                taint.reported_to.push(reader);
            }
            let mut taint = taint.clone();
            if reported_views.iter().any(|(other, view)| *other == reader && view.covers(access)) {
                taint.reported_to.push(reader);
            }
            found.push(taint);
        }
    }

    /// Taints the bytes that new work writes.
    #[inline]
    pub fn add(&mut self, access: &Access, taint: &Taint) {
        for range in &mut self.ranges {
            if range.taint.has_same_epoch(taint) && range.access.has_same_bytes(access) {
                if !range.taint.reported_to.is_empty() {
                    range.taint.absorb(taint);
                }
                range.taint.dependency.join(&taint.dependency);
                range.taint.author = taint.author;
                range.reported_views.clear();
                return;
            }
        }
        self.push(TaintedRange {
            access: access.clone(),
            taint: taint.clone(),
            reported_views: Vec::new(),
        });
    }

    fn push(&mut self, mut new: TaintedRange) {
        self.ranges.retain(|old| {
            if old.taint.dependency.is_confirmed() {
                return false;
            }
            let is_covered = old.taint.has_same_epoch(&new.taint) && new.access.covers(&old.access);
            if is_covered {
                new.taint.absorb(&old.taint);
            }
            !is_covered
        });
        self.forget_old_poison(&new.access);
        if self.ranges.len() >= MAX_RANGES + self.slack {
            self.merge();
        }
        self.ranges.push(new);
    }

    /// Keeps only the newest `MAX_POISONS` failed epochs on just these bytes.
    fn forget_old_poison(&mut self, access: &Access) {
        let is_rival = |range: &TaintedRange| {
            range.access.has_same_bytes(access) && range.taint.dependency.has_failed()
        };
        let count = self.ranges.iter().filter(|range| is_rival(range)).count();
        for _ in MAX_POISONS..count {
            let rivals = self.ranges.iter().enumerate().filter(|(_, range)| is_rival(range));
            if let Some((oldest, _)) = rivals.min_by_key(|(_, range)| range.taint.epoch().id) {
                self.ranges.remove(oldest);
            }
        }
    }

    /// Merges the unconfirmed ranges of each epoch and author. Poison stays exact, so that
    /// overwriting it piece by piece clears it.
    fn merge(&mut self) {
        let (mut index, mut epochs) = (0, 0);
        while index < self.ranges.len() {
            let (earlier, later) = self.ranges.split_at_mut(index);
            let TaintedRange { access, taint, .. } = &later[0];
            if !taint.dependency.is_unconfirmed() {
                index += 1;
                continue;
            }
            if !earlier.iter().any(|range| range.taint.has_same_epoch(taint)) {
                epochs += 1;
            }
            let is_partner = |range: &&mut TaintedRange| {
                range.taint.has_same_epoch(taint) && range.taint.author == taint.author
            };
            let Some(partner) = earlier.iter_mut().find(is_partner) else {
                index += 1;
                continue;
            };
            partner.access = partner.access.hull(access);
            partner.taint.absorb(taint);
            // Work on the hull may wait for neither write.
            partner.taint.dependency.awaited = 0;
            self.ranges.remove(index);
        }
        self.is_crowded = epochs >= MAX_EPOCHS;
        self.slack = 2 * (self.ranges.len() - epochs);
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    /// The older unconfirmed dependencies, if there are too many. The caller must resolve them.
    pub fn take_excess(&mut self) -> Vec<Dependency> {
        if !std::mem::take(&mut self.is_crowded) {
            return Vec::new();
        }
        let dependencies = self.ranges.iter().map(|range| &range.taint.dependency);
        let mut excess: Vec<_> = dependencies.filter(|it| it.is_unconfirmed()).cloned().collect();
        excess.truncate(excess.len().saturating_sub(MAX_EPOCHS / 2));
        excess
    }

    /// Removes the taints of bytes that have all been overwritten. An access with gaps cannot be
    /// cut out of a range, so it removes only the ranges that it covers.
    pub fn clear(&mut self, access: &Access) {
        let mut rest = Vec::new();
        self.ranges.retain(|range| {
            if range.taint.dependency.is_confirmed() {
                return false;
            }
            if !range.access.overlaps(access) {
                return true;
            }
            if access.has_gaps() {
                return !access.covers(&range.access);
            }
            rest.extend(range.outside(access));
            false
        });
        self.ranges.append(&mut rest);
    }

    /// Notes that the current reader knows of the poison in these bytes.
    pub fn note_reported_to_reader(&mut self, access: &Access) {
        let mut rest = Vec::new();
        for range in &mut self.ranges {
            let is_poison = range.access.overlaps(access) && range.taint.dependency.has_failed();
            if !is_poison || range.taint.is_known() {
                continue;
            }
            if access.has_gaps() {
                range.reported_views.push((Reader::current(), access.clone()));
            } else {
                rest.extend(range.outside(access));
                range.access = range.access.inside(access);
                range.taint.reported_to.push(Reader::current());
            }
        }
        self.ranges.append(&mut rest);
    }
}

impl TaintedRange {
    fn outside(&self, access: &Access) -> impl Iterator<Item = Self> {
        self.access.outside(access).map(|access| Self { access, ..self.clone() })
    }
}
