//! The shadow memory of one parameter or shared array, and the rules for an access to it.
//!
//! The shadow has an entry for each *unit* of the region, and is never cleared. An access counts
//! only if it is no older than the *floor*: the start of the launch for a parameter, and of the
//! running block for shared memory.

use std::ops::Range;

use dx_std::__private::watch::{Atomically, Source};

use super::order::Order;
use super::sets::{Set, Sets};
use super::spare::{Shadow, Spare};
use super::stamp::{Stamp, Time};
use crate::Result;
use crate::check::Action;

#[derive(Clone, Copy)]
pub enum Name {
    /// A parameter, by its index among the kernel's slots.
    Parameter(usize),
    /// A shared array, by the first `dx_shared!` that has given it out in `block`.
    Shared { source: Source, block: usize, is_dynamic: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum How {
    Read,
    Write,
    Atomic(Atomically),
}

pub enum Fault {
    /// A race with this earlier access.
    Race(Stamp, Action),
    Unwritten,
}

/// The non-atomic accesses to a unit: its last write, and the reads since then.
#[derive(Clone, Copy)]
pub struct CellAccesses {
    write: Set,
    reads: Set,
}

/// The atomic accesses to a unit of shared memory.
#[derive(Clone, Copy, Default)]
struct AtomicAccesses {
    /// The stores that no write preceded. A read must follow one of them.
    firsts: Set,
    /// Only the dynamic shared array records `reads` and `writes`, as in no other can a cell
    /// overlap an atomic.
    reads: Set,
    writes: Set,
}

pub struct Region {
    pub start: usize,
    pub bytes: usize,
    pub name: Name,
    /// The bytes that have one entry in the shadow: an element, or what divides all elements.
    unit: usize,
    /// The unit, if it is a power of two and no atomic has been used. Otherwise 0.
    fast_bytes: usize,
    pub shadow: Shadow,
    /// Empty until an atomic is used.
    atomics: Vec<AtomicAccesses>,
}

impl Region {
    pub fn new(
        addresses: Range<usize>,
        unit: usize,
        name: Name,
        spare: &mut Spare,
    ) -> Result<Self> {
        let (start, bytes) = (addresses.start, addresses.len());
        let shadow = spare.shadow(bytes.div_ceil(unit))?;
        let fast_bytes = if unit.is_power_of_two() { unit } else { 0 };
        Ok(Self { start, bytes, name, unit, fast_bytes, shadow, atomics: Vec::new() })
    }

    #[inline(always)]
    pub fn holds(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        !matches!(self.name, Name::Parameter(_))
    }

    /// Splits the units, so that elements of this size are made of whole ones too.
    pub fn refine(&mut self, element: usize, sets: &mut Sets, spare: &mut Spare) -> Result<()> {
        if element.is_multiple_of(self.unit) {
            return Ok(());
        }
        let divides =
            |&unit: &usize| element.is_multiple_of(unit) && self.unit.is_multiple_of(unit);
        let unit = (1..self.unit).rfind(divides).unwrap_or(1);
        let (parts, len) = (self.unit / unit, self.bytes.div_ceil(unit));
        let mut shadow = spare.shadow(len)?;
        for (i, part) in shadow[..len].iter_mut().enumerate() {
            let CellAccesses { write, reads } = self.shadow[i / parts];
            *part = CellAccesses { write, reads: sets.copy(reads) };
        }
        let atomics = (0..len).map_while(|i| self.atomics.get(i / parts)).map(|it| {
            let [firsts, reads, writes] =
                [it.firsts, it.reads, it.writes].map(|set| sets.copy(set));
            AtomicAccesses { firsts, reads, writes }
        });
        (self.atomics, self.shadow, self.unit) = (atomics.collect(), shadow, unit);
        self.fast_bytes = if self.fast_bytes == 0 { 0 } else { unit };
        Ok(())
    }

    /// The units of an element that starts in the region.
    #[inline(always)]
    pub fn units(&self, address: usize, bytes: usize) -> Range<usize> {
        let offset = address - self.start;
        if bytes == self.unit && bytes.is_power_of_two() {
            let unit = offset >> bytes.trailing_zeros();
            return unit..unit + 1;
        }
        offset / self.unit..(offset + bytes).min(self.bytes).div_ceil(self.unit)
    }

    /// The fast path, which records the commonest accesses by a cell and makes no call. It gives
    /// `None` for any other, which must go to [`touch`](Self::touch).
    #[inline(always)]
    pub fn touch_fast(
        &mut self,
        (address, bytes): (usize, usize),
        (stamp, how): (Stamp, How),
        sets: &mut Sets,
        order: &Order,
    ) -> Option<()> {
        if bytes != self.fast_bytes {
            return None;
        }
        let unit = address.wrapping_sub(self.start) >> bytes.trailing_zeros();
        let is_shared = self.is_shared();
        let CellAccesses { write, reads } = self.shadow.get_mut(unit)?;
        // A settled set is the running block's and precedes its last barrier, so it cannot race.
        let is_settled =
            |set: Set| set.is_live(order.block_start) && !set.is_live(order.last_barrier);
        if how == How::Read && is_settled(*write) && sets.add_again(reads, stamp) {
            return Some(());
        }
        let floor = if is_shared { order.block_start } else { order.launch };
        if how == How::Write {
            let is_safe = |set: Set| {
                set.has_same_thread_and_time(stamp) || !set.is_live(floor) || is_settled(set)
            };
            if !(is_safe(*write) && is_safe(*reads) && reads.is_single()) {
                return None;
            }
            (*write, *reads) = (stamp.into(), Set::default());
        } else if !write.has_same_thread_and_time(stamp) {
            let follows_write = is_settled(*write) || !is_shared && !write.is_live(floor);
            if !(follows_write && reads.is_single() && !reads.is_live(floor)) {
                return None;
            }
            *reads = stamp.into();
        }
        Some(())
    }

    /// Checks an access to a unit, and records it unless it races.
    #[inline(always)]
    pub fn touch(
        &mut self,
        unit: usize,
        (stamp, how): (Stamp, How),
        sets: &mut Sets,
        order: &Order,
    ) -> Result<(), Fault> {
        let is_shared = self.is_shared();
        let floor = if is_shared { order.block_start } else { order.launch };
        let CellAccesses { write, reads } = self.shadow[unit];
        follow(write, Action::Write, stamp, floor, sets, order)?;
        if !matches!(how, How::Read | How::Atomic(Atomically::Load)) {
            follow(reads, Action::Read, stamp, floor, sets, order)?;
        }
        let mut is_written = !is_shared || write.is_live(floor);
        if matches!(how, How::Atomic(_)) || !self.atomics.is_empty() {
            is_written = self.touch_atomics(unit, (stamp, how), is_written, sets, order)?;
        }
        let CellAccesses { write, reads } = &mut self.shadow[unit];
        match how {
            // Whatever races with this read races with the thread's own write too.
            How::Read if write.has_same_thread_and_time(stamp) => {}
            How::Read => sets.add(reads, floor, stamp, order),
            How::Write => {
                sets.reset(write, stamp);
                sets.clear(reads);
            }
            How::Atomic(_) => {}
        }
        let reads = !matches!(how, How::Write | How::Atomic(Atomically::Store));
        if reads && !is_written { Err(Fault::Unwritten) } else { Ok(()) }
    }

    /// Checks an access against a unit's atomic accesses, and records an atomic one. It returns
    /// whether any write precedes the access. `is_written` says whether a non-atomic one does.
    #[inline]
    fn touch_atomics(
        &mut self,
        unit: usize,
        (stamp, how): (Stamp, How),
        is_written: bool,
        sets: &mut Sets,
        order: &Order,
    ) -> Result<bool, Fault> {
        if self.atomics.is_empty() {
            self.fast_bytes = 0;
            self.atomics.resize(self.bytes.div_ceil(self.unit), AtomicAccesses::default());
        }
        let (AtomicAccesses { firsts, reads, writes }, floor) =
            (&mut self.atomics[unit], order.block_start);
        let precedes = |first| order.precedes(first, stamp.thread());
        let is_written = is_written || sets.find(*firsts, floor, precedes).is_some();
        let How::Atomic(how) = how else {
            follow(*writes, Action::Write, stamp, floor, sets, order)?;
            if how == How::Write {
                follow(*reads, Action::Read, stamp, floor, sets, order)?;
            }
            return Ok(is_written);
        };
        if how == Atomically::Store && !is_written {
            sets.add(firsts, floor, stamp, order);
        }
        if matches!(self.name, Name::Shared { is_dynamic: true, .. }) {
            sets.add(if how == Atomically::Load { reads } else { writes }, floor, stamp, order);
        }
        Ok(is_written)
    }
}

/// Fails unless every access in the set precedes the new one.
#[inline(always)]
fn follow(
    set: Set,
    action: Action,
    new: Stamp,
    floor: Time,
    sets: &Sets,
    order: &Order,
) -> Result<(), Fault> {
    if floor == order.block_start && !set.is_live(order.last_barrier) {
        return Ok(());
    }
    let earlier = sets.find(
        set,
        floor,
        #[inline(always)]
        |old| !order.precedes(old, new.thread()),
    );
    earlier.map_or(Ok(()), |earlier| Err(Fault::Race(earlier, action)))
}
