//! Argmax by an [`Order`], which also gives argmin. Ties go to the lowest index, so the result does
//! not depend on the order of the comparisons.

use dx_std::prelude::*;

use super::{array_of, run};
use crate::number::{Bits, Order};

pub const THREADS: usize = 256;
/// The loads that a thread has in flight.
pub const BATCH: usize = 16;

/// The element with the largest key so far.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Best<B> {
    /// `usize::MAX` if there is no element but NaNs.
    pub index: usize,
    pub key: B,
}

impl<B: Bits> Best<B> {
    pub const NONE: Self = Self { index: usize::MAX, key: B::ZERO };

    /// The one with the larger key, or for equal keys the one with the lower index.
    #[dx_device]
    pub fn or(self, other: Self) -> Self {
        if (other.key, self.index) > (self.key, other.index) { other } else { self }
    }

    #[dx_device]
    fn or_element(self, index: usize, bits: B, order: Order<B>) -> Self {
        if order.is_nan(bits) { self } else { self.or(Self { index, key: order.key(bits) }) }
    }
}

/// A block takes a run of `size` elements.
#[dx_global(block = THREADS, B = [u32, u64], __only_listed)]
pub fn extreme_tiles<B: Bits>(x: &[B], order: Order<B>, size: usize, bests: &[DxCell<Best<B>>]) {
    let (thread, own) = (dx_thread_idx_x!(), run(dx_block_idx_x!(), size, x.len()));
    let (batches, rest) = x[own.clone()].as_chunks::<{ BATCH * THREADS }>();
    let (mut best, mut start) = (Best::NONE, own.start + thread);
    for batch in batches {
        let values: [B; BATCH] = array_of(B::ZERO, |i| batch[i * THREADS + thread]);
        repeat!(for i in 0..BATCH {
            best = best.or_element(start + i * THREADS, values[i], order);
        });
        start += batch.len();
    }
    for (i, &bits) in rest.iter().skip(thread).step_by(THREADS).enumerate() {
        best = best.or_element(start + i * THREADS, bits, order);
    }
    let best = block::reduce(best, Best::or);
    if thread == 0 {
        bests[dx_block_idx_x!()].set(best);
    }
}

#[dx_global(B = [u32, u64], __only_listed)]
pub fn extreme_chunks<B: Bits>(x: &[B], order: Order<B>, size: usize, bests: &[DxCell<Best<B>>]) {
    let number = dx_global_idx_x!();
    let Some(best) = bests.get(number) else { return };
    let own = run(number, size, x.len());
    let key = |bits| if order.is_nan(bits) { B::ZERO } else { order.key(bits) };
    // Two passes, of which the first is vectorised and the second stays in the cache.
    let key = x[own.clone()].iter().fold(B::ZERO, |most, &bits| most.max(key(bits)));
    let bits = order.bits(key);
    let found = x[own.clone()].iter().position(|&other| other == bits);
    best.set(match found.filter(|_| !order.is_nan(bits)) {
        Some(i) => Best { index: own.start + i, key },
        None => Best::NONE,
    });
}

/// One block finds the best of the runs' results, and writes its index.
#[dx_global(B = [u32, u64], __only_listed)]
pub fn extreme_index<B: Bits>(bests: &[Best<B>], index: &[DxCell<usize>]) {
    let thread = dx_thread_idx_x!();
    let own = bests.iter().skip(thread).step_by(dx_block_dim_x!());
    let best = block::reduce(own.copied().fold(Best::NONE, Best::or), Best::or);
    if thread == 0 {
        index[0].set(best.index);
    }
}
