//! The plans, lengths and numbers that the primitives are tried with.

use std::fmt::Debug;

use dx_kernels::__private::Plan;
pub use dx_kernels::{Max, Min, Number, Primitives, Sum};

use crate::harness::*;

/// Runs `check` with the device's own [`Plan`], and with those of other devices if it can run them.
/// The CPU backend runs them all, so a GPU's kernels are tested where there is no GPU.
pub fn plans(queue: &Queue, mut check: impl FnMut(Plan) -> Check) -> Check {
    let (device, own) = (queue.device(), Plan::of(queue.device()));
    let any_gpu =
        Plan { gpu: true, cooperative: false, chunk: 32, sort_chunk: 1000, runs: 5, ..own };
    let nvidia = Plan { cooperative: true, sort_portion: 50_000, ..any_gpu };
    let mut plans = vec![own];
    if device.backend() == Backend::Cpu || own.cooperative {
        plans.extend([any_gpu, nvidia]);
    }
    for plan in plans {
        let _guard = PrintOnPanic(plan);
        check(plan)?;
    }
    Ok(())
}

/// Runs `check` on a `Primitives` for each of [`plans`].
pub fn each_plan(queue: &Queue, mut check: impl FnMut(&mut Primitives) -> Check) -> Check {
    plans(queue, |plan| check(&mut Primitives::__with_plan(queue, plan)))
}

/// Prints the plan with which an assertion failed.
struct PrintOnPanic(Plan);

impl Drop for PrintOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            std::eprintln!("with {:?}", self.0);
        }
    }
}

/// Around the sizes of groups, warps, tiles and chunks.
pub const LENGTHS: [usize; 13] =
    [0, 1, 2, 3, 31, 33, 1024, 4097, 9216, 16_383, 16_384, 16_385, 70_001];

/// Each length from an aligned start, and some from one that is not.
pub fn ranges() -> impl Iterator<Item = core::ops::Range<usize>> {
    LENGTHS.into_iter().map(|len| 0..len).chain([1..1, 1..6, 3..40_000])
}

pub const LONGEST: usize = LENGTHS[LENGTHS.len() - 1];

/// A number to test with.
pub trait Tested: Number + Debug + Default + PartialOrd {
    /// Any value: for floats, with NaNs, infinities and both zeros.
    fn any(rng: &mut fastrand::Rng) -> Self;
    /// One whose sums round, and stay finite.
    fn term(rng: &mut fastrand::Rng) -> Self;
    fn bits(self) -> u64;
    fn plus(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> core::cmp::Ordering;
}

macro_rules! tested {
    ($($type:ident),*; $($float:ident $bits:ident),*) => {
        $(impl Tested for $type {
            fn any(rng: &mut fastrand::Rng) -> Self {
                [Self::MIN, Self::MAX, 0, rng.$type(0..9), rng.$type(..)][rng.usize(..9).min(4)]
            }
            fn term(rng: &mut fastrand::Rng) -> Self {
                rng.$type(..)
            }
            fn bits(self) -> u64 {
                self as u64
            }
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            fn order(&self, other: &Self) -> core::cmp::Ordering {
                self.cmp(other)
            }
        })*
        $(impl Tested for $float {
            fn any(rng: &mut fastrand::Rng) -> Self {
                let special = [0.0, Self::INFINITY, Self::NAN, Self::from_bits(rng.$bits(..))];
                special[rng.usize(..9).min(3)].copysign(rng.$float() - 0.5)
            }
            fn term(rng: &mut fastrand::Rng) -> Self {
                (rng.$float() - 0.5) * (1 << rng.u32(..20)) as Self
            }
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
            fn plus(self, other: Self) -> Self {
                self + other
            }
            fn order(&self, other: &Self) -> core::cmp::Ordering {
                self.total_cmp(other)
            }
        })*
    };
}

tested!(u32, i32, u64, i64; f32 u32, f64 u64);

/// Random values. The length is the seed, so inputs that must differ need different lengths.
pub fn seeded<T>(len: usize, mut make: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| make(&mut rng)).collect()
}

/// A random permutation of three elements.
pub fn permutation(rng: &mut fastrand::Rng) -> [u8; 3] {
    let mut permutation = [0, 1, 2];
    rng.shuffle(&mut permutation);
    permutation
}

/// As [`same`], but it tells zeros apart by their sign, and NaNs by their payload.
#[track_caller]
pub fn same_bits<T: Tested>(got: &[T], want: impl IntoIterator<Item = T>) {
    same(&got.iter().map(|x| x.bits()).collect::<Vec<_>>(), want.into_iter().map(T::bits));
}

/// The levels of the pairwise tree that `reduce` documents, from the elements up to their total.
pub fn rounds<T: Copy>(x: &[T], combine: impl Fn(T, T) -> T) -> Vec<Vec<T>> {
    let pair = |pair: &[T]| pair.get(1).map_or(pair[0], |&right| combine(pair[0], right));
    let next = |last: &Vec<T>| (last.len() > 1).then(|| last.chunks(2).map(pair).collect());
    core::iter::successors(Some(x.to_vec()), next).collect()
}

/// The reduction in the order that is documented.
pub fn total<T: Copy>(x: &[T], identity: T, combine: impl Fn(T, T) -> T) -> T {
    rounds(x, combine).concat().pop().unwrap_or(identity)
}

/// The exclusive scan in the order that is documented.
pub fn prefixes<T: Copy>(x: &[T], identity: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let rounds = rounds(x, &combine);
    let prefix = |i: usize| {
        let bits = (0..rounds.len()).rev().filter(|bit| i >> bit & 1 != 0);
        bits.map(|bit| rounds[bit][(i >> bit) - 1]).fold(identity, &combine)
    };
    (0..x.len()).map(prefix).collect()
}
