//! Multiplies two matrices on the best device present, and checks the product.

use std::time::Instant;

use anyhow::{Result, ensure};
use dx_examples::matmul::{Sizes, matmul};
use dx_runtime::prelude::*;

fn main() -> Result<()> {
    let sizes @ Sizes { rows, inner, columns } = Sizes { rows: 500, inner: 300, columns: 700 };
    // Small whole numbers, so that every sum is exact.
    let a: Vec<f32> = (0..rows * inner).map(|i| (i % 7) as f32 - 3.0).collect();
    let b: Vec<f32> = (0..inner * columns).map(|i| (i % 11) as f32 - 5.0).collect();

    let queue = Device::best()?.queue()?;
    let (a_buffer, b_buffer) = (queue.upload(&a)?, queue.upload(&b)?);
    let mut c = queue.zeros::<f32>(rows * columns)?;
    let mut multiply = || {
        let start = Instant::now();
        queue.launch(sizes.launch(), matmul, (sizes, &a_buffer, &b_buffer, &mut c))?;
        queue.wait().map(|()| start.elapsed())
    };
    multiply()?; // The first launch also builds the kernel for the device.
    let time = multiply()?;

    for (i, found) in queue.download(&c)?.into_iter().enumerate() {
        let (row, column) = (i / columns, i % columns);
        let expected: f32 = (0..inner).map(|k| a[row * inner + k] * b[k * columns + column]).sum();
        ensure!(found == expected, "element ({row}, {column}) is {found}, not {expected}");
    }
    let device = queue.device();
    println!("{device}: {rows}x{inner} times {inner}x{columns} in {time:.2?}, equal to plain Rust");
    Ok(())
}
