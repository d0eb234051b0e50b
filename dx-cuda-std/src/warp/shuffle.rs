//! The shuffles, as CUDA defines them for a warp that is divided into segments of `width` lanes.

use dx_std::{Pod, warp};

use super::{WARP_SIZE, lane_id};

/// An integer of a fixed size, or a float. The trait is sealed.
pub trait WarpShuffleValue: Sealed {}

mod sealed {
    pub trait Sealed: super::Pod {}
}
use sealed::Sealed;

macro_rules! values {
    ($($type:ty),*) => {$(
        impl Sealed for $type {}
        impl WarpShuffleValue for $type {}
    )*};
}

values!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128, f32, f64, half::f16, half::bf16);

/// Returns the value of the lane that `source` chooses, and whether that lane is in range. `source`
/// gets the caller's lane and the first lane of its segment.
#[inline(always)]
#[track_caller]
fn shuffle<T: Pod>(
    mask: u32,
    value: T,
    width: u32,
    source: impl Fn(u32, u32) -> Option<u32>,
) -> (T, bool) {
    assert!(
        width.is_power_of_two() && width <= WARP_SIZE,
        "a shuffle's width must be 1, 2, 4, 8, 16 or 32"
    );
    let lane = lane_id();
    let start = lane & width.wrapping_neg();
    let from = source(lane, start).filter(|&from| from < start.wrapping_add(width));
    (warp::shuffle(mask, value, from.unwrap_or(lane) as usize), from.is_some())
}

/// The value of lane `idx % width` of the caller's segment, and `true`.
///
/// In all four shuffles, a source lane that takes no part gives the caller's own value.
///
/// # Panics
///
/// All four panic if `width` is not a power of two up to 32.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_idx<T: WarpShuffleValue>(
    mask: u32,
    value: T,
    idx: u32,
    width: u32,
) -> (T, bool) {
    shuffle(mask, value, width, |_, start| Some(start | idx & width.wrapping_sub(1)))
}

/// The value of the lane `delta % 32` below the caller's, and `true`. If that lies outside the
/// segment, it gives the caller's own value and `false`.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_up<T: WarpShuffleValue>(
    mask: u32,
    value: T,
    delta: u32,
    width: u32,
) -> (T, bool) {
    shuffle(mask, value, width, |lane, start| {
        lane.checked_sub(delta % WARP_SIZE).filter(|&from| from >= start)
    })
}

/// The same as [`warp_shuffle_up`], from above.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_down<T: WarpShuffleValue>(
    mask: u32,
    value: T,
    delta: u32,
    width: u32,
) -> (T, bool) {
    shuffle(mask, value, width, |lane, _| Some(lane.wrapping_add(delta % WARP_SIZE)))
}

/// The value of the lane whose number is the caller's with the bits of `lane_mask % 32` flipped,
/// and `true`. If that lies in a later segment, it gives the caller's own value and `false`.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_xor<T: WarpShuffleValue>(
    mask: u32,
    value: T,
    lane_mask: u32,
    width: u32,
) -> (T, bool) {
    shuffle(mask, value, width, |lane, _| Some(lane ^ (lane_mask % WARP_SIZE)))
}
