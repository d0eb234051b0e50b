//! The steps of a scatter-add around its sort and its segmented sum.
//!
//! Each *bucket* sums the values of one index. There is a bucket for each element of the output, or
//! for each sorted value if those are fewer. In that case bucket `i` is that of the `i`th sorted
//! index, and of several with one index only the last is not empty.

use dx_std::prelude::*;

use super::indices::Indices;
use crate::number::Bits;

#[derive(Clone, Copy, DxParams)]
pub struct Buckets<'a> {
    pub sorted: Indices<'a>,
    pub out_len: usize,
}

impl Buckets<'_> {
    /// The element of the output that a bucket is added to.
    #[dx_device]
    fn target(self, bucket: usize) -> usize {
        if self.out_len <= self.sorted.count() { bucket } else { self.sorted.get(bucket) }
    }
}

/// Copies the indices as keys to sort. One that is out of bounds becomes `out_len`, so that it
/// sorts last by the few bits that the sort reads.
#[dx_global(K = [u32, u64], __only_listed)]
pub fn scatter_keys<K: Bits>(indices: Indices<'_>, out_len: usize, keys: Split<K>) {
    for (i, key) in keys {
        *key = K::low(indices.get(i).min(out_len) as u64);
    }
}

/// Finds where each bucket starts among the sorted values. One more offset ends the last bucket.
#[dx_global]
pub fn scatter_offsets(buckets: Buckets<'_>, offsets: Split<usize>) {
    let (count, last) = (buckets.sorted.count(), offsets.len() - 1);
    for (bucket, offset) in offsets {
        *offset = if bucket == last {
            count
        } else {
            buckets.sorted.count_below(count, buckets.target(bucket))
        };
    }
}

#[dx_global(T = [f32, f64], __only_listed)]
pub fn scatter_sums<T: Real>(
    buckets: Buckets<'_>,
    offsets: &[usize],
    sums: &[T],
    out: &[DxCell<T>],
) {
    // Every thread checks this, so that none writes.
    assert!(
        buckets.sorted.get(buckets.sorted.count() - 1) < out.len(),
        "an index of `scatter_add` is past the end of `out`, so nothing was added"
    );
    let bucket = dx_global_idx_x!();
    if bucket < sums.len() && offsets[bucket] != offsets[bucket + 1] {
        out[buckets.target(bucket)].update(|old| old + sums[bucket]);
    }
}
