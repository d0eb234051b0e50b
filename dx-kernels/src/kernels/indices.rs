//! A list of 32- or 64-bit indices. The width is a run-time value, so that one kernel reads both.

use dx_std::prelude::*;

#[derive(Clone, Copy, DxParams)]
pub struct Indices<'a> {
    /// One word for each index, or the low and then the high one.
    pub words: &'a [u32],
    pub is_wide: bool,
}

impl Indices<'_> {
    #[dx_device]
    pub fn count(self) -> usize {
        if self.is_wide { self.words.len() / 2 } else { self.words.len() }
    }

    #[dx_device]
    pub fn get(self, i: usize) -> usize {
        if !self.is_wide {
            return self.words[i] as usize;
        }
        let [low, high] = self.words.as_chunks().0[i];
        (high as usize) << 32 | low as usize
    }

    /// How many of the first `count` indices are below `limit`, by a binary search. They must
    /// ascend.
    #[dx_device]
    pub fn count_below(self, count: usize, limit: usize) -> usize {
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low + (high - low) / 2;
            if self.get(middle) < limit {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
