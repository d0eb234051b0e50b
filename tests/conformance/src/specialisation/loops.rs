//! Checks may be moved out of a loop, but a thread still panics where plain Rust would, with its
//! earlier stores made, and still meets the others at each barrier and warp collective.

use dx_std::prelude::*;

/// The greatest trip count. It is no multiple of 4, so an unrolled loop has a remainder.
const STEPS: usize = 19;
const BLOCK: usize = 64;

/// Each thread walks both slices from its own starts, and stores before and after each check.
#[dx_global(block = 64)]
fn walk(steps: usize, starts: &[[usize; 2]], a: &[u32], b: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let [in_a, in_b] = starts[i];
    for k in 0..steps {
        let first = a[in_a.wrapping_add(k)];
        out[i * STEPS + k].set(first);
        let second = b[in_b.wrapping_add(k)];
        out[i * STEPS + k].set(first ^ second >> 1);
    }
}

/// The loop has no stores, so its checks may be deferred.
#[dx_global(block = 64)]
fn gather_twice(steps: usize, columns: &[u32], links: &[u32], x: &[u32], out: &[DxCell<u32>]) {
    let (i, mut sum) = (dx_global_idx_x!(), 0u32);
    for k in 0..steps {
        let column = columns[i * steps + k];
        let link = links[column as usize];
        sum = sum.rotate_left(1) ^ x[link as usize];
    }
    out[i].set(sum);
}

/// In step `k`, a thread reads `x[start + k]` only if bit `k` of its `wanted` is set.
#[dx_global(block = 64)]
fn relay_by_barrier(steps: usize, plans: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    let (tile, t, i) = (dx_shared!([u32; 64]), dx_thread_idx_x!(), dx_global_idx_x!());
    let ([start, wanted], mut value) = (plans[i], i as u32);
    for k in 0..steps {
        if wanted >> k & 1 == 1 {
            value = value.wrapping_add(x[start as usize + k]);
        }
        tile[t].set(value);
        dx_syncthreads!();
        value = value.rotate_left(1) ^ tile[t ^ 33].get();
        dx_syncthreads!();
    }
    out[i].set(value);
}

/// As `relay_by_barrier`, within a warp.
#[dx_global(block = 64)]
fn relay_by_shuffle(steps: usize, plans: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let ([start, wanted], mut value) = (plans[i], i as u32);
    for k in 0..steps {
        if wanted >> k & 1 == 1 {
            value = value.wrapping_add(x[start as usize + k]);
        }
        value = value.rotate_left(1) ^ warp::shuffle_xor(warp::ALL, value, 1);
    }
    out[i].set(value);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        largest_index_is_the_last_element,
        panic_keeps_its_line_and_earlier_stores,
        first_failing_check_is_reported,
        panic_in_a_large_launch,
        gather_without_stores_keeps_its_line,
        gather_in_a_large_launch,
        unreached_bad_index_beside_a_barrier,
        unreached_bad_index_beside_a_shuffle,
    ];

    const SMALL: usize = 2 * BLOCK;
    /// A launch of this size is specialised in any program, and not only in the suite.
    const LARGE: usize = 1 << 15;
    /// The thread that is given bad indices.
    const CULPRIT: usize = BLOCK + 37;
    /// The length of the slices.
    const LEN: usize = 100;

    fn blocks_of(threads: usize) -> Launch {
        Launch::new(threads / BLOCK, BLOCK)
    }

    /// Asserts that the culprit panicked at the code `failed`, or else that no thread panicked.
    fn expect_panic(queue: &Queue, failed: Option<&str>) -> Check {
        let Some(code) = failed else { return Ok(queue.wait()?) };
        let panic = panic_of(queue);
        source!("loops.rs").assert_at(&panic, code);
        assert_eq!(panic.block.x * BLOCK + panic.thread.x, CULPRIT, "{panic}");
        Ok(())
    }

    /// The start of a walk that leaves its slice in this step.
    fn failing_in(step: usize) -> usize {
        LEN - step
    }

    /// All threads but the culprit stay in bounds, and some of them end at the last element.
    fn walk_with(queue: &Queue, threads: usize, steps: usize, culprit: [usize; 2]) -> Check {
        let all = inputs::random(2 * LEN + STEPS);
        let (buffer, a, b) = (queue.upload(&all)?, &all[..LEN], &all[LEN..2 * LEN]);
        let mut starts: Vec<_> = (0..threads).map(|i| [LEN - steps - i % 3, i % 50]).collect();
        starts[CULPRIT] = culprit;

        let (mut want, mut failed) = (vec![UNTOUCHED; threads * STEPS], None);
        let mut out = queue.upload(&want)?;
        for (row, &[in_a, in_b]) in want.chunks_mut(STEPS).zip(&starts) {
            for (k, slot) in row[..steps].iter_mut().enumerate() {
                let Some(&first) = a.get(in_a.wrapping_add(k)) else {
                    failed = Some("a[in_a.wrapping_add(k)]");
                    break;
                };
                *slot = first;
                let Some(&second) = b.get(in_b.wrapping_add(k)) else {
                    failed = Some("b[in_b.wrapping_add(k)]");
                    break;
                };
                *slot = first ^ second >> 1;
            }
        }

        let (a, b) = (buffer.view(..LEN)?, buffer.view(LEN..2 * LEN)?);
        queue.launch(blocks_of(threads), walk, (steps, &queue.upload(&starts)?, a, b, &mut out))?;
        expect_panic(queue, failed)?;
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn largest_index_is_the_last_element(queue: &Queue) -> Check {
        for steps in [1, 3, 4, 5, 15, 16, 17, STEPS] {
            walk_with(queue, SMALL, steps, [LEN - steps; 2])?;
        }
        // A loop that never runs checks nothing.
        walk_with(queue, SMALL, 0, [usize::MAX, LEN])
    }

    fn panic_keeps_its_line_and_earlier_stores(queue: &Queue) -> Check {
        let starts = [0, 1, 9, 16, STEPS - 1].map(failing_in);
        // These are in bounds in 32 bits, or in the last step.
        for start in starts.into_iter().chain([1 << 32, usize::MAX - 3]) {
            walk_with(queue, SMALL, STEPS, [start, 0])?;
            walk_with(queue, SMALL, STEPS, [0, start])?;
        }
        Ok(())
    }

    fn first_failing_check_is_reported(queue: &Queue) -> Check {
        let steps = [[0, 0], [1, 0], [9, 9], [9, 10], [10, 9], [STEPS - 1, 2], [STEPS - 1; 2]];
        steps.into_iter().try_for_each(|at| walk_with(queue, SMALL, STEPS, at.map(failing_in)))
    }

    fn panic_in_a_large_launch(queue: &Queue) -> Check {
        let steps = [[STEPS; 2], [0, STEPS], [10, 9], [STEPS, STEPS - 1]];
        steps.into_iter().try_for_each(|at| walk_with(queue, LARGE, STEPS, at.map(failing_in)))
    }

    /// Columns that fail the check of `links`, narrowly or by far, and that of `x`.
    const PAST_LINKS: u32 = LEN as u32;
    const FAR_PAST_LINKS: u32 = u32::MAX;
    const PAST_X: u32 = 0;

    /// Each of the `faults` is a step of the culprit, and the column that it finds in that step.
    fn gather_with(queue: &Queue, threads: usize, faults: &[(usize, u32)]) -> Check {
        let (x, len) = (inputs::random(LEN), LEN as u32);
        let links: Vec<u32> = (0..len).map(|column| len - column).collect();
        let mut columns: Vec<u32> =
            inputs::random(threads * STEPS).into_iter().map(|word| 1 + word % (len - 1)).collect();
        for &(step, column) in faults {
            columns[CULPRIT * STEPS + step] = column;
        }
        let sum = |row: &[u32]| -> Result<u32, &'static str> {
            row.iter().try_fold(0u32, |sum, &column| {
                let link = *links.get(column as usize).ok_or("links[column as usize]")?;
                Ok(sum.rotate_left(1) ^ *x.get(link as usize).ok_or("x[link as usize]")?)
            })
        };
        let want: Vec<_> = columns.chunks(STEPS).map(sum).collect();

        let mut out = queue.upload(&vec![UNTOUCHED; threads])?;
        let (columns, links) = (queue.upload(&columns)?, queue.upload(&links)?);
        let arguments = (STEPS, &columns, &links, &queue.upload(&x)?, &mut out);
        queue.launch(blocks_of(threads), gather_twice, arguments)?;
        expect_panic(queue, want[CULPRIT].err())?;
        same(&queue.download(&out)?, want.into_iter().map(|sum| sum.unwrap_or(UNTOUCHED)));
        Ok(())
    }

    fn gather_without_stores_keeps_its_line(queue: &Queue) -> Check {
        gather_with(queue, SMALL, &[])?;
        for step in [0, 9, STEPS - 1] {
            for column in [PAST_LINKS, FAR_PAST_LINKS, PAST_X] {
                gather_with(queue, SMALL, &[(step, column)])?;
            }
        }
        // The earlier step decides, whichever check comes first in the source.
        gather_with(queue, SMALL, &[(9, PAST_X), (10, PAST_LINKS)])?;
        gather_with(queue, SMALL, &[(9, PAST_LINKS), (10, PAST_X)])
    }

    fn gather_in_a_large_launch(queue: &Queue) -> Check {
        gather_with(queue, LARGE, &[])?;
        gather_with(queue, LARGE, &[(STEPS - 1, FAR_PAST_LINKS)])?;
        gather_with(queue, LARGE, &[(9, PAST_X), (10, PAST_LINKS)])
    }

    /// Plans in which every `period`th thread would leave the slice, but skips those reads. A guard
    /// ahead of the loop would thus send the threads of a warp to different copies of it.
    fn plans(threads: usize, period: usize) -> Vec<[u32; 2]> {
        let plan = |(i, random): (usize, u32)| {
            if i % period != period - 1 {
                return [(LEN - STEPS - i % 3) as u32, random];
            }
            match i / period % STEPS {
                0 => [u32::MAX, 0],
                step => [failing_in(step) as u32, random & ((1 << step) - 1)],
            }
        };
        inputs::random(threads).into_iter().enumerate().map(plan).collect()
    }

    /// The results of a relay in which thread `i` exchanges values with thread `i ^ partner`.
    fn relayed(plans: &[[u32; 2]], x: &[u32], partner: usize) -> Vec<u32> {
        let mut values: Vec<u32> = (0..plans.len() as u32).collect();
        for k in 0..STEPS {
            for (value, &[start, wanted]) in values.iter_mut().zip(plans) {
                if wanted >> k & 1 == 1 {
                    *value = value.wrapping_add(x[start as usize + k]);
                }
            }
            let next = |i: usize| values[i].rotate_left(1) ^ values[i ^ partner];
            values = (0..plans.len()).map(next).collect();
        }
        values
    }

    /// The threads of a launch, and the `period` of its plans.
    const RELAYS: [[usize; 2]; 4] = [[SMALL, 1], [SMALL, 3], [SMALL, CULPRIT], [LARGE, 45]];

    fn unreached_bad_index_beside_a_barrier(queue: &Queue) -> Check {
        for [threads, period] in RELAYS {
            let (plans, x) = (plans(threads, period), inputs::random(LEN));
            let mut out = queue.upload(&vec![UNTOUCHED; threads])?;
            let arguments = (STEPS, &queue.upload(&plans)?, &queue.upload(&x)?, &mut out);
            queue.launch(blocks_of(threads), relay_by_barrier, arguments)?;
            same(&queue.download(&out)?, relayed(&plans, &x, 33));
        }
        Ok(())
    }

    fn unreached_bad_index_beside_a_shuffle(queue: &Queue) -> Check {
        for [threads, period] in RELAYS {
            let (plans, x) = (plans(threads, period), inputs::random(LEN));
            let mut out = queue.upload(&vec![UNTOUCHED; threads])?;
            let arguments = (STEPS, &queue.upload(&plans)?, &queue.upload(&x)?, &mut out);
            queue.launch(blocks_of(threads), relay_by_shuffle, arguments)?;
            same(&queue.download(&out)?, relayed(&plans, &x, 1));
        }
        Ok(())
    }
}
