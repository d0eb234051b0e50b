//! Warp operations that only some threads of a block reach.

use dx_std::prelude::*;

/// One warp adds up its values, while the others wait at a barrier for the sum.
#[dx_global(block = 96)]
fn one_warp_works(worker: usize, x: &[u32], out: Split<u32>) {
    let sum = &dx_shared!([u32; 1])[0];
    if warp::id() == worker {
        let mut value = x[dx_thread_idx_x!()];
        for delta in [16, 8, 4, 2, 1] {
            value = value.wrapping_add(warp::shuffle_down(warp::ALL, value, delta));
        }
        if warp::lane_id() == 0 {
            sum.set(value);
        }
    }
    dx_syncthreads!();
    out.into_iter().for_each(|(_, out)| *out = sum.get());
}

#[dx_global(block = 64)]
fn halves_diverge(x: &[u32], out: Split<u32>) {
    let value = x[dx_thread_idx_x!()];
    let result = if warp::lane_id() < 16 {
        warp::shuffle_xor(0xffff, warp::shuffle_xor(0xffff, value, 1), 8)
    } else {
        warp::ballot(0xffff_0000, value % 2 == 1) | warp::shuffle(0xffff_0000, value, 31) >> 16
    };
    let result = warp::shuffle_xor(warp::ALL, result, 16);
    out.into_iter().for_each(|(_, out)| *out = result);
}

/// Each warp loops until all its lanes are done, and rotates its values once a round.
#[dx_global(block = 96)]
fn warps_loop_apart(rounds: &[u32], out: Split<u32>) {
    let (tile, t) = (dx_shared!([[u32; 32]; 3]), dx_thread_idx_x!());
    let (row, lane) = (&tile[warp::id()], warp::lane_id());
    let (mut left, mut value) = (rounds[t], t as u32);
    while warp::any(warp::ALL, left > 0) {
        row[lane].set(value);
        warp::sync(warp::ALL);
        value = row[(lane + 1) % 32].get();
        warp::sync(warp::ALL);
        left = left.saturating_sub(1);
    }
    row[lane].set(value);
    dx_syncthreads!();
    out.into_iter().for_each(|(_, out)| *out = tile.as_flattened()[95 - t].get());
}

#[dx_global(block = 64)]
fn deadlock(absent: usize, out: Split<u32>) {
    let t = dx_thread_idx_x!();
    let ballot = if t == absent { 0 } else { warp::ballot(warp::ALL, true) };
    dx_syncthreads!();
    out.into_iter().for_each(|(_, out)| *out = ballot);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        only_one_warp_takes_part,
        two_masks_in_different_branches,
        warps_take_different_numbers_of_rounds,
        deadlock_is_reported
    ];

    fn only_one_warp_takes_part(queue: &Queue) -> Check {
        let x = inputs::random(96);
        for (worker, values) in x.chunks(32).enumerate() {
            let mut out = queue.zeros(192)?;
            queue.launch(
                Launch::new(2, 96),
                one_warp_works,
                (worker, &queue.upload(&x)?, &mut out),
            )?;
            same(
                &queue.download(&out)?,
                [values.iter().fold(0u32, |sum, &x| sum.wrapping_add(x)); 192],
            );
        }
        Ok(())
    }

    fn two_masks_in_different_branches(queue: &Queue) -> Check {
        let (x, mut out) = (inputs::random(64), queue.zeros(64)?);
        queue.launch(Launch::new(1, 64), halves_diverge, (&queue.upload(&x)?, &mut out))?;
        let want = x.chunks(32).flat_map(|x| {
            let upper = (16..32).map(|lane| (x[lane] % 2) << lane).sum::<u32>() | x[31] >> 16;
            (0..32).map(move |lane| if lane < 16 { upper } else { x[lane ^ 16 ^ 9] })
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn warps_take_different_numbers_of_rounds(queue: &Queue) -> Check {
        let (mut rounds, mut out) = ([0; 96], queue.zeros(96)?);
        (rounds[5], rounds[6], rounds[95]) = (11, 4, 2);
        queue.launch(Launch::new(1, 96), warps_loop_apart, (&queue.upload(&rounds)?, &mut out))?;
        let want = (0..96).rev().map(|t: u32| t / 32 * 32 + (t + [11, 0, 2][t as usize / 32]) % 32);
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn deadlock_is_reported(queue: &Queue) -> Check {
        let device = queue.device();
        let portable = std::env::var("DX_OPENCL_PORTABLE").is_ok_and(|value| value == "1");
        if device.is_gpu() && !(device.backend() == Backend::OpenCl && portable) {
            return Err(Stop::Skipped("a GPU's own warps would hang"));
        }
        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), deadlock, (40, &mut out))?;
        let panic = panic_of(queue);
        assert!(
            panic.message.as_ref().is_some_and(|message| message.starts_with("deadlock")),
            "{panic}"
        );
        assert!(panic.kernel.ends_with("::deadlock") && panic.thread.x >= 32, "{panic}");
        queue.launch(Launch::new(1, 64), deadlock, (64, &mut out))?;
        same(&queue.download(&out)?, [warp::ALL; 64]);
        Ok(())
    }
}
