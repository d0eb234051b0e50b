//! Onesweep's histogram: where each digit's keys start, for all the passes at once.

use dx_std::prelude::*;

use super::{DIGIT_BITS, DIGITS};
use crate::kernels::{array_of, run};
use crate::number::{Bits, Order};

pub const THREADS: usize = 512;
/// The loads that a thread has in flight.
pub const BATCH: usize = 16;
/// Each counter has copies in neighbouring banks, so that the atomics of a warp's lanes conflict
/// less.
const COUNTERS: usize = 32 * DIGITS;

/// A block takes a run of `size` keys, below 2^32. The sort goes by `key >> shift & mask`, and
/// `counts` has a row for each of its passes.
#[dx_global(block = THREADS, K = [u32, u64], __only_listed)]
pub fn sort_count_tiles<K: Bits>(
    keys: &[K],
    order: Order<K>,
    shift: u32,
    mask: K,
    size: usize,
    counts: &[DxAtomic<u64>],
) {
    let (thread, counters) = (dx_thread_idx_x!(), dx_shared!([DxAtomic<u32>; COUNTERS]));
    let copies = COUNTERS / DIGITS / size_of::<K>();
    let count = |bits| {
        let key = order.key(bits).shifted_right(shift) & mask;
        repeat!(for pass in 0..8 {
            // It also counts for passes that will not run, which spares a branch for each key.
            if pass < size_of::<K>() {
                let digit = key.shifted_right(DIGIT_BITS * pass as u32).low_word() as u8;
                let counter = pass * DIGITS + usize::from(digit);
                counters[counter * copies + thread % copies].fetch_add(1);
            }
        });
    };
    counters.iter().skip(thread).step_by(THREADS).for_each(|counter| counter.store(0));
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

    for i in (thread..counts.len()).step_by(THREADS) {
        let total: u32 = counters[i * copies..][..copies].iter().map(DxAtomic::load).sum();
        counts[i].fetch_add(total.into());
    }
}

/// Turns each row of counts into its exclusive scan.
#[dx_global(block = DIGITS)]
pub fn sort_starts(counts: &[DxCell<u64>]) {
    let count = &counts[dx_global_idx_x!()];
    count.set(block::exclusive_scan(count.get(), 0, |a, b| a + b));
}
