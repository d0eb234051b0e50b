//! A thread that panics counts as arrived, so the rest of its block goes on.

use dx_std::prelude::*;

const STAGES: u32 = 6;

#[inline(never)]
fn pass_on(tile: &[DxCell<u32>; 64], stage: u32, fatal: u32) {
    let t = dx_thread_idx_x!();
    let value = tile[(t + 1) % 64].get();
    dx_syncthreads!();
    assert!(stage != fatal, "in a helper");
    tile[t].set(value.wrapping_mul(3).wrapping_add(stage));
    dx_syncthreads!();
}

/// Each thread panics at the stage that `fatal` gives it, if there is such a stage.
#[dx_global(block = 64)]
fn relay(fatal: &[u32], out: &[DxCell<u32>]) {
    let (tile, t, i) = (dx_shared!([u32; 64]), dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(i as u32);
    let fatal = fatal[i];
    assert!(fatal != 0, "ahead of the barriers");
    dx_syncthreads!();
    assert!(fatal != 1, "between barriers");
    for stage in 2..STAGES {
        pass_on(tile, stage, fatal);
    }
    assert!(fatal != STAGES, "after the barriers");
    out[i].set(tile[63 - t].get());
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        ahead_of_a_barrier,
        between_barriers,
        in_a_helper_in_a_loop,
        after_the_last_barrier,
        whole_warps_and_blocks,
        all_stages_at_once
    ];

    const NEVER: u32 = 99;

    fn model(first: usize, fatal: &[u32]) -> Vec<u32> {
        let mut tile: Vec<u32> = (first as u32..).take(64).collect();
        for stage in 2..STAGES {
            let next =
                |t: usize| if fatal[t] > stage { tile[(t + 1) % 64] * 3 + stage } else { tile[t] };
            tile = (0..64).map(next).collect();
        }
        (0..64).map(|t| if fatal[t] > STAGES { tile[63 - t] } else { UNTOUCHED }).collect()
    }

    fn run(queue: &Queue, fatal: impl Fn(usize) -> u32) -> Check {
        let fatal: Vec<u32> = (0..192).map(fatal).collect();
        let mut out = queue.upload(&[UNTOUCHED; 192])?;
        queue.launch(Launch::new(3, 64), relay, (&queue.upload(&fatal)?, &mut out))?;
        let panic = panic_of(queue);
        let (code, message) = match fatal[panic.block.x * 64 + panic.thread.x] {
            0 => ("assert!(fatal != 0", "ahead of the barriers"),
            1 => ("assert!(fatal != 1", "between barriers"),
            2..STAGES => ("assert!(stage != fatal", "in a helper"),
            STAGES => ("assert!(fatal != STAGES", "after the barriers"),
            _ => panic!("this thread did not panic: {panic}"),
        };
        source!("barriers.rs").assert_at(&panic, code);
        assert_eq!(panic.message.as_deref(), Some(message));
        same(
            &queue.download(&out)?,
            fatal.chunks(64).enumerate().flat_map(|(n, fatal)| model(n * 64, fatal)),
        );
        Ok(())
    }

    /// The first thread of a block is special to some drivers, so it is one of the culprits.
    fn one_thread_at(queue: &Queue, stage: u32) -> Check {
        [0, 64, 64 + 33, 191]
            .into_iter()
            .try_for_each(|culprit| run(queue, |i| if i == culprit { stage } else { NEVER }))
    }

    fn ahead_of_a_barrier(queue: &Queue) -> Check {
        one_thread_at(queue, 0)
    }

    fn between_barriers(queue: &Queue) -> Check {
        one_thread_at(queue, 1)
    }

    fn in_a_helper_in_a_loop(queue: &Queue) -> Check {
        (2..STAGES).try_for_each(|stage| one_thread_at(queue, stage))
    }

    fn after_the_last_barrier(queue: &Queue) -> Check {
        one_thread_at(queue, STAGES)
    }

    fn whole_warps_and_blocks(queue: &Queue) -> Check {
        run(queue, |i| if i < 32 { 0 } else { NEVER })?;
        run(queue, |i| if i / 64 == 1 { 3 } else { NEVER })?;
        run(queue, |i| if i == 100 { NEVER } else { 1 })
    }

    fn all_stages_at_once(queue: &Queue) -> Check {
        let random = inputs::random(192);
        run(queue, |i| random[i] % 12)
    }
}
