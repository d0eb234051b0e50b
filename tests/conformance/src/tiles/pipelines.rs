//! Copies into shared memory through a `Pipeline`.

use dx_std::prelude::*;
use dx_std::{Pipeline, Window};

const FILL: u32 = 77;

/// Copies 5 rows of `x` a step, and adds the element of a second window that lies one row further.
#[dx_global(STAGES = [1, 3])]
fn stream<const STAGES: usize>(threads: usize, x: NdSlice<u32, 2>, out: NdSlice<DxCell<u32>, 3>) {
    if dx_thread_idx_x!() >= threads {
        return;
    }
    let mut stages = Pipeline::<STAGES, _>::new(out.shape()[0], |step| {
        (
            Window::<_, 5, 12>::new(x, [5 * step, 4]).fill(FILL),
            Window::<_, 5, 12>::new(x, [5 * step + 1, 4]),
        )
    });
    let mut step = 0;
    while let Some((own, next)) = stages.next() {
        // Each thread reads what others have copied.
        for i in (dx_thread_idx_x!()..60).step_by(threads) {
            let index @ [row, column] = [4 - i / 12, i % 12];
            out[[step, row, column]].set(own[index].get() ^ next[index].get());
        }
        step += 1;
    }
}

/// Thread `leaver` returns after the first step. With `restarts`, each step starts a new pipeline.
#[dx_global(block = 32)]
fn misused(leaver: usize, restarts: bool, x: NdSlice<u32, 2>, out: &[DxCell<u32>]) {
    let start = || Pipeline::<2, _>::new(3, |step| Window::<_, 4, 32>::new(x, [4 * step, 0]));
    let (mut stages, thread) = (start(), dx_thread_idx_x!());
    while let Some(stage) = stages.next() {
        out[thread].set(stage[[3, thread]].get());
        if thread == leaver {
            return;
        }
        if restarts {
            start();
        }
    }
}

/// The closure counts its calls, and each step copies the row of that number.
#[dx_global(block = 32)]
fn counting_closure(x: NdSlice<u32, 2>, out: NdSlice<DxCell<u32>, 2>) {
    let (row, thread) = (core::cell::Cell::new(0), dx_thread_idx_x!());
    let next_row = |_| Window::<_, 1, 32>::new(x, [row.replace(row.get() + 1), 0]);
    let (mut stages, mut step) = (Pipeline::<2, _>::new(4, next_row), 0);
    while let Some(stage) = stages.next() {
        out[[step, thread]].set(stage[[0, thread]].get());
        step += 1;
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![windows_of_any_layout, a_closure_with_state_sees_each_step_in_turn, misuse_panics];

    fn windows_of_any_layout(queue: &Queue) -> Check {
        let words = inputs::random(40 * 40);
        let x = queue.upload_nd([40, 40], &words)?;
        let views = [
            (x.view(), 0, [40, 1]),
            (x.slice((..23, ..14))?, 0, [40, 1]),
            (x.slice((.., 1..))?, 1, [40, 1]),
            (x.view().permuted_axes([1, 0])?, 0, [1, 40]),
        ];
        for (view, first, [down, across]) in views {
            let [rows, columns] = view.shape();
            let at = |row: usize, column: usize| {
                (row < rows && column < columns)
                    .then(|| words[first + row * down + column * across])
            };
            let element = |i: usize| {
                at(i / 12, 4 + i % 12).unwrap_or(FILL) ^ at(i / 12 + 1, 4 + i % 12).unwrap_or(0)
            };
            for (threads, steps) in [(7, 9), (32, 1), (6, 0), (6, 8)] {
                for kernel in [Kernel::of(stream::<1>), Kernel::of(stream::<3>)] {
                    let mut out = queue.zeros_nd([steps, 5, 12])?;
                    queue.launch(Launch::new(1, threads), kernel, (threads, view, &mut out))?;
                    same(&queue.download(&out)?, (0..steps * 60).map(element));
                }
            }
        }
        Ok(())
    }

    fn a_closure_with_state_sees_each_step_in_turn(queue: &Queue) -> Check {
        let words = inputs::random(4 * 32);
        let mut out = queue.zeros_nd([4, 32])?;
        queue.launch(
            Launch::new(1, 32),
            counting_closure,
            (&queue.upload_nd([4, 32], &words)?, &mut out),
        )?;
        same(&queue.download(&out)?, words);
        Ok(())
    }

    fn misuse_panics(queue: &Queue) -> Check {
        let (x, mut out) = (queue.zeros_nd([40, 40])?, queue.zeros_nd([2, 5, 12])?);
        queue.launch(Launch::new(1, 32), stream::<3>, (31usize, &x, &mut out))?;
        rejected(queue.wait(), ErrorKind::Panic, "every thread of a block");
        for (leaver, restarts, words) in
            [(5usize, false, "every thread of a block"), (32, true, "a later pipeline")]
        {
            queue.launch(
                Launch::new(1, 32),
                misused,
                (leaver, restarts, &x, &mut queue.zeros(32)?),
            )?;
            rejected(queue.wait(), ErrorKind::Panic, words);
        }
        Ok(())
    }
}
