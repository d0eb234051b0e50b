//! Counting samples in 256 even bins.

use std::array;
use std::ops::RangeBounds;

use dx_kernels::{Primitives, Sample};
use rayon::prelude::*;

use super::{CHUNK, ON_CUDA, OTHER, PrimitivePeer};
use crate::work::prelude::*;

const BINS: usize = 256;

pub fn run(suite: &mut Suite, len: usize) {
    // primitives.cu has the same ranges.
    let words = data::random(len, 2, |rng| rng.u32(..1 << 24));
    let bytes = data::random(len, 3, |rng| rng.u8(..));
    suite.row("histogram u32", ON_CUDA, |on| {
        race(on, "histogram_u32", &words, 0..1 << 24, |word| (word >> 16) as u8)
    });
    suite.row("histogram u8", OTHER, |on| race(on, "histogram_u8", &bytes, 0..=255, |byte| byte));
}

fn race<T: Sample + Sync>(
    on: &Target,
    name: &str,
    samples: &[T],
    range: impl RangeBounds<T> + Clone,
    bin: impl Fn(T) -> u8 + Sync,
) -> Result<Times> {
    let (queue, peer) = (&on.queue, PrimitivePeer::new(on, Peer::Cub, name, samples.len())?);
    let (x, mut dx) = (queue.upload(samples)?, Primitives::new(queue));
    let (mut wide, mut narrow) = (queue.zeros::<u64>(BINS)?, queue.zeros::<u32>(BINS)?);
    let expected = count(samples, &bin);
    peer.race(|step| match step {
        Step::Poison => Ok(queue.fill(&mut wide, !0).and_then(|()| queue.fill(&mut narrow, !0))?),
        Step::Restore => Ok(()),
        Step::Run(Side::Dx) => Ok(dx.histogram(&x, range.clone(), &mut wide)?),
        Step::Run(Side::Peer) => {
            let buffers = [on.address(&x)?, on.address(&narrow)?];
            let rayon = || Ok(queue.write(&mut narrow, &count(on.host(&x)?, &bin))?);
            // SAFETY: it reads the samples, and writes 256 counters of 32 bits.
            unsafe { peer.run(&buffers, rayon) }
        }
        Step::Check(Side::Dx) => {
            check::each(&queue.download(&wide)?, |i, &n| n == u64::from(expected[i]))
        }
        Step::Check(Side::Peer) => check::each(&queue.download(&narrow)?, |i, &n| n == expected[i]),
    })
}

fn count<T: Copy + Sync>(samples: &[T], bin: &(impl Fn(T) -> u8 + Sync)) -> [u32; BINS] {
    let of_chunk = |chunk: &[T]| {
        let mut counts = [0; BINS];
        chunk.iter().for_each(|&sample| counts[usize::from(bin(sample))] += 1);
        counts
    };
    samples
        .par_chunks(CHUNK)
        .map(of_chunk)
        .reduce(|| [0; BINS], |a, b| array::from_fn(|i| a[i] + b[i]))
}
