//! `queue.iter(...)` beside Thrust or CUB with a lambda, and rayon with the same closure.
//!
//! A chain that returns a value waits for it, so its peer reads its own result back too.

use anyhow::ensure;
use dx_bench::closures;
use rayon::prelude::*;

use super::{ON_BOTH, PrimitivePeer};
use crate::work::prelude::*;

pub fn run(suite: &mut Suite, len: usize) {
    // Small integers add up exactly in any order, and take as long as other floats.
    let x = data::random(len, 4, |rng| f32::from(rng.i8(-8..=8)));
    suite.row("iter for_each", ON_BOTH, |on| for_each(on, &x));
    suite.row("iter map sum", ON_BOTH, |on| map_sum(on, &x));
    suite.row("iter filter collect", ON_BOTH, |on| filter_collect(on, &x));
}

fn for_each(on: &Target, input: &[f32]) -> Result<Times> {
    let (queue, peer) =
        (&on.queue, PrimitivePeer::new(on, Peer::Thrust, "for_each_f32", input.len())?);
    let (x, mut y) = (queue.upload(input)?, queue.zeros(input.len())?);
    peer.race(|step| match step {
        Step::Poison => Ok(queue.fill(&mut y, 1.0)?),
        Step::Restore => Ok(()),
        Step::Run(Side::Dx) => Ok(closures::for_each(queue, &x, &mut y)?),
        Step::Run(Side::Peer) => {
            let buffers = [on.address(&x)?, on.address(&y)?];
            let rayon = || {
                let pairs = on.host(&x)?.par_iter().zip(on.host_mut(&mut y)?);
                pairs.for_each(|(x, y)| *y += 2.0 * x);
                Ok(())
            };
            // SAFETY: both buffers have the peer's size.
            unsafe { peer.run(&buffers, rayon) }
        }
        Step::Check(_) => check::each(&queue.download(&y)?, |i, &y| y == 1.0 + 2.0 * input[i]),
    })
}

fn map_sum(on: &Target, input: &[f32]) -> Result<Times> {
    let (queue, peer) = (&on.queue, PrimitivePeer::new(on, Peer::Cub, "map_sum_f32", input.len())?);
    let (x, mut out, mut sum) = (queue.upload(input)?, queue.zeros::<f32>(1)?, f32::NAN);
    let expected: f64 = input.par_iter().map(|&x| f64::from(x * x.abs())).sum();
    peer.race(|step| {
        match step {
            Step::Poison => sum = f32::NAN,
            Step::Restore => {}
            Step::Run(Side::Dx) => sum = closures::map_sum(queue, &x)?,
            Step::Run(Side::Peer) => {
                let buffers = [on.address(&x)?, on.address(&out)?];
                let rayon = || {
                    on.host_mut(&mut out)?[0] = on.host(&x)?.par_iter().map(|x| x * x.abs()).sum();
                    Ok(())
                };
                // SAFETY: it reads the peer's size and writes one element.
                unsafe { peer.run(&buffers, rayon) }?;
                sum = queue.download(&out)?[0];
            }
            Step::Check(_) => ensure!(f64::from(sum) == expected, "{sum} is not {expected}"),
        }
        Ok(())
    })
}

fn filter_collect(on: &Target, input: &[f32]) -> Result<Times> {
    let (queue, peer) = (&on.queue, PrimitivePeer::new(on, Peer::Cub, "filter_f32", input.len())?);
    let expected: Vec<_> = input.iter().copied().filter(|&x| x > 0.0).collect();
    let (x, count) = (queue.upload(input)?, queue.zeros::<usize>(1)?);
    // What dx, CUB and rayon have kept.
    let (mut of_dx, of_cub, mut of_rayon) = (None, queue.zeros::<f32>(input.len())?, None);
    let mut kept_by_cub = 0;
    peer.race(|step| {
        match step {
            // Each side has an output of its own.
            Step::Poison => {}
            Step::Restore => (of_dx, of_rayon) = (None, None),
            Step::Run(Side::Dx) => of_dx = Some(closures::filter_collect(queue, &x)?),
            Step::Run(Side::Peer) => {
                let buffers = [on.address(&x)?, on.address(&of_cub)?, on.address(&count)?];
                let rayon = || {
                    of_rayon =
                        Some(on.host(&x)?.par_iter().copied().filter(|&x| x > 0.0).collect());
                    Ok(())
                };
                // SAFETY: the first two have the peer's size, and the count has 64 bits.
                unsafe { peer.run(&buffers, rayon) }?;
                kept_by_cub = queue.download(&count)?[0];
            }
            Step::Check(_) => {
                let found: Vec<f32> = match (&of_dx, of_rayon.take()) {
                    (Some(kept), _) => queue.download(kept)?,
                    (None, Some(kept)) => kept,
                    (None, None) => queue.download(of_cub.view(..kept_by_cub)?)?,
                };
                ensure!(found == expected, "it kept other elements");
            }
        }
        Ok(())
    })
}
