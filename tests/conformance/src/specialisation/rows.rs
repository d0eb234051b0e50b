//! Loops over gathered rows, and over a lane's share of a range or a slice.

use dx_std::prelude::*;

const BLOCK: usize = 64;

/// Each warp sums the rows of its `count` ids, and stores every partial sum.
#[dx_global(block = 64)]
fn sum_rows(width: usize, count: usize, ids: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    let (bag, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    for column in (lane..width).step_by(32) {
        let mut sum = 0u32;
        #[allow(clippy::needless_range_loop, reason = "the index is under test")]
        for k in bag * count..(bag + 1) * count {
            sum = sum.rotate_left(1) ^ table[ids[k] as usize * width + column];
            out[bag * width + column].set(sum);
        }
    }
}

/// Each thread writes one column of the rows of its `count` ids.
#[dx_global(block = 64)]
fn scatter_rows(width: usize, count: usize, ids: &[u32], rows: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let (first, column) = (i / width * count, i % width);
    if first < ids.len() {
        #[allow(clippy::needless_range_loop, reason = "the index is under test")]
        for k in first..first + count {
            rows[ids[k] as usize * width + column].set((k * width + column) as u32);
        }
    }
}

/// Passes `visit` the indices of thread `i`'s share of `lo..hi`, in the form that its warp picks.
#[inline(always)]
fn share<E>(
    i: usize,
    [lo, hi]: [u32; 2],
    step: usize,
    keys: &[u32],
    mut visit: impl FnMut(usize) -> Result<(), E>,
) -> Result<(), E> {
    let (lane, keys) = (i % 32, &keys[..keys.len().min(hi as usize)]);
    match i / 32 % 4 {
        0 => {
            for index in (lo as usize + lane..hi as usize).step_by(32) {
                visit(index)?;
            }
        }
        1 => {
            let (base, len) = (lo as i32 as usize, hi.wrapping_sub(lo) as i32 as usize);
            for index in (base.wrapping_add(lane)..base.wrapping_add(len)).step_by(step) {
                visit(index)?;
            }
        }
        2 => {
            for (index, _) in keys.iter().enumerate().skip(lane).step_by(step) {
                visit(index)?;
            }
        }
        _ => {
            for (&key, offset) in keys.iter().skip(lane).step_by(32).zip(0..) {
                visit(key as usize + offset)?;
            }
        }
    }
    Ok(())
}

#[dx_global(block = 64)]
fn hash_share(step: usize, ends: &[[u32; 2]], keys: &[u32], x: &[u32], out: &[DxCell<u32>]) {
    let (i, mut hash) = (dx_global_idx_x!(), 1u32);
    let Ok(()) = share(i, ends[i / 128], step, keys, |index| {
        hash = hash.rotate_left(5) ^ x[index];
        out[i].set(hash);
        Ok::<_, core::convert::Infallible>(())
    });
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::{expect_misses, read};

    cases![gathered_rows, scattered_rows, shares_of_ranges_and_slices];

    /// A launch of this size is specialised in any program, and not only in the suite.
    const LARGE: usize = 1 << 15;
    /// The ids of a bag.
    const COUNT: usize = 5;
    /// The whole rows of a gathered table.
    const ROWS: usize = 7;

    /// Each fault is a position in the second bag, and the id there. The ids are the partial row,
    /// the row after it, and those that overflow 32 bits when multiplied by `width`.
    fn faults(rows: usize, width: usize) -> impl Iterator<Item = Option<(usize, u32)>> {
        let wraps = (1u64 << 32).div_ceil(width.max(2) as u64) as u32;
        let ids = [rows as u32, rows as u32 + 1, wraps, 1 << 31, u32::MAX];
        let at = |id| [0, COUNT / 2, COUNT - 1].map(|k| Some((COUNT + k, id)));
        [None].into_iter().chain(ids.into_iter().flat_map(at))
    }

    /// The table ends `partial` elements into a row.
    fn sum_with(
        queue: &Queue,
        threads: usize,
        [width, partial]: [usize; 2],
        fault: Option<(usize, u32)>,
    ) -> Check {
        let all = inputs::random((ROWS + 2) * width + 1);
        let (buffer, table) = (queue.upload(&all)?, &all[..ROWS * width + partial]);
        let mut ids = Vec::from_iter((0..threads / 32 * COUNT).map(|k| (k * 3 % ROWS) as u32));
        if let Some((k, id)) = fault {
            ids[k] = id;
        }
        let mut want = vec![UNTOUCHED; threads / 32 * width + 1];
        let mut out = queue.upload(&want)?;
        let arguments = (width, COUNT, &queue.upload(&ids)?, buffer.view(..table.len())?, &mut out);
        queue.launch(Launch::new(threads / BLOCK, BLOCK), sum_rows, arguments)?;
        let thread = |i: usize| {
            for column in (i % 32..width).step_by(32) {
                let mut sum = 0u32;
                for &id in &ids[i / 32 * COUNT..][..COUNT] {
                    let index = id as usize * width + column;
                    sum = sum.rotate_left(1) ^ read(table, index, "table[ids[k]")?;
                    want[i / 32 * width + column] = sum;
                }
            }
            Ok(())
        };
        expect_misses(queue, source!("rows.rs"), BLOCK, (0..threads).map(thread))?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn gathered_rows(queue: &Queue) -> Check {
        for shape in [[0, 0], [1, 0], [32, 0], [33, 32], [70, 1], [70, 40]] {
            faults(ROWS, shape[0]).try_for_each(|fault| sum_with(queue, 128, shape, fault))?;
        }
        sum_with(queue, LARGE, [40, 39], None)?;
        sum_with(queue, LARGE, [40, 39], Some((COUNT + 2, ROWS as u32)))
    }

    fn scatter_with(
        queue: &Queue,
        bags: usize,
        [width, partial]: [usize; 2],
        fault: Option<(usize, u32)>,
    ) -> Check {
        let mut ids = Vec::from_iter((0..(bags * COUNT) as u32).rev());
        if let Some((k, id)) = fault {
            ids[k] = id;
        }
        let (len, blocks) = (ids.len() * width + partial, (bags * width).div_ceil(BLOCK));
        let mut want = vec![UNTOUCHED; len + 2 * width];
        let mut out = queue.upload(&want)?;
        let arguments = (width, COUNT, &queue.upload(&ids)?, out.view_mut(..len)?);
        queue.launch(Launch::new(blocks, BLOCK), scatter_rows, arguments)?;
        let thread = |i: usize| {
            for (k, &id) in ids.iter().enumerate().skip(i / width * COUNT).take(COUNT) {
                let index = id as usize * width + i % width;
                read(&want[..len], index, "rows[ids[k]")?;
                want[index] = (k * width + i % width) as u32;
            }
            Ok(())
        };
        expect_misses(queue, source!("rows.rs"), BLOCK, (0..blocks * BLOCK).map(thread))?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn scattered_rows(queue: &Queue) -> Check {
        for shape in [[1, 0], [8, 0], [33, 1], [33, 32]] {
            let mut faults = faults(3 * COUNT, shape[0]);
            faults.try_for_each(|fault| scatter_with(queue, 3, shape, fault))?;
        }
        scatter_with(queue, 1000, [33, 20], None)?;
        scatter_with(queue, 1000, [33, 20], Some((COUNT + 2, 1000 * COUNT as u32)))?;

        let (ids, mut out) = (queue.upload(&[0])?, queue.upload(&[UNTOUCHED])?);
        queue.launch(Launch::new(1, BLOCK), scatter_rows, (0, 1, &ids, &mut out))?;
        let panic = panic_of(queue);
        source!("rows.rs").assert_at(&panic, "i / width * count");
        assert_eq!(panic.message.as_deref(), Some("attempt to divide by zero"));
        same(&queue.download(&out)?, [UNTOUCHED]);
        Ok(())
    }

    /// The second 128 threads share the range `odd`, and all others stay within `x`.
    fn share_with(queue: &Queue, threads: usize, step: usize, odd: [u32; 2]) -> Check {
        let (all, keys) = (inputs::random(200), Vec::from_iter(0..150));
        let (buffer, x) = (queue.upload(&all)?, &all[..100]);
        let mut ends = vec![[3, 97]; threads / 128];
        ends[1] = odd;
        let mut want = vec![UNTOUCHED; threads];
        let mut out = queue.upload(&want)?;
        let arguments =
            (step, &queue.upload(&ends)?, &queue.upload(&keys)?, buffer.view(..100)?, &mut out);
        queue.launch(Launch::new(threads / BLOCK, BLOCK), hash_share, arguments)?;
        let thread = |i: usize| {
            let mut hash = 1u32;
            share(i, ends[i / 128], step, &keys, |index| {
                hash = hash.rotate_left(5) ^ read(x, index, "x[index]")?;
                want[i] = hash;
                Ok(())
            })
        };
        expect_misses(queue, source!("rows.rs"), BLOCK, (0..threads).map(thread))?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn shares_of_ranges_and_slices(queue: &Queue) -> Check {
        const MAX: u32 = u32::MAX;
        let short = [[0, 0], [0, 1], [9, 5], [0, 33], [68, 100], [0, 101], [0, 150], [100, 101]];
        let wrapping =
            [[MAX - 5, 40], [MAX - 40, MAX], [MAX, 0], [5, MAX], [MAX / 2, MAX / 2 + 40]];
        for odd in short.into_iter().chain(wrapping) {
            for step in [1, 7, 32, 1 << 32, usize::MAX] {
                share_with(queue, 256, step, odd)?;
            }
        }
        share_with(queue, LARGE, 32, [0, 97])?;
        share_with(queue, LARGE, 32, [0, 101])
    }
}
