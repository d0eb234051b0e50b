//! A pass that reads and writes each key once: Adinets and Merrill's Onesweep.
//!
//! A block sorts its tile in shared memory, and learns from earlier tiles where each digit's run
//! goes. It waits for them, so the device must guarantee their progress.

use dx_std::prelude::*;

use super::{DIGITS, Pass, has_values};
use crate::kernels::{array_of, run};
use crate::number::Bits;

/// A block has one thread for each digit.
pub const THREADS: usize = DIGITS;
/// Threads rank their keys in teams of this many, so that a team's lanes and a count fit in a word.
pub const TEAM: usize = 16;
pub const TEAMS: usize = THREADS / TEAM;

/// A status word has the count of a digit in one tile, or in all up to and including it.
const AGGREGATE: u32 = 1 << 30;
const INCLUSIVE_PREFIX: u32 = 1 << 31;
const COUNT: u32 = AGGREGATE - 1;
/// One launch takes at most this many keys.
pub const MAX_KEYS: usize = COUNT as usize;

/// The pairs of each thread, such that a block's shared memory stays within 48 KiB.
const fn items(key_bytes: usize, value_bytes: usize) -> usize {
    if value_bytes == 0 { 112 / key_bytes } else { 176 / (key_bytes + value_bytes) }
}

pub const fn size<K, V>() -> usize {
    THREADS * items(size_of::<K>(), size_of::<V>())
}

#[derive(DxParams)]
pub struct Offsets<'a> {
    /// Zeros: a word for each digit of each tile, and one to hand out the tiles.
    pub status: &'a [DxAtomic<u32>],
    /// Where each digit's keys go, and where those of the next launch will.
    pub starts: &'a [u64],
    pub ends: &'a [DxCell<u64>],
}

#[dx_global(block = THREADS, registers = 80, K = [u32, u64], V = [(), u32, u64], __only_listed)]
pub fn sort_tiles<K: Bits, V: Pod>(pass: Pass<'_, K, V>, digits: Offsets<'_>) {
    if const { size::<K, V>() == THREADS * items(4, 0) } {
        sort_tile::<K, V, { items(4, 0) }>(pass, digits);
    } else if const { size::<K, V>() == THREADS * items(4, 4) } {
        sort_tile::<K, V, { items(4, 4) }>(pass, digits);
    } else if const { size::<K, V>() == THREADS * items(8, 8) } {
        sort_tile::<K, V, { items(8, 8) }>(pass, digits);
    } else {
        // Pairs of 12 bytes have as many.
        sort_tile::<K, V, { items(8, 0) }>(pass, digits);
    }
}

/// Shared memory that holds the teams' counters until the keys are ranked, and then the sorted
/// values.
#[dx_device]
fn counters_then_values<'a, V: Pod, const ITEMS: usize>()
-> (&'a [[DxAtomic<u32>; DIGITS]; TEAMS], &'a [DxCell<V>]) {
    const fn words<V>(items: usize) -> usize {
        let value_bytes = THREADS * items * size_of::<V>();
        if value_bytes > 4 * DIGITS * TEAMS { value_bytes / 4 } else { DIGITS * TEAMS }
    }
    // Check mode tracks whole elements, so these must be no wider than the narrowest value.
    let memory = dx_shared!(u32; [words::<V>(ITEMS)]).as_ptr();
    // SAFETY: shared memory is aligned to 16 bytes. It is large enough for both, which are cells of
    // plain data.
    unsafe { (&*memory.cast(), core::slice::from_raw_parts(memory.cast(), THREADS * ITEMS)) }
}

#[dx_device]
fn sort_tile<K: Bits, V: Pod, const ITEMS: usize>(pass: Pass<'_, K, V>, digits: Offsets<'_>) {
    let (counters, sorted_values) = counters_then_values::<V, ITEMS>();
    let sorted_keys = dx_shared!([[K; THREADS]; ITEMS]).as_flattened();
    let (offsets, ticket) = (dx_shared!([usize; DIGITS]), dx_shared!([u32; 1]));
    let thread = dx_thread_idx_x!();
    let (team, member) = (thread / TEAM, thread % TEAM);
    let (status, tickets) = digits.status.as_chunks::<DIGITS>();

    if thread == 0 {
        ticket[0].set(tickets[0].fetch_add(1));
    }
    counters.iter().for_each(|row| row[thread].store(0));
    dx_syncthreads!();
    let number = ticket[0].get() as usize;
    let own = run(number, THREADS * ITEMS, pass.keys.len());

    // Padding keys have the highest digit and come last, so they stay past the end of the sorted
    // tile.
    let first = team * ITEMS * TEAM + member;
    let padding = pass.orders[0].bits(!K::ZERO);
    let keys: [K; ITEMS] = load(&pass.keys[own.clone()], first, padding);
    let keys: [K; ITEMS] = array_of(padding, |i| pass.orders[0].key(keys[i]));
    repeat!(for i in 0..ITEMS {
        counters[team][pass.digit.of(keys[i])].fetch_add(1);
    });
    dx_syncthreads!();

    let counts: [u32; TEAMS] = array_of(0, |team| counters[team][thread].load());
    let count: u32 = counts.iter().sum();
    status[number][thread].store(AGGREGATE | count);
    let start = block::exclusive_scan(count, 0, |a, b| a + b);
    let mut next = start;
    repeat!(for team in 0..TEAMS {
        counters[team][thread].store(next << TEAM);
        next += counts[team];
    });
    dx_syncthreads!();

    let mut positions = [0; ITEMS];
    repeat!(for i in 0..ITEMS {
        // The limit never applies, and spares a bounds check between the warp's steps.
        let position = take_position(&counters[team][pass.digit.of(keys[i])]);
        positions[i] = position.min((THREADS * ITEMS - 1) as u32);
        sorted_keys[positions[i] as usize].set(keys[i]);
    });
    // Loaded any earlier, the values would not fit in the registers.
    let values: Option<[V; ITEMS]> = has_values::<V>().then(|| {
        let own = &pass.values[own.clone()];
        load(own, first, own[0])
    });

    let before = look_back(&status[..number]);
    status[number][thread].store(INCLUSIVE_PREFIX | (before + count));
    let position = digits.starts[thread] + u64::from(before);
    offsets[thread].set((position as usize).wrapping_sub(start as usize));
    if own.end == pass.keys.len() {
        digits.ends[thread].set(position + u64::from(count));
    }
    if let Some(values) = values {
        dx_syncthreads!();
        repeat!(for i in 0..ITEMS {
            sorted_values[positions[i] as usize].set(values[i]);
        });
    }
    dx_syncthreads!();

    let write = |slot: usize| {
        let key = sorted_keys[slot].get();
        let position = offsets[pass.digit.of(key)].get().wrapping_add(slot);
        pass.keys_out[position].set(pass.orders[1].bits(key));
        if has_values::<V>() {
            pass.values_out[position].set(sorted_values[slot].get());
        }
    };
    if own.len() == THREADS * ITEMS {
        repeat!(for i in 0..ITEMS {
            write(i * THREADS + thread);
        });
    } else {
        (thread..own.len()).step_by(THREADS).for_each(write);
    }
}

/// The elements from `first` on, a team apart.
#[dx_device]
pub fn load<T: Pod, const ITEMS: usize>(tile: &[T], first: usize, padding: T) -> [T; ITEMS] {
    match tile.get(first..=first + (ITEMS - 1) * TEAM) {
        Some(own) => array_of(padding, |i| own[i * TEAM]),
        None => array_of(padding, |i| tile.get(first + i * TEAM).copied().unwrap_or(padding)),
    }
}

/// Gives the members of a team that pass the same `counter` its next positions, with lower members
/// first.
///
/// The position is in the counter's upper half. Each member also sets its own bit in the lower
/// half, which does the work of `match_any` with one atomic addition.
#[dx_device]
fn take_position(counter: &DxAtomic<u32>) -> u32 {
    let member = dx_thread_idx_x!() % TEAM;
    counter.fetch_add(1 << TEAM | 1 << member);
    warp::sync(warp::ALL);
    let word = counter.load();
    let from_here = (word & ((1 << TEAM) - (1 << member))).count_ones();
    warp::sync(warp::ALL);
    if from_here == 1 {
        counter.store(word >> TEAM << TEAM);
    }
    warp::sync(warp::ALL);
    (word >> TEAM) - from_here
}

/// Decoupled look-back: how often the thread's digit occurs in the `earlier` tiles.
#[dx_device]
fn look_back(mut earlier: &[[DxAtomic<u32>; DIGITS]]) -> u32 {
    /// A thread passes about eight tiles, and each load takes a round trip to the L2 cache.
    const AT_ONCE: usize = 4;

    let mut total = 0;
    loop {
        let words: [u32; AT_ONCE] = array_of(0, |i| match earlier.len().checked_sub(i + 1) {
            Some(tile) => earlier[tile][dx_thread_idx_x!()].load(),
            None => INCLUSIVE_PREFIX,
        });
        // A tile that has published nothing yet is read again.
        for word in words.into_iter().take_while(|&word| word != 0) {
            total += word & COUNT;
            if word >= INCLUSIVE_PREFIX {
                return total;
            }
            earlier = earlier.split_last().map_or(earlier, |(_, rest)| rest);
        }
    }
}
