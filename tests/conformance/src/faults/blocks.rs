//! `Launch::cover` gives a kernel the same blocks on every device, as far as the kernel can tell.

use dx_std::prelude::*;

/// The sum of each block's words. The array stays live across the barriers, so a block's state is
/// too large for the stack of a CPU driver's worker.
#[dx_global]
pub fn sums(x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let mut scratch = [0u32; 8192];
    scratch[x[i] as usize % 8192] = x[i] % 1000;
    dx_syncthreads!();
    let sum = block::reduce(scratch[x[i] as usize % 8192], |a, b| a + b);
    if dx_thread_idx_x!() == 0 {
        out[dx_block_idx_x!()].set(sum);
    }
}

/// Counts the threads of each row, surplus ones included. It cannot observe its block.
#[dx_global]
pub fn count_threads(rows: &[DxAtomic<u32>]) {
    rows[dx_global_idx_y!()].fetch_add(1);
}

/// The first thread of every 2^20th block notes its block and the grid's width.
#[dx_global(block = 256)]
pub fn milestones(out: &[DxCell<[usize; 2]>]) {
    let block = dx_block_idx_x!();
    if dx_thread_idx_x!() == 0 && block.is_multiple_of(1 << 20) {
        out[block >> 20].set([block, dx_grid_dim_x!()]);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::probes::block_size;

    cases![sums_of_blocks_with_large_state, a_device_with_small_blocks, over_four_billion_threads];
    children![small_blocks];

    fn sums_of_blocks_with_large_state(queue: &Queue) -> Check {
        let x = inputs::random(8192);
        let on_device = queue.upload(&x)?;
        for (launch, threads) in
            [(Launch::cover(8192), 256), (Launch::new(64, 128), 128), (Launch::cover(8192), 256)]
        {
            let mut out = queue.zeros::<u32>(8192 / threads)?;
            queue.launch(launch, sums, (&on_device, &mut out))?;
            let want = x.chunks(threads).map(|block| block.iter().map(|word| word % 1000).sum());
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    /// ROCm refuses 2^32 work-items along an axis, so dx must split the launch.
    fn over_four_billion_threads(queue: &Queue) -> Check {
        if !queue.device().is_gpu() || queue.device().name().starts_with("llvmpipe") {
            return Err(Stop::Skipped("it would take long on a CPU"));
        }
        let (blocks, mut out) = ((1 << 24) + 3, queue.zeros(17)?);
        queue.launch(Launch::new(blocks, 256), milestones, (&mut out,))?;
        same(&queue.download(&out)?, (0..17).map(|i| [i << 20, blocks]));
        Ok(())
    }

    /// It runs on a device that has room for 64 threads in a block.
    fn small_blocks() -> Check {
        let queue = Device::best()?.queue()?;
        assert_eq!(queue.device().info().max_block_threads, 64);
        // The threads are those of whole blocks of 256, (32, 8) and (32, 4, 2).
        for (size, rows, each) in [((300, 1, 1), 1, 512), ((40, 9, 1), 16, 64), ((1, 5, 3), 8, 128)]
        {
            let mut counts = queue.zeros::<u32>(rows)?;
            queue.launch(Launch::cover(size), count_threads, (&mut counts,))?;
            same(&queue.download(&counts)?, vec![each; rows]);
        }
        let mut size = queue.zeros(1)?;
        let launched = queue.launch(Launch::cover(300), block_size, (&mut size,));
        let error = rejected(launched, ErrorKind::Unsupported, "can observe its block");
        assert!(error.to_string().contains("set_block_size"), "{error}");
        queue.device().set_block_size(64)?;
        queue.launch(Launch::cover(300), block_size, (&mut size,))?;
        same(&queue.download(&size)?, [[64, 1, 1]]);
        Ok(())
    }

    fn a_device_with_small_blocks(queue: &Queue) -> Check {
        let device = queue.device();
        if device.is_gpu() || !is_pocl(device) {
            return Err(Stop::Skipped("only PoCL's limit can be lowered"));
        }
        Child::named("small_blocks").output_with(device, &[("POCL_MAX_WORK_GROUP_SIZE", "64")])?;
        Ok(())
    }
}
