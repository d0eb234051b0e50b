//! A thread's position in its launch, barriers and fences.
//!
//! The vectors are glam's `UVec2` and `UVec3`, or with the feature `vek` its `Vec2<u32>` and
//! `Vec3<u32>`. No index includes `Launch::offset`.

use dx_std::__private as dx;
use dx_std::{Dim3, block};
#[cfg(not(feature = "vek"))]
use glam::{UVec2, UVec3};

#[cfg(feature = "vek")]
type UVec2 = vek::Vec2<u32>;
#[cfg(feature = "vek")]
type UVec3 = vek::Vec3<u32>;

/// Converts to `u32`s. The launch limits keep each axis below 2^31.
#[inline(always)]
fn narrow(dim: Dim3) -> UVec3 {
    UVec3::new(dim.x as u32, dim.y as u32, dim.z as u32)
}

macro_rules! indices {
    ($($name:ident: $what:literal;)*) => {pastey::paste! {$(
        #[doc = concat!($what, ".")]
        #[inline(always)]
        #[track_caller]
        pub fn $name() -> UVec3 {
            narrow(dx::$name())
        }
        indices!(@ $name, $what: x y z);
    )*}};
    (@ $name:ident, $what:literal: $($axis:ident)*) => {pastey::paste! {$(
        #[doc = concat!($what, ", along ", stringify!($axis), ".")]
        #[inline(always)]
        #[track_caller]
        pub fn [<$name _ $axis>]() -> u32 {
            $name().$axis
        }
    )*}};
}

indices! {
    thread_idx: "The thread's position in its block";
    block_idx: "The block's position in the grid";
    block_dim: "The size of a block, in threads";
    grid_dim: "The size of the grid, in blocks";
}

/// Converts an index to a `u32`, or panics. If it wrapped, two threads would take one element.
#[inline(always)]
#[track_caller]
fn checked_u32(index: usize) -> u32 {
    assert!(index <= u32::MAX as usize, "the thread's index does not fit a `u32`; launch fewer");
    index as u32
}

#[inline(always)]
#[track_caller]
fn along(axis: impl Fn(Dim3) -> usize) -> u32 {
    let start = axis(dx::block_idx()).wrapping_mul(axis(dx::block_dim()));
    checked_u32(start.wrapping_add(axis(dx::thread_idx())))
}

/// The thread's number in the whole launch: block by block, with x counting fastest.
///
/// # Panics
///
/// This and the other `index` functions panic if the result does not fit a `u32`.
#[inline(always)]
#[track_caller]
pub fn index() -> u32 {
    let append = |number: usize, at: Dim3, size: Dim3| {
        let number = number.wrapping_mul(size.z).wrapping_add(at.z);
        let number = number.wrapping_mul(size.y).wrapping_add(at.y);
        number.wrapping_mul(size.x).wrapping_add(at.x)
    };
    checked_u32(append(
        append(0, dx::block_idx(), dx::grid_dim()),
        dx::thread_idx(),
        dx::block_dim(),
    ))
}

/// The thread's position in the launch, along x.
#[inline(always)]
#[track_caller]
pub fn index_1d() -> u32 {
    along(|dim| dim.x)
}

/// The thread's position in the launch, along x and y.
#[inline(always)]
#[track_caller]
pub fn index_2d() -> UVec2 {
    UVec2::new(along(|dim| dim.x), along(|dim| dim.y))
}

/// The thread's position in the launch.
#[inline(always)]
#[track_caller]
pub fn index_3d() -> UVec3 {
    UVec3::new(along(|dim| dim.x), along(|dim| dim.y), along(|dim| dim.z))
}

/// Whether this is thread 0 of block 0.
#[inline(always)]
#[track_caller]
pub fn first() -> bool {
    [dx::thread_idx(), dx::block_idx()] == [Dim3::new(0, 0, 0); 2]
}

/// The number of lanes in a warp, which is 32 on every backend.
#[inline(always)]
pub fn warp_size() -> u32 {
    crate::warp::WARP_SIZE
}

/// Waits until every thread of the block has reached a barrier, returned or panicked. They then
/// see each other's earlier writes.
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    dx::barrier();
}

/// [`sync_threads`], which also counts the threads whose `predicate` is not zero.
///
/// It uses 144 bytes of shared memory, as do the other two barriers that vote.
#[inline(always)]
#[track_caller]
pub fn sync_threads_count(predicate: u32) -> u32 {
    block::reduce(u32::from(predicate != 0), u32::wrapping_add)
}

/// [`sync_threads`], which also gives 1 if no thread's `predicate` is zero, and else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_and(predicate: u32) -> u32 {
    u32::from(sync_threads_count(u32::from(predicate == 0)) == 0)
}

/// [`sync_threads`], which also gives 0 if every thread's `predicate` is zero, and else 1.
#[inline(always)]
#[track_caller]
pub fn sync_threads_or(predicate: u32) -> u32 {
    u32::from(sync_threads_count(predicate) != 0)
}

/// Orders this thread's accesses as the whole device sees them. It waits for no other thread.
#[inline(always)]
pub fn device_fence() {
    dx::fence();
}

/// The same as [`device_fence`].
#[inline(always)]
pub fn grid_fence() {
    dx::fence();
}

/// The same as [`device_fence`], since dx lets nothing else see a buffer that a kernel is writing.
#[inline(always)]
pub fn system_fence() {
    dx::fence();
}

/// Returns at once, which CUDA's `nanosleep` may do too.
#[inline(always)]
pub fn nanosleep(_nanos: u32) {}
