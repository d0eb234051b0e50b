//! A stable LSD radix sort, with digits of 8 bits. With no values, `V` is `()`.

pub mod chunks;
pub mod counts;
pub mod runs;
pub mod tiles;

use dx_std::prelude::*;

use crate::number::{Bits, Order};

pub const DIGIT_BITS: u32 = 8;
/// The radix: how many values a digit can have.
pub const DIGITS: usize = 1 << DIGIT_BITS;

/// The bits of a key that one pass sorts by. The last digit of a range may have fewer than 8.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Digit {
    pub shift: u32,
    pub mask: u32,
}

impl Digit {
    #[dx_device]
    pub fn of<K: Bits>(self, key: K) -> usize {
        (key.shifted_right(self.shift).low_word() & (self.mask % DIGITS as u32)) as usize
    }
}

/// One pass, which moves each pair to its position by one digit of its key.
#[derive(DxParams)]
pub struct Pass<'a, K, V> {
    pub keys: &'a [K],
    pub values: &'a [V],
    pub keys_out: &'a [DxCell<K>],
    pub values_out: &'a [DxCell<V>],
    pub digit: Digit,
    /// The orders of `keys` and `keys_out`. Between the first pass and the last, keys are unsigned.
    pub orders: [Order<K>; 2],
}

const fn has_values<V>() -> bool {
    size_of::<V>() != 0
}
