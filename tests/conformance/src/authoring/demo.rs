//! The two kernels that introduce dx. `runtime::sample` is the program that goes with them.

use dx_std::prelude::*;

#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[dx_global(block = 256, T = [u32, f32])]
pub fn reverse_tiles<T: Pod>(x: &[T], out: &[DxCell<T>]) {
    let tile = dx_shared!([T; 256]); // &[DxCell<T>; 256]
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(x[i]);
    dx_syncthreads!();
    out[i].set(tile[255 - t].get());
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![saxpy_rounds_twice, tiles_are_reversed];

    fn saxpy_rounds_twice(queue: &Queue) -> Check {
        let x: Vec<_> = inputs::random(1000).into_iter().map(|word| word as f32).collect();
        let mut y = queue.upload(&x)?;
        queue.launch(Launch::cover(x.len()), saxpy, (0.1, &queue.upload(&x)?, &mut y))?;
        same(&queue.download(&y)?, x.iter().map(|x| x + 0.1 * x));
        Ok(())
    }

    fn tiles_are_reversed(queue: &Queue) -> Check {
        fn reverse<T: Pod + PartialEq + core::fmt::Debug>(queue: &Queue, x: Vec<T>) -> Check {
            let mut out = queue.zeros::<T>(x.len())?;
            queue.launch(
                Launch::cover(x.len()),
                reverse_tiles::<T>,
                (&queue.upload(&x)?, &mut out),
            )?;
            same(&queue.download(&out)?, x.chunks(256).flat_map(|tile| tile.iter().rev().copied()));
            Ok(())
        }
        reverse(queue, inputs::random(1024))?;
        reverse(queue, (0..768).map(|i| i as f32).collect())
    }
}
