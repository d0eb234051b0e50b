//! Counters whose steps differ from one iteration to the next, never happen, or are an iterator's.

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

/// It looks like a loop over `0..=last`, but its counter advances only in every other iteration.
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

/// Hashes what `read` gives for indices that come from `step_by`, `skip` or `%`, as `i` chooses.
#[inline(always)]
fn strided(i: usize, [end, step]: [usize; 2], keys: &[u32], read: impl Fn(usize) -> u32) -> u32 {
    let mix = |hash: u32, index: usize| hash.rotate_left(5) ^ read(index);
    let mut hash = 1;
    match i % 5 {
        0 => hash = (i / 5..end).step_by(step).fold(hash, mix),
        1 => {
            for index in (i / 5..end).step_by(4) {
                hash = mix(hash, index);
            }
        }
        2 => {
            for (index, key) in keys[..end].iter().enumerate().skip(i / 5) {
                hash = mix(hash ^ key, index);
            }
        }
        3 => {
            for &key in keys[..end].iter().skip(i / 5).step_by(3) {
                hash = mix(hash, key as usize);
            }
        }
        _ => hash = (0..step).fold(hash, |hash, k| mix(hash, (i + k) % (end + 1))),
    }
    hash
}

#[dx_global]
fn stride(end: usize, step: usize, keys: &[u32], table: &[u32], out: Split<u32>) {
    for (i, out) in out {
        *out = strided(i, [end, step], keys, |index| table[index]);
    }
}

#[dx_host]
mod check {
    use std::cell::Cell;

    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::expect;

    cases![a_step_that_never_runs, a_step_under_a_further_condition, steps_of_iterators];

    /// The table has 20 elements, so some threads end just inside it and others just outside.
    fn steps_of_iterators(queue: &Queue) -> Check {
        let (keys, table) = (Vec::from_iter(0..30), inputs::random(20));
        let (keys_on_device, table_on_device) = (queue.upload(&keys)?, queue.upload(&table)?);
        for (end, step) in [(0, 1), (1, 2), (19, 1), (20, 3), (21, 1), (21, 5), (22, 7), (30, 40)] {
            let mut out = queue.upload(&[UNTOUCHED; 128])?;
            let arguments = (end, step, &keys_on_device, &table_on_device, &mut out);
            queue.launch(Launch::new(1, 128), stride, arguments)?;
            let want = (0..128).map(|i| {
                let is_inside = Cell::new(true);
                let read = |index: usize| {
                    is_inside.set(is_inside.get() && index < table.len());
                    table.get(index).copied().unwrap_or(0)
                };
                let hash = strided(i, [end, step], &keys, read);
                is_inside.get().then_some(hash)
            });
            expect(queue, &out, UNTOUCHED, want)?;
        }
        Ok(())
    }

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
