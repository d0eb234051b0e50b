//! Three launches on the best device present.

use dx_runtime::prelude::*;
use dx_std::prelude::*;

/// `y += a * x`.
#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

/// Reverses each run of 256 elements.
#[dx_global(block = 256)]
pub fn reverse_tiles<T: Pod>(x: &[T], out: &[DxCell<T>]) {
    let tile = dx_shared!([T; 256]); // &[DxCell<T>; 256]
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(x[i]);
    dx_syncthreads!();
    out[i].set(tile[255 - t].get());
}

fn main() -> dx_runtime::Result<()> {
    dx_init_device()?;
    let queue = dx_get_device_queue()?;
    let x = queue.upload(&[1.0f32; 1024])?;
    let mut y = queue.zeros::<f32>(1024)?;

    dx_exec_kernel(4, 256, saxpy, (2.0, &x, &mut y))?; // blocks, threads, kernel, arguments
    queue.launch(Launch::new(4, 256), reverse_tiles::<f32>, (&x, &mut y))?;
    queue.launch(Launch::cover(x.len()), saxpy, (2.0, &x, &mut y))?; // dx picks the block size
    dx_global_sync()?;

    println!("{:?}", &queue.download(&y)?[..4]);
    dx_shutdown_device()
}
