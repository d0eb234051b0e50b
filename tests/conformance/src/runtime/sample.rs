//! The program that introduces dx. It runs in a child process, as it uses the process-wide device.

use std::println;

use crate::authoring::demo;

use demo::{reverse_tiles, saxpy};
use dx_runtime::prelude::*;

pub fn main() -> dx_runtime::Result<()> {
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
