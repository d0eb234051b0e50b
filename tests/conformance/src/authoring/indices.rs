//! The index macros, and the threads that a launch starts.

use dx_std::prelude::*;

type Indices = [[usize; 3]; 6];

#[dx_device]
fn by_axis() -> Indices {
    [
        [dx_thread_idx_x!(), dx_thread_idx_y!(), dx_thread_idx_z!()],
        [dx_block_idx_x!(), dx_block_idx_y!(), dx_block_idx_z!()],
        [dx_block_dim_x!(), dx_block_dim_y!(), dx_block_dim_z!()],
        [dx_grid_dim_x!(), dx_grid_dim_y!(), dx_grid_dim_z!()],
        [dx_global_offset_x!(), dx_global_offset_y!(), dx_global_offset_z!()],
        [dx_global_idx_x!(), dx_global_idx_y!(), dx_global_idx_z!()],
    ]
}

/// rustc does not inline this function. It reads the launch's offset, so dx must.
#[dx_device]
#[inline(never)]
fn whole() -> Indices {
    let (thread, block, global) = (dx_thread_idx!(), dx_block_idx!(), dx_global_idx!());
    [thread, block, dx_block_dim!(), dx_grid_dim!(), dx_global_offset!(), global]
        .map(|at| [at.x, at.y, at.z])
}

#[dx_global]
fn write_indices(out: Split<[Indices; 2]>, lanes: Split<[usize; 2]>) {
    out.into_iter().for_each(|(_, out)| *out = [by_axis(), whole()]);
    lanes.into_iter().for_each(|(_, out)| *out = [warp::id(), warp::lane_id()]);
}

#[dx_global]
fn count_visits(size: [usize; 3], visits: &[DxAtomic<u32>]) {
    let Dim3 { x, y, z } = dx_global_idx!();
    if x < size[0] && y < size[1] && z < size[2] {
        visits[(z * size[1] + y) * size[0] + x].fetch_add(1);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![three_axes, offsets, offsets_past_32_bits, cover_reaches_every_position, largest_shapes];

    fn positions([x, y, z]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
        (0..x * y * z).map(move |n| [n % x, n / x % y, n / x / y])
    }

    fn with_offset(queue: &Queue, offset: [usize; 3]) -> Check {
        let (grid, size) = ([3, 2, 4], [5, 3, 6]);
        let (mut out, mut lanes) = (queue.zeros(24 * 90)?, queue.zeros(24 * 90)?);
        let launch = Launch::new((3, 2, 4), (5, 3, 6)).offset(offset[0], offset[1], offset[2]);
        queue.launch(launch, write_indices, (&mut out, &mut lanes))?;
        let want = positions(grid).flat_map(|block| {
            positions(size).map(move |thread| {
                let global = [0, 1, 2].map(|i| offset[i] + block[i] * size[i] + thread[i]);
                [[thread, block, size, grid, offset, global]; 2]
            })
        });
        same(&queue.download(&out)?, want);
        same(&queue.download(&lanes)?, (0..24 * 90).map(|i| [i % 90 / 32, i % 90 % 32]));
        Ok(())
    }

    fn three_axes(queue: &Queue) -> Check {
        with_offset(queue, [0; 3])
    }

    fn offsets(queue: &Queue) -> Check {
        with_offset(queue, [1000, 7, 33])?;
        // An offset must not outlast its launch.
        with_offset(queue, [0; 3])
    }

    fn offsets_past_32_bits(queue: &Queue) -> Check {
        with_offset(queue, [(1 << 32) - 7, (1 << 31) - 2, (1 << 63) - 25])
    }

    fn visits_each_once(queue: &Queue, launch: Launch, size: [usize; 3]) -> Check {
        let mut visits = queue.zeros::<u32>(size.iter().product())?;
        queue.launch(launch, count_visits, (size, &mut visits))?;
        same(&queue.download(&visits)?, vec![1; visits.len()]);
        Ok(())
    }

    fn cover_reaches_every_position(queue: &Queue) -> Check {
        for [x, y, z] in [[1, 1, 1], [257, 1, 1], [33, 17, 1], [37, 5, 3], [1, 1, 9]] {
            visits_each_once(queue, Launch::cover((x, y, z)), [x, y, z])?;
        }
        Ok(())
    }

    fn largest_shapes(queue: &Queue) -> Check {
        visits_each_once(queue, Launch::new((1, 65535), 1), [1, 65535, 1])?;
        visits_each_once(queue, Launch::new((1, 1, 65535), 1), [1, 1, 65535])?;
        visits_each_once(queue, Launch::new(100_000, 1), [100_000, 1, 1])?;
        visits_each_once(queue, Launch::new(2, (1, 1024)), [2, 1024, 1])?;
        visits_each_once(queue, Launch::new(2, (4, 4, 64)), [8, 4, 64])
    }
}
