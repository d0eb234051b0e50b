//! Grids of many small blocks, which a CPU runs several at a time.

use dx_std::prelude::*;

// The roles that `plan` can give a thread, in the order of how far into the kernel it gets.
#[dx_host]
const COUNT: u32 = 0;
const PANIC_EARLY: u32 = 1;
const SHARE: u32 = 2;
const WAIT: u32 = 3;
const PANIC_LATE: u32 = 4;

/// Counts each pixel's visits. A thread that reaches the barrier also records its warp's ballot,
/// and the sum of what its block wrote to shared memory.
#[dx_global]
fn follow_plan(plan: &[u32], out: Split2<[u32; 3]>) {
    let (width, size, thread) = (out.width(), dx_block_dim!(), dx_thread_idx!());
    let Some(((x, y), out)) = out.into_iter().next() else { return };
    let role = plan[y * width + x];
    out[0] += 1;
    assert!(role != PANIC_EARLY);
    if role < SHARE {
        return;
    }
    let tile = dx_shared!([u32; 64]);
    tile[thread.y * size.x + thread.x].set((y * width + x) as u32);
    if role < WAIT {
        return;
    }
    out[1] = warp::ballot(warp::ALL, true);
    dx_syncthreads!();
    assert!(role != PANIC_LATE);
    let corner = (y - thread.y) * width + x - thread.x;
    for other in 0..size.x * size.y {
        if plan[corner + other / size.x * width + other % size.x] >= SHARE {
            out[2] += tile[other].get();
        }
    }
}

/// Adds the pixels up to two away along each axis, with a different test for each border.
#[dx_global]
fn cross(old: &[u32], new: Split2<u32>) {
    let (width, height) = (new.width(), new.height());
    for ((x, y), new) in new {
        let i = y * width + x;
        for gap in 1..3 {
            *new += if x >= gap { old[i - gap] } else { 0 };
            *new += if x + gap < width { old[i + gap] } else { 0 };
            *new += old[y.saturating_sub(gap) * width + x];
            *new += old[(y + gap).min(height - 1) * width + x];
        }
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![few_threads_wait_or_panic, most_threads_wait_or_panic, one_thread_panics, stencil_rims];

    const GRID: (usize, usize) = (400, 6);

    fn run(queue: &Queue, mut role: impl FnMut(usize) -> u32) -> Check {
        for (columns, rows) in [(5, 7), (35, 1)] {
            let width = GRID.0 * columns;
            let plan: Vec<u32> = (0..width * GRID.1 * rows).map(&mut role).collect();
            let pixel = |(bx, by): (usize, usize), thread: usize| {
                (by * rows + thread / columns) * width + bx * columns + thread % columns
            };
            let plan_at = |thread, block| plan[pixel(block, thread)];
            let mut want = vec![[1, 0, 0]; plan.len()];
            for block in (0..GRID.0 * GRID.1).map(|block| (block % GRID.0, block / GRID.0)) {
                let doing = |least| (0..35).filter(move |&t| plan_at(t, block) >= least);
                let sum: usize = doing(SHARE).map(|t| pixel(block, t)).sum();
                for thread in doing(WAIT) {
                    let lanes = doing(WAIT).filter(|other| other / 32 == thread / 32);
                    let survives = plan_at(thread, block) == WAIT;
                    want[pixel(block, thread)] = [
                        1,
                        lanes.map(|other| 1 << (other % 32)).sum(),
                        if survives { sum as u32 } else { 0 },
                    ];
                }
            }
            let mut out = queue.zeros(plan.len())?;
            let args = (&queue.upload(&plan)?, out.rows_mut(width));
            queue.launch(Launch::new(GRID, (columns, rows)), follow_plan, args)?;
            let panic = panic_of(queue);
            let thread = panic.thread.y * columns + panic.thread.x;
            let code = match plan_at(thread, (panic.block.x, panic.block.y)) {
                PANIC_EARLY => "assert!(role != PANIC_EARLY",
                PANIC_LATE => "assert!(role != PANIC_LATE",
                _ => panic!("this thread did not panic: {panic}"),
            };
            source!("neighbours.rs").assert_at(&panic, code);
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn few_threads_wait_or_panic(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        run(queue, |_| match rng.u32(..2000) {
            0 => PANIC_EARLY,
            1 => PANIC_LATE,
            2..40 => SHARE,
            40..70 => WAIT,
            _ => COUNT,
        })
    }

    fn most_threads_wait_or_panic(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        run(queue, |_| match rng.u32(..2000) {
            0 => PANIC_EARLY,
            1..4 => PANIC_LATE,
            4..200 => SHARE,
            200..400 => COUNT,
            _ => WAIT,
        })
    }

    fn one_thread_panics(queue: &Queue) -> Check {
        run(queue, |i| if i == 20_123 { PANIC_EARLY } else { COUNT })?;
        run(queue, |i| if i == 20_123 { PANIC_LATE } else { WAIT })
    }

    fn stencil_rims(queue: &Queue) -> Check {
        for (width, height, skip) in [(1, 1, 0), (4, 4, 0), (5, 5, 1), (9001, 21, 0), (300, 40, 1)]
        {
            let old: Vec<u32> = inputs::random(width * height).iter().map(|x| x >> 8).collect();
            let want = (0..old.len()).map(|i| {
                let (x, y) = (i % width, i / width);
                let columns = (0..width).skip(x.saturating_sub(2)).take_while(|&u| u <= x + 2);
                let beside: u32 = columns.filter(|&u| u != x).map(|u| old[y * width + u]).sum();
                let row = |dy| y.saturating_add_signed(dy).min(height - 1);
                let above: u32 = [-2, -1, 1, 2].map(|dy| old[row(dy) * width + x]).iter().sum();
                if x >= skip && y >= skip { beside + above } else { 0 }
            });
            let mut new = queue.zeros(old.len())?;
            let window = new.rows_mut(width).window(skip..width, skip..height);
            queue.launch(Launch::cover((width, height)), cross, (&queue.upload(&old)?, window))?;
            same(&queue.download(&new)?, want);
        }
        Ok(())
    }
}
