//! The results of a function: a row for each thread of each launch.

use std::{fmt, slice};

use crate::generate;
use crate::inputs::{LAUNCHES, THREADS};
use crate::interface::Row;

/// The number of rows that one function gives.
pub const ROWS: usize = LAUNCHES * THREADS;

impl Row {
    pub const ZERO: Self = Self { returned: 0, out: [0; _], words: [0; _], bytes: [0; _] };

    /// The part of this row of function `seed` that is compared. The row of a panicked thread is
    /// ignored, since LLVM may drop a store that only a panic would expose. A loop nest's stores
    /// are compared even so, because they show in which iteration it panicked.
    pub fn observable(&self, seed: u64) -> &Self {
        if self.returned == 0 && !generate::is_loop_nest(seed) { &Self::ZERO } else { self }
    }

    pub fn as_words(&self) -> &[u64] {
        // SAFETY: a row is aligned to 8 bytes, and has only integers with no padding.
        unsafe { slice::from_raw_parts((&raw const *self).cast(), size_of::<Self>() / 8) }
    }

    pub fn from_words(words: &[u64]) -> Self {
        assert_eq!(size_of_val(words), size_of::<Self>());
        // SAFETY: the words have a row's size and alignment, and any bits are a valid row.
        unsafe { words.as_ptr().cast::<Self>().read() }
    }
}

/// A hash of the observable results of function `seed`.
pub fn digest(seed: u64, rows: &[Row]) -> u64 {
    let words = rows.iter().flat_map(|row| row.observable(seed).as_words());
    words.fold(0, |hash, word| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

/// Shows the values that are not zero.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.returned == 0 {
            f.write_str("a panic, after ")?;
        }
        let fields = [
            ("out", self.out.to_vec()),
            ("words", self.words.map(u64::from).to_vec()),
            ("bytes", self.bytes.map(u64::from).to_vec()),
        ];
        for (name, values) in fields {
            for (index, value) in values.iter().enumerate().filter(|(_, value)| **value != 0) {
                write!(f, "{name}[{index}] = {value:#x}, ")?;
            }
        }
        f.write_str("zeros")
    }
}
