//! Numbers and constants with twice the precision of their type.

use super::real::pick;
use super::{Real, mul_add};

/// The unrounded sum `head + tail`, where `tail` is far smaller.
#[derive(Clone, Copy)]
pub(super) struct Wide<T> {
    pub head: T,
    pub tail: T,
}

impl<T: Real> Wide<T> {
    /// Exactly `a + b`, if `a` is zero or its exponent is at least that of `b`.
    #[inline(always)]
    pub fn ordered_sum(a: T, b: T) -> Self {
        let head = a + b;
        Self { head, tail: b - (head - a) }
    }

    /// Exactly `a + b`, whichever is larger: Knuth's TwoSum.
    #[inline(always)]
    pub fn sum(a: T, b: T) -> Self {
        let head = a + b;
        let part_of_b = head - a;
        Self { head, tail: (a - (head - part_of_b)) + (b - part_of_b) }
    }

    /// Exactly `a · b`.
    #[inline(always)]
    pub fn product(a: T, b: T) -> Self {
        let head = a * b;
        Self { head, tail: mul_add(a, b, -head) }
    }

    /// The sum, under the condition of [`Self::ordered_sum`].
    #[inline(always)]
    pub fn plus_smaller(self, other: Self) -> Self {
        let Self { head, tail } = Self::ordered_sum(self.head, other.head);
        Self { head, tail: tail + (self.tail + other.tail) }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let Self { head, tail } = Self::product(self.head, other.head);
        let tail = mul_add(self.head, other.tail, mul_add(self.tail, other.head, tail));
        Self { head, tail }
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        let Self { head, tail } = Self::product(self.head, factor);
        Self { head, tail: mul_add(self.tail, factor, tail) }
    }
}

/// What rounding ln 2 to `T` leaves out.
#[inline(always)]
pub(super) fn ln_2_rest<T: Real>() -> T {
    pick(-1.904_654_2e-9, 2.319_046_813_846_299_6e-17)
}
