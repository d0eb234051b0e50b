//! Threads that would choose different copies of a loop still meet at its barriers and collectives,
//! and a specialisation for a launch or a window at the origin serves no other.

use dx_std::prelude::*;

const BLOCK: usize = 64;
const STEPS: usize = 7;

/// In step `k`, a thread reads from its own start only if bit `k` of its `wanted` is set.
#[inline(always)]
fn relay(
    steps: usize,
    plans: &[[u32; 2]],
    x: &[u32],
    out: &[DxCell<u32>],
    exchange: impl Fn(u32) -> u32,
) {
    let i = dx_global_idx_x!();
    let ([start, wanted], mut value) = (plans[i], i as u32);
    for k in 0..steps {
        if wanted >> k & 1 == 1 {
            value ^= x[start as usize + k];
        }
        value = value.rotate_left(1) ^ exchange(value);
        out[i].set(value);
    }
}

#[dx_global(block = 64)]
fn relay_in_block(steps: usize, plans: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    relay(steps, plans, x, out, |value| block::reduce(value, u32::wrapping_add));
}

#[dx_global(block = 64)]
fn relay_in_warp(steps: usize, plans: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    relay(steps, plans, x, out, |value| warp::reduce(warp::ALL, value, u32::wrapping_add));
}

#[dx_global(block = 64)]
fn relay_in_pairs(steps: usize, plans: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(0);
    relay(steps, plans, x, out, |value| {
        tile[t].set(value);
        dx_syncthreads!();
        let other = tile[t ^ 33].get();
        dx_syncthreads!();
        other
    });
}

/// Under an offset that is no multiple of 32, the lanes of a warp have two rows between them.
#[dx_global(block = 64)]
fn sum_warp_rows(ends: &[u32], cells: &[u32], out: Split<u32>) {
    let (row, mut total) = (dx_global_idx_x!() / 32, 0u32);
    if row + 1 < ends.len() {
        let first = ends[row] as usize + dx_global_idx_x!() % 32;
        for k in (first..ends[row + 1] as usize).step_by(32) {
            total = total.wrapping_add(cells[k]);
        }
    }
    total = warp::reduce(warp::ALL, total, u32::wrapping_add);
    for (_, out) in out {
        *out = total ^ row as u32;
    }
}

#[dx_global]
fn copy_window(from: &[u32], image: Split2<u32>) {
    let width = image.width();
    for ((x, y), pixel) in image {
        *pixel = from[y * width + x] ^ (x << 16 | y) as u32;
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::{expect, expect_misses, read};

    cases![
        block_reduction_beside_bad_indices,
        warp_reduction_beside_bad_indices,
        barrier_beside_bad_indices,
        warp_rows_with_and_without_an_offset,
        windows_at_and_off_the_origin,
    ];

    /// A launch of this size is specialised in any program, and not only in the suite.
    const LARGE: usize = 1 << 15;
    const LEN: u32 = 100;

    #[derive(Clone, Copy)]
    enum Exchange {
        Block,
        Warp,
        Pairs,
    }

    /// Of the second block, every `period`th thread has the plan `odd`.
    fn relay_with(
        queue: &Queue,
        exchange: Exchange,
        [threads, period]: [usize; 2],
        odd: [u32; 2],
    ) -> Check {
        let x = inputs::random(LEN as usize);
        let plan = |i: usize| match i / BLOCK == 1 && i.is_multiple_of(period) {
            true => odd,
            false => [LEN - (STEPS + i % 3) as u32, !(i as u32 & 4)],
        };
        let plans = Vec::from_iter((0..threads).map(plan));
        let mut want = vec![UNTOUCHED; threads];
        let mut out = queue.upload(&want)?;
        let launch = Launch::new(threads / BLOCK, BLOCK);
        let arguments = (STEPS, &queue.upload(&plans)?, &queue.upload(&x)?, &mut out);
        match exchange {
            Exchange::Block => queue.launch(launch, relay_in_block, arguments)?,
            Exchange::Warp => queue.launch(launch, relay_in_warp, arguments)?,
            Exchange::Pairs => queue.launch(launch, relay_in_pairs, arguments)?,
        };

        let (mut values, mut tiles) = (Vec::from_iter(0..threads as u32), vec![0; threads]);
        let mut outcomes = vec![Ok(()); threads];
        for k in 0..STEPS {
            for (i, &[start, wanted]) in plans.iter().enumerate() {
                if outcomes[i].is_ok() && wanted >> k & 1 == 1 {
                    let word = read(&x, start as usize + k, "x[start as usize + k]");
                    outcomes[i] = word.map(|word| values[i] ^= word);
                }
            }
            // A thread that has panicked takes no part, and leaves its element of the tile.
            let is_live = |i: &usize| outcomes[*i].is_ok();
            (0..threads).filter(is_live).for_each(|i| tiles[i] = values[i]);
            let group = if matches!(exchange, Exchange::Warp) { 32 } else { BLOCK };
            let mut sums = vec![0u32; threads / group];
            for i in (0..threads).filter(is_live) {
                sums[i / group] = sums[i / group].wrapping_add(values[i]);
            }
            for i in (0..threads).filter(is_live) {
                let other = match exchange {
                    Exchange::Pairs => tiles[i ^ 33],
                    _ => sums[i / group],
                };
                values[i] = values[i].rotate_left(1) ^ other;
                want[i] = values[i];
            }
        }
        expect_misses(queue, source!("collectives.rs"), BLOCK, outcomes)?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn relays(queue: &Queue, exchange: Exchange) -> Check {
        let unreached = [[1 << 31, 0], [(1 << 31) - 3, 0], [u32::MAX, 0], [LEN - 3, 0b111]];
        // These fail in the first, a middle or the last step.
        let failing = [[LEN, !0], [LEN - 3, !0], [LEN + 1 - STEPS as u32, !0], [1 << 31, 0b1000]];
        for odd in unreached.into_iter().chain(failing) {
            for period in [1, 3, 32, 101] {
                relay_with(queue, exchange, [2 * BLOCK, period], odd)?;
            }
        }
        relay_with(queue, exchange, [LARGE, 45], [1 << 31, 0])?;
        relay_with(queue, exchange, [LARGE, 45], [LEN - 3, !0])
    }

    fn block_reduction_beside_bad_indices(queue: &Queue) -> Check {
        relays(queue, Exchange::Block)
    }

    fn warp_reduction_beside_bad_indices(queue: &Queue) -> Check {
        relays(queue, Exchange::Warp)
    }

    fn barrier_beside_bad_indices(queue: &Queue) -> Check {
        relays(queue, Exchange::Pairs)
    }

    /// The last row lacks `missing` cells.
    fn warp_rows_with(queue: &Queue, threads: usize, offset: usize, missing: usize) -> Check {
        let ends = Vec::from_iter((0..=threads as u32 / 32).map(|row| row * 40 + row * row % 37));
        let all = inputs::random(ends[ends.len() - 1] as usize);
        let (buffer, cells) = (queue.upload(&all)?, &all[..all.len() - missing]);
        let mut out = queue.upload(&vec![UNTOUCHED; threads])?;
        let mut launch = Launch::new(threads / BLOCK, BLOCK);
        if offset != 0 {
            launch = launch.offset(offset, 0, 0);
        }
        let arguments = (&queue.upload(&ends)?, buffer.view(..cells.len())?, &mut out);
        queue.launch(launch, sum_warp_rows, arguments)?;
        let total = |i: usize| {
            let Some(&[lo, hi]) = ends.get(i / 32..i / 32 + 2) else { return Ok(0) };
            let mut share = (lo as usize + i % 32..hi as usize).step_by(32);
            share.try_fold(0u32, |total, k| Ok(total.wrapping_add(read(cells, k, "cells[k]")?)))
        };
        let totals = Vec::from_iter((offset..offset + threads).map(total));
        let outcomes = totals.iter().map(|total| total.map(drop));
        expect_misses(queue, source!("collectives.rs"), BLOCK, outcomes)?;
        let sum =
            |warp: &[Result<u32, _>]| warp.iter().flatten().fold(0, |a, &b| b.wrapping_add(a));
        let sums = Vec::from_iter(totals.chunks(32).map(sum));
        let want =
            |i: usize| totals[i].map_or(UNTOUCHED, |_| sums[i / 32] ^ ((offset + i) / 32) as u32);
        same(&queue.download(&out)?, (0..threads).map(want));
        Ok(())
    }

    fn warp_rows_with_and_without_an_offset(queue: &Queue) -> Check {
        for offset in [0, 5, 32, 63, (1 << 32) - 7, 0] {
            warp_rows_with(queue, 256, offset, 0)?;
            warp_rows_with(queue, 256, offset, 1)?;
        }
        let large = [[0, 0], [5, 0], [0, 1], [5, 1]];
        large
            .into_iter()
            .try_for_each(|[offset, missing]| warp_rows_with(queue, LARGE, offset, missing))
    }

    /// Windows of one size get the same launch, so only their origins tell them apart.
    fn windows_at_and_off_the_origin(queue: &Queue) -> Check {
        for [columns, rows] in [[32, 8], [256, 128]] {
            let [width, height] = [columns + 5, rows + 3];
            let all = inputs::random(width * height);
            let buffer = queue.upload(&all)?;
            for [left, top] in [[0, 0], [5, 0], [0, 3], [1, 2], [0, 0]] {
                let (xs, ys) = (left..left + columns, top..top + rows);
                let needed = |xs_end, ys_end| (ys_end - 1) * width + xs_end;
                for len in
                    [needed(xs.end, ys.end), needed(xs.end, ys.end) - 1, needed(columns, rows)]
                {
                    let mut out = queue.upload(&vec![UNTOUCHED; width * height])?;
                    let window = out.rows_mut(width).window(xs.clone(), ys.clone());
                    let launch = Launch::cover((columns, rows));
                    queue.launch(launch, copy_window, (buffer.view(..len)?, window))?;
                    let want = |i: usize| match (i % width, i / width) {
                        (x, y) if !xs.contains(&x) || !ys.contains(&y) => Some(UNTOUCHED),
                        (x, y) => Some(all[..len].get(i)? ^ (x << 16 | y) as u32),
                    };
                    expect(queue, &out, UNTOUCHED, (0..width * height).map(want))?;
                }
            }
        }
        Ok(())
    }
}
