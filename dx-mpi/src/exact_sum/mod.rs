//! Exact sums of floats, with a Kulisch accumulator: a fixed-point integer that spans every
//! exponent.
//!
//! Its unit is the smallest subnormal. Each 32-bit *limb* is kept in a wider word, so additions
//! need no carries. Integers add up to the same bits in any order, and the sum is rounded once at
//! the end.

mod kernel;

use std::marker::PhantomData;

use dx_runtime::{Launch, Pod, Queue, Result, View};

use kernel::{
    FloatBits, LIMB_BITS, NANS, NEGATIVE_INFINITIES, POSITIVE_INFINITIES, THREADS, accumulate,
};

/// The most elements for one block, so that no limb of `accumulate` overflows.
const MAX_RUN: usize = 1 << 30;
/// The fewest elements for one block. Each block ends with a reduction of every limb, which would
/// dominate a shorter run.
const MIN_RUN: usize = 1 << 14;
const RUNS_PER_UNIT: usize = 8;

/// `f32` or `f64`. The trait is sealed.
pub trait Float: Pod + Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    type __Unsigned: FloatBits;
    #[doc(hidden)]
    fn __of_bits(bits: u64) -> Self;
}

impl Float for f32 {}

impl Sealed for f32 {
    type __Unsigned = u32;

    fn __of_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }
}

impl Float for f64 {}

impl Sealed for f64 {
    type __Unsigned = u64;

    fn __of_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

/// An exact sum of floats of type `T`, on the host.
pub struct Accumulator<T> {
    /// From the lowest up. All but the last are in `0..2^32`, and the last has the sign.
    limbs: Vec<i128>,
    /// How many NaNs and infinities of each sign there are.
    counts: [i64; kernel::COUNTS],
    float: PhantomData<T>,
}

impl<T: Float> Accumulator<T> {
    /// Two more than a kernel has, for the carries of up to 2^64 elements.
    const LIMBS: usize = T::__Unsigned::LIMBS + 2;

    /// Adds up `x` on its device, and waits for that.
    pub fn of(queue: &Queue, x: View<'_, T>) -> Result<Self> {
        let (device, words) = (queue.device(), T::__Unsigned::WORDS);
        let size =
            x.len().div_ceil(RUNS_PER_UNIT * device.info().compute_units).clamp(MIN_RUN, MAX_RUN);
        let blocks = x.len().div_ceil(size);
        let launch = Launch::new(blocks, if device.is_gpu() { THREADS } else { 1 });
        let mut partials = queue.zeros(blocks * words)?;
        // SAFETY: neither type has padding.
        let bits = unsafe { x.cast::<T::__Unsigned>() }?;
        queue.launch(launch, accumulate::<T::__Unsigned>, (bits, size, &mut partials))?;
        Ok(Self::total(queue.download(&partials)?.chunks(words)))
    }

    /// The sum of accumulators that each have limbs and then the counts.
    fn total<'a>(parts: impl IntoIterator<Item = &'a [i64]>) -> Self {
        let mut total = Self { limbs: vec![0; Self::LIMBS], counts: [0; _], float: PhantomData };
        for part in parts {
            let (limbs, counts) = part.split_at(part.len() - kernel::COUNTS);
            total.limbs.iter_mut().zip(limbs).for_each(|(sum, &limb)| *sum += i128::from(limb));
            total.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        total.carry();
        total
    }

    /// Propagates the carries, which restores the range of each limb.
    fn carry(&mut self) {
        for i in 0..Self::LIMBS - 1 {
            let carry = self.limbs[i] >> LIMB_BITS;
            self.limbs[i] -= carry << LIMB_BITS;
            self.limbs[i + 1] += carry;
        }
    }

    /// Words that up to 2^31 ranks can add up one by one, for [`from_words`](Self::from_words).
    pub fn into_words(self) -> Vec<i64> {
        self.limbs.into_iter().map(|limb| limb as i64).chain(self.counts).collect()
    }

    pub fn from_words(words: &[i64]) -> Self {
        Self::total([words])
    }

    /// The nearest float, with ties to even.
    pub fn rounded(mut self) -> T {
        let fraction_bits = T::__Unsigned::FRACTION_BITS;
        let infinity = u64::from(T::__Unsigned::SPECIAL) << fraction_bits;
        let minus = 1 << (fraction_bits + T::__Unsigned::EXPONENT_BITS);
        let has = |count: usize| self.counts[count] != 0;
        match (has(NANS), has(POSITIVE_INFINITIES), has(NEGATIVE_INFINITIES)) {
            (false, false, false) => {}
            (false, true, false) => return T::__of_bits(infinity),
            (false, false, true) => return T::__of_bits(minus | infinity),
            _ => return T::__of_bits(infinity | 1 << (fraction_bits - 1)),
        }

        let is_negative = self.limbs[Self::LIMBS - 1] < 0;
        if is_negative {
            self.limbs.iter_mut().for_each(|limb| *limb = -*limb);
            self.carry();
        }
        let bit = |i: u32| self.limbs[(i / LIMB_BITS) as usize] >> (i % LIMB_BITS) & 1 == 1;
        let highest = (0..Self::LIMBS as u32 * LIMB_BITS).rev().find(|&i| bit(i)).unwrap_or(0);
        let dropped = highest.saturating_sub(fraction_bits);
        let significand =
            (dropped..=highest).rev().fold(0, |bits, i| bits << 1 | u64::from(bit(i)));
        let rounds_up =
            dropped != 0 && bit(dropped - 1) && (bit(dropped) || (0..dropped - 1).any(bit));
        // The significand's leading bit adds 1 to the exponent field, and so may the rounding.
        let magnitude = (u64::from(dropped) << fraction_bits) + significand + u64::from(rounds_up);
        T::__of_bits(magnitude.min(infinity) | if is_negative { minus } else { 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum<T: Float>(terms: impl IntoIterator<Item = T::__Unsigned>) -> T {
        let mut words = vec![0; T::__Unsigned::WORDS];
        terms.into_iter().for_each(|bits| kernel::add(&mut words, bits));
        Accumulator::<T>::from_words(&Accumulator::<T>::total([&words[..]]).into_words()).rounded()
    }

    /// The hardware rounds the exact sum of two floats, and a pair that cancels changes nothing.
    macro_rules! agrees_with_one_addition {
        ($test:ident: $float:ident, $bits:ident) => {
            #[test]
            fn $test() {
                let mut rng = fastrand::Rng::with_seed(1);
                let edges = [0.0, $float::from_bits(1), $float::MIN_POSITIVE, 1.0, $float::MAX];
                let edges = [&edges[..], &[$float::EPSILON / 2.0, $float::INFINITY]].concat();
                for _ in 0..20_000 {
                    let mut any = || {
                        let edge = edges.get(rng.usize(..30)).map(|edge| edge.to_bits());
                        edge.unwrap_or(rng.$bits(..)) ^ $bits::from(rng.bool()).rotate_right(1)
                    };
                    let (a, mut b, other) = (any(), any(), any() & !(1 << ($bits::BITS - 2)));
                    if rng.bool() {
                        // Close exponents make ties and cancellation likely.
                        b = (a ^ b >> rng.u32(6..$bits::BITS)) ^ (b & !($bits::MAX >> 1));
                    }
                    let want = $float::from_bits(a) + $float::from_bits(b) + 0.0;
                    let got: $float = sum([a, other, b, (-$float::from_bits(other)).to_bits()]);
                    let both_nan = got.is_nan() && want.is_nan();
                    assert!(got.to_bits() == want.to_bits() || both_nan, "{a:x} + {b:x}: {got:e}");
                }
            }
        };
    }

    agrees_with_one_addition!(singles: f32, u32);
    agrees_with_one_addition!(doubles: f64, u64);

    #[test]
    fn no_partial_sum_overflows_or_rounds() {
        let terms = [f64::MAX, f64::MAX, 1e-300, -f64::MAX, -f64::MAX];
        assert_eq!(sum::<f64>(terms.map(f64::to_bits)), 1e-300);
        assert_eq!(sum::<f64>([(-f64::MAX).to_bits(); 1000]), f64::NEG_INFINITY);
        // The smallest term breaks a tie.
        let terms = [1.0, f32::EPSILON / 2.0, f32::from_bits(1)];
        assert_eq!(sum::<f32>(terms.map(f32::to_bits)), 1.0 + f32::EPSILON);
    }
}
