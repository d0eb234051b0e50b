//! A pass that reads and writes each key once: Adinets and Merrill's Onesweep.
//!
//! A block sorts its tile in shared memory, and learns from earlier tiles where each digit's run
//! goes. It waits for them, so the device must guarantee their progress.

use dx_std::prelude::*;

use super::{DIGITS, Pass, has_values};
use crate::kernels::{each, run};
use crate::number::Bits;

/// One for each digit.
pub const THREADS: usize = DIGITS;
/// Threads rank their keys in teams of this many, so that a team's lanes and a count fit in a word.
pub const TEAM: usize = 16;
pub const TEAMS: usize = THREADS / TEAM;

/// A status word has the count of a digit in one tile, or in all up to and including it.
const IN_TILE: u32 = 1 << 30;
const SO_FAR: u32 = 1 << 31;
const COUNT: u32 = IN_TILE - 1;
/// One launch takes at most this many keys.
pub const MOST_KEYS: usize = COUNT as usize;

/// The pairs of each thread, such that a tile takes 28 KiB.
const fn items(pair_bytes: usize) -> usize {
    112 / pair_bytes
}

pub const fn size<K, V>() -> usize {
    THREADS * items(size_of::<K>() + size_of::<V>())
}

#[derive(DxParams)]
pub struct Places<'a> {
    /// Zeros: a word for each digit of each tile, and one to hand out the tiles.
    pub status: &'a [DxAtomic<u32>],
    /// Where each digit's keys go, and where those of the next launch will.
    pub starts: &'a [u64],
    pub ends: &'a [DxCell<u64>],
}

#[dx_global(block = THREADS, registers = 80, K = [u32, u64], V = [(), u32, u64], __only_listed)]
pub fn sort_tiles<K: Bits, V: Pod>(pass: Pass<'_, K, V>, places: Places<'_>) {
    if const { size_of::<K>() + size_of::<V>() == 4 } {
        sort_tile::<K, V, { items(4) }>(pass, places);
    } else if const { size_of::<K>() + size_of::<V>() == 8 } {
        sort_tile::<K, V, { items(8) }>(pass, places);
    } else if const { size_of::<K>() + size_of::<V>() == 12 } {
        sort_tile::<K, V, { items(12) }>(pass, places);
    } else {
        sort_tile::<K, V, { items(16) }>(pass, places);
    }
}

#[dx_device]
fn sort_tile<K: Bits, V: Pod, const ITEMS: usize>(pass: Pass<'_, K, V>, places: Places<'_>) {
    let counters = dx_shared!([[DxAtomic<u32>; DIGITS]; TEAMS]);
    let sorted_keys = dx_shared!([[K; THREADS]; ITEMS]).as_flattened();
    let sorted_values = dx_shared!([[V; THREADS]; ITEMS]).as_flattened();
    let (offsets, ticket) = (dx_shared!([usize; DIGITS]), dx_shared!([u32; 1]));
    let thread = dx_thread_idx_x!();
    let (team, member) = (thread / TEAM, thread % TEAM);
    let (status, tickets) = places.status.as_chunks::<DIGITS>();

    if thread == 0 {
        ticket[0].set(tickets[0].fetch_add(1));
    }
    counters.iter().for_each(|row| row[thread].store(0));
    dx_syncthreads!();
    let number = ticket[0].get() as usize;
    let own = run(number, THREADS * ITEMS, pass.keys.len());

    // Blanks have the last digit and come last, so they stay past the end of the sorted tile.
    let first = team * ITEMS * TEAM + member;
    let blank = pass.orders[0].bits(!K::ZERO);
    let keys: [K; ITEMS] = load(&pass.keys[own.clone()], first, blank);
    let keys: [K; ITEMS] = each(blank, |i| pass.orders[0].key(keys[i]));
    repeat!(for i in 0..ITEMS {
        counters[team][keys[i].digit(pass.shift)].fetch_add(1);
    });
    let values: Option<[V; ITEMS]> = has_values::<V>().then(|| {
        let own = &pass.values[own.clone()];
        load(own, first, own[0])
    });
    dx_syncthreads!();

    let counts: [u32; TEAMS] = each(0, |team| counters[team][thread].load());
    let count: u32 = counts.iter().sum();
    status[number][thread].store(IN_TILE | count);
    let start = block::exclusive_scan(count, 0, |a, b| a + b);
    let mut next = start;
    repeat!(for team in 0..TEAMS {
        counters[team][thread].store(next << TEAM);
        next += counts[team];
    });
    dx_syncthreads!();

    repeat!(for i in 0..ITEMS {
        // The limit never applies, and spares a bounds check between the warp's steps.
        let place = take_place(&counters[team][keys[i].digit(pass.shift)]);
        let place = place.min((THREADS * ITEMS - 1) as u32) as usize;
        sorted_keys[place].set(keys[i]);
        if let Some(values) = values {
            sorted_values[place].set(values[i]);
        }
    });

    let before = look_back(&status[..number]);
    status[number][thread].store(SO_FAR | (before + count));
    let place = places.starts[thread] + u64::from(before);
    offsets[thread].set((place as usize).wrapping_sub(start as usize));
    if own.end == pass.keys.len() {
        places.ends[thread].set(place + u64::from(count));
    }
    dx_syncthreads!();

    let write = |slot: usize| {
        let key = sorted_keys[slot].get();
        let place = offsets[key.digit(pass.shift)].get().wrapping_add(slot);
        pass.keys_out[place].set(pass.orders[1].bits(key));
        if has_values::<V>() {
            pass.values_out[place].set(sorted_values[slot].get());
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
pub fn load<T: Pod, const ITEMS: usize>(tile: &[T], first: usize, blank: T) -> [T; ITEMS] {
    match tile.get(first..=first + (ITEMS - 1) * TEAM) {
        Some(own) => each(blank, |i| own[i * TEAM]),
        None => each(blank, |i| tile.get(first + i * TEAM).copied().unwrap_or(blank)),
    }
}

/// Gives the members of a team that name one counter its next places, with lower members first.
///
/// The place is in the upper half. In the lower, each member signs in with its own bit.
#[dx_device]
fn take_place(counter: &DxAtomic<u32>) -> u32 {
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

/// How often the thread's digit occurs in these tiles.
#[dx_device]
fn look_back(earlier: &[[DxAtomic<u32>; DIGITS]]) -> u32 {
    let mut total = 0;
    for tile in earlier.iter().rev() {
        let mut word = 0;
        while word == 0 {
            word = tile[dx_thread_idx_x!()].load();
        }
        total += word & COUNT;
        if word >= SO_FAR {
            break;
        }
    }
    total
}
