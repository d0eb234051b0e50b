//! Sums and running sums.

use std::fmt::Debug;
use std::ops::Add;

use dx_kernels::{Compiled, Primitives, Sum};
use dx_runtime::Pod;
use rayon::prelude::*;

use super::{CHUNK, ON_BOTH, OTHER, PrimitivePeer};
use crate::peers::cpu::wide;
use crate::work::prelude::*;

trait Term: Pod + Debug + Default + PartialEq + Send + Sync {}
impl<T: Pod + Debug + Default + PartialEq + Send + Sync> Term for T {}

pub fn run(suite: &mut Suite, len: usize, words: &data::Lazy<u32>) {
    // Small integers add up exactly in any order, and take as long as other floats.
    let singles = data::random(len, 2, |rng| f32::from(rng.i8(-8..=8)));
    let doubles = data::random(len / 2, 3, |rng| f64::from(rng.i8(-8..=8)));
    suite.row("sum u32", ON_BOTH, |on| sum(on, "sum_u32", words, u32::wrapping_add));
    suite.row("sum f32", OTHER, |on| sum(on, "sum_f32", &singles, f32::add));
    suite.row("sum f64", OTHER, |on| sum(on, "sum_f64", &doubles, f64::add));
    suite.row("scan u32", ON_BOTH, |on| scan(on, "scan_u32", words, u32::wrapping_add));
    suite.row("scan f32", OTHER, |on| scan(on, "scan_f32", &singles, f32::add));
}

fn sum<T: Term>(
    on: &Target,
    name: &str,
    terms: &[T],
    add: impl Fn(T, T) -> T + Sync,
) -> Result<Times>
where
    Sum: Compiled<T>,
{
    let (x, mut dx) = (on.queue.upload(terms)?, Primitives::new(&on.queue));
    let peer = PrimitivePeer::new(on, Peer::Cub, name, terms.len())?;
    let expected = terms.par_iter().copied().reduce(T::default, &add);
    let rayon = |out: &mut Buffer<T>| {
        on.host_mut(out)?[0] = chunk_sums(on.host(&x)?, &add).reduce(T::default, &add);
        Ok(())
    };
    peer.race(on.steps_into(
        1,
        |out| dx.reduce_into(&x, out, Sum),
        // SAFETY: it reads the terms and writes one element.
        |out| unsafe { peer.run(&[on.address(&x)?, on.address(&*out)?], || rayon(out)) },
        |out| check::each(out, |_, &sum| sum == expected),
    )?)
}

fn scan<T: Term>(
    on: &Target,
    name: &str,
    terms: &[T],
    add: impl Fn(T, T) -> T + Sync,
) -> Result<Times>
where
    Sum: Compiled<T>,
{
    let (x, mut dx) = (on.queue.upload(terms)?, Primitives::new(&on.queue));
    let peer = PrimitivePeer::new(on, Peer::Cub, name, terms.len())?;
    let rayon = |out: &mut Buffer<T>| {
        let x = on.host(&x)?;
        let (mut starts, mut total) = (chunk_sums(x, &add).collect::<Vec<_>>(), T::default());
        starts.iter_mut().for_each(|start| (*start, total) = (total, add(total, *start)));
        let chunks = on.host_mut(out)?.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK));
        chunks.zip(starts).for_each(|((out, x), mut sum)| {
            for (out, &x) in out.iter_mut().zip(x) {
                sum = add(sum, x);
                *out = sum;
            }
        });
        Ok(())
    };
    peer.race(on.steps_into(
        terms.len(),
        |out| dx.inclusive_scan(&x, out, Sum),
        // SAFETY: both buffers have the peer's size.
        |out| unsafe { peer.run(&[on.address(&x)?, on.address(&*out)?], || rayon(out)) },
        |out| {
            let before = |i: usize| out[..i].last().copied().unwrap_or_default();
            check::each(out, |i, &sum| sum == add(before(i), terms[i]))
        },
    )?)
}

fn chunk_sums<T: Term>(
    terms: &[T],
    add: &(impl Fn(T, T) -> T + Sync),
) -> impl IndexedParallelIterator<Item = T> {
    terms.par_chunks(CHUNK).map(move |chunk| {
        wide(|| {
            // LLVM may not reassociate a sum of floats, so it is split into lanes by hand.
            let ((rows, rest), mut lanes) = (chunk.as_chunks::<32>(), [T::default(); 32]);
            for row in rows {
                lanes.iter_mut().zip(row).for_each(|(lane, &term)| *lane = add(*lane, term));
            }
            lanes.iter().chain(rest).copied().fold(T::default(), add)
        })
    })
}
