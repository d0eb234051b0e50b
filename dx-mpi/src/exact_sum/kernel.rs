//! Adding floats exactly on a device. It works on their bits, so it needs no `f64` and no atomics.

use dx_std::prelude::*;

pub const THREADS: usize = 128;
pub const LIMB_BITS: u32 = 32;

/// The indices of the counts of special values, which follow the limbs of an accumulator.
pub const NANS: usize = 0;
pub const POSITIVE_INFINITIES: usize = 1;
pub const NEGATIVE_INFINITIES: usize = 2;
pub const COUNTS: usize = 3;

/// The bits of an `f32` or an `f64`.
pub trait FloatBits: Pod + Into<u64> {
    const FRACTION_BITS: u32;
    const EXPONENT_BITS: u32;
    /// The exponent field of infinities and NaNs.
    const SPECIAL: u32 = (1 << Self::EXPONENT_BITS) - 1;
    /// Enough limbs for the three that the largest float may touch.
    const LIMBS: usize = (Self::SPECIAL / LIMB_BITS) as usize + 3;
    const WORDS: usize = Self::LIMBS + COUNTS;
}

impl FloatBits for u32 {
    const FRACTION_BITS: u32 = 23;
    const EXPONENT_BITS: u32 = 8;
}

impl FloatBits for u64 {
    const FRACTION_BITS: u32 = 52;
    const EXPONENT_BITS: u32 = 11;
}

/// Each block adds a run of `size` elements, fewer than 2^31 so that no limb overflows, and writes
/// its accumulator to its row of `out`.
#[dx_global(B = [u32, u64], __only_listed)]
pub fn accumulate<B: FloatBits>(x: &[B], size: usize, out: &[DxCell<i64>]) {
    if const { size_of::<B>() == 4 } {
        accumulate_in::<B, { u32::WORDS }>(x, size, out);
    } else {
        accumulate_in::<B, { u64::WORDS }>(x, size, out);
    }
}

#[dx_device]
fn accumulate_in<B: FloatBits, const WORDS: usize>(x: &[B], size: usize, out: &[DxCell<i64>]) {
    let (block, thread) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let run = &x[block * size..x.len().min((block + 1) * size)];
    let mut words = [0; WORDS];
    for &bits in run.iter().skip(thread).step_by(dx_block_dim_x!()) {
        add(&mut words, bits);
    }
    for (i, &word) in words.iter().enumerate() {
        let total = block::reduce(word, i64::wrapping_add);
        if thread == 0 {
            out[block * WORDS + i].set(total);
        }
    }
}

/// Adds one float to an accumulator. Each limb gets less than 2^32, and passes on no carry.
#[dx_device]
pub fn add<B: FloatBits>(words: &mut [i64], bits: B) {
    let bits: u64 = bits.into();
    let fraction = bits & ((1 << B::FRACTION_BITS) - 1);
    let exponent = (bits >> B::FRACTION_BITS) as u32 & B::SPECIAL;
    let is_negative = bits >> (B::FRACTION_BITS + B::EXPONENT_BITS) != 0;
    if exponent == B::SPECIAL {
        let infinities = if is_negative { NEGATIVE_INFINITIES } else { POSITIVE_INFINITIES };
        words[B::LIMBS + if fraction == 0 { infinities } else { NANS }] += 1;
        return;
    }
    // The float is `significand << shift` times the smallest subnormal.
    let significand = if exponent == 0 { fraction } else { fraction | 1 << B::FRACTION_BITS };
    let shift = exponent.saturating_sub(1);
    let shifted = u128::from(significand) << (shift % LIMB_BITS);
    let touched = (B::FRACTION_BITS + LIMB_BITS).div_ceil(LIMB_BITS);
    for i in 0..touched {
        let part = i64::from((shifted >> (i * LIMB_BITS)) as u32);
        let limb = &mut words[(shift / LIMB_BITS + i) as usize];
        *limb = limb.wrapping_add(if is_negative { -part } else { part });
    }
}
