//! The types that a histogram counts, and how each finds its bin.

use core::ops::Bound;
use std::vec::Vec;

use dx_std::Kernel;
use dx_std::prelude::*;

use crate::kernels::histogram::{Job, histogram_bytes, histogram_tiles};
use crate::number::Sealed as _;

type Ends<T> = (Bound<T>, Bound<T>);

/// `u8`, `u16`, `u32`, `i32`, `f32` or `f64`. The trait is sealed.
pub trait Sample: Pod + Sealed {}

pub trait Sealed: Copy {
    /// The type of the same size whose kernels count these samples.
    #[doc(hidden)]
    type __Binned: Binned;

    /// The error says what is wrong with the range. There are 1 to `u32::MAX` bins.
    #[doc(hidden)]
    fn __bins(
        range: Ends<Self>,
        bins: u32,
    ) -> Result<<Self::__Binned as Binned>::Bins, &'static str>;

    /// For `f32`, the edges with which `histogram_by_edges` finds the same bins.
    #[doc(hidden)]
    fn __edges(_: &<Self::__Binned as Binned>::Bins) -> Option<Vec<u32>> {
        None
    }
}

/// A type for which the histogram has kernels.
pub trait Binned: Pod {
    type Bins: Pod;
    fn bin(self, bins: &Self::Bins) -> Option<u32>;

    /// The kernel for a GPU.
    fn tiles() -> Kernel<(Job<'static, Self>, Self::Bins)>;
}

/// Even bins over a range of integers. `whole` and `fraction` are `bins / span` in fixed point,
/// rounded up with enough precision that its product with any sample's offset rounds down to the
/// exact bin.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct IntegerBins {
    fraction: u64,
    whole: u32,
    low: u32,
    /// The largest difference from `low` that counts.
    last: u32,
}

impl IntegerBins {
    fn new(low: i64, end: i64, bins: u32) -> Result<Self, &'static str> {
        if end <= low {
            return Err("is empty");
        }
        let (span, bins) = (end.abs_diff(low), u64::from(bins));
        Ok(Self {
            fraction: (u128::from(bins % span) << 64).div_ceil(span.into()) as u64,
            whole: (bins / span) as u32,
            low: low as u32,
            last: (span - 1) as u32,
        })
    }

    #[inline(always)]
    fn of(&self, sample: u32) -> Option<u32> {
        let above = sample.wrapping_sub(self.low);
        let times = |half: u64| u64::from(above).wrapping_mul(half & 0xffff_ffff);
        let part = times(self.fraction >> 32).wrapping_add(times(self.fraction) >> 32) >> 32;
        (above <= self.last).then_some(above.wrapping_mul(self.whole).wrapping_add(part as u32))
    }
}

macro_rules! integers {
    ($($type:ty as $binned:ty),*) => {$(
        impl Sample for $type {}
        impl Sealed for $type {
            type __Binned = $binned;

            fn __bins(range: Ends<Self>, bins: u32) -> Result<IntegerBins, &'static str> {
                let low = match range.0 {
                    Bound::Included(low) => i64::from(low),
                    Bound::Excluded(before) => i64::from(before) + 1,
                    Bound::Unbounded => Self::MIN.into(),
                };
                let end = match range.1 {
                    Bound::Included(last) => i64::from(last) + 1,
                    Bound::Excluded(end) => end.into(),
                    Bound::Unbounded => i64::from(Self::MAX) + 1,
                };
                IntegerBins::new(low, end, bins)
            }
        }
    )*};
    (@binned $($type:ty: $tiles:expr),*) => {$(
        impl Binned for $type {
            type Bins = IntegerBins;

            #[inline(always)]
            fn bin(self, bins: &IntegerBins) -> Option<u32> {
                bins.of(self.into())
            }

            fn tiles() -> Kernel<(Job<'static, Self>, IntegerBins)> {
                Kernel::of($tiles)
            }
        }
    )*};
}

integers!(u8 as u8, u16 as u16, u32 as u32, i32 as u32);
integers!(@binned u8: histogram_bytes, u16: histogram_tiles::<u16>, u32: histogram_tiles::<u32>);

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct FloatBins<T> {
    /// The first and last values that count.
    counted: [T; 2],
    low: f64,
    width: f64,
    bins: f64,
    last_bin: u32,
}

impl FloatBins<f32> {
    /// A sample's bin never falls as the sample grows, so each edge is found by bisection.
    fn edges(&self) -> Vec<u32> {
        let order = f32::__ORDER;
        let reaches = |key: u32, bin: u32| {
            let sample = f32::from_bits(order.bits(key));
            sample.bin(self).map_or(sample > self.counted[1], |own| own >= bin)
        };
        let [lowest, highest] =
            [f32::NEG_INFINITY, f32::INFINITY].map(|end| order.key(end.to_bits()));
        let edge = |bin| {
            let (mut low, mut high) = (lowest, highest);
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if reaches(middle, bin) { (low, middle) } else { (middle + 1, high) };
            }
            low
        };
        (0..=self.last_bin + 1).map(edge).collect()
    }
}

macro_rules! floats {
    ($($type:ty: $edges:expr),*) => {$(
        impl Sample for $type {}
        impl Sealed for $type {
            type __Binned = Self;

            fn __bins(range: Ends<Self>, bins: u32) -> Result<FloatBins<Self>, &'static str> {
                let end = |bound, inside: fn(Self) -> Self| match bound {
                    Bound::Included(at) => Ok((f64::from(at), at)),
                    Bound::Excluded(at) => Ok((f64::from(at), inside(at))),
                    Bound::Unbounded => Err("needs both of its ends"),
                };
                let (low, first) = end(range.0, Self::next_up)?;
                let (high, last) = end(range.1, Self::next_down)?;
                let (width, last_bin, bins) = (high - low, bins - 1, f64::from(bins));
                match width > 0.0 && (width * bins).is_finite() {
                    true => Ok(FloatBins { counted: [first, last], low, width, bins, last_bin }),
                    false => Err("must be wider than zero, and its width times the bins finite"),
                }
            }

            fn __edges(bins: &FloatBins<Self>) -> Option<Vec<u32>> {
                let edges: fn(&FloatBins<Self>) -> Option<Vec<u32>> = $edges;
                edges(bins)
            }
        }

        impl Binned for $type {
            type Bins = FloatBins<Self>;

            #[inline(always)]
            fn bin(self, bins: &FloatBins<Self>) -> Option<u32> {
                // A product with `bins / width` would put 49 in the first half of `0.0..98.0`.
                let bin = ((f64::from(self) - bins.low) * bins.bins / bins.width) as u32;
                let [first, last] = bins.counted;
                (first <= self && self <= last).then_some(bin.min(bins.last_bin))
            }

            fn tiles() -> Kernel<(Job<'static, Self>, FloatBins<Self>)> {
                Kernel::of(histogram_tiles::<Self>)
            }
        }
    )*};
}

floats!(f32: |bins| Some(bins.edges()), f64: |_| None);
