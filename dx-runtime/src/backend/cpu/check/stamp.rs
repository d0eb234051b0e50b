//! An access in one word: its time, its thread and its source location.

use std::panic::Location;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use dx_std::__private::watch::Source;

/// Logical time, which steps by [`TICK`] at each block, barrier, `warp::sync` and fence. It never
/// restarts, so what an earlier block or launch left in a shadow needs no clearing.
pub type Time = u64;

/// One step of [`Time`]. The bits below it hold the rest of a stamp, or of a set.
pub const TICK: Time = 1 << 29;

const SOURCES: usize = 1 << 16;
const THREADS: usize = 1 << 10;

/// A hash table of the source locations that the process has met. A stamp holds a slot number.
static TABLE: [AtomicPtr<Location<'static>>; SOURCES] =
    [const { AtomicPtr::new(ptr::null_mut()) }; SOURCES];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(pub u64);

impl Stamp {
    #[inline(always)]
    pub fn new(now: Time, thread: usize, source: Source) -> Self {
        Self::quick(now, thread, source)
            .unwrap_or_else(|| Self::in_slot(now, thread, probe(source)))
    }

    /// The stamp, or `None` if the location is not in its home slot of `TABLE` and needs probing.
    #[inline(always)]
    pub fn quick(now: Time, thread: usize, source: Source) -> Option<Self> {
        let slot = home(source);
        ptr::eq(TABLE[slot].load(Relaxed), source).then(|| Self::in_slot(now, thread, slot))
    }

    #[inline(always)]
    fn in_slot(now: Time, thread: usize, slot: usize) -> Self {
        Self(now | (thread * SOURCES + slot) as u64)
    }

    /// Whether both are of one thread, with no synchronisation in between.
    #[inline(always)]
    pub fn has_same_thread_and_time(self, other: Self) -> bool {
        self.0 ^ other.0 < SOURCES as u64
    }

    #[inline(always)]
    pub fn is_before(self, time: Time) -> bool {
        self.0 < time
    }

    #[inline(always)]
    pub fn thread(self) -> usize {
        self.0 as usize / SOURCES % THREADS
    }

    pub fn source(self) -> Source {
        // SAFETY: `new` filled the slot from a `Source`, and slots never change.
        unsafe { &*TABLE[self.0 as usize % SOURCES].load(Relaxed) }
    }
}

#[inline(always)]
fn home(source: Source) -> usize {
    ptr::from_ref(source).addr() / 8 % SOURCES
}

/// The location's slot in `TABLE`, by linear probing. It inserts a location that is new.
#[cold]
fn probe(source: Source) -> usize {
    let (home, source) = (home(source), ptr::from_ref(source).cast_mut());
    let claim = |&slot: &usize| {
        let held = TABLE[slot].load(Relaxed);
        let take = || TABLE[slot].compare_exchange(held, source, Relaxed, Relaxed);
        held == source || held.is_null() && take().err().is_none_or(|other| other == source)
    };
    let slot = (home..SOURCES).chain(0..home).find(claim);
    slot.expect("check mode tells apart at most 65536 source locations that use cells")
}
