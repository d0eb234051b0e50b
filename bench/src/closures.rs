//! Chains of closures. They are in the library because the program does not compile for the GPU.

use dx_kernels::prelude::*;
use dx_runtime::{Buffer, Queue, Result};

/// `y += 2 * x`.
///
/// # Errors
///
/// Returns any error of the launch.
pub fn for_each(queue: &Queue, x: &Buffer<f32>, y: &mut Buffer<f32>) -> Result<()> {
    let a = 2.0;
    queue.iter((x, y)).for_each(dx_fn!(move |(x, y)| *y += a * x))
}

/// The sum of the squares, each with its number's sign.
///
/// # Errors
///
/// Returns any error of the launch.
pub fn map_sum(queue: &Queue, x: &Buffer<f32>) -> Result<f32> {
    queue.iter(x).map(dx_fn!(|x| x * x.abs())).sum()
}

/// The positive elements.
///
/// # Errors
///
/// Returns any error of the launch.
pub fn filter_collect(queue: &Queue, x: &Buffer<f32>) -> Result<Buffer<f32>> {
    queue.iter(x).filter(dx_fn!(|&x| x > 0.0)).collect()
}
