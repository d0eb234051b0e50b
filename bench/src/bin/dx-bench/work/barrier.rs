//! What a barrier costs on the CPU backend: one core's time for one thread.

use std::hint::black_box;

use dx_bench::barrier::{BLOCK, rotate};

use super::prelude::*;

const STEPS: usize = 100;

pub fn run(suite: &mut Suite) {
    let per_core = BLOCK * suite.scale.pick([64, 64, 1]);
    let len = per_core * rayon::current_num_threads();
    let values = data::random(len, 1, |rng| rng.u32(..));

    suite.row("barrier", Groups::CPU_OTHER, |on| {
        let from = on.queue.upload(&values)?;
        let rayon = |to: &mut Buffer<u32>| {
            let from = on.host(&from)?;
            in_parts!(on.host_mut(to)?, BLOCK, |start, to| {
                to.copy_from_slice(&from[start..][..to.len()]);
                for block in to.chunks_mut(BLOCK) {
                    (0..STEPS).for_each(|_| black_box(&mut *block).rotate_left(1));
                }
            })
        };
        let times = on.race_into(
            len,
            |to| on.queue.launch(Launch::cover(len), rotate, (STEPS, &from, to)),
            rayon,
            |to| check::each(to, |i, &to| to == values[i - i % BLOCK + (i + STEPS) % BLOCK]),
        )?;
        Ok(times.per(per_core * STEPS))
    });
}
