//! Kernels and plain data that are generic.

use dx_std::prelude::*;

#[dx_global(block = (N, N), T = [u8, f64], N = [4, 8])]
fn transpose_tiles<T: Pod, const N: usize>(x: &[T], out: &[DxCell<T>]) {
    let tile = dx_shared!([[T; N]; N]);
    let (column, row) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    let i = (dx_block_idx_x!() * N + row) * N + column;
    tile[row][column].set(x[i]);
    dx_syncthreads!();
    out[i].set(tile[column][row].get());
}

/// It has padding after `tag` and after `tail`.
#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Padded<T, const N: usize> {
    tag: u8,
    values: [T; N],
    tail: u8,
}

#[dx_global(block = 64, T = [u16, u128])]
fn move_padded<T: Pod>(
    first: Padded<T, 3>,
    x: &[Padded<T, 3>],
    cells: &[DxCell<Padded<T, 3>>],
    own: Split<Padded<T, 3>>,
) {
    let (tile, t) = (dx_shared!([Padded<T, 3>; 64]), dx_thread_idx_x!());
    tile[t].set(if t == 0 { first } else { x[t] });
    dx_syncthreads!();
    cells[t].set(tile[63 - t].get());
    for (i, own) in own {
        own.values.reverse();
        own.tail = x[i].tag;
    }
}

#[dx_host]
mod check {
    use core::fmt::Debug;

    use super::*;
    use crate::harness::*;

    cases![types_and_constants, handles_chosen_at_run_time, padded_structs];

    type Transpose<T> = Kernel<(&'static [T], &'static [DxCell<T>])>;

    fn transpose<T>(queue: &Queue, kernel: Transpose<T>, n: usize) -> Check
    where
        T: Pod + From<u8> + PartialEq + Debug,
    {
        let x: Vec<T> = (0..3 * n * n).map(|i| T::from(i as u8)).collect();
        let mut out = queue.zeros::<T>(x.len())?;
        queue.launch(Launch::cover((3 * n, n)), kernel, (&queue.upload(&x)?, &mut out))?;
        let want = x.chunks(n * n).flat_map(|tile| (0..n * n).map(|i| tile[i % n * n + i / n]));
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn types_and_constants(queue: &Queue) -> Check {
        transpose(queue, Kernel::of(transpose_tiles::<u8, 4>), 4)?;
        transpose(queue, Kernel::of(transpose_tiles::<f64, 8>), 8)
    }

    fn handles_chosen_at_run_time(queue: &Queue) -> Check {
        let kernels =
            [(Kernel::of(transpose_tiles::<u8, 8>), 8), (Kernel::of(transpose_tiles::<u8, 4>), 4)];
        kernels.into_iter().try_for_each(|(kernel, n)| transpose(queue, kernel, n))
    }

    fn padded_structs(queue: &Queue) -> Check {
        fn run<T: Pod + PartialEq + Debug>(queue: &Queue, value: fn(u8) -> T) -> Check {
            let item = |i: u8| Padded { tag: i, values: [i, i + 1, i + 2].map(value), tail: !i };
            let host: Vec<_> = (0..64).map(item).collect();
            let (x, mut own, mut cells) =
                (queue.upload(&host)?, queue.upload(&host)?, queue.zeros(64)?);
            queue.launch(
                Launch::new(1, 64),
                move_padded::<T>,
                (item(99), &x, &mut cells, &mut own),
            )?;
            same(&queue.download(&cells)?, (1..64).rev().chain([99]).map(item));
            let changed = |i: u8| Padded { tag: i, values: [i + 2, i + 1, i].map(value), tail: i };
            same(&queue.download(&own)?, (0..64).map(changed));
            Ok(())
        }
        run(queue, |i| u16::from(i) * 257)?;
        run(queue, |i| u128::from(i) * (u128::MAX / 255))
    }
}
