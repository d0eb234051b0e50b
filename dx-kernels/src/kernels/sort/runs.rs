//! A pass in which no block waits for another, and which fits in 32 KiB of shared memory.
//!
//! A block counts the digits of a run of keys. After a scan of all the counts it moves that run a
//! tile at a time, and sorts each in shared memory first so that its writes are coalesced.

use core::ops::Range;

use dx_std::prelude::*;

use super::tiles::{TEAM, TEAMS, THREADS, load};
use super::{DIGITS, Digit, Pass, has_values};
use crate::kernels::{array_of, run};
use crate::number::{Bits, Order};

/// The dynamic shared memory, which holds first the teams' counters and then the sorted tile.
pub const SHARED_BYTES: usize = 24 << 10;
/// The loads that a thread has in flight while it counts.
const BATCH: usize = 8;
/// Each counter has copies in neighbouring banks, so that the atomics of a warp's lanes conflict
/// less.
const COPIES: usize = 8;

/// The keys of each thread. A key with a value has beside it that value's 16-bit position in the
/// tile.
const fn items<K, V>() -> usize {
    SHARED_BYTES / THREADS / (size_of::<K>() + if has_values::<V>() { 2 } else { 0 })
}

pub const fn tile_size<K, V>() -> usize {
    THREADS * items::<K, V>()
}

/// `counts` has a row for each digit, and a column for each block's run of `size` keys.
#[dx_global(block = THREADS, K = [u32, u64], __only_listed)]
pub fn sort_count_runs<K: Bits>(
    keys: &[K],
    order: Order<K>,
    digit: Digit,
    size: usize,
    counts: &[DxCell<u64>],
) {
    let (thread, counters) = (dx_thread_idx_x!(), dx_shared!([[DxAtomic<u32>; COPIES]; DIGITS]));
    let count = |bits| _ = counters[digit.of(order.key(bits))][thread % COPIES].fetch_add(1);
    counters[thread].iter().for_each(|counter| counter.store(0));
    dx_syncthreads!();

    let own = &keys[run(dx_block_idx_x!(), size, keys.len())];
    let (batches, rest) = own.as_chunks::<{ BATCH * THREADS }>();
    for batch in batches {
        let keys: [K; BATCH] = array_of(K::ZERO, |i| batch[i * THREADS + thread]);
        repeat!(for i in 0..BATCH {
            count(keys[i]);
        });
    }
    rest.iter().skip(thread).step_by(THREADS).for_each(|&bits| count(bits));
    dx_syncthreads!();

    let total: u32 = counters[thread].iter().map(DxAtomic::load).sum();
    counts[thread * dx_grid_dim_x!() + dx_block_idx_x!()].set(total.into());
}

/// `starts` is the exclusive scan of the counts.
#[dx_global(block = THREADS, registers = 128, K = [u32, u64], V = [(), u32, u64], __only_listed)]
pub fn sort_runs<K: Bits, V: Pod>(pass: Pass<'_, K, V>, size: usize, starts: &[u64]) {
    let own = run(dx_block_idx_x!(), size, pass.keys.len());
    let mut position = starts[dx_thread_idx_x!() * dx_grid_dim_x!() + dx_block_idx_x!()] as usize;
    let mut start = own.start;
    while start < own.end {
        let tile = start..start + tile_size::<K, V>().min(own.end - start);
        start = tile.end;
        position = if const { items::<K, V>() == items::<u32, ()>() } {
            move_tile::<K, V, { items::<u32, ()>() }>(&pass, tile, position)
        } else if const { items::<K, V>() == items::<u32, u32>() } {
            move_tile::<K, V, { items::<u32, u32>() }>(&pass, tile, position)
        } else if const { items::<K, V>() == items::<u64, ()>() } {
            move_tile::<K, V, { items::<u64, ()>() }>(&pass, tile, position)
        } else {
            move_tile::<K, V, { items::<u64, u32>() }>(&pass, tile, position)
        };
    }
}

/// Sorts one tile by its digit, and writes it out. `position` is where the tile's first key with
/// the thread's digit goes. It returns the same for the next tile.
#[dx_device]
fn move_tile<K: Bits, V: Pod, const ITEMS: usize>(
    pass: &Pass<'_, K, V>,
    tile: Range<usize>,
    position: usize,
) -> usize {
    let counters = &dx_shared!([DxAtomic<u32>]).as_chunks::<DIGITS>().0[..TEAMS];
    let sorted_keys = &dx_shared!([K])[..THREADS * ITEMS];
    let origins = &dx_shared!([u16])[size_of_val(sorted_keys) / 2..];
    let origins = &origins[..if has_values::<V>() { THREADS * ITEMS } else { 0 }];
    let offsets = dx_shared!([usize; DIGITS]);
    let thread = dx_thread_idx_x!();
    let team = thread / TEAM;

    // Padding keys have the highest digit and come last, so they stay past the end of the sorted
    // tile.
    let first = team * ITEMS * TEAM + thread % TEAM;
    let padding = pass.orders[0].bits(!K::ZERO);
    let keys: [K; ITEMS] = load(&pass.keys[tile.clone()], first, padding);
    let keys: [K; ITEMS] = array_of(padding, |i| pass.orders[0].key(keys[i]));
    let counter = |i: usize| &counters[team][pass.digit.of(keys[i])];
    repeat!(for team in 0..TEAMS {
        counters[team][thread].store(0);
    });
    dx_syncthreads!();
    let ranks: [u32; ITEMS] = array_of(0, |i| rank_in_team(counter(i)));
    dx_syncthreads!();

    let counts: [u32; TEAMS] = array_of(0, |team| counters[team][thread].load() >> TEAM);
    let count = counts.iter().fold(0u32, |sum, &count| sum.wrapping_add(count));
    let mut next = block::exclusive_scan(count, 0, u32::wrapping_add);
    offsets[thread].set(position.wrapping_sub(next as usize));
    repeat!(for team in 0..TEAMS {
        counters[team][thread].store(next);
        next = next.wrapping_add(counts[team]);
    });
    dx_syncthreads!();
    let slots: [u32; ITEMS] = array_of(0, |i| counter(i).load().wrapping_add(ranks[i]));
    dx_syncthreads!();

    repeat!(for i in 0..ITEMS {
        // The limit never applies, and spares a bounds check.
        let slot = slots[i].min((THREADS * ITEMS - 1) as u32) as usize;
        sorted_keys[slot].set(keys[i]);
        if has_values::<V>() {
            origins[slot].set((first + i * TEAM) as u16);
        }
    });
    dx_syncthreads!();

    let values = &pass.values[if has_values::<V>() { tile.clone() } else { 0..0 }];
    repeat!(for i in 0..ITEMS {
        let slot = i * THREADS + thread;
        if slot < tile.len() {
            let key = sorted_keys[slot].get();
            let position = offsets[pass.digit.of(key)].get().wrapping_add(slot);
            pass.keys_out[position].set(pass.orders[1].bits(key));
            if has_values::<V>() {
                pass.values_out[position].set(values[usize::from(origins[slot].get())]);
            }
        }
    });
    dx_syncthreads!();
    position.wrapping_add(count as usize)
}

/// A key's rank: how many of the team's keys with the same digit, and so the same `counter`, come
/// before it. Within one call, lower members come first.
///
/// The count is in the upper half. In the lower, each member sets its own bit, and the last
/// subtracts the bits again. That may overlap the next call's additions, since they commute.
#[dx_device]
fn rank_in_team(counter: &DxAtomic<u32>) -> u32 {
    let member = dx_thread_idx_x!() % TEAM;
    counter.fetch_add(1 << TEAM | 1 << member);
    warp::sync(warp::ALL);
    let word = counter.load();
    warp::sync(warp::ALL);
    let from_here = (word & ((1 << TEAM) - (1 << member))).count_ones();
    if from_here == 1 {
        counter.fetch_sub(word & ((1 << TEAM) - 1));
    }
    (word >> TEAM).wrapping_sub(from_here)
}
