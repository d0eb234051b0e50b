//! Checks that run only under a condition, or whose index a condition or a shift limits.

#![allow(clippy::needless_range_loop, reason = "the indices are under test")]
#![allow(clippy::neg_cmp_op_on_partial_ord, reason = "a NaN's way through a test is under test")]

use dx_std::prelude::*;

use super::model::Side;

/// The greatest trip count. It is no multiple of 4, so an unrolled loop has a remainder.
const STEPS: usize = 11;

/// Thread `i` follows column `i` of `links`, in which a negative link is padding.
#[dx_device]
fn masked_forms(side: Side, i: usize, form: u32, links: &[i32], x: &[u32], out: &[DxCell<u32>]) {
    let (links, x, mut sum) = (side.slice(links), side.slice(x), 0u32);
    let column = (i..links.len()).step_by(128);
    match form {
        0 => {
            for k in column {
                if links[k] >= 0 {
                    sum = sum.rotate_left(1) ^ x[links[k] as usize];
                }
            }
        }
        // Each arm has a check of its own, and one lets some negative links through.
        1 => {
            for k in column {
                if links[k] < -8 {
                    sum ^= x[!links[k] as usize % 64];
                } else if links[k] != -1 {
                    sum = sum.wrapping_add(x[links[k] as usize]);
                }
                out[0].set(sum);
            }
        }
        // The second condition depends on the first gather, so it cannot be decided early.
        _ => {
            for k in column {
                if links[k] >= 0 && x[links[k] as usize] % 2 == 0 {
                    sum ^= x[links[k] as usize + 1];
                }
            }
        }
    }
    out[0].set(sum);
}

#[dx_global(block = 64)]
fn masked(form: u32, links: &[i32], x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    masked_forms(Side::Device, i, form, links, x, &out[i..=i]);
}

#[dx_device]
fn tested_forms(side: Side, form: u32, limit: f32, at: &[f32], x: &[u32], out: &[DxCell<u32>]) {
    let x = side.slice(x);
    let add = |value: u32| out[0].set(out[0].get().rotate_left(1) ^ value);
    match form {
        0 => at.iter().filter(|&&at| at < limit).for_each(|&at| add(x[at as usize])),
        1 => at.iter().filter(|&&at| limit >= at).for_each(|&at| add(x[at as usize])),
        2 => at.iter().filter(|&&at| !(at >= limit)).for_each(|&at| add(x[at.floor() as usize])),
        3 => at.iter().filter(|&&at| !(at > limit)).for_each(|&at| add(x[at as usize])),
        // This is a lower limit, which bounds nothing.
        _ => at.iter().filter(|&&at| !(at < limit)).for_each(|&at| add(x[at as usize])),
    }
}

#[dx_global(block = 64)]
fn tested(form: u32, limit: f32, steps: usize, at: &[f32], x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    tested_forms(Side::Device, form, limit, &at[i * steps..][..steps], x, &out[i..=i]);
}

#[dx_device]
fn shifted_sum(side: Side, [first, end, bits]: [usize; 3], x: &[u32], out: &[DxCell<u32>]) {
    let x = side.slice(x);
    for k in first..end {
        out[0].set(out[0].get().rotate_left(1) ^ x[k >> bits]);
    }
}

#[dx_global(block = 64)]
fn shifted(plans: &[[usize; 3]], x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    shifted_sum(Side::Device, plans[i], x, &out[i..=i]);
}

/// Reads each cell of a ring and the one after it. A long loop also wraps one cell too
/// soon, which leaves the last cell's neighbour outside the ring.
#[dx_device]
fn ring_sum(side: Side, i: usize, [width, size]: [usize; 2], x: &[u32], out: &[DxCell<u32>]) {
    let x = side.slice(x);
    for k in i..i + size {
        let cell = k % width;
        let next = if cell == width - 1 { 0 } else { cell + 1 };
        let beyond = if cell == width.wrapping_sub(2) { 0 } else { cell + 1 };
        out[0].set(out[0].get().rotate_left(1) ^ x[next]);
        if size > STEPS {
            out[0].set(out[0].get() ^ x[beyond]);
        }
    }
}

#[dx_global(block = 64)]
fn ring(sizes: [usize; 2], x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    ring_sum(Side::Device, i, sizes, x, &out[i..=i]);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::model::{Model, THREADS, launch};

    cases![masked_gathers, tested_floats, variable_shifts, periodic_edges];

    /// The length of `x`. It is a view of a longer buffer, so a stray load finds a number.
    const LEN: usize = 40;

    fn masked_gathers(queue: &Queue) -> Check {
        let (mut rng, x) = (inputs::rng(), inputs::random(2 * LEN));
        let buffer = queue.upload(&x)?;
        for (round, stray) in [0, LEN as i32 - 1, LEN as i32, -2, i32::MAX, i32::MIN]
            .repeat(4)
            .into_iter()
            .enumerate()
        {
            let link = |_| if rng.bool() { rng.i32(0..LEN as i32 - 1) } else { -1 };
            let mut links = Vec::from_iter((0..STEPS * THREADS - round).map(link));
            links[round * 57] = stray;
            for form in 0..3 {
                let mut out = queue.upload(&[7; THREADS])?;
                let arguments = (form, &queue.upload(&links)?, buffer.view(..LEN)?, &mut out);
                queue.launch(launch(), masked, arguments)?;
                let thread = |i, out: &[_]| {
                    masked_forms(Side::Host, i, form, &links, &x[..LEN], &out[i..=i])
                };
                let inputs = format!("form {form}, round {round}");
                Model::new(&[7; THREADS], thread).expect(queue, &out, &inputs)?;
            }
        }
        Ok(())
    }

    fn tested_floats(queue: &Queue) -> Check {
        let (mut rng, x, end) = (inputs::rng(), inputs::random(2 * LEN), LEN as f32);
        let near = [0.0, 0.5, 7.0, end - 1.0, end.next_down(), end, end.next_up(), end + 1.0];
        let far = [-1.0, 2_147_483_648.0, 4_294_967_296.0, f32::INFINITY, f32::NAN];
        let floats = [&near[..], &far].concat();
        let at = Vec::from_iter((0..STEPS * THREADS).map(|_| floats[rng.usize(..floats.len())]));
        let (positions, buffer) = (queue.upload(&at)?, queue.upload(&x)?);
        for (&limit, len) in floats.iter().flat_map(|limit| [(limit, LEN), (limit, 0)]) {
            for form in 0..5 {
                let mut out = queue.upload(&[7; THREADS])?;
                let arguments = (form, limit, STEPS, &positions, buffer.view(..len)?, &mut out);
                queue.launch(launch(), tested, arguments)?;
                let model = Model::new(&[7; THREADS], |i, out| {
                    tested_forms(
                        Side::Host,
                        form,
                        limit,
                        &at[i * STEPS..][..STEPS],
                        &x[..len],
                        &out[i..=i],
                    );
                });
                model.expect(queue, &out, &format!("form {form}, limit {limit}, length {len}"))?;
            }
        }
        Ok(())
    }

    fn variable_shifts(queue: &Queue) -> Check {
        let x = inputs::random(2 * LEN);
        let buffer = queue.upload(&x)?;
        for bits in [0, 1, 5, 25, 26, 30, 31, 32, 33, 37, 58] {
            // The last thread's last index is the last element, or the one after it.
            for excess in [0, 1] {
                let plan = |i| {
                    let end = if i == THREADS - 1 { (LEN << bits) + excess } else { LEN - i % 8 };
                    [end - STEPS, end, bits]
                };
                let plans = Vec::from_iter((0..THREADS).map(plan));
                let mut out = queue.upload(&[7; THREADS])?;
                queue.launch(
                    launch(),
                    shifted,
                    (&queue.upload(&plans)?, buffer.view(..LEN)?, &mut out),
                )?;
                let thread =
                    |i: usize, out: &[_]| shifted_sum(Side::Host, plans[i], &x[..LEN], &out[i..=i]);
                Model::new(&[7; THREADS], thread).expect(queue, &out, &format!("{bits} bits"))?;
            }
        }
        Ok(())
    }

    fn periodic_edges(queue: &Queue) -> Check {
        let x = inputs::random(2 * LEN);
        let buffer = queue.upload(&x)?;
        for width in [1, 2, LEN - 1, LEN, LEN + 1, 1 << 31, (1 << 32) + LEN, usize::MAX] {
            for sizes in [[width, STEPS], [width, STEPS + 1]] {
                let mut out = queue.upload(&[7; THREADS])?;
                queue.launch(launch(), ring, (sizes, buffer.view(..LEN)?, &mut out))?;
                let thread = |i, out: &[_]| ring_sum(Side::Host, i, sizes, &x[..LEN], &out[i..=i]);
                Model::new(&[7; THREADS], thread).expect(queue, &out, &format!("{sizes:?}"))?;
            }
        }
        Ok(())
    }
}
