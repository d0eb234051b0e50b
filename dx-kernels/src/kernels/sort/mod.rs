//! A stable radix sort, a byte at a time from the lowest. With no values, `V` is `()`.

pub mod chunks;
pub mod counts;
pub mod runs;
pub mod tiles;

use dx_std::prelude::*;

use crate::number::Order;

pub const DIGITS: usize = 256;

/// One pass, which moves each pair to its place by one digit of its key.
#[derive(DxParams)]
pub struct Pass<'a, K, V> {
    pub keys: &'a [K],
    pub values: &'a [V],
    pub keys_out: &'a [DxCell<K>],
    pub values_out: &'a [DxCell<V>],
    /// Where the digit starts.
    pub shift: u32,
    /// The orders of `keys` and `keys_out`. Between the first pass and the last, keys are unsigned.
    pub orders: [Order<K>; 2],
}

const fn has_values<V>() -> bool {
    size_of::<V>() != 0
}
