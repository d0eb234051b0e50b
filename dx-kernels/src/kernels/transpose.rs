//! Transposing a matrix, a square at a time.

use dx_std::prelude::*;

use super::{array_of, run};
use crate::number::Bits;

pub const SIDE: usize = 64;
pub const THREADS: usize = 256;
const ROWS_AT_ONCE: usize = THREADS / SIDE;
const STEPS: usize = SIDE / ROWS_AT_ONCE;

#[derive(DxParams)]
pub struct Job<'a, B> {
    pub x: &'a [B],
    pub width: usize,
    pub height: usize,
    pub out: &'a [DxCell<B>],
}

impl<B> Job<'_, B> {
    /// The columns and rows of the block's square. The grid has one dimension, because only x may
    /// have over 65,535 blocks.
    #[dx_device]
    fn square(&self) -> [core::ops::Range<usize>; 2] {
        let (number, across) = (dx_block_idx_x!(), self.width.div_ceil(SIDE));
        [run(number % across, SIDE, self.width), run(number / across, SIDE, self.height)]
    }
}

#[dx_global(block = THREADS, B = [u32, u64], __only_listed)]
pub fn transpose_tiles<B: Bits>(job: Job<'_, B>) {
    // A swizzle avoids bank conflicts: each row is rotated by its number, which puts each element
    // of a column in a bank of its own. Padding would take 8-byte elements past the 32 KiB that
    // many GPUs have.
    let square = dx_shared!([[B; SIDE]; SIDE]);
    let cell = |row: usize, column: usize| &square[row][(row + column) % SIDE];
    let (along, first) = (dx_thread_idx_x!() % SIDE, dx_thread_idx_x!() / SIDE);
    let [columns, rows] = job.square();
    let line = |step: usize| first + step * ROWS_AT_ONCE;

    // An edge repeats its last row and column, so that no load is under a condition.
    let column = columns.start + along.min(columns.len() - 1);
    let row = |step: usize| rows.start + line(step).min(rows.len() - 1);
    let values: [B; STEPS] = array_of(B::ZERO, |step| job.x[row(step) * job.width + column]);
    repeat!(for step in 0..STEPS {
        cell(line(step), along).set(values[step]);
    });
    dx_syncthreads!();
    repeat!(for step in 0..STEPS {
        if along < rows.len() && line(step) < columns.len() {
            let at = (columns.start + line(step)) * job.height + rows.start + along;
            job.out[at].set(cell(along, line(step)).get());
        }
    });
}

#[dx_global(block = 1, B = [u32, u64], __only_listed)]
pub fn transpose_chunks<B: Bits>(job: Job<'_, B>) {
    // Rows a power of two apart would evict each other, so the square is copied first.
    let mut square = [[B::ZERO; SIDE]; SIDE];
    let [columns, rows] = job.square();
    for (line, row) in square.iter_mut().zip(rows.clone()) {
        line[..columns.len()].copy_from_slice(&job.x[row * job.width..][columns.clone()]);
    }
    for (i, column) in columns.enumerate() {
        for (cell, line) in job.out[column * job.height..][rows.clone()].iter().zip(&square) {
            cell.set(line[i]);
        }
    }
}
