//! Counting samples into bins. A block or thread takes a run of fewer than 2^32 of them.

use dx_std::prelude::*;

use super::{array_of, run};
use crate::number::Order;
use crate::sample::{Binned, IntegerBins};

pub const THREADS: usize = 256;
/// The loads that a thread has in flight.
pub const BATCH: usize = 16;

#[derive(DxParams)]
pub struct Job<'a, T> {
    pub samples: &'a [T],
    /// The samples in a run.
    pub size: usize,
    /// The low and the high half of each count, since many GPUs have no 64-bit atomics.
    pub halves: &'a [DxAtomic<u32>],
}

impl<T> Job<'_, T> {
    #[dx_device]
    fn add(&self, bin: usize, count: u32) {
        let [low, high] = &self.halves.as_chunks().0[bin];
        // An atomic whose result is unused does not stall its thread.
        if self.samples.len() <= u32::MAX as usize {
            low.fetch_add(count);
        } else if low.fetch_add(count).checked_add(count).is_none() {
            high.fetch_add(1);
        }
    }

    #[dx_device]
    fn add_if_any(&self, bin: usize, count: u32) {
        if count != 0 {
            self.add(bin, count);
        }
    }
}

#[dx_global(block = THREADS, T = [u16, u32, f32, f64], __only_listed)]
pub fn histogram_tiles<T: Binned>(job: Job<'_, T>, bins: T::Bins) {
    count_tile(job, |sample| sample.bin(&bins));
}

/// Counts the bits of `f32` samples with no `f64`. `edges` has the least key in each bin, and then
/// the least past the last bin.
#[dx_global(block = THREADS)]
pub fn histogram_by_edges(job: Job<'_, u32>, order: Order<u32>, edges: &[u32]) {
    count_tile(job, |bits| {
        let passed = edges.partition_point(|&edge| edge <= order.key(bits));
        (1..edges.len()).contains(&passed).then(|| passed as u32 - 1)
    });
}

/// A privatised histogram: the block counts the first bins in shared memory, and then adds those
/// counts to the buffer. Any other bins are counted in the buffer directly.
#[dx_device]
fn count_tile<T: Pod>(job: Job<'_, T>, bin_of: impl Fn(T) -> Option<u32>) {
    let (thread, shared_bins) = (dx_thread_idx_x!(), dx_shared!([DxAtomic<u32>]));
    shared_bins.iter().skip(thread).step_by(THREADS).for_each(|counter| counter.store(0));
    dx_syncthreads!();

    let own = &job.samples[run(dx_block_idx_x!(), job.size, job.samples.len())];
    let (batches, rest) = own.as_chunks::<{ BATCH * THREADS }>();
    let all_bins_shared = shared_bins.len() == job.halves.len() / 2;
    let batches = if all_bins_shared { batches } else { &[] };
    for batch in batches {
        let samples: [T; BATCH] = array_of(batch[thread], |i| batch[i * THREADS + thread]);
        repeat!(for i in 0..BATCH {
            if let Some(counter) = bin_of(samples[i]).and_then(|bin| shared_bins.get(bin as usize))
            {
                counter.fetch_add(1);
            }
        });
    }
    let rest = if all_bins_shared { rest } else { own };
    for bin in rest.iter().skip(thread).step_by(THREADS).filter_map(|&sample| bin_of(sample)) {
        match shared_bins.get(bin as usize) {
            Some(counter) => drop(counter.fetch_add(1)),
            None => job.add(bin as usize, 1),
        }
    }
    dx_syncthreads!();

    for bin in (thread..shared_bins.len()).step_by(THREADS) {
        job.add_if_any(bin, shared_bins[bin].load());
    }
}

/// Counts each of the 256 byte values, and then adds those counts to their bins. Each lane has its
/// own copy of the counters, which avoids bank conflicts.
#[dx_global(block = THREADS)]
pub fn histogram_bytes(job: Job<'_, u8>, bins: IntegerBins) {
    const LOADS: usize = BATCH / 4;
    let (thread, counters) = (dx_thread_idx_x!(), dx_shared!([[DxAtomic<u32>; warp::SIZE]; 256]));
    let count = |byte: u8| counters[usize::from(byte)][thread % warp::SIZE].fetch_add(1);
    counters
        .as_flattened()
        .iter()
        .skip(thread)
        .step_by(THREADS)
        .for_each(|counter| counter.store(0));
    dx_syncthreads!();

    let own = &job.samples[run(dx_block_idx_x!(), job.size, job.samples.len())];
    // SAFETY: any bytes make numbers.
    let (head, vectors, _) = unsafe { own.align_to::<Vec4<u32>>() };
    let batches = vectors.as_chunks::<{ LOADS * THREADS }>().0;
    for batch in batches {
        let words: [u32; BATCH] =
            array_of(0, |i| batch[i / 4 * THREADS + thread].to_array()[i % 4]);
        repeat!(for i in 0..(4 * BATCH) {
            count((words[i / 4] >> (i % 4 * 8)) as u8);
        });
    }
    for ends in [head, &own[head.len() + size_of_val(batches)..]] {
        ends.iter().skip(thread).step_by(THREADS).for_each(|&byte| _ = count(byte));
    }
    dx_syncthreads!();

    if let Some(bin) = u8::try_from(thread).ok().and_then(|byte| byte.bin(&bins)) {
        let copy = |lane: usize| counters[thread][(thread + lane) % warp::SIZE].load();
        job.add_if_any(bin as usize, (0..warp::SIZE).map(copy).sum());
    }
}

/// For blocks of one thread, whose counters need no atomics.
#[dx_global(block = 1, T = [u8, u16, u32, f32, f64], __only_listed)]
pub fn histogram_chunks<T: Binned>(job: Job<'_, T>, bins: T::Bins) {
    let shared_bins = dx_shared!([u32]);
    shared_bins.iter().for_each(|counter| counter.set(0));
    let own = &job.samples[run(dx_block_idx_x!(), job.size, job.samples.len())];
    for bin in own.iter().filter_map(|sample| sample.bin(&bins)) {
        match shared_bins.get(bin as usize) {
            Some(counter) => counter.update(|count| count + 1),
            None => job.add(bin as usize, 1),
        }
    }
    shared_bins.iter().enumerate().for_each(|(bin, counter)| job.add_if_any(bin, counter.get()));
}
