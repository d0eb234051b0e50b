//! Sorting keys, and keys with values.

use std::fmt::Debug;

use dx_kernels::{Number, Primitives};
use rayon::prelude::*;

use super::{ON_BOTH, ON_CUDA, PrimitivePeer};
use crate::work::prelude::*;

pub fn run(suite: &mut Suite, len: usize, words: &data::Lazy<u32>) {
    let len = suite.scale.pick([len, len / 4, len]);
    let sorted_words = data::lazy(|| sorted(&words[..len]));
    suite.row("sort u32", ON_BOTH, |on| keys(on, "sort_u32", &words[..len], &sorted_words));
    drop(sorted_words);

    let longs = data::random(len / 2, 2, |rng| rng.u64(..));
    let sorted_longs = data::lazy(|| sorted(&longs));
    suite.row("sort u64", ON_CUDA, |on| keys(on, "sort_u64", &longs, &sorted_longs));
    suite.row("sort u32 pairs", ON_CUDA, |on| pairs(on, &words[..len / 2]));
}

fn sorted<T: Copy + Ord + Send + Sync>(keys: &[T]) -> Vec<T> {
    let mut keys: Vec<_> = keys.par_iter().copied().collect();
    keys.par_sort_unstable();
    keys
}

fn keys<T>(on: &Target, name: &str, unsorted: &[T], expected: &[T]) -> Result<Times>
where
    T: Number + Debug + Ord + Send + Sync,
{
    let (queue, len) = (&on.queue, unsorted.len());
    let (peer, mut dx) = (PrimitivePeer::new(on, Peer::Cub, name, len)?, Primitives::new(queue));
    let (first, mut keys, spare) =
        (queue.upload(unsorted)?, queue.zeros(len)?, queue.zeros::<T>(len)?);
    let mut found = data::poisoned::<T>(len);
    peer.race(|step| match step {
        Step::Poison => Ok(()),
        Step::Restore => Ok(queue.copy(&first, &mut keys)?),
        Step::Run(Side::Dx) => Ok(dx.sort(&mut keys)?),
        Step::Run(Side::Peer) => {
            let buffers = [on.address(&keys)?, on.address(&spare)?];
            let rayon = || on.host_mut(&mut keys).map(|keys| keys.par_sort_unstable());
            // SAFETY: both buffers have the peer's size.
            unsafe { peer.run(&buffers, rayon) }
        }
        Step::Check(_) => {
            queue.read(&keys, &mut found)?;
            check::each(&found, |i, &key| key == expected[i])
        }
    })
}

/// Sorts pairs in which each key's value is its original index.
fn pairs(on: &Target, unsorted: &[u32]) -> Result<Times> {
    let (queue, len) = (&on.queue, unsorted.len());
    let (peer, mut dx) =
        (PrimitivePeer::new(on, Peer::Cub, "sort_pairs_u32", len)?, Primitives::new(queue));
    // A buffer holds the keys, and then the values.
    let mut found: Vec<_> = unsorted.par_iter().copied().chain(0..len as u32).collect();
    let (first, mut both) = (queue.upload(&found)?, queue.zeros::<u32>(2 * len)?);
    let spare = queue.zeros::<u32>(2 * len)?;
    peer.race(|step| match step {
        Step::Poison => Ok(()),
        Step::Restore => Ok(queue.copy(&first, &mut both)?),
        Step::Run(Side::Dx) => {
            let (keys, values) = both.split_at_mut(len)?;
            Ok(dx.sort_pairs(keys, values)?)
        }
        Step::Run(Side::Peer) => {
            let half = |buffer: &Buffer<u32>, start| on.address(buffer.view(start..)?);
            let buffers =
                [half(&both, 0)?, half(&spare, 0)?, half(&both, len)?, half(&spare, len)?];
            let rayon = || {
                let (keys, values) = on.host_mut(&mut both)?.split_at_mut(len);
                let mut pairs: Vec<_> =
                    (&*keys, &*values).into_par_iter().map(|(&k, &v)| (k, v)).collect();
                pairs.par_sort_by_key(|&(key, _)| key);
                (keys, values, pairs).into_par_iter().for_each(|(k, v, pair)| (*k, *v) = pair);
                Ok(())
            };
            // SAFETY: each half has the peer's size.
            unsafe { peer.run(&buffers, rayon) }
        }
        Step::Check(_) => {
            queue.read(&both, &mut found)?;
            let (keys, values) = found.split_at(len);
            // If every pair is one of the input's and they rise strictly, they are all the pairs,
            // sorted stably.
            check::each(keys, |i, key| {
                unsorted.get(values[i] as usize) == Some(key)
                    && (i == 0 || (keys[i - 1], values[i - 1]) < (*key, values[i]))
            })
        }
    })
}
