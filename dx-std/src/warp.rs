//! Exchanging values within a warp.
//!
//! A warp is 32 threads of a block, in order of their number, on every backend. Each operation
//! takes a `mask` with one bit per lane, usually [`ALL`], and waits until every lane in it has
//! called the same operation with the same mask. Lanes that have returned or panicked, or that lie
//! past the end of the block, are not waited for and take no part.
//!
//! # Panics
//!
//! Each operation panics if the caller's own lane is not in `mask`.

use core::hint::cold_path;

use crate::pod::{Mover, moved};
use crate::target::{self, Word};
use crate::{Pod, index};

/// The number of lanes in a warp.
pub const SIZE: usize = 32;

/// The mask of every lane.
pub const ALL: u32 = u32::MAX;

/// This thread's position in its warp, below [`SIZE`].
#[inline(always)]
pub fn lane_id() -> usize {
    target::lane()
}

/// The position of this thread's warp in its block.
#[inline(always)]
pub fn id() -> usize {
    index::number_in_block() / SIZE
}

/// Whether the mask `lanes` includes `lane`.
#[inline(always)]
fn holds(lanes: u32, lane: usize) -> bool {
    lane < SIZE && lanes.wrapping_shr(lane as u32) & 1 != 0
}

#[inline(always)]
#[track_caller]
fn check(mask: u32) {
    assert!(mask == ALL || holds(mask, lane_id()), "a warp mask must include the caller's lane");
}

/// Waits for the lanes, and makes what they wrote to memory visible to each other.
#[inline(always)]
#[track_caller]
pub fn sync(mask: u32) {
    check(mask);
    target::warp_barrier(mask);
}

/// The mask of the lanes that take part and pass `true`.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn odd_lanes(out: Split<u32>) {
///     for (i, out) in out {
///         *out = warp::ballot(warp::ALL, i % 2 == 1);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::new(1, 4), odd_lanes, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [0b1010; 4]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// If `mask` lacks the calling lane, as for every operation of this module.
#[inline(always)]
#[track_caller]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    check(mask);
    target::ballot(mask, vote)
}

/// Whether some lane that takes part passes `true`.
#[inline(always)]
#[track_caller]
pub fn any(mask: u32, vote: bool) -> bool {
    ballot(mask, vote) != 0
}

/// Whether every lane that takes part passes `true`.
#[inline(always)]
#[track_caller]
pub fn all(mask: u32, vote: bool) -> bool {
    !any(mask, !vote)
}

/// The `value` of lane `from`, or the caller's own if that lane takes no part or is past 31.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn reverse(out: Split<usize>) {
///     for (i, out) in out {
///         *out = warp::shuffle(warp::ALL, 10 * i, 3 - i);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::new(1, 4), reverse, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [30, 20, 10, 0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// If `mask` lacks the calling lane, as for every operation of this module.
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Pod>(mask: u32, value: T, from: usize) -> T {
    // The hardware returns garbage from an absent lane, so never ask one.
    let present = ballot(mask, true);
    fetch(mask, value, if holds(present, from) { from } else { lane_id() })
}

/// [`shuffle`] from the lane `delta` below the caller's.
#[inline(always)]
#[track_caller]
pub fn shuffle_up<T: Pod>(mask: u32, value: T, delta: usize) -> T {
    shuffle(mask, value, lane_id().checked_sub(delta).unwrap_or(SIZE))
}

/// [`shuffle`] from the lane `delta` above the caller's.
#[inline(always)]
#[track_caller]
pub fn shuffle_down<T: Pod>(mask: u32, value: T, delta: usize) -> T {
    shuffle(mask, value, lane_id().saturating_add(delta))
}

/// [`shuffle`] from the lane whose number is the caller's with `bits` flipped.
#[inline(always)]
#[track_caller]
pub fn shuffle_xor<T: Pod>(mask: u32, value: T, bits: usize) -> T {
    shuffle(mask, value, lane_id() ^ bits)
}

/// Combines the values of all lanes that take part, and gives each the result.
///
/// `op` must be associative; its left operand always comes from lower lanes. The grouping is
/// fixed, so a float sum has the same bits on every backend.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn total(out: Split<usize>) {
///     for (i, out) in out {
///         *out = warp::reduce(warp::ALL, i, |a, b| a + b);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::new(1, 4), total, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [6; 4]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// If `mask` lacks the calling lane, as for every operation of this module.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Pod>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    Lanes::meet(mask).reduce(value, &op)
}

/// Combines the values of the lanes up to and including the caller's. `op` is as in [`reduce`].
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn sums(out: Split<usize>) {
///     for (i, out) in out {
///         *out = warp::inclusive_scan(warp::ALL, i, |a, b| a + b);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::new(1, 4), sums, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [0, 1, 3, 6]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// If `mask` lacks the calling lane, as for every operation of this module.
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Pod>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    Lanes::meet(mask).scan(value, &op)
}

/// Combines the values of the lanes before the caller's; the first lane gets `identity`. `op` is
/// as in [`reduce`].
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Pod>(mask: u32, value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    let lanes = Lanes::meet(mask);
    lanes.previous(lanes.scan(value, &op)).unwrap_or(identity)
}

/// The lanes that take part in a reduction or a scan: `present` is those of `mask` that have not
/// returned or panicked.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    mask: u32,
    present: u32,
}

impl Lanes {
    /// Waits for the lanes of `mask`, and finds which are present.
    #[inline(always)]
    #[track_caller]
    pub fn meet(mask: u32) -> Self {
        Self { mask, present: ballot(mask, true) }
    }

    #[inline(always)]
    pub fn last(self) -> usize {
        highest(self.present)
    }

    /// The mask of the present lanes below the caller's.
    #[inline(always)]
    fn below(self) -> u32 {
        self.present & !ALL.wrapping_shl(lane_id() as u32)
    }

    /// The `value` of the nearest lane below.
    #[inline(always)]
    pub fn previous<T: Pod>(self, value: T) -> Option<T> {
        let below = self.below();
        let other = fetch(self.mask, value, if below == 0 { lane_id() } else { highest(below) });
        (below != 0).then_some(other)
    }

    /// The last lane's result of [`Self::scan`], in every lane.
    #[inline(always)]
    pub fn reduce<T: Pod>(self, mut value: T, op: &impl Fn(T, T) -> T) -> T {
        if self.present != ALL {
            cold_path();
            return fetch(self.mask, self.scan_with_gaps(value, op), self.last());
        }
        // A butterfly groups the values just as the scan does for its last lane.
        let lane = lane_id();
        for step in STEPS {
            let other = fetch(ALL, value, lane ^ step);
            let (left, right) = if lane & step == 0 { (value, other) } else { (other, value) };
            value = op(left, right);
        }
        value
    }

    /// The inclusive scan of Hillis and Steele, over the lanes that are present.
    #[inline(always)]
    pub fn scan<T: Pod>(self, mut value: T, op: &impl Fn(T, T) -> T) -> T {
        if self.present != ALL {
            cold_path();
            return self.scan_with_gaps(value, op);
        }
        let lane = lane_id();
        for step in STEPS {
            let left = fetch(ALL, value, lane.wrapping_sub(step) % SIZE);
            if lane >= step {
                value = op(left, value);
            }
        }
        value
    }

    /// The scan for a warp with absent lanes, by pointer jumping over the present ones.
    #[inline(always)]
    fn scan_with_gaps<T: Pod>(self, mut value: T, op: &impl Fn(T, T) -> T) -> T {
        let below = self.below();
        let mut from = if below == 0 { lane_id() } else { highest(below) } as u32;
        let mut step = 1;
        while step < self.present.count_ones() {
            let left = fetch(self.mask, value, from as usize);
            if below.count_ones() >= step {
                value = op(left, value);
            }
            // Pointer jumping: the lane that the source has read from is twice as far back.
            from = fetch(self.mask, from, from as usize);
            step <<= 1;
        }
        value
    }
}

/// The distances between the lanes that the rounds of a full warp combine.
const STEPS: [usize; 5] = [1, 2, 4, 8, 16];

/// The highest lane of a mask that is not empty.
#[inline(always)]
fn highest(lanes: u32) -> usize {
    (lanes.leading_zeros() ^ 31) as usize
}

/// The `value` of lane `from`, which must take part.
#[inline(always)]
pub(crate) fn fetch<T: Pod>(mask: u32, value: T, from: usize) -> T {
    struct Fetch {
        mask: u32,
        lane: u32,
    }

    impl Mover for Fetch {
        #[inline(always)]
        unsafe fn word<W: Word>(&self, from: *const W, to: *mut W) {
            // SAFETY: passed on from the caller.
            let bits = unsafe { from.read() }.widen();
            let mut other = u64::from(target::shuffle(self.mask, bits as u32, self.lane));
            if size_of::<W>() == 8 {
                other |=
                    u64::from(target::shuffle(self.mask, (bits >> 32) as u32, self.lane)) << 32;
            }
            // SAFETY: passed on from the caller.
            unsafe { to.write(W::narrow(other)) }
        }
    }

    // SAFETY: the pointer comes from a reference.
    unsafe { moved(&value, &Fetch { mask, lane: from as u32 }) }
}
