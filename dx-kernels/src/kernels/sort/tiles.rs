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
const WARPS: usize = THREADS / warp::SIZE;

/// A status word has the count of a digit in one tile, or in all up to and including it.
const IN_TILE: u32 = 1 << 30;
const SO_FAR: u32 = 1 << 31;
const COUNT: u32 = IN_TILE - 1;
/// One launch takes at most this many keys.
pub const MOST_KEYS: usize = COUNT as usize;

/// The earlier tiles whose words are loaded at once.
const WINDOW: usize = 4;

/// The pairs of each thread, such that a tile takes 36 KiB.
const fn items(pair_bytes: usize) -> usize {
    144 / pair_bytes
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

#[dx_global(block = THREADS, registers = 80, K = [u32, u64], V = [(), u32, u64])]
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
    let counters = dx_shared!([[DxAtomic<u32>; DIGITS]; WARPS]);
    let sorted_keys = dx_shared!([[K; THREADS]; ITEMS]).as_flattened();
    let sorted_values = dx_shared!([[V; THREADS]; ITEMS]).as_flattened();
    let (offsets, ticket) = (dx_shared!([usize; DIGITS]), dx_shared!([u32; 1]));
    let thread = dx_thread_idx_x!();
    let (warp, lane) = (thread / warp::SIZE, thread % warp::SIZE);
    let (status, tickets) = places.status.as_chunks::<DIGITS>();

    if thread == 0 {
        ticket[0].set(tickets[0].fetch_add(1));
    }
    counters.iter().for_each(|row| row[thread].store(0));
    dx_syncthreads!();
    let number = ticket[0].get() as usize;
    let own = run(number, THREADS * ITEMS, pass.keys.len());

    // Blanks have the last digit and come last, so they stay past the end of the sorted tile.
    let first = warp * ITEMS * warp::SIZE + lane;
    let blank = pass.orders[0].bits(!K::ZERO);
    let keys: [K; ITEMS] = load(&pass.keys[own.clone()], first, blank);
    let keys: [K; ITEMS] = each(blank, |i| pass.orders[0].key(keys[i]));
    repeat!(for i in 0..ITEMS {
        counters[warp][keys[i].digit(pass.shift)].fetch_add(1);
    });
    let values: Option<[V; ITEMS]> = has_values::<V>().then(|| {
        let own = &pass.values[own.clone()];
        load(own, first, own[0])
    });
    dx_syncthreads!();

    let counts: [u32; WARPS] = each(0, |warp| counters[warp][thread].load());
    let count: u32 = counts.iter().sum();
    status[number][thread].store(IN_TILE | count);
    let start = block::exclusive_scan(count, 0, |a, b| a + b);
    let mut next = start;
    repeat!(for warp in 0..WARPS {
        counters[warp][thread].store(next);
        next += counts[warp];
    });
    dx_syncthreads!();

    repeat!(for i in 0..ITEMS {
        let place = rank(&counters[warp], keys[i].digit(pass.shift));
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

/// The elements from `first` on, a warp apart.
#[dx_device]
fn load<T: Pod, const ITEMS: usize>(tile: &[T], first: usize, blank: T) -> [T; ITEMS] {
    match tile.get(first..=first + (ITEMS - 1) * warp::SIZE) {
        Some(own) => each(blank, |i| own[i * warp::SIZE]),
        None => each(blank, |i| tile.get(first + i * warp::SIZE).copied().unwrap_or(blank)),
    }
}

/// Takes the next place for each lane's digit, with lower lanes first.
#[dx_device]
fn rank(next: &[DxAtomic<u32>; DIGITS], digit: usize) -> usize {
    let mut same = warp::ALL;
    repeat!(for bit in 0..8 {
        let set = digit & 1 << bit != 0;
        let lanes = warp::ballot(warp::ALL, set);
        same &= if set { lanes } else { !lanes };
    });
    let lane = dx_thread_idx_x!() % warp::SIZE;
    let place = next[digit].load() + (same & ((1 << lane) - 1)).count_ones();
    warp::sync(warp::ALL);
    if same >> lane == 1 {
        next[digit].store(place + 1);
    }
    warp::sync(warp::ALL);
    place as usize
}

/// How often the thread's digit occurs in these tiles.
#[dx_device]
fn look_back(mut earlier: &[[DxAtomic<u32>; DIGITS]]) -> u32 {
    let (digit, mut total) = (dx_thread_idx_x!(), 0);
    loop {
        let words: [u32; WINDOW] = match earlier.last_chunk::<WINDOW>() {
            Some(tiles) => each(0, |back| tiles[WINDOW - 1 - back][digit].load()),
            None => {
                let last = earlier.last().map_or(SO_FAR, |tile| tile[digit].load());
                each(0, |back| if back == 0 { last } else { 0 })
            }
        };
        for word in words.into_iter().take_while(|&word| word != 0) {
            total += word & COUNT;
            if word >= SO_FAR {
                return total;
            }
            earlier = &earlier[..earlier.len() - 1];
        }
    }
}
