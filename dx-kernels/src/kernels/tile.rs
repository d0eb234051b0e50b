//! The elements that one block reduces or scans.
//!
//! Each warp has a run of them, in rows of one group for each lane, so that loads are coalesced.
//! The groups' totals are then transposed through shared memory, from that striped arrangement to a
//! blocked one, in which each thread has those of neighbouring groups.

use dx_std::prelude::*;

use super::array_of;
use super::source::GROUP;

pub const THREADS: usize = 256;
pub const WARPS: usize = THREADS / warp::SIZE;
pub const WARP_LEVELS: usize = WARPS.ilog2() as usize;
pub const LANE_LEVELS: usize = warp::SIZE.ilog2() as usize;

/// A larger type would not fit in registers and shared memory, and goes in chunks.
const MAX_ELEMENT_BYTES: usize = 32;

pub const fn fits<T>() -> bool {
    size_of::<T>() <= MAX_ELEMENT_BYTES && align_of::<T>() <= MAX_ELEMENT_BYTES
}

/// Enough rows for each thread to have 256 bytes in flight.
pub const fn rows_for<T>() -> usize {
    assert!(size_of::<T>() != 0, "an operator needs a type with a size");
    match 256 / GROUP / size_of::<T>().next_power_of_two() {
        0 => 1,
        16.. => 16,
        rows => rows,
    }
}

/// The elements of a tile.
pub const fn size(rows: usize) -> usize {
    THREADS * rows * GROUP
}

/// The index, among its tile's groups, of the group that the calling thread has in `row`.
#[dx_device]
pub fn group<const ROWS: usize>(row: usize) -> usize {
    let thread = dx_thread_idx_x!();
    (thread / warp::SIZE * ROWS + row) * warp::SIZE + thread % warp::SIZE
}

#[dx_device]
fn exchange<T: Pod, const ROWS: usize>() -> &'static [[DxCell<T>; ROWS]; THREADS] {
    dx_shared!([[T; ROWS]; THREADS])
}

/// The transpose from the striped to the blocked arrangement. It takes a value for each of the
/// thread's own groups, and returns those of `ROWS` neighbouring groups.
#[dx_device]
pub fn to_neighbours<T: Pod, const ROWS: usize>(own: [T; ROWS]) -> [T; ROWS] {
    repeat!(for row in 0..ROWS {
        give::<T, ROWS>(row, own[row]);
    });
    take(own[0])
}

/// The first half of [`to_neighbours`], for one row.
#[dx_device]
pub fn give<T: Pod, const ROWS: usize>(row: usize, value: T) {
    exchange::<T, ROWS>().as_flattened()[group::<ROWS>(row)].set(value);
}

/// The second half of [`to_neighbours`].
#[dx_device]
pub fn take<T: Pod, const ROWS: usize>(padding: T) -> [T; ROWS] {
    let exchange = exchange::<T, ROWS>();
    warp::sync(warp::ALL);
    array_of(padding, |i| exchange[dx_thread_idx_x!()][i].get())
}

/// Undoes [`to_neighbours`]. A row's value is read when it is asked for, which saves registers.
#[dx_device]
pub fn from_neighbours<T: Pod, const ROWS: usize>(neighbours: [T; ROWS]) -> impl Fn(usize) -> T {
    let exchange = exchange::<T, ROWS>();
    repeat!(for i in 0..ROWS {
        exchange[dx_thread_idx_x!()][i].set(neighbours[i]);
    });
    warp::sync(warp::ALL);
    |row| exchange.as_flattened()[group::<ROWS>(row)].get()
}
