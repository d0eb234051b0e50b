//! The matrix product. Each element is one chain of fused steps over `k` in order, from zero.

pub mod chunks;
pub mod tiles;

use core::ops::Range;

use dx_std::prelude::*;

use super::run;

#[derive(DxParams)]
pub struct Job<'a, T> {
    pub a: &'a [T],
    pub b: &'a [T],
    pub c: &'a [DxCell<T>],
    pub sizes: Sizes,
    pub alpha: T,
    pub beta: T,
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Sizes {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

/// Blocks go down a band of this many tiles before they go across, so that those that run
/// together share more of what they read.
const BAND: usize = 8;

impl<T: Real> Job<'_, T> {
    /// The rows and columns of the block's tile. The grid is flat, as only x allows any size.
    #[dx_device]
    fn tile(&self, height: usize, width: usize) -> [Range<usize>; 2] {
        let Sizes { m, n, .. } = self.sizes;
        let (number, in_band) = (dx_block_idx_x!(), BAND * n.div_ceil(width));
        let (top, number) = (number / in_band * BAND, number % in_band);
        let tall = BAND.min(m.div_ceil(height) - top);
        [run(top + number % tall, height, m), run(number / tall, width, n)]
    }

    /// With a `beta` of zero the old value plays no part, even if it is a NaN.
    #[dx_device]
    fn result(&self, sum: T, old: impl FnOnce() -> T) -> T {
        let product = self.alpha * sum;
        if self.beta == T::ZERO { product } else { math::mul_add(self.beta, old(), product) }
    }
}
