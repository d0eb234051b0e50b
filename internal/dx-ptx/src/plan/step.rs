//! One step of a range program, which computes a range from the launch and from earlier steps.

use crate::analysis::values::{Operation, Range, Signedness, Width};
use crate::ir::{Special, TiSlice};

/// The most blocks along any axis of a grid.
const MAX_GRID: usize = i32::MAX as usize;
/// The most threads along any axis of a block.
const MAX_BLOCK: usize = 1024;

/// The position of a step in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StepId(usize);

impl From<usize> for StepId {
    fn from(index: usize) -> Self {
        Self(index)
    }
}

impl From<StepId> for usize {
    fn from(id: StepId) -> Self {
        id.0
    }
}

/// The numbers of one launch that the host knows.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The parameter buffer, with its header. The addresses in it are never read.
    pub parameters: &'a [u64],
    /// The blocks along each axis, from 1 to `i32::MAX`.
    pub grid: [usize; 3],
    /// The threads of a block along each axis, from 1 to 1024.
    pub block: [usize; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Constant(i64),
    /// The value at this byte offset in the parameter buffer.
    Argument(usize, Width),
    Index(Special),
    Unknown(Width),
    Apply(Operation, StepId, StepId),
    /// The extension of a value of this width.
    Extend(Signedness, Width, StepId),
    /// The truncation of a value to this width.
    Truncate(Width, StepId),
    Not(StepId),
    /// Either of two values.
    Hull(StepId, StepId),
    /// The first value if the predicate holds, and otherwise the second.
    Select(StepId, [StepId; 2]),
    /// The range of `a`, narrowed by the branch condition `a <relation> b`.
    Refine(StepId, Relation, StepId),
    /// The range of `value`, narrowed by `sum`, which is that of `value + term` wrapped to `width`.
    RefineBySum {
        value: StepId,
        term: i64,
        width: Width,
        sum: StepId,
    },
    /// The predicate that both values lie within `limits`.
    Within {
        limits: Range,
        values: [StepId; 2],
    },
}

/// How a branch has found two values to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Below { signedness: Signedness, strictly: bool },
    Above { signedness: Signedness, strictly: bool },
    NotEqual,
}

impl Step {
    pub fn inputs(&mut self) -> Vec<&mut StepId> {
        match self {
            Self::Apply(_, a, b)
            | Self::Hull(a, b)
            | Self::Refine(a, _, b)
            | Self::RefineBySum { value: a, sum: b, .. }
            | Self::Within { values: [a, b], .. } => vec![a, b],
            Self::Select(predicate, [a, b]) => vec![predicate, a, b],
            Self::Extend(_, _, a) | Self::Truncate(_, a) | Self::Not(a) => vec![a],
            Self::Constant(_) | Self::Argument(..) | Self::Index(_) | Self::Unknown(_) => vec![],
        }
    }

    /// A range that is valid in every launch, if the `earlier` ones are.
    pub fn run_for_any_launch(self, earlier: &TiSlice<StepId, Range>) -> Range {
        // With no parameters, each argument has its full range.
        let largest = Launch { parameters: &[], grid: [MAX_GRID; 3], block: [MAX_BLOCK; 3] };
        let range = self.run(earlier, &largest);
        match self {
            Self::Index(_) => Range::new(0, range.high),
            _ => range,
        }
    }

    #[inline]
    pub fn run(self, earlier: &TiSlice<StepId, Range>, launch: &Launch<'_>) -> Range {
        match self {
            Self::Constant(number) => Range::of(number),
            Self::Argument(offset, width) => match launch.parameters.get(offset / 8) {
                Some(word) => Range::of(width.wrap((word >> (offset % 8 * 8)) as i64)),
                None => Range::full(width),
            },
            Self::Index(special) => launch.index(special),
            Self::Unknown(width) => Range::full(width),
            Self::Apply(operation, a, b) => earlier[a].apply(operation, earlier[b]),
            Self::Extend(signedness, from, a) => {
                let (low, high) = earlier[a].ends(from, signedness);
                Range::new(low as i64, high as i64)
            }
            Self::Truncate(width, a) => {
                Range::wrapped(earlier[a].low.into(), earlier[a].high.into(), width)
            }
            Self::Not(a) => Range::new(1 - earlier[a].high, 1 - earlier[a].low),
            Self::Hull(a, b) => earlier[a].hull(earlier[b]),
            Self::Select(predicate, [a, b]) => match earlier[predicate].as_point() {
                Some(0) => earlier[b],
                Some(_) => earlier[a],
                None => earlier[a].hull(earlier[b]),
            },
            Self::Refine(a, relation, b) => {
                earlier[a].intersect(relation.limits(earlier[a], earlier[b]))
            }
            Self::RefineBySum { value, term, width, sum } => {
                let value = earlier[value];
                let ends = value.low.checked_add(term).zip(value.high.checked_add(term));
                match ends.map(|(low, high)| Range::new(low, high)) {
                    // The term can be subtracted again only if no sum has wrapped.
                    Some(exact) if Range::full(width).contains(exact) => {
                        let Range { low, high } = exact.intersect(earlier[sum]);
                        Range::new(low - term, high - term)
                    }
                    _ => value,
                }
            }
            Self::Within { limits, values: [a, b] } => {
                Range::new(limits.contains(earlier[a].hull(earlier[b])).into(), 1)
            }
        }
    }
}

impl Relation {
    /// A range that holds each value of `a` for which `a <relation> b` can be true.
    ///
    /// It needs no width, because at every width the unsigned order puts the negative numbers, in
    /// their own order, after all others.
    #[inline]
    fn limits(self, a: Range, b: Range) -> Range {
        use Signedness::*;
        match self {
            Self::Below { signedness: Signed, strictly } => {
                Range::new(i64::MIN, b.high.saturating_sub(strictly.into()))
            }
            Self::Below { signedness: Unsigned, strictly } if b.low >= 0 => {
                Range::new(0, b.high - i64::from(strictly))
            }
            Self::Above { signedness, strictly }
                if signedness == Signed || a.low >= 0 && b.low >= 0 =>
            {
                Range::new(b.low.saturating_add(strictly.into()), i64::MAX)
            }
            Self::NotEqual if b == Range::of(a.low) => Range::new(a.low.saturating_add(1), a.high),
            Self::NotEqual if b == Range::of(a.high) => Range::new(a.low, a.high.saturating_sub(1)),
            _ => a,
        }
    }
}

impl Launch<'_> {
    /// Whether the shape is within the limits that the ranges of the indices assume.
    pub(super) fn has_valid_shape(&self) -> bool {
        self.grid.iter().all(|size| (1..=MAX_GRID).contains(size))
            && self.block.iter().all(|size| (1..=MAX_BLOCK).contains(size))
    }

    #[inline]
    fn index(&self, special: Special) -> Range {
        use Special::*;
        let below = |size: usize| Range::new(0, size as i64 - 1);
        let exactly = |size: usize| Range::of(size as i64);
        match special {
            Lane => below(32),
            ThreadX => below(self.block[0]),
            ThreadY => below(self.block[1]),
            ThreadZ => below(self.block[2]),
            BlockX => below(self.grid[0]),
            BlockY => below(self.grid[1]),
            BlockZ => below(self.grid[2]),
            BlockDimX => exactly(self.block[0]),
            BlockDimY => exactly(self.block[1]),
            BlockDimZ => exactly(self.block[2]),
            GridDimX => exactly(self.grid[0]),
            GridDimY => exactly(self.grid[1]),
            GridDimZ => exactly(self.grid[2]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relation_rules_out_no_number_that_meets_it() {
        use Signedness::*;
        let edges = [i64::MIN, i64::MIN + 1, -2, -1, 0, 1, 2, i64::MAX - 1, i64::MAX];
        let ranges = edges.into_iter().flat_map(|low| edges.map(|high| Range::new(low, high)));
        let pairs = ranges.flat_map(|range| edges.map(|number| (range, number)));
        let all: Vec<_> = pairs.filter(|&(range, n)| range.contains(Range::of(n))).collect();
        for (&(a, x), &(b, y)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            let mut met = Vec::from_iter((x != y).then_some(Relation::NotEqual));
            for (signedness, order) in
                [(Signed, x.cmp(&y)), (Unsigned, (x as u64).cmp(&(y as u64)))]
            {
                for strictly in [false, order.is_ne()] {
                    met.extend(order.is_le().then_some(Relation::Below { signedness, strictly }));
                    met.extend(order.is_ge().then_some(Relation::Above { signedness, strictly }));
                }
            }
            for relation in met {
                let holds = relation.limits(a, b).contains(Range::of(x));
                assert!(holds, "{x} in {a:?} is {relation:?} {y} in {b:?}");
            }
        }
    }
}
