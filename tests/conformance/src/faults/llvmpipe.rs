//! Code that Mesa's llvmpipe runs wrongly. It must be right or refused.

use dx_std::prelude::*;

#[dx_global]
fn long_loop(rounds: u32, out: Split<u32>) {
    for (i, out) in out {
        *out = (0..rounds).fold(i as u32, step);
    }
}

fn step(hash: u32, round: u32) -> u32 {
    hash.rotate_left(5).wrapping_mul(31) ^ round
}

/// Each step lies inside the condition of the one before.
#[dx_global]
fn deep_nest(stops: &[u32], out: &[DxCell<u32>]) {
    let (stop, out) = (stops[dx_global_idx_x!()], &out[dx_global_idx_x!()]);
    dx_unroll!(for round in 0..100 {
        if round as u32 == stop {
            break;
        }
        out.set(step(out.get(), round as u32));
    });
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![loop_of_many_rounds, deeply_nested_conditions];

    fn loop_of_many_rounds(queue: &Queue) -> Check {
        for rounds in [1000, 1_000_000] {
            let mut out = queue.zeros(9)?;
            queue.launch(Launch::new(1, 9), long_loop, (rounds, &mut out))?;
            same(&queue.download(&out)?, (0..9).map(|i| (0..rounds).fold(i, step)));
        }
        Ok(())
    }

    fn deeply_nested_conditions(queue: &Queue) -> Check {
        let (stops, mut out) = (Vec::from_iter(0..128), queue.zeros(128)?);
        queue.launch(Launch::new(2, 64), deep_nest, (&queue.upload(&stops)?, &mut out))?;
        same(&queue.download(&out)?, stops.iter().map(|&stop| (0..stop.min(100)).fold(0, step)));
        Ok(())
    }
}
