//! Interval arithmetic. Whenever an operation might wrap, its result is anything.

use super::Operation;

/// The signed numbers from `low` to `high`, with both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

/// The result for two numbers, if it is known.
pub fn exactly(operation: Operation, a: i64, b: i64) -> Option<i64> {
    let Range { low, high } = Range::of(a).apply(operation, Range::of(b));
    (low == high).then_some(low)
}

impl Range {
    pub const ANY: Self = Self::new(i64::MIN, i64::MAX);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn of(number: i64) -> Self {
        Self::new(number, number)
    }

    pub fn fits(self, bits: u32) -> bool {
        self.low >= i64::MIN >> (64 - bits) && self.high <= i64::MAX >> (64 - bits)
    }

    /// These ends, if neither wraps in so many bits.
    pub fn exact(low: i128, high: i128, bits: u32) -> Option<Self> {
        Some(Self::new(low.try_into().ok()?, high.try_into().ok()?)).filter(|ends| ends.fits(bits))
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The numbers in both. If there are none the code cannot run, and any answer will do.
    pub fn within(self, other: Self) -> Self {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high { common } else { self }
    }

    pub fn apply(self, operation: Operation, b: Self) -> Self {
        use Operation::*;
        let a = self;
        let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
        let wrapped = |low, high, bits| Self::exact(low, high, bits).unwrap_or(Self::ANY);
        let truth = |always: bool, never: bool| Self::new(always.into(), (!never).into());
        let (points, positive) = (a.low == a.high && b.low == b.high, a.low >= 0 && b.low >= 0);
        match operation {
            Add(bits) => wrapped(a_low + b_low, a_high + b_high, bits),
            Subtract(bits) => wrapped(a_low - b_high, a_high - b_low, bits),
            Multiply(bits) => {
                let [w, x, y, z] = [a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high];
                wrapped(w.min(x).min(y).min(z), w.max(x).max(y).max(z), bits)
            }
            And if points => Self::of(a.low & b.low),
            And if b == Self::of(b.low) && is_mask(b.low) && a.low >= 0 && a.high <= b.low => a,
            And if positive => Self::new(0, a.high.min(b.high)),
            And if a.low >= 0 || b.low >= 0 => {
                Self::new(0, if a.low >= 0 { a.high } else { b.high })
            }
            Or if points => Self::of(a.low | b.low),
            // The upper end is below 2^63 if the sum is, and then no bit can be a sign.
            Or if positive => wrapped(a_low.max(b_low), a_high + b_high, 64),
            ShiftRight(_) if positive && b.high < 64 => Self::new(a.low >> b.high, a.high >> b.low),
            Divide(_) if positive && b.low > 0 => Self::new(a.low / b.high, a.high / b.low),
            Remainder(_) if b.low > 0 => Self::new(0, b.high - 1),
            Min if positive => Self::new(a.low.min(b.low), a.high.min(b.high)),
            Min if a.low >= 0 || b.low >= 0 => {
                Self::new(0, if a.low >= 0 { a.high } else { b.high })
            }
            Max if positive => Self::new(a.low.max(b.low), a.high.max(b.high)),
            Less { signed } if signed || positive => truth(a.high < b.low, a.low >= b.high),
            Less { .. } => truth(a.low >= 0 && b.high < 0, a.high < 0 && b.low >= 0),
            Equal => truth(points && a == b, a.high < b.low || b.high < a.low),
            And | Or | ShiftRight(_) | Divide(_) | Remainder(_) | Min | Max => Self::ANY,
        }
    }
}

fn is_mask(number: i64) -> bool {
    number >= 0 && number & number.wrapping_add(1) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the instruction gives for registers of this width.
    fn plain(operation: Operation, a: i64, b: i64, bits: u32) -> Option<i64> {
        use Operation::*;
        let (x, y) = (a as u64 & u64::MAX >> (64 - bits), b as u64 & u64::MAX >> (64 - bits));
        let result = match operation {
            Add(_) => x.wrapping_add(y),
            Subtract(_) => x.wrapping_sub(y),
            Multiply(_) => x.wrapping_mul(y),
            And => x & y,
            Or => x | y,
            ShiftRight(_) => x.unbounded_shr(y as u32),
            Divide(_) => x.checked_div(y)?,
            Remainder(_) => x.checked_rem(y)?,
            Min => x.min(y),
            Max => x.max(y),
            Less { signed } => u64::from(if signed { a < b } else { x < y }),
            Equal => u64::from(a == b),
        };
        Some((result << (64 - bits)) as i64 >> (64 - bits))
    }

    #[test]
    fn a_range_holds_every_result() {
        use Operation::*;
        let mut rng = fastrand::Rng::with_seed(1);
        for bits in [32, 64].repeat(20_000) {
            let mut operand = || {
                let mut number = || {
                    let near = [0, 1 << 31, 1 << 32, 1 << 63, rng.i64(..) >> rng.u32(..64)];
                    near[rng.usize(..5)].wrapping_add(rng.i64(-2..3)) << (64 - bits) >> (64 - bits)
                };
                let mut three = [number(), number(), number()];
                three.sort();
                let ends = [Range::of(three[1]), Range::new(three[0], three[2]), Range::ANY];
                (ends[rng.usize(..3)], three[1])
            };
            let ((a, x), (b, y)) = (operand(), operand());
            let less = [true, false].map(|signed| Less { signed });
            let sums = [Add(bits), Subtract(bits), Multiply(bits), Equal];
            let others = [And, Or, ShiftRight(bits), Divide(bits), Remainder(bits), Min, Max];
            for operation in [&less[..], &sums, &others].concat() {
                let Range { low, high } = a.apply(operation, b);
                let holds = plain(operation, x, y, bits).is_none_or(|n| (low..=high).contains(&n));
                assert!(holds, "{operation:?} of {x} in {a:?} and {y} in {b:?}, in {bits} bits");
            }
        }
    }
}
