//! A tiled product of two matrices of any size, on the best device present.

use std::time::Instant;

use anyhow::{Result, ensure};
use dx_runtime::prelude::*;
use dx_std::prelude::*;

/// A block has `SIDE` by `SIDE` threads.
const SIDE: usize = 16;
/// A thread keeps `EACH` by `EACH` sums in registers.
const EACH: usize = 4;
/// A block makes `TILE` by `TILE` elements of the product.
const TILE: usize = SIDE * EACH;

/// The sizes in `c = a · b`. All three matrices are stored row after row.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Sizes {
    /// The rows of `a` and `c`.
    pub rows: usize,
    /// The columns of `a` and the rows of `b`.
    pub inner: usize,
    /// The columns of `b` and `c`.
    pub columns: usize,
}

impl Sizes {
    /// The launch that [`matmul()`] needs: one block for each tile of `c`.
    pub fn launch(self) -> Launch {
        let tiles = (self.columns.div_ceil(TILE), self.rows.div_ceil(TILE));
        Launch::new(tiles, (SIDE, SIDE))
    }
}

/// `c = a · b`. Each element is summed in order, by fused multiply-adds.
#[dx_global(block = (SIDE, SIDE))]
pub fn matmul(sizes: Sizes, a: &[f32], b: &[f32], c: &[DxCell<f32>]) {
    let Sizes { rows, inner, columns } = sizes;
    let a_tile = dx_shared!([[f32; SIDE]; TILE]);
    let b_tile = dx_shared!([[f32; TILE]; SIDE]);
    let (x, y) = (dx_thread_idx_x!(), dx_thread_idx_y!());
    // A thread's elements are `SIDE` apart, so that neighbouring threads touch neighbouring memory.
    let (row, column) = (dx_block_idx_y!() * TILE + y, dx_block_idx_x!() * TILE + x);

    let mut sums = [[0.0; EACH]; EACH];
    for start in (0..inner).step_by(SIDE) {
        dx_unroll!(for i in 0..EACH {
            let step = i * SIDE;
            a_tile[y + step][x].set(padded(a, (rows, inner), (row + step, start + x)));
            b_tile[y][x + step].set(padded(b, (inner, columns), (start + y, column + step)));
        });
        dx_syncthreads!();
        dx_unroll!(for k in 0..SIDE {
            let (mut left, mut right) = ([0.0f32; EACH], [0.0; EACH]);
            dx_unroll!(for i in 0..EACH {
                left[i] = a_tile[y + i * SIDE][k].get();
                right[i] = b_tile[k][x + i * SIDE].get();
            });
            dx_unroll!(for i in 0..EACH {
                dx_unroll!(for j in 0..EACH {
                    sums[i][j] = left[i].mul_add(right[j], sums[i][j]);
                });
            });
        });
        dx_syncthreads!();
    }

    dx_unroll!(for i in 0..EACH {
        dx_unroll!(for j in 0..EACH {
            let (row, column) = (row + i * SIDE, column + j * SIDE);
            if row < rows && column < columns {
                c[row * columns + column].set(sums[i][j]);
            }
        });
    });
}

/// An element of a matrix, or zero beyond its edges.
#[dx_device]
fn padded(matrix: &[f32], (rows, columns): (usize, usize), (row, column): (usize, usize)) -> f32 {
    if row < rows && column < columns { matrix[row * columns + column] } else { 0.0 }
}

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
