//! Passing data between blocks.

use dx_std::prelude::*;

/// Each thread publishes a square. The block that finishes last adds them all up.
#[dx_global(block = 64)]
fn last_block_sums(
    x: &[u32],
    squares: &[DxCell<u64>],
    finished: &[DxAtomic<u32>],
    total: &[DxAtomic<u64>],
) {
    let (is_last, t, i) = (&dx_shared!([u32; 1])[0], dx_thread_idx_x!(), dx_global_idx_x!());
    squares[i].set(u64::from(x[i]).pow(2));
    dx_threadfence!();
    dx_syncthreads!();
    if t == 0 {
        is_last.set((finished[0].fetch_add(1) as usize == dx_grid_dim_x!() - 1).into());
        dx_threadfence!();
    }
    dx_syncthreads!();
    if is_last.get() != 0 {
        dx_threadfence!();
        let own = squares.iter().skip(t).step_by(64);
        total[0].fetch_add(own.fold(0, |sum, square| square.get().wrapping_add(sum)));
    }
}

/// Blocks take tickets, and each waits for the one before to add its number to a running sum.
#[dx_global]
fn relay(tickets: &[DxAtomic<u32>], sums: &[DxAtomic<u32>]) {
    let ticket = (dx_thread_idx_x!() == 0).then(|| tickets[0].fetch_add(1) as usize);
    dx_syncthreads!();
    if let Some(ticket) = ticket {
        while sums[ticket].load() == 0 {}
        sums[ticket + 1].store(sums[ticket].load() + ticket as u32);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![last_block_sees_every_write, blocks_that_have_started_make_progress];
    children![run_relay];

    /// On the CPU backend, 32 cores with blocks of 1024 threads need more stacks than the pool has.
    fn blocks_that_have_started_make_progress(queue: &Queue) -> Check {
        if !queue.device().info().blocks_make_progress {
            return Err(Stop::Skipped("the device makes no such promise"));
        }
        let cores = [("RAYON_NUM_THREADS", "32")];
        Child::named("run_relay").output_with(queue.device(), &cores).map(drop)
    }

    fn run_relay() -> Check {
        const BLOCKS: usize = 128;
        let queue = Device::best()?.queue()?;
        let (mut tickets, mut sums) = (queue.zeros(1)?, queue.zeros(BLOCKS + 1)?);
        queue.fill(sums.view_mut(..1)?, 1)?;
        queue.launch(Launch::new(BLOCKS, 1024), relay, (&mut tickets, &mut sums))?;
        same(&queue.download(&sums)?, (0..=BLOCKS as u32).map(|n| 1 + (0..n).sum::<u32>()));
        Ok(())
    }

    fn last_block_sees_every_write(queue: &Queue) -> Check {
        let (len, mut rng) = (300 * 64, inputs::rng());
        let mut squares = queue.zeros(len)?;
        for _ in 0..10 {
            let x: Vec<u32> = (0..len).map(|_| rng.u32(..1 << 20)).collect();
            let (mut finished, mut total) = (queue.zeros(1)?, queue.zeros(1)?);
            let args = (&queue.upload(&x)?, &mut squares, &mut finished, &mut total);
            queue.launch(Launch::cover(len), last_block_sums, args)?;
            same(&queue.download(&total)?, [x.iter().map(|&x| u64::from(x).pow(2)).sum()]);
        }
        Ok(())
    }
}
