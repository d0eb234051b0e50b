//! Block-wide reductions and scans, which combine one value from each thread.
//!
//! Every thread that has not returned or panicked must make the same call, and the others take no
//! part. Each function is also a barrier, and uses shared memory for 32 values.
//!
//! `op` must be associative; its left operand always comes from lower-numbered threads. The
//! grouping is fixed, so a float sum has the same bits on every backend.

use core::hint::cold_path;

use crate::warp::{self, Lanes};
use crate::{DxAtomic, Pod, dx_shared, dx_syncthreads, target};

/// Combines the values of all threads, and gives each the result.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn total(out: Split<usize>) {
///     for (i, out) in out {
///         *out = block::reduce(i, |a, b| a + b);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(100)?;
/// queue.launch(Launch::new(1, 100), total, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [4950; 100]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn reduce<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    let lanes = Lanes::meet(warp::ALL);
    let within = lanes.reduce(value, &op);
    combine_warps(lanes, within, warp::SIZE, &op).unwrap_or(within)
}

/// Combines the values of the threads up to and including the caller.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn sums(out: Split<usize>) {
///     for (i, out) in out {
///         *out = block::inclusive_scan(i + 1, |a, b| a + b);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::new(1, 4), sums, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [1, 3, 6, 10]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn inclusive_scan<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    let lanes = Lanes::meet(warp::ALL);
    let within = lanes.scan(value, &op);
    combine_warps(lanes, within, warp::id(), &op).map_or(within, |before| op(before, within))
}

/// Combines the values of the threads before the caller; the first thread gets `identity`.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn offsets(out: Split<usize>) {
///     for (i, out) in out {
///         *out = block::exclusive_scan(i + 1, 0, |a, b| a + b);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut out = queue.zeros(4)?;
/// queue.launch(Launch::new(1, 4), offsets, (&mut out,))?;
/// assert_eq!(queue.download(&out)?, [0, 1, 3, 6]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn exclusive_scan<T: Pod>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    let lanes = Lanes::meet(warp::ALL);
    let within = lanes.scan(value, &op);
    let previous = lanes.previous(within);
    match (combine_warps(lanes, within, warp::id(), &op), previous) {
        (Some(before), Some(previous)) => op(before, previous),
        (before, previous) => before.or(previous).unwrap_or(identity),
    }
}

/// Publishes each warp's total, which its last lane holds in `scanned`, and combines the totals
/// of the warps below number `end`.
#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
fn combine_warps<T: Pod>(
    lanes: Lanes,
    scanned: T,
    end: usize,
    op: &impl Fn(T, T) -> T,
) -> Option<T> {
    // `present` gets a bit for each warp that still has a running thread, as the other warps
    // publish no total. That costs a barrier, and is left out where the compiler can tell that no
    // thread has ended.
    let (present, totals) = storage::<T>();
    let (last, warp) = (warp::lane_id() == lanes.last(), warp::id() % 32);
    let is_whole = target::is_whole_block();
    if !is_whole {
        if last {
            present.store(0);
        }
        dx_syncthreads!();
    }
    if last {
        totals[warp].set(scanned);
        if !is_whole {
            present.fetch_or(1 << warp);
        }
    }
    dx_syncthreads!();
    let warps = target::block_dim().count().div_ceil(warp::SIZE).min(warp::SIZE);
    let all = u32::MAX.unbounded_shr(warp::SIZE.wrapping_sub(warps) as u32);
    let mut left = if is_whole { all } else { present.load() };
    let mut result = None;
    if left == all {
        // With a fixed block size this loop is unrolled, and its loads are merged into vector
        // loads.
        let mut sum = totals[0].get();
        for warp in 1..warps {
            let total = totals[warp % 32].get();
            if warp < end {
                sum = op(sum, total);
            }
        }
        result = (end > 0).then_some(sum);
    } else {
        cold_path();
        left &= !u32::MAX.unbounded_shl(end as u32);
        while left != 0 {
            let total = totals[left.trailing_zeros() as usize % 32].get();
            result = Some(result.map_or(total, |sum| op(sum, total)));
            left &= left.wrapping_sub(1);
        }
    }
    // The next call must not overwrite what a slow thread is still reading.
    dx_syncthreads!();
    result
}

/// The shared memory of [`combine_warps`]: the mask of present warps, and a total for each warp. It
/// is generic over `T` alone, so that all calls with one type use the same arrays.
#[inline(always)]
fn storage<T: Pod>() -> (&'static DxAtomic<u32>, &'static [crate::DxCell<T>; 32]) {
    (&dx_shared!([DxAtomic<u32>; 1])[0], dx_shared!([T; 32]))
}
