//! Interval arithmetic on integers of a fixed width.

use super::{Operation, Operator, Signedness, Width};

/// The values from `low` to `high` inclusive, written as [`Width`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn of(number: i64) -> Self {
        Self::new(number, number)
    }

    /// Every value of a width.
    pub const fn full(width: Width) -> Self {
        let spare = 64 - width.bits();
        match width {
            Width::Predicate => Self::new(0, 1),
            _ => Self::new(i64::MIN >> spare, i64::MAX >> spare),
        }
    }

    pub fn as_point(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The values in both ranges. If there are none, the code that the ranges describe cannot run,
    /// and any answer will do.
    pub fn intersect(self, other: Self) -> Self {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high { common } else { self }
    }

    /// The low bits of the integers from `low` to `high`.
    #[inline]
    pub fn wrapped(low: i128, high: i128, width: Width) -> Self {
        let ends = Self::new(width.wrap(low as i64), width.wrap(high as i64));
        // The ends keep their distance unless the integers between them pass the width's maximum.
        let distance = i128::from(ends.high) - i128::from(ends.low);
        if high.checked_sub(low) == Some(distance) { ends } else { Self::full(width) }
    }

    /// The least and the greatest integer that an operation of this type reads from the range.
    #[inline]
    pub fn ends(self, width: Width, signedness: Signedness) -> (i128, i128) {
        let (low, high) = (i128::from(self.low), i128::from(self.high));
        if signedness == Signedness::Signed || low >= 0 {
            return (low, high);
        }
        let modulus = 1 << width.bits();
        if high < 0 { (low + modulus, high + modulus) } else { (0, modulus - 1) }
    }

    /// A range that holds the operation's result for every pair of operands from `self` and `b`.
    #[inline]
    pub fn apply(self, Operation { operator, width }: Operation, b: Self) -> Self {
        use Operator::*;
        let signedness = match operator {
            ShiftRight(it) | Divide(it) | Remainder(it) | Min(it) | Max(it) | Less(it) => it,
            MultiplyHigh(it) => it,
            Add | Subtract | Multiply | And | Or | ShiftLeft | Equal => Signedness::Signed,
            SaturatingSubtract => Signedness::Unsigned,
        };
        let (a_low, a_high) = self.ends(width, signedness);
        let (b_low, b_high) = match operator {
            ShiftLeft | ShiftRight(_) => {
                let (least, most) = b.ends(Width::W32, Signedness::Unsigned);
                (least.min(width.bits().into()), most.min(width.bits().into()))
            }
            _ => b.ends(width, signedness),
        };
        // Dividing or shifting right by more moves a number towards zero.
        let for_low = if a_low < 0 { b_low } else { b_high };
        let for_high = if a_high < 0 { b_high } else { b_low };
        let (low, high) = match operator {
            Add => (a_low + b_low, a_high + b_high),
            Subtract => (a_low - b_high, a_high - b_low),
            SaturatingSubtract => ((a_low - b_high).max(0), (a_high - b_low).max(0)),
            Multiply => extremes([a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high]),
            MultiplyHigh(_) => {
                let products = [(a_low, b_low), (a_low, b_high), (a_high, b_low), (a_high, b_high)];
                let [Some(w), Some(x), Some(y), Some(z)] = products.map(|(a, b)| a.checked_mul(b))
                else {
                    return Self::full(width);
                };
                extremes([w, x, y, z].map(|product| product >> width.bits()))
            }
            ShiftLeft => {
                extremes([a_low << b_low, a_low << b_high, a_high << b_low, a_high << b_high])
            }
            ShiftRight(_) => (a_low >> for_low, a_high >> for_high),
            Divide(_) if b_low > 0 => (a_low / for_low, a_high / for_high),
            Remainder(_) if b_low > 0 => (a_low.clamp(1 - b_high, 0), a_high.clamp(0, b_high - 1)),
            Divide(_) | Remainder(_) => return Self::full(width),
            Min(_) => (a_low.min(b_low), a_high.min(b_high)),
            Max(_) => (a_low.max(b_low), a_high.max(b_high)),
            And => return self.and(b, width),
            Or => return self.or(b, width),
            Less(_) => return Self::predicate(a_high < b_low, a_low >= b_high),
            Equal => {
                let always = a_low == a_high && self == b;
                return Self::predicate(always, a_high < b_low || b_high < a_low);
            }
        };
        Self::wrapped(low, high, width)
    }

    fn predicate(always: bool, never: bool) -> Self {
        Self::new(always.into(), (!never).into())
    }

    fn and(self, b: Self, width: Width) -> Self {
        let is_mask = |number: i64| number & number.wrapping_add(1) == 0;
        match (self.as_point(), b.as_point()) {
            (Some(x), Some(y)) => Self::of(x & y),
            (_, Some(mask)) if is_mask(mask) && Self::new(0, mask).contains(self) => self,
            _ if self.low >= 0 && b.low >= 0 => Self::new(0, self.high.min(b.high)),
            _ if self.low >= 0 => Self::new(0, self.high),
            _ if b.low >= 0 => Self::new(0, b.high),
            _ => Self::full(width),
        }
    }

    fn or(self, b: Self, width: Width) -> Self {
        match (self.as_point(), b.as_point()) {
            (Some(x), Some(y)) => Self::of(x | y),
            _ if self.low >= 0 && b.low >= 0 => {
                // The result is at most the sum, and has no bit above the operands' highest.
                let all_bits = i64::MAX.unbounded_shr((self.high | b.high).leading_zeros() - 1);
                let high = self.high.saturating_add(b.high).min(all_bits);
                Self::new(self.low.max(b.low), high)
            }
            _ => Self::full(width),
        }
    }
}

#[inline]
fn extremes([w, x, y, z]: [i128; 4]) -> (i128, i128) {
    (w.min(x).min(y).min(z), w.max(x).max(y).max(z))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the instruction gives, in Rust's own arithmetic on the type of this width.
    macro_rules! result {
        ($signed:ty, $unsigned:ty, $operator:expr, $a:expr, $b:expr) => {{
            use {Operator::*, Signedness::*};
            let (a, b, amount) = ($a as $signed, $b as $signed, $b as u32);
            let (x, y) = (a as $unsigned, b as $unsigned);
            let result = match $operator {
                Add => Some(a.wrapping_add(b)),
                Subtract => Some(a.wrapping_sub(b)),
                SaturatingSubtract => Some(x.saturating_sub(y) as $signed),
                Multiply => Some(a.wrapping_mul(b)),
                MultiplyHigh(Signed) => {
                    Some(((a as i128 * b as i128) >> <$signed>::BITS) as $signed)
                }
                MultiplyHigh(Unsigned) => Some(x.carrying_mul(y, 0).1 as $signed),
                And => Some(a & b),
                Or => Some(a | b),
                ShiftLeft => Some(a.unbounded_shl(amount)),
                ShiftRight(Signed) => Some(a.unbounded_shr(amount)),
                ShiftRight(Unsigned) => Some(x.unbounded_shr(amount) as $signed),
                Divide(Signed) => a.checked_div(b),
                Divide(Unsigned) => x.checked_div(y).map(|n| n as $signed),
                Remainder(Signed) => a.checked_rem(b),
                Remainder(Unsigned) => x.checked_rem(y).map(|n| n as $signed),
                Min(Signed) => Some(a.min(b)),
                Min(Unsigned) => Some(x.min(y) as $signed),
                Max(Signed) => Some(a.max(b)),
                Max(Unsigned) => Some(x.max(y) as $signed),
                Less(Signed) => Some((a < b).into()),
                Less(Unsigned) => Some((x < y).into()),
                Equal => Some((a == b).into()),
            };
            result.map(i64::from)
        }};
    }

    /// A range, and a value in it.
    fn operand(rng: &mut fastrand::Rng, width: Width) -> (Range, i64) {
        let mut three = [(); 3].map(|()| {
            let near =
                [0, 1 << rng.u32(..64), 1 << (width.bits() - 1), rng.i64(..) >> rng.u32(..64)];
            width.wrap(near[rng.usize(..4)].wrapping_add(rng.i64(-2..3)))
        });
        three.sort();
        let value = three[rng.usize(..3)];
        let ranges = [Range::of(value), Range::new(three[0], three[2]), Range::full(width)];
        (ranges[rng.usize(..3)], value)
    }

    #[test]
    fn a_range_holds_every_result() {
        use Operator::*;
        let mut operators =
            vec![Add, Subtract, SaturatingSubtract, Multiply, And, Or, ShiftLeft, Equal];
        for signedness in [Signedness::Signed, Signedness::Unsigned] {
            operators.extend(
                [MultiplyHigh, ShiftRight, Divide, Remainder, Min, Max, Less]
                    .map(|f| f(signedness)),
            );
        }
        let mut rng = fastrand::Rng::with_seed(1);
        for width in [Width::W8, Width::W16, Width::W32, Width::W64].repeat(10_000) {
            for &operator in &operators {
                let operation = Operation { operator, width };
                let (a, x) = operand(&mut rng, width);
                let (b, y) = operand(&mut rng, operation.second_operand_width());
                let result = match width {
                    Width::W8 => result!(i8, u8, operator, x, y),
                    Width::W16 => result!(i16, u16, operator, x, y),
                    Width::W32 => result!(i32, u32, operator, x, y),
                    _ => result!(i64, u64, operator, x, y),
                };
                // A division that has no result in Rust may give any value.
                let (got, full) = (a.apply(operation, b), Range::full(operation.result_width()));
                let holds = got.contains(result.map_or(full, Range::of)) && full.contains(got);
                assert!(holds, "{operation:?} of {x} in {a:?} and {y} in {b:?} gave {got:?}");
            }
        }
    }
}
