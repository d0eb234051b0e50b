//! A pass in which each thread counts a chunk's digits, and after a scan moves its pairs.

use dx_std::prelude::*;

use super::{DIGITS, Digit, Pass, has_values};
use crate::kernels::run;
use crate::number::{Bits, Order};

/// `counts` has a row for each digit, and a column for each chunk.
#[dx_global(K = [u32, u64], __only_listed)]
pub fn sort_count_chunks<K: Bits>(
    keys: &[K],
    order: Order<K>,
    digit: Digit,
    size: usize,
    counts: &[DxCell<u64>],
) {
    let (number, chunks) = (dx_global_idx_x!(), counts.len() / DIGITS);
    if number < chunks {
        let mut own = [0u32; DIGITS];
        for &bits in &keys[run(number, size, keys.len())] {
            own[digit.of(order.key(bits))] += 1;
        }
        for (digit, &count) in own.iter().enumerate() {
            counts[digit * chunks + number].set(count.into());
        }
    }
}

/// `starts` is the exclusive scan of the counts.
#[dx_global(K = [u32, u64], V = [(), u32, u64], __only_listed)]
pub fn sort_chunks<K: Bits, V: Pod>(pass: Pass<'_, K, V>, size: usize, starts: &[u64]) {
    let (number, chunks) = (dx_global_idx_x!(), starts.len() / DIGITS);
    if number < chunks {
        let mut positions = [0; DIGITS];
        for (digit, position) in positions.iter_mut().enumerate() {
            *position = starts[digit * chunks + number] as usize;
        }
        for i in run(number, size, pass.keys.len()) {
            let key = pass.orders[0].key(pass.keys[i]);
            let position = &mut positions[pass.digit.of(key)];
            pass.keys_out[*position].set(pass.orders[1].bits(key));
            if has_values::<V>() {
                pass.values_out[*position].set(pass.values[i]);
            }
            *position += 1;
        }
    }
}
