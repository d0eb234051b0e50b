//! One step of a proof, which gives a range from those of earlier steps.

use crate::analysis::values::{Operation, Range};
use crate::ir::Special;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Constant(i64),
    Argument {
        offset: usize,
        bits: u32,
    },
    Index(Special),
    Anything,
    Apply(Operation, usize, usize),
    Either(usize, usize),
    /// The first, which is known to stand so to the second.
    Given(usize, Relation, usize),
    /// `value`, whose sum with `term` in so many bits is known to be in `sum`.
    GivenSum {
        value: usize,
        term: i64,
        bits: u32,
        sum: usize,
    },
    /// 1 if both fit in 32 bits with a sign, or in 31 without.
    Fit {
        signed: bool,
        both: [usize; 2],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Below { signed: bool, strictly: bool },
    Above { signed: bool, strictly: bool },
    Unlike,
}

impl Step {
    #[inline]
    pub fn run(
        self,
        earlier: &[Range],
        words: &[u64],
        grid: [usize; 3],
        block: [usize; 3],
    ) -> Range {
        match self {
            Self::Constant(number) => Range::of(number),
            Self::Argument { offset, bits } => words.get(offset / 8).map_or(Range::ANY, |word| {
                Range::of((word >> (offset % 8 * 8) << (64 - bits)) as i64 >> (64 - bits))
            }),
            Self::Index(special) => index(special, grid, block),
            Self::Anything => Range::ANY,
            Self::Apply(operation, a, b) => earlier[a].apply(operation, earlier[b]),
            Self::Either(a, b) => earlier[a].hull(earlier[b]),
            Self::Given(a, relation, b) => {
                earlier[a].within(relation.limits(earlier[a], earlier[b]))
            }
            Self::GivenSum { value, term, bits, sum } => {
                let plus = |range: Range, term| {
                    Range::exact(i128::from(range.low) + term, i128::from(range.high) + term, bits)
                };
                let (value, term) = (earlier[value], i128::from(term));
                let sum = plus(value, term).map(|unwrapped| unwrapped.within(earlier[sum]));
                sum.and_then(|sum| plus(sum, -term)).unwrap_or(value)
            }
            Self::Fit { signed, both } => {
                let both = earlier[both[0]].hull(earlier[both[1]]);
                Range::of((both.fits(32) && (signed || both.low >= 0)).into())
            }
        }
    }
}

impl Relation {
    /// Where `a` must be if it stands so to `b`. Without a sign, a negative number is a large one.
    fn limits(self, a: Range, b: Range) -> Range {
        match self {
            Self::Below { signed, strictly } if signed || b.low >= 0 => Range::new(
                if signed { i64::MIN } else { 0 },
                b.high.saturating_sub(strictly.into()),
            ),
            Self::Above { signed, strictly } if signed || a.low >= 0 && b.low >= 0 => {
                Range::new(b.low.saturating_add(strictly.into()), i64::MAX)
            }
            Self::Unlike if b == Range::of(a.low) => Range::new(a.low.saturating_add(1), i64::MAX),
            Self::Unlike if b == Range::of(a.high) => {
                Range::new(i64::MIN, a.high.saturating_sub(1))
            }
            _ => Range::ANY,
        }
    }
}

fn index(special: Special, grid: [usize; 3], block: [usize; 3]) -> Range {
    use Special::*;
    let (size, below) = match special {
        Lane => (32, true),
        ThreadX | BlockDimX => (block[0], special == ThreadX),
        ThreadY | BlockDimY => (block[1], special == ThreadY),
        ThreadZ | BlockDimZ => (block[2], special == ThreadZ),
        BlockX | GridDimX => (grid[0], special == BlockX),
        BlockY | GridDimY => (grid[1], special == BlockY),
        BlockZ | GridDimZ => (grid[2], special == BlockZ),
    };
    if below { Range::new(0, size as i64 - 1) } else { Range::of(size as i64) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relation_rules_out_no_number_that_meets_it() {
        let edges = [i64::MIN, i64::MIN + 1, -2, -1, 0, 1, 2, i64::MAX - 1, i64::MAX];
        let ranges = edges.into_iter().flat_map(|low| edges.map(|high| Range::new(low, high)));
        let holds = |&(Range { low, high }, n): &(Range, i64)| (low..=high).contains(&n);
        let all: Vec<_> = ranges.flat_map(|ends| edges.map(|n| (ends, n))).filter(holds).collect();
        for (&(a, x), &(b, y)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            let mut met = Vec::from_iter((x != y).then_some(Relation::Unlike));
            for (signed, order) in [(true, x.cmp(&y)), (false, (x as u64).cmp(&(y as u64)))] {
                for strictly in [false, order.is_ne()] {
                    met.extend(order.is_le().then_some(Relation::Below { signed, strictly }));
                    met.extend(order.is_ge().then_some(Relation::Above { signed, strictly }));
                }
            }
            for relation in met {
                let limits = relation.limits(a, b);
                assert!(holds(&(limits, x)), "{x} in {a:?} is {relation:?} {y} in {b:?}");
            }
        }
    }
}
