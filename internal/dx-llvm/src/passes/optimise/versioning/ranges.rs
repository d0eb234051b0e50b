//! Symbolic interval analysis: the least and the greatest value that an integer takes in a loop
//! nest, as terms that can be computed ahead of the nest.
//!
//! A range holds signed numbers, and is valid only if its requirements are met. Every operand and
//! result of arithmetic is required to fit in an `i32`. Nothing in the nest then wraps, and neither
//! does the 64-bit arithmetic on the ends of the ranges.
//!
//! A range holds where its context's conditions do. If those can never hold, its ends may be any
//! numbers, so they must not narrow the range of a value that is computed regardless.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::arithmetic::Operation;
use super::terms::{Limits, Operator, Term, Terms};
use crate::analysis::conditions::{self, Condition};
use crate::analysis::{Graph, Loop, Loops};
use crate::llvm::{Block, Module, Opcode, Predicate, Value};

/// The limit on the ranges that are computed for one nest. Each `select` can double them.
const MAX_RANGES: usize = 4096;
/// The limit on the length of a chain of operands, which keeps the recursion shallow.
const MAX_DEPTH: usize = 48;

/// How many sums deep a value is searched for the products of `row * width`.
const MAX_ROW_DEPTH: usize = 3;

pub const I32: Limits = Limits { low: i32::MIN as i64, high: i32::MAX as i64 };

/// Something that the guard tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    AtMost(Term, Term),
    Below(Term, Term),
    /// An index into [`Ranges::invariants`].
    Invariant(usize),
}

/// Whether a value rises or falls as each loop goes on, with a bit for each loop.
///
/// The range of `a + b` is too wide if one operand rises while the other falls, as in `j - i` for
/// `j in i..n`. A guard that was built on it would fail when no check does. So such a value has no
/// range, and its check is left to a guard further inside.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Trend {
    pub rises: u64,
    pub falls: u64,
}

impl Trend {
    pub fn reversed(self) -> Self {
        Self { rises: self.falls, falls: self.rises }
    }

    pub fn union(self, other: Self) -> Self {
        Self { rises: self.rises | other.rises, falls: self.falls | other.falls }
    }

    /// The trend of a sum, unless its range would be too wide.
    pub fn plus(self, other: Self) -> Option<Self> {
        let is_opposed = self.rises & other.falls != 0 || self.falls & other.rises != 0;
        (!is_opposed).then(|| self.union(other))
    }
}

pub type Requirements = BTreeSet<Requirement>;

/// An end that is `None` is unknown.
#[derive(Clone, Default)]
pub struct Range {
    pub low: Option<Term>,
    pub high: Option<Term>,
    pub trend: Trend,
    pub requirements: Requirements,
}

/// A range whose ends are known, and whose requirements have been noted elsewhere.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: Term,
    pub high: Term,
    pub trend: Trend,
}

impl Interval {
    pub fn with(self, requirements: Requirements) -> Range {
        Range { low: Some(self.low), high: Some(self.high), trend: self.trend, requirements }
    }
}

/// The conditions that hold where a value is used.
pub type Context<'m> = Rc<[Condition<'m>]>;

pub struct Ranges<'a, 'm> {
    pub module: &'m Module<'m>,
    pub graph: &'a Graph<'m>,
    pub loops: &'a Loops<'m>,
    /// The outermost loop of the nest.
    pub nest: &'a Loop<'m>,
    pub terms: Terms<'m>,
    /// The conditions that requirements refer to. Each is defined ahead of the nest.
    pub invariants: Vec<Condition<'m>>,
    known: HashMap<(Value<'m>, Context<'m>), Range>,
    /// The values whose ranges are being computed.
    open: Vec<Value<'m>>,
}

impl<'a, 'm> Ranges<'a, 'm> {
    pub fn new(
        module: &'m Module<'m>,
        graph: &'a Graph<'m>,
        loops: &'a Loops<'m>,
        nest: &'a Loop<'m>,
    ) -> Self {
        let (terms, invariants) = (Terms::default(), Vec::new());
        Self {
            module,
            graph,
            loops,
            nest,
            terms,
            invariants,
            known: HashMap::new(),
            open: Vec::new(),
        }
    }

    /// The conditions from inside the nest that hold in one of its blocks, or in its preheader.
    pub fn context(&self, block: Block<'m>) -> Context<'m> {
        if !self.nest.contains(block) {
            return Rc::new([]);
        }
        conditions::in_block(self.graph, self.nest.header, block).into()
    }

    pub fn of(&mut self, value: Value<'m>, context: &Context<'m>) -> Range {
        if !matches!(value.bits(), Some(32 | 64)) {
            return Range::default();
        }
        if value.is_constant() {
            // An `undef`, or an address as a number, has no single value to test.
            let number = value.as_number().map(|_| self.terms.leaf(value));
            return Range { low: number, high: number, ..Range::default() };
        }
        let key = (value, context.clone());
        if let Some(range) = self.known.get(&key) {
            return range.clone();
        }
        let mut range = Range::default();
        let is_invariant = self.nest.is_invariant(value);
        if is_invariant {
            range.low = Some(self.terms.leaf(value));
            range.high = range.low;
        }
        if self.open.contains(&value)
            || self.open.len() > MAX_DEPTH
            || self.known.len() > MAX_RANGES
        {
            return range;
        }
        self.open.push(value);
        if let Some(instruction) = value.as_instruction().filter(|_| !is_invariant) {
            range = self.of_instruction(instruction, context).unwrap_or_default();
        }
        for (predicate, other) in context.iter().filter_map(|condition| condition.about(value)) {
            let refined = match is_invariant {
                true => self.clamp(range.clone(), predicate, other, context),
                false => self.refine(range.clone(), predicate, other, context),
            };
            range = refined.unwrap_or(range);
        }
        if !is_invariant {
            for &condition in context.iter() {
                range =
                    self.refine_by_neighbour(&range, value, condition, context).unwrap_or(range);
            }
        }
        self.open.pop();
        self.known.insert(key, range.clone());
        range
    }

    /// An invariant, clamped to what the condition `value <predicate> other` allows. That changes
    /// nothing where the condition holds, and keeps the other threads from failing the guard.
    fn clamp(
        &mut self,
        point: Range,
        predicate: Predicate,
        other: Value<'m>,
        context: &Context<'m>,
    ) -> Option<Range> {
        // A lower limit that varies is a counter's, such as the `k` in `k < n`, and says nothing
        // new.
        let is_useful = match predicate {
            Predicate::Less(_) => true,
            Predicate::Greater(_) => other.is_constant(),
            Predicate::Equal | Predicate::NotEqual => false,
        };
        let mut limited = self.refine(point, predicate, other, context).filter(|_| is_useful)?;
        let clamped = match predicate {
            Predicate::Less(order) if order.is_signed => limited.high?,
            Predicate::Less(_) => {
                let zero = self.terms.constant(0);
                self.terms.apply(Operator::Max, limited.high?, zero)
            }
            _ => limited.low?,
        };
        (limited.low, limited.high) = (Some(clamped), Some(clamped));
        Some(limited)
    }

    /// The range of a value, narrowed by the condition `value <predicate> other`.
    fn refine(
        &mut self,
        mut range: Range,
        predicate: Predicate,
        other: Value<'m>,
        context: &Context<'m>,
    ) -> Option<Range> {
        let needs = &mut range.requirements;
        let sum = sum_with_constant(other).filter(|_| self.nest.is_invariant(other));
        let mut other = self.interval(other, context, needs)?;
        let (low, high) = match predicate {
            Predicate::Equal => (Some(other.low), Some(other.high)),
            Predicate::Less(order) => {
                let mut low = None;
                if !order.is_signed {
                    other = self.non_negative(other, needs)?;
                    low = Some(self.terms.constant(0));
                }
                (low, Some(self.terms.plus(other.high, -i64::from(order.is_strict))))
            }
            Predicate::Greater(order) => {
                // A negative number is greater than others when it is read as unsigned.
                if !order.is_signed && self.terms.limits(range.low?).low < 0 {
                    return None;
                }
                (Some(self.terms.plus(other.low, order.is_strict.into())), None)
            }
            Predicate::NotEqual if other.low != other.high => return None,
            Predicate::NotEqual if self.terms.is_at_most(other.low, range.low?) => {
                (Some(self.terms.plus(other.low, 1)), None)
            }
            Predicate::NotEqual if self.terms.is_at_most(range.high?, other.high) => {
                (None, Some(self.terms.plus(other.high, -1)))
            }
            // As a term of its own, an invariant `width - 1` hides that it is the end of
            // `x % width`.
            Predicate::NotEqual => {
                let end = self.apply(Operation::Binary(Opcode::Add), sum?, context, needs)?;
                if end.low != end.high || !self.terms.is_at_most(range.high?, end.high) {
                    return None;
                }
                (None, Some(self.terms.plus(end.high, -1)))
            }
        };
        range.low = self.tighter(Operator::Max, range.low, low);
        range.high = self.tighter(Operator::Min, range.high, high);
        // Under `if t < n - first`, the greatest `t` does not occur with the greatest `first`.
        range.trend = range.trend.union(other.trend);
        Some(range)
    }

    /// The range of a value, narrowed by a condition on one that differs from it by a constant.
    /// LLVM regroups sums, so under `if n <= len` the index `n - 1` need not be computed from `n`.
    fn refine_by_neighbour(
        &mut self,
        range: &Range,
        value: Value<'m>,
        condition: Condition<'m>,
        context: &Context<'m>,
    ) -> Option<Range> {
        let (left, _, right) = condition.comparison()?;
        let (base, own_constant) = without_constant(value);
        let is_neighbour = |&it: &Value<'m>| it != value && without_constant(it).0 == base;
        let neighbour = [left, right].into_iter().find(is_neighbour)?;
        let (predicate, other) = condition.about(neighbour)?;
        let distance = without_constant(neighbour).1 - own_constant;

        // If neither wraps, the two are just that far apart.
        let mut needs = range.requirements.clone();
        let own = Interval { low: range.low?, high: range.high?, trend: range.trend };
        let own = self.within(own, I32, &mut needs)?;
        let [low, high] = [own.low, own.high].map(|end| self.terms.plus(end, distance));
        let moved = self.within(Interval { low, high, ..own }, I32, &mut needs)?;
        let refined = self.refine(moved.with(needs), predicate, other, context)?;
        let [low, high] =
            [refined.low?, refined.high?].map(|end| Some(self.terms.plus(end, -distance)));
        Some(Range { low, high, ..refined })
    }

    /// The greater or the lesser of two ends, or else the one that is known.
    pub fn tighter(
        &mut self,
        operator: Operator,
        a: Option<Term>,
        b: Option<Term>,
    ) -> Option<Term> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.terms.apply(operator, a, b)),
            _ => a.or(b),
        }
    }

    /// The range of a value that has both ends, and is required to fit in an `i32`.
    pub fn interval(
        &mut self,
        value: Value<'m>,
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let Range { low, high, trend, requirements } = self.of(value, context);
        // Sums and products of numbers that are not negative make a cheaper guard.
        let is_offset = self.nest.is_invariant(value) && is_start_of_row(value, MAX_ROW_DEPTH);
        let limits = if is_offset { Limits { low: 0, ..I32 } } else { I32 };
        let interval = self.within(Interval { low: low?, high: high?, trend }, limits, needs)?;
        needs.extend(requirements);
        Some(interval)
    }

    pub fn non_negative(&mut self, it: Interval, needs: &mut Requirements) -> Option<Interval> {
        self.within(it, Limits { low: 0, high: i64::MAX }, needs)
    }

    /// Requires an interval to lie within limits. It is `None` if it never can.
    pub fn within(
        &mut self,
        it: Interval,
        limits: Limits,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let [least, most] = [limits.low, limits.high].map(|limit| self.terms.constant(limit));
        self.require(Requirement::AtMost(least, it.low), needs)?;
        self.require(Requirement::AtMost(it.high, most), needs)?;
        if it.low == it.high {
            let point = self.terms.required(it.low, limits);
            return Some(Interval { low: point, high: point, ..it });
        }
        let low = self.terms.required(it.low, Limits { low: limits.low, ..Limits::ANY });
        let high = self.terms.required(it.high, Limits { high: limits.high, ..Limits::ANY });
        Some(Interval { low, high, ..it })
    }

    /// Adds a requirement, unless it is always met. It is `None` if it never can be.
    pub fn require(&mut self, requirement: Requirement, needs: &mut Requirements) -> Option<()> {
        let (always, never) = match requirement {
            Requirement::AtMost(a, b) => (self.terms.is_at_most(a, b), self.terms.is_above(a, b)),
            Requirement::Below(a, b) => (self.terms.is_above(b, a), self.terms.is_at_most(b, a)),
            Requirement::Invariant(_) => (false, false),
        };
        if !always && !never {
            needs.insert(requirement);
        }
        (!never).then_some(())
    }

    /// The number of an invariant condition.
    pub fn invariant(&mut self, condition: Condition<'m>) -> usize {
        self.invariants.iter().position(|&known| known == condition).unwrap_or_else(|| {
            self.invariants.push(condition);
            self.invariants.len() - 1
        })
    }
}

/// Whether a value is like `row * width` or `row * width + column`, with a `row` and a `column`
/// that come from unsigned 32-bit numbers. It is then very unlikely to be negative.
fn is_start_of_row(value: Value<'_>, depth: usize) -> bool {
    let Some(it) = value.as_instruction().filter(|_| depth > 0) else { return false };
    let is_word = |value: Value<'_>| value.defined_by(Opcode::ZExt).is_some();
    let mut operands = it.operands().into_iter();
    if it.is_sum() {
        return operands.all(|operand| is_word(operand) || is_start_of_row(operand, depth - 1));
    }
    it.opcode() == Opcode::Mul && !it.operand(1).is_constant() && operands.any(is_word)
}

/// The value as the sum of another and a small constant, which may be zero.
fn without_constant(value: Value<'_>) -> (Value<'_>, i64) {
    let parts = sum_with_constant(value).and_then(|[rest, constant]| {
        Some((rest, i16::try_from(constant.as_signed()?).ok()?.into()))
    });
    parts.unwrap_or((value, 0))
}

fn sum_with_constant(value: Value<'_>) -> Option<[Value<'_>; 2]> {
    let sum = value.defined_by(Opcode::Add).filter(|sum| sum.operand(1).is_constant())?;
    Some([sum.operand(0), sum.operand(1)])
}
