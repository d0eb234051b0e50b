//! Shared arrays whose shape depends on a const parameter, and wide accesses of small elements.

use dx_std::prelude::*;
use half::f16;

#[dx_global(block = (TILE, TILE), TILE = [4, 16])]
fn transpose<const TILE: usize>(matrix: NdSlice<u32, 2>, out: NdSlice<DxCell<u32>, 2>) {
    let (tile, count) = (dx_shared!(u32; [TILE, TILE + 1]), dx_shared!(DxAtomic<u32>; [TILE / 4]));
    let (Dim3 { x, y, .. }, block) = (dx_thread_idx!(), dx_block_idx!());
    let (left, top) = (block.x * TILE, block.y * TILE);
    tile[[y, x]].set(matrix[[top + y, left + x]]);
    count[[x / 4]].store(0);
    dx_syncthreads!();
    count[[x / 4]].fetch_add(1);
    dx_syncthreads!();
    out[[left + y, top + x]].set(tile[[x, y]].get() + count[[y / 4]].load());
}

#[dx_global(T = [u8, f16], N = [4, 8, 32])]
fn reverse_groups<T: Pod, const N: usize>(x: &[T], skew: usize, out: &[DxCell<T>]) {
    let first = N * dx_global_idx_x!();
    let mut group: [T; N] = x.load_wide(first + skew);
    group.reverse();
    out.store_wide(first, group);
    out.store_wide(first, out.load_wide::<N>(first));
}

#[dx_host]
mod check {
    use super::super::model::{indices, number};
    use super::*;
    use crate::harness::*;

    cases![padded_generic_tiles, wide_accesses_of_each_size];

    fn padded_generic_tiles(queue: &Queue) -> Check {
        fn run<const TILE: usize>(queue: &Queue) -> Check {
            let host = Vec::from_iter(0..16 * 32);
            let (matrix, mut out) = (queue.upload_nd([16, 32], &host)?, queue.zeros_nd([32, 16])?);
            queue.launch(Launch::cover((32, 16)), transpose::<TILE>, (&matrix, &mut out))?;
            let want = |[y, x]: [usize; 2]| host[number([x, y], [16, 32])] + 4 * TILE as u32;
            same(&queue.download(&out)?, indices([32, 16]).map(want));
            Ok(())
        }
        run::<4>(queue)?;
        run::<16>(queue)
    }

    fn wide_accesses_of_each_size(queue: &Queue) -> Check {
        fn run<T: Pod + PartialEq + core::fmt::Debug, const N: usize>(
            queue: &Queue,
            make: fn(u8) -> T,
        ) -> Check {
            let host = Vec::from_iter((0..=255).cycle().take(9 * N).map(make));
            let (x, mut out) = (queue.upload(&host)?, queue.zeros::<T>(8 * N)?);
            queue.launch(Launch::new(1, 8), reverse_groups::<T, N>, (&x, N, &mut out))?;
            let want = host[N..].chunks(N).flat_map(|group| group.iter().rev().copied());
            same(&queue.download(&out)?, want);
            for (skew, words) in [(1, "is not aligned"), (2 * N, "out of bounds")] {
                queue.launch(Launch::new(1, 8), reverse_groups::<T, N>, (&x, skew, &mut out))?;
                let panic = panic_of(queue);
                assert!(panic.to_string().contains(words), "{panic}");
            }
            Ok(())
        }
        run::<u8, 4>(queue, |x| x)?;
        run::<f16, 4>(queue, f16::from)?;
        run::<f16, 8>(queue, f16::from)?;
        run::<u8, 32>(queue, |x| x)
    }
}
