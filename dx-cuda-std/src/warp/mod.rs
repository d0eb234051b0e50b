//! Exchanging values among the 32 lanes of a warp.
//!
//! An operation waits until each lane in `mask` has made the same call with the same mask. Lanes
//! that have returned, or lie past the end of the block, take no part. A caller that is not in its
//! own mask panics.
//!
//! # Safety
//!
//! The functions are `unsafe` only because cuda_std's are.

#![expect(clippy::missing_safety_doc, reason = "stated once, above")]

mod shuffle;

use core::panic::Location;

use dx_std::{Pod, warp};

pub use shuffle::*;

/// The number of lanes in a warp.
pub const WARP_SIZE: u32 = warp::SIZE as u32;

/// The thread's position in its warp.
#[inline(always)]
#[track_caller]
pub fn lane_id() -> u32 {
    warp::lane_id() as u32
}

/// The lanes that are at this call together with the caller.
///
/// Which those are is the device's choice, so it may differ between backends. Where dx emulates
/// warps, they are all the lanes that can reach the call without waiting for another lane.
#[inline(always)]
#[track_caller]
pub fn activemask() -> u32 {
    let location = Location::caller();
    let location = location.line().wrapping_shl(10) ^ location.column();
    loop {
        // An emulated warp joins lanes that wait at different calls. The earliest call goes first,
        // as its lanes may then catch up with the others.
        let lanes = dx_std::__private::active_lanes();
        let is_first = location == warp::reduce(lanes, location, u32::min);
        let together = warp::ballot(lanes, is_first);
        if is_first {
            return together;
        }
    }
}

/// Waits for the lanes, which then see each other's earlier writes.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    warp::sync(mask);
}

/// Whether every lane passes `true`.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    warp::all(mask, predicate)
}

/// Whether some lane passes `true`.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    warp::any(mask, predicate)
}

/// The mask of the lanes that pass `true`.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    warp::ballot(mask, predicate)
}

/// How [`warp_reduce`] combines values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum WarpReductionOp {
    /// The wrapping sum.
    Add,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
}

/// `u32` or `i32`. The trait is sealed.
pub trait WarpReduceValue: sealed::Reduce {}

/// A 32- or 64-bit integer or float. The trait is sealed.
pub trait WarpMatchValue: sealed::Match {}

mod sealed {
    pub trait Reduce: super::Pod {
        fn __combine(self, other: Self, op: super::WarpReductionOp) -> Self;
    }

    pub trait Match: Copy {
        type __Bits: super::Pod + Eq;
        fn __bits(self) -> Self::__Bits;
    }
}

macro_rules! values {
    (reduce: $($type:ty),*) => {$(
        impl WarpReduceValue for $type {}
        impl sealed::Reduce for $type {
            #[inline(always)]
            fn __combine(self, other: Self, op: WarpReductionOp) -> Self {
                match op {
                    WarpReductionOp::Add => self.wrapping_add(other),
                    WarpReductionOp::Min => self.min(other),
                    WarpReductionOp::Max => self.max(other),
                    WarpReductionOp::And => self & other,
                    WarpReductionOp::Or => self | other,
                    WarpReductionOp::Xor => self ^ other,
                }
            }
        }
    )*};
    (match: $($type:ty: $bits:ty),*) => {$(
        impl WarpMatchValue for $type {}
        impl sealed::Match for $type {
            type __Bits = $bits;
            #[inline(always)]
            fn __bits(self) -> $bits {
                <$bits>::from_ne_bytes(self.to_ne_bytes())
            }
        }
    )*};
}

values!(reduce: u32, i32);
values!(match: u32: u32, i32: u32, f32: u32, u64: u64, i64: u64, f64: u64);

/// The values of all the lanes, combined. It needs no particular compute capability.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    warp::reduce(mask, value, |left, right| left.__combine(right, op))
}

/// The mask of the lanes whose value has the same bits as the caller's.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
    let (mut unmatched, mut own) = (warp::ballot(mask, true), 0);
    while unmatched != 0 {
        let leader = warp::shuffle(mask, value.__bits(), unmatched.trailing_zeros() as usize);
        let is_same = leader == value.__bits();
        let group = warp::ballot(mask, is_same);
        own = if is_same { group } else { own };
        unmatched &= !group;
    }
    own
}

/// The mask of the lanes that take part, if all their values have the same bits.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
    let present = warp::ballot(mask, true);
    let leader = warp::shuffle(mask, value.__bits(), present.trailing_zeros() as usize);
    warp::all(mask, leader == value.__bits()).then_some(present)
}
