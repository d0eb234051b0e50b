//! Taint tracking: the launches from which the bytes of an allocation may derive.
//!
//! A taint disappears when its launches are confirmed or its bytes are overwritten. If its epoch
//! fails instead, the taint is *poison*, and a read of those bytes returns the error.

use std::sync::Arc;

use super::access::Access;
use super::epoch::{Dependency, Epoch};
use super::reader::{Author, Reader};

/// Past this many marks, those of one epoch and author merge, which can only taint more bytes.
const MAX_MARKS: usize = 64;
/// From this many unconfirmed epochs on, a submission resolves half of them. Each write hands its
/// taints to the next, so with no limit many queues would cost quadratic time.
const MAX_EPOCHS: usize = 64;
/// A range remembers only this many panics, so that a buffer stays cheap however often it fails.
const MAX_POISONS: usize = 8;

#[derive(Clone)]
pub struct Taint {
    pub dependency: Dependency,
    /// Who submitted the last work that wrote the bytes.
    pub author: Author,
    /// The readers that know of this poison in these bytes, though the epoch may not vouch for them.
    told: Vec<Reader>,
}

impl Taint {
    /// The taint of an epoch that has no launch yet.
    pub fn new(epoch: Arc<Epoch>) -> Self {
        let dependency = Dependency { epoch, number: 0, awaited: 0 };
        Self { dependency, author: Author::current(), told: Vec::new() }
    }

    pub fn epoch(&self) -> &Arc<Epoch> {
        &self.dependency.epoch
    }

    /// Whether the current reader has been told of this poison.
    pub fn is_known(&self) -> bool {
        self.told.contains(&Reader::current()) || self.epoch().is_known(Some(self.author))
    }

    #[inline]
    fn has_same_epoch(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.epoch(), other.epoch())
    }

    /// Widens the taint to cover another of the same epoch, whose bytes the work did not wait for.
    fn absorb(&mut self, other: &Self) {
        self.dependency.number = self.dependency.number.max(other.dependency.number);
        self.told.retain(|reader| other.told.contains(reader));
    }
}

/// A taint on some bytes.
#[derive(Clone)]
struct Mark {
    access: Access,
    taint: Taint,
    /// The views with gaps whose poison a reader knows of. They cannot be cut out of the mark.
    told_views: Vec<(Reader, Access)>,
}

/// The taints of one allocation. Marks may overlap.
#[derive(Default)]
pub struct Taints {
    marks: Vec<Mark>,
    /// How far past `MAX_MARKS` the list may grow before it is merged again.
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
        for Mark { access: bytes, taint, told_views } in &mut self.marks {
            let is_excepted = except.is_some_and(|epoch| Arc::ptr_eq(epoch, taint.epoch()));
            if is_excepted || !bytes.overlaps(access) || taint.dependency.is_confirmed() {
                continue;
            }
            // What a worker knows through the author must outlast the change of author.
            let reader = Reader::current();
            if taint.dependency.has_failed() && !taint.told.contains(&reader) && taint.is_known() {
                taint.told.push(reader);
            }
            let mut taint = taint.clone();
            if told_views.iter().any(|(told, view)| *told == reader && view.covers(access)) {
                taint.told.push(reader);
            }
            found.push(taint);
        }
    }

    /// Taints the bytes that new work writes.
    #[inline]
    pub fn add(&mut self, access: &Access, taint: &Taint) {
        for mark in &mut self.marks {
            if mark.taint.has_same_epoch(taint) && mark.access.has_same_bytes(access) {
                if !mark.taint.told.is_empty() {
                    mark.taint.absorb(taint);
                }
                mark.taint.dependency.join(&taint.dependency);
                mark.taint.author = taint.author;
                mark.told_views.clear();
                return;
            }
        }
        self.push(Mark { access: access.clone(), taint: taint.clone(), told_views: Vec::new() });
    }

    fn push(&mut self, mut new: Mark) {
        self.marks.retain(|old| {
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
        if self.marks.len() >= MAX_MARKS + self.slack {
            self.merge();
        }
        self.marks.push(new);
    }

    fn forget_old_poison(&mut self, access: &Access) {
        let is_rival =
            |mark: &Mark| mark.access.has_same_bytes(access) && mark.taint.dependency.has_failed();
        let count = self.marks.iter().filter(|mark| is_rival(mark)).count();
        for _ in MAX_POISONS..count {
            let rivals = self.marks.iter().enumerate().filter(|(_, mark)| is_rival(mark));
            if let Some((oldest, _)) = rivals.min_by_key(|(_, mark)| mark.taint.epoch().id) {
                self.marks.remove(oldest);
            }
        }
    }

    /// Merges the unconfirmed marks of each epoch and author. Poison stays exact, so that
    /// overwriting it piece by piece clears it.
    fn merge(&mut self) {
        let (mut index, mut epochs) = (0, 0);
        while index < self.marks.len() {
            let (earlier, later) = self.marks.split_at_mut(index);
            let Mark { access, taint, .. } = &later[0];
            if !taint.dependency.is_unconfirmed() {
                index += 1;
                continue;
            }
            if !earlier.iter().any(|mark| mark.taint.has_same_epoch(taint)) {
                epochs += 1;
            }
            let is_partner = |mark: &&mut Mark| {
                mark.taint.has_same_epoch(taint) && mark.taint.author == taint.author
            };
            let Some(partner) = earlier.iter_mut().find(is_partner) else {
                index += 1;
                continue;
            };
            partner.access = partner.access.hull(access);
            partner.taint.absorb(taint);
            // Work on the hull may wait for neither write.
            partner.taint.dependency.awaited = 0;
            self.marks.remove(index);
        }
        self.is_crowded = epochs >= MAX_EPOCHS;
        self.slack = 2 * (self.marks.len() - epochs);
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
        let dependencies = self.marks.iter().map(|mark| &mark.taint.dependency);
        let mut excess: Vec<_> = dependencies.filter(|it| it.is_unconfirmed()).cloned().collect();
        excess.truncate(excess.len().saturating_sub(MAX_EPOCHS / 2));
        excess
    }

    /// Removes the taints of bytes that have all been overwritten. An access with gaps cannot be
    /// cut out of a mark, so it removes only the marks that it covers.
    pub fn clear(&mut self, access: &Access) {
        let mut rest = Vec::new();
        self.marks.retain(|mark| {
            if mark.taint.dependency.is_confirmed() {
                return false;
            }
            if !mark.access.overlaps(access) {
                return true;
            }
            if access.has_gaps() {
                return !access.covers(&mark.access);
            }
            rest.extend(mark.outside(access));
            false
        });
        self.marks.append(&mut rest);
    }

    /// Notes that the current reader knows of the poison in these bytes.
    pub fn tell(&mut self, access: &Access) {
        let mut rest = Vec::new();
        for mark in &mut self.marks {
            let is_poison = mark.access.overlaps(access) && mark.taint.dependency.has_failed();
            if !is_poison || mark.taint.is_known() {
                continue;
            }
            if access.has_gaps() {
                mark.told_views.push((Reader::current(), access.clone()));
            } else {
                rest.extend(mark.outside(access));
                mark.access = mark.access.inside(access);
                mark.taint.told.push(Reader::current());
            }
        }
        self.marks.append(&mut rest);
    }
}

impl Mark {
    fn outside(&self, access: &Access) -> impl Iterator<Item = Self> {
        self.access.outside(access).map(|access| Self { access, ..self.clone() })
    }
}
