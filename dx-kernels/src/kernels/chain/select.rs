//! Stream compaction of a chain with a filter and no mutable input.
//!
//! With look-back it takes a single pass. Otherwise it takes two: the first masks and counts the
//! items that are kept, and after a scan of the counts the second evaluates those items again. In
//! each kernel, `len` must be that of the chain's inputs, and `out` must have room for `room`
//! items. Any further ones are left out.

use dx_std::__private::Env;
use dx_std::prelude::*;

use super::inputs::Inputs;
use super::{Chain, Loaded, Stage, Yields};
use crate::Sum;
use crate::kernels::look_back::{self, TileStatus};
use crate::kernels::scan::before_thread;
use crate::kernels::tile::{THREADS, WARPS};
use crate::kernels::tree::Static;
use crate::kernels::{array_of, run};

/// The items that one mask covers.
pub const MASK: usize = 64;

/// The shared memory in which a warp gathers its items, while the tile waits for its position.
const STAGING_BYTES: usize = 4096;

/// How many items one warp of `select_tiles` takes, or 0 if `T` cannot use that kernel. After a
/// panic the outputs of two tiles may overlap, and only a `Pod` stays valid after a torn write.
pub const fn warp_run<T: DxData>() -> usize {
    match size_of::<T>().next_power_of_two() {
        _ if !T::__IS_POD || align_of::<T>() > 16 => 0,
        ..=4 => STAGING_BYTES / 4,
        size @ ..=32 => STAGING_BYTES / size,
        _ => 0,
    }
}

/// Single-pass compaction, with a block for each tile. It leaves the count of all kept items in the
/// word `look_back::RESULT` of `status`.
#[dx_global(block = THREADS)]
pub unsafe fn select_tiles<S: Yields<T>, T: DxData>(
    chain: Chain<'_, S>,
    len: usize,
    out: *mut T,
    room: usize,
    status: &[DxAtomic<u64>],
) {
    // SAFETY: passed on from the launch.
    unsafe {
        if const { warp_run::<T>() >= 16 * warp::SIZE && size_of::<Loaded<S>>() <= 8 } {
            select_tile::<S, T, 16>(chain, len, out, room, TileStatus(status));
        } else if const { warp_run::<T>() != 0 } {
            select_tile::<S, T, 4>(chain, len, out, room, TileStatus(status));
        }
    }
}

/// Each warp compacts its items into shared memory, and copies them out once the look-back has
/// given their position. A thread has `BATCH` loads in flight.
#[dx_device]
unsafe fn select_tile<S: Yields<T>, T: DxData, const BATCH: usize>(
    chain: Chain<'_, S>,
    len: usize,
    out: *mut T,
    room: usize,
    status: TileStatus<'_>,
) {
    let number = status.take_tile();
    let (warp, lane) = (dx_thread_idx_x!() / warp::SIZE, dx_thread_idx_x!() % warp::SIZE);
    let own = run(number * WARPS + warp, const { warp_run::<T>() }, len);
    let staging = dx_shared!([[u128; STAGING_BYTES / 16]; WARPS]);
    let staged = staging[warp].as_ptr().cast::<T>().cast_mut();

    let (count, mut first, mut kept) = (own.len() as u32, 0, 0u32);
    while first < count {
        let offset = |row: usize| first.wrapping_add((row * warp::SIZE + lane) as u32);
        let index = |row| own.start + offset(row).min(count - 1) as usize;
        // SAFETY: the `min` keeps the index inside the run.
        let load = |row| unsafe { S::Inputs::load(S::inputs(chain.0), index(row)) };
        let loaded: [Loaded<S>; BATCH] = array_of(load(0), load);
        #[allow(clippy::needless_range_loop, reason = "a counted loop is what LLVM unrolls")]
        for row in 0..BATCH {
            let item = match offset(row) < count {
                // SAFETY: the index is inside the run.
                true => unsafe { S::item(chain.0, loaded[row], index(row)) },
                false => None,
            };
            let mask = warp::ballot(warp::ALL, item.is_some());
            if let Some(item) = item {
                let position = kept.wrapping_add((mask & !(u32::MAX << lane)).count_ones());
                // SAFETY: the staging has room for the whole run, and the position is this item's
                // alone.
                unsafe { staged.add(position as usize).write(item) };
            }
            kept = kept.wrapping_add(mask.count_ones());
        }
        first += (BATCH * warp::SIZE) as u32;
    }

    // The barriers in `before_thread` also order the writes to `staged` before the reads below.
    let total = if lane == warp::SIZE - 1 { kept as usize } else { 0 };
    let start = before_thread(Env::<Static<Sum>>(()), status, number, total);
    let fitting = room.saturating_sub(start).min(kept as usize) as u32;
    let mut i = lane as u32;
    while i < fitting {
        // SAFETY: the item is staged, and its position is below `room`.
        unsafe { out.add(start + i as usize).write(staged.add(i as usize).read()) };
        i += warp::SIZE as u32;
    }
    if number + 1 == dx_grid_dim_x!() && dx_thread_idx_x!() == THREADS - 1 {
        status.0[look_back::RESULT].store(start.wrapping_add(total) as u64);
    }
}

/// The items of each thread in a tile that takes two passes.
const ROWS: usize = 8;
pub const TILE: usize = ROWS * THREADS;

/// [`count_chunks`] for chunks of one mask, with a block for each tile.
#[dx_global(block = THREADS)]
pub unsafe fn count_tiles<S: Stage>(
    chain: Chain<'_, S>,
    len: usize,
    masks: &[DxCell<u64>],
    counts: &[DxCell<usize>],
) {
    let (thread, first) = (dx_thread_idx_x!(), dx_block_idx_x!() * TILE);
    let flags = dx_shared!([u8; TILE]);
    for slot in (thread..TILE).step_by(THREADS) {
        // SAFETY: the index is below `len`.
        let is_kept = first + slot < len && unsafe { S::item_at(chain.0, first + slot) }.is_some();
        flags[slot].set(is_kept.into());
    }
    dx_syncthreads!();
    if let Some(own) = flags.as_chunks::<MASK>().0.get(thread) {
        let (number, mask) = (first / MASK + thread, mask_of(&array_of(0, |bit| own[bit].get())));
        if let Some(cell) = masks.get(number) {
            cell.set(mask);
        }
        if let Some(cell) = counts.get(number) {
            cell.set(mask.count_ones() as usize);
        }
    }
}

/// [`select_chunks`] after `count_tiles`, with a block for each tile.
#[dx_global(block = THREADS)]
pub unsafe fn place_tiles<S: Yields<T>, T: DxData>(
    chain: Chain<'_, S>,
    len: usize,
    masks: &[u64],
    starts: &[usize],
    out: *mut T,
    room: usize,
) {
    for i in run(dx_block_idx_x!(), TILE, len).skip(dx_thread_idx_x!()).step_by(THREADS) {
        let (mask, bit) = (masks[i / MASK], 1 << (i % MASK));
        let position = starts[i / MASK] + (mask & (bit - 1)).count_ones() as usize;
        if mask & bit != 0 && position < room {
            // SAFETY: the index and the position are in range, and no other item has this position.
            unsafe {
                if let Some(item) = S::item_at(chain.0, i) {
                    out.add(position).write(item);
                }
            }
        }
    }
}

/// The first of two passes: sets a bit of `masks` for each item that is kept, and counts those in
/// each chunk. `size` is a multiple of `MASK`.
#[dx_global]
pub unsafe fn count_chunks<S: Stage>(
    chain: Chain<'_, S>,
    len: usize,
    size: usize,
    masks: &[DxCell<u64>],
    counts: &[DxCell<usize>],
) {
    let chunk = dx_global_idx_x!();
    let Some(count) = counts.get(chunk) else { return };
    let mut kept = 0;
    for number in run(chunk, size / MASK, masks.len()) {
        let (own, mut flags) = (run(number, MASK, len), [0u8; MASK]);
        for (bit, flag) in flags[..own.len()].iter_mut().enumerate() {
            // SAFETY: the index is below `len`.
            *flag = unsafe { S::item_at(chain.0, own.start + bit) }.is_some().into();
        }
        let mask = mask_of(&flags);
        masks[number].set(mask);
        kept += mask.count_ones() as usize;
    }
    count.set(kept);
}

/// A bit for each flag, which is 0 or 1.
#[dx_device]
fn mask_of(flags: &[u8; MASK]) -> u64 {
    let (words, mut mask) = (flags.as_chunks::<8>().0, 0);
    for (i, &word) in words.iter().enumerate() {
        // The product gathers the low bit of each byte in its top byte.
        mask |= u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * i);
    }
    mask
}

/// The second pass: writes the items that are kept. `masks` must be from `count_chunks`, and
/// `starts` the exclusive scan of its counts.
#[dx_global]
pub unsafe fn select_chunks<S: Yields<T>, T: DxData>(
    chain: Chain<'_, S>,
    len: usize,
    size: usize,
    masks: &[u64],
    starts: &[usize],
    out: *mut T,
    room: usize,
) {
    let chunk = dx_global_idx_x!();
    let Some(&(mut position)) = starts.get(chunk) else { return };
    for number in run(chunk, size / MASK, masks.len()) {
        let mut mask = masks[number];
        while mask != 0 && position < room {
            let i = number * MASK + mask.trailing_zeros() as usize;
            assert!(i < len);
            // SAFETY: the index and the position are in range, and no other item has this position.
            unsafe {
                if let Some(item) = S::item_at(chain.0, i) {
                    out.add(position).write(item);
                }
            }
            (position, mask) = (position + 1, mask & (mask - 1));
        }
    }
}
