//! The test ahead of a loop that chooses between its two copies.
//!
//! A guard that depends on memory or on an outer loop's counter runs on the device, perhaps ahead
//! of a loop of a few iterations. So its requirements are first reduced to as few tests as
//! possible.

use std::collections::{BTreeMap, BTreeSet};

use super::evaluate::Evaluator;
use super::ranges::{Requirement, Requirements};
use super::terms::{Limits, Node, Term, Terms};
use crate::analysis::conditions::Condition;
use crate::analysis::effects::derives_from;
use crate::llvm::{Builder, Opcode, Value};

/// Requirements, by the invariant conditions without which the code that has them cannot run.
///
/// A check under `if has_bias` then does not fail the guard of a launch that has no bias.
pub type Clauses = BTreeMap<BTreeSet<usize>, Requirements>;

pub struct Guard<'m> {
    pub terms: Terms<'m>,
    pub invariants: Vec<Condition<'m>>,
    pub clauses: Clauses,
}

/// What a part of a guard depends on. The host can often decide the first, so each gets a branch.
#[derive(Clone, Copy, PartialEq)]
pub enum Inputs {
    LaunchAlone,
    Memory,
}

/// The requirements of one clause, with all that compare one term with constants merged.
///
/// Each test reads its terms without their [`Node::Required`], since it may be the very test that
/// justifies that node.
#[derive(Default)]
struct Tests {
    limits: BTreeMap<Term, Limits>,
    /// For each pair of terms, whether the first must be below the second, and not just at most it.
    orders: BTreeMap<(Term, Term), bool>,
    /// Indices into [`Guard::invariants`].
    invariants: BTreeSet<usize>,
}

impl Tests {
    fn of(terms: &Terms<'_>, requirements: &Requirements) -> Self {
        let mut tests = Self::default();
        for &requirement in requirements {
            match requirement {
                Requirement::AtMost(a, b) => tests.add_order(terms, a, false, b),
                Requirement::Below(a, b) => tests.add_order(terms, a, true, b),
                Requirement::Invariant(number) => {
                    tests.invariants.insert(number);
                }
            }
        }
        tests
    }

    fn add_order(&mut self, terms: &Terms<'_>, a: Term, is_strict: bool, b: Term) {
        // A constant that is added to the other side moves to the bound.
        let moved = |bound: Term, margin: i128, other: Term| {
            let (rest, offset) = terms.split(other);
            let bound = i128::from(terms.as_constant(bound)?) + margin - offset;
            Some((rest, i64::try_from(bound).ok()?))
        };
        let margin = i128::from(is_strict);
        if let Some((term, high)) = moved(b, -margin, a) {
            let limits = self.limits.entry(term).or_insert(Limits::ANY);
            limits.high = limits.high.min(high);
        } else if let Some((term, low)) = moved(a, margin, b) {
            let limits = self.limits.entry(term).or_insert(Limits::ANY);
            limits.low = limits.low.max(low);
        } else {
            *self.orders.entry((terms.plain(a), terms.plain(b))).or_default() |= is_strict;
        }
    }

    /// Drops what `other` tests too.
    fn subtract(&mut self, other: &Self) {
        for (term, limits) in &mut self.limits {
            let known = other.limits.get(term).unwrap_or(&Limits::ANY);
            if known.low >= limits.low {
                limits.low = i64::MIN;
            }
            if known.high <= limits.high {
                limits.high = i64::MAX;
            }
        }
        self.limits.retain(|_, limits| *limits != Limits::ANY);
        self.orders.retain(|pair, is_strict| other.orders.get(pair) < Some(is_strict));
        self.invariants.retain(|number| !other.invariants.contains(number));
    }
}

impl<'m> Guard<'m> {
    /// Builds the part of the guard that depends on `inputs`.
    pub fn emit(
        &self,
        inputs: Inputs,
        evaluator: &mut Evaluator<'_, 'm>,
        builder: &Builder<'m>,
    ) -> Value<'m> {
        let unconditional = match self.clauses.get(&BTreeSet::new()) {
            Some(requirements) => Tests::of(&self.terms, requirements),
            None => Tests::default(),
        };
        let mut clauses = Vec::new();
        for (preconditions, requirements) in &self.clauses {
            let mut tests = Tests::of(&self.terms, requirements);
            if !preconditions.is_empty() {
                tests.subtract(&unconditional);
            }
            let outcomes = self.emit_tests(&tests, inputs, evaluator, builder);
            if outcomes.is_empty() {
                continue;
            }
            let mut holds = evaluator.all(builder, &outcomes);
            for &number in preconditions {
                let is_skipped = frozen(builder, self.invariants[number].negated());
                holds = builder.binary(Opcode::Or, is_skipped, holds);
            }
            clauses.push(holds);
        }
        evaluator.all(builder, &clauses)
    }

    fn emit_tests(
        &self,
        tests: &Tests,
        inputs: Inputs,
        evaluator: &mut Evaluator<'_, 'm>,
        builder: &Builder<'m>,
    ) -> Vec<Value<'m>> {
        let is_wanted = |reads_memory: bool| reads_memory == (inputs == Inputs::Memory);
        let mut outcomes = Vec::new();
        for (&term, &limits) in &tests.limits {
            if is_wanted(self.reads_memory(&[term])) {
                outcomes.push(evaluator.is_within(builder, term, limits));
            }
        }
        for (&(a, b), &is_strict) in &tests.orders {
            if is_wanted(self.reads_memory(&[a, b])) {
                outcomes.push(evaluator.is_less(builder, a, is_strict, b));
            }
        }
        for condition in tests.invariants.iter().map(|&number| self.invariants[number]) {
            if is_wanted(comes_from_memory(condition.value)) {
                outcomes.push(frozen(builder, condition));
            }
        }
        outcomes
    }

    /// Whether it has a part that the host cannot decide.
    pub fn depends_on_memory(&self) -> bool {
        self.clauses.values().flatten().any(|&requirement| match requirement {
            Requirement::AtMost(a, b) | Requirement::Below(a, b) => self.reads_memory(&[a, b]),
            Requirement::Invariant(number) => comes_from_memory(self.invariants[number].value),
        })
    }

    fn reads_memory(&self, terms: &[Term]) -> bool {
        self.terms.contains(terms, |node| matches!(node, Node::Leaf(it) if comes_from_memory(it)))
    }
}

/// The host's range analysis follows no float, so one counts as memory does.
fn comes_from_memory(value: Value<'_>) -> bool {
    derives_from(value, |instruction| matches!(instruction.opcode(), Opcode::Load | Opcode::FCmp))
}

/// What LLVM has hoisted out of a branch may be poison, so every input of the guard is frozen.
fn frozen<'m>(builder: &Builder<'m>, Condition { value, holds }: Condition<'m>) -> Value<'m> {
    let value = builder.freeze(value);
    if holds { value } else { builder.binary(Opcode::Xor, value, value.ty().constant(1)) }
}
