//! What a thread starts from, and where it leaves its results.
//!
//! Nothing here panics or exits, because that would decide how every kernel is lowered.

use dx_std::prelude::*;

use crate::mix;

/// One thread's input.
pub type Input = [u64; 6];

/// One thread's words of the output: a line, a hash, and values.
#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [DxCell<u64>]);

impl Row<'_> {
    /// The words in a row.
    pub const LEN: usize = 8;

    /// Notes the line that may panic next, or 0 for a thread that returns, and the hash so far.
    #[inline]
    pub fn mark(self, line: u64, hash: u64) {
        if let [first, second, ..] = self.0 {
            first.set(line);
            second.set(hash);
        }
    }

    /// Writes one of the values.
    #[inline]
    pub fn put(self, value: usize, word: u64) {
        if let Some(cell) = self.0.get(value.wrapping_add(2)) {
            cell.set(word);
        }
    }
}

/// The argument of a kernel's body.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    /// Its input.
    pub x: Input,
    /// A random number that the whole block has.
    pub u: u64,
    /// Its number in the block.
    pub id: usize,
    /// Its output.
    pub out: Row<'a>,
}

impl<'a> Thread<'a> {
    /// Thread `id` of block number `block`, where each block has `size` threads.
    #[inline]
    pub fn new(
        (input, salt, out): (&[Input], u64, &'a [DxCell<u64>]),
        block: usize,
        size: usize,
        id: usize,
    ) -> Self {
        let number = block.wrapping_mul(size).wrapping_add(id);
        let x = input.get(number).copied().unwrap_or_default();
        let out = Row(out.get(number.wrapping_mul(Row::LEN)..).unwrap_or_default());
        Self { x, u: mix(salt, block as u64), id, out }
    }

    /// The thread that is running.
    #[inline]
    pub fn current(arguments: (&[Input], u64, &'a [DxCell<u64>])) -> Self {
        let size = dx_block_dim!();
        let block = Self::number(dx_block_idx!(), dx_grid_dim!());
        Self::new(arguments, block, Self::count(size), Self::number(dx_thread_idx!(), size))
    }

    /// The number of a position within `size`, with x counting fastest.
    #[inline]
    pub fn number(at: Dim3, size: Dim3) -> usize {
        at.z.wrapping_mul(size.y).wrapping_add(at.y).wrapping_mul(size.x).wrapping_add(at.x)
    }

    /// The positions within `size`.
    #[inline]
    pub fn count(size: Dim3) -> usize {
        size.x.wrapping_mul(size.y).wrapping_mul(size.z)
    }
}
