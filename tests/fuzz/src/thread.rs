//! What a thread starts from, and where it leaves its results.
//!
//! Nothing here panics or exits, because that would decide how every kernel is lowered.

use dx_std::prelude::*;

use crate::mix;

/// One thread's input.
pub type Input = [u64; 6];

/// One thread's words of the output: the line of its panic, its hash, five values and an atomic.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    own: &'a [DxCell<u64>],
    /// The start of the output.
    contended: &'a [DxCell<u64>],
}

impl<'a> Row<'a> {
    /// The words in a row.
    pub const LEN: usize = 8;
    /// The initial values of the words before the rows, which all threads update. Read as an `f64`,
    /// or as an `f32` in its low half, each is a float to which small integers add exactly.
    pub const CONTENDED: [u64; 4] = [0x41d8_0000_4b40_1020; 4];

    /// One of the words that all threads update.
    ///
    /// # Safety
    ///
    /// `A` must be an atomic of at most 8 bytes, and the only type that this word is used as.
    #[inline]
    pub unsafe fn contended<A>(self, word: usize) -> &'a A {
        // SAFETY: the output starts with these words, and the caller vouches for the type.
        unsafe { &*self.contended.as_ptr().add(word % Self::CONTENDED.len()).cast() }
    }

    /// The last word of the row.
    ///
    /// # Safety
    ///
    /// `A` must be an atomic of at most 8 bytes.
    #[inline]
    pub unsafe fn own<A>(self) -> &'a A {
        // SAFETY: every thread has a whole row, which no other uses.
        unsafe { &*self.own.as_ptr().add(Self::LEN - 1).cast() }
    }

    /// Notes the line that may panic next, or 0 for a thread that returns, and the hash so far.
    #[inline]
    pub fn mark(self, line: u64, hash: u64) {
        if let [first, second, ..] = self.own {
            first.set(line);
            second.set(hash);
        }
    }

    /// Writes one of the values.
    #[inline]
    pub fn put(self, value: usize, word: u64) {
        if let Some(cell) = self.own.get(value.wrapping_add(2)) {
            cell.set(word);
        }
    }
}

/// The argument of a kernel's body.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    /// The thread's input.
    pub x: Input,
    /// A random number that is uniform across the block.
    pub u: u64,
    /// The thread's linear index in its block.
    pub id: usize,
    /// The thread's output.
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
        let start = number.wrapping_mul(Row::LEN).wrapping_add(Row::CONTENDED.len());
        let out = Row { own: out.get(start..).unwrap_or_default(), contended: out };
        Self { x, u: mix(salt, block as u64), id, out }
    }

    /// The thread that is running.
    #[inline]
    pub fn current(arguments: (&[Input], u64, &'a [DxCell<u64>])) -> Self {
        let size = dx_block_dim!();
        let block = Self::number(dx_block_idx!(), dx_grid_dim!());
        Self::new(arguments, block, Self::count(size), Self::number(dx_thread_idx!(), size))
    }

    /// The linear index of `at` within `size`, with x counting fastest.
    #[inline]
    pub fn number(at: Dim3, size: Dim3) -> usize {
        at.z.wrapping_mul(size.y).wrapping_add(at.y).wrapping_mul(size.x).wrapping_add(at.x)
    }

    /// The number of positions within `size`.
    #[inline]
    pub fn count(size: Dim3) -> usize {
        size.x.wrapping_mul(size.y).wrapping_mul(size.z)
    }
}
