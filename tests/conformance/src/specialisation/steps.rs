//! Counters whose steps differ from one iteration to the next, or never happen.

use dx_std::prelude::*;

/// With a `limit` of 0 no step is taken, but the first access still happens.
#[dx_global]
fn hop(data: &[u32], steps: &[usize], start: usize, limit: usize, out: &[DxCell<u32>]) {
    let mut position = start;
    #[allow(clippy::needless_range_loop, reason = "the counter gives the loop its trip count")]
    for i in 0..steps.len() {
        out[0].set(data[position]);
        let step = steps[i];
        if step >= limit {
            break;
        }
        out[1].set(i as u32);
        position += step;
    }
}

/// It looks like a loop over `0..=last`, but its counter rests in every other iteration.
#[inline(always)]
fn stalling(last: u32, mut waits: bool, mut each: impl FnMut(u32)) {
    let (mut i, mut iteration) = (0u32, 0u32);
    loop {
        each(iteration);
        iteration = iteration.wrapping_add(1);
        let is_done = i >= last;
        i = i.wrapping_add(u32::from(!(is_done | waits)));
        waits = !waits;
        if is_done | (i > last) {
            break;
        }
    }
}

#[dx_global]
fn stall(last: u32, out: &[DxCell<u32>]) {
    let (variable, constant, waits) = (&out[0], &out[1], last & 1 == 1);
    stalling(last, waits, |iteration| variable.set(iteration));
    stalling(1000, waits, |iteration| constant.set(iteration));
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![a_step_that_never_runs, a_step_under_a_further_condition];

    fn a_step_that_never_runs(queue: &Queue) -> Check {
        let (data, steps) = (queue.upload(&[10, 11, 12, 13])?, queue.upload(&[1; 100])?);
        let mut out = queue.zeros(2)?;
        queue.launch(Launch::new(1, 1), hop, (&data, &steps, 3, 0, &mut out))?;
        same(&queue.download(&out)?, [13, 0]);

        queue.launch(Launch::new(1, 1), hop, (&data, &steps, 5, 0, &mut out))?;
        source!("steps.rs").assert_at(&panic_of(queue), "data[position]");
        Ok(())
    }

    fn a_step_under_a_further_condition(queue: &Queue) -> Check {
        for last in [0, 1, 10, 11] {
            let mut out = queue.zeros(2)?;
            queue.launch(Launch::new(1, 1), stall, (last, &mut out))?;
            // Each step but perhaps the first comes after one iteration of rest.
            let waits = last & 1;
            same(&queue.download(&out)?, [last, 1000].map(|n| (2 * n + waits).saturating_sub(1)));
        }
        Ok(())
    }
}
