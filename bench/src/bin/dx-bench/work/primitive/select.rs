//! Keeping the flagged half of the elements.

use anyhow::ensure;
use dx_kernels::Primitives;
use rayon::prelude::*;

use super::{CHUNK, ON_CUDA, PrimitivePeer};
use crate::work::prelude::*;

pub fn run(suite: &mut Suite, len: usize, words: &data::Lazy<u32>) {
    let keep = data::random(len, 2, |rng| u8::from(rng.bool()));
    let expected = data::lazy(|| {
        words
            .par_iter()
            .zip(&*keep)
            .filter(|(_, keep)| **keep != 0)
            .map(|(&word, _)| word)
            .collect()
    });

    suite.row("select u32", ON_CUDA, |on| {
        let (queue, peer) = (&on.queue, PrimitivePeer::new(on, Peer::Cub, "select_u32", len)?);
        let (values, flags, mut dx) =
            (queue.upload(words)?, queue.upload(&keep)?, Primitives::new(queue));
        let (mut out, mut count) = (queue.zeros::<u32>(len)?, queue.zeros::<usize>(1)?);
        let mut found = data::poisoned(expected.len());
        peer.race(|step| match step {
            Step::Poison => {
                Ok(queue.fill(&mut out, !0).and_then(|()| queue.fill(&mut count, !0))?)
            }
            Step::Restore => Ok(()),
            Step::Run(Side::Dx) => Ok(dx.select_into(&values, &flags, &mut out, &mut count)?),
            Step::Run(Side::Peer) => {
                let buffers = [
                    on.address(&values)?,
                    on.address(&flags)?,
                    on.address(&out)?,
                    on.address(&count)?,
                ];
                let rayon = || {
                    let kept = select(on.host(&values)?, on.host(&flags)?, on.host_mut(&mut out)?);
                    on.host_mut(&mut count)?[0] = kept;
                    Ok(())
                };
                // SAFETY: the first three have the peer's size, and the count has 64 bits.
                unsafe { peer.run(&buffers, rayon) }
            }
            Step::Check(_) => {
                let count = queue.download(&count)?[0];
                ensure!(count == expected.len(), "it kept {count}, not {}", expected.len());
                queue.read(out.view(..count)?, &mut found)?;
                check::each(&found, |i, &word| word == expected[i])
            }
        })
    });
}

/// Counts what each chunk keeps, and then copies that with no branch on a flag.
fn select(values: &[u32], flags: &[u8], mut out: &mut [u32]) -> usize {
    let count = |flags: &[u8]| flags.iter().filter(|&&flag| flag != 0).count();
    let counts: Vec<_> = flags.par_chunks(CHUNK).map(count).collect();
    let parts: Vec<_> = counts.iter().filter_map(|&count| out.split_off_mut(..count)).collect();
    let chunks = values.par_chunks(CHUNK).zip(flags.par_chunks(CHUNK));
    chunks.zip(parts).for_each(|((values, flags), part)| {
        let mut next = 0;
        for (&value, &flag) in values.iter().zip(flags) {
            let Some(slot) = part.get_mut(next) else { break };
            *slot = value;
            next += usize::from(flag != 0);
        }
    });
    counts.iter().sum()
}
