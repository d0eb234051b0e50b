//! The steps that bound a value within one block, given the branches that dominate the block.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::carried::CarriedRanges;
use super::program::Builder;
use super::step::{Relation, Step, StepId};
use crate::analysis::values::{
    Condition, Expressions, Node, Operation, Operator, Range, Signedness, Value, Width,
};

/// The latest comparisons are the likeliest to matter, and a limit keeps the work linear.
const MAX_FACTS: usize = 64;

/// How many operations below an arm of a select its condition is still applied.
const ARM_DEPTH: usize = 4;

/// `subject <relation> other` is true throughout the block, or for one arm of a select.
#[derive(Clone, Copy)]
struct Fact {
    subject: Value,
    relation: Relation,
    other: Value,
}

/// Whether a range takes the block's facts into account. The ranges that a fact itself refers to
/// do not, which rules out a cycle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Facts {
    Used,
    Ignored,
}

pub struct Bounds<'a> {
    expressions: &'a Expressions,
    carried: &'a CarriedRanges,
    pub builder: &'a mut Builder,
    /// The block's conditions, and those that they imply.
    conditions: HashSet<Condition>,
    facts: Rc<[Fact]>,
    made: HashMap<(Value, Facts), StepId>,
}

impl<'a> Bounds<'a> {
    pub fn new(
        expressions: &'a Expressions,
        carried: &'a CarriedRanges,
        builder: &'a mut Builder,
        conditions: &[Condition],
    ) -> Self {
        let Implications { conditions, facts } = implications(expressions, conditions);
        Self {
            expressions,
            carried,
            builder,
            conditions,
            facts: facts.into(),
            made: HashMap::new(),
        }
    }

    /// The step that gives the range of a value in this block.
    pub fn of(&mut self, value: Value) -> StepId {
        self.make(value, Facts::Used)
    }

    fn make(&mut self, value: Value, facts: Facts) -> StepId {
        let value = same_range(self.expressions, value);
        if let Some(&step) = self.made.get(&(value, facts)) {
            return step;
        }
        let is_given =
            |holds: &bool| self.conditions.contains(&Condition { predicate: value, holds: *holds });
        if let Some(holds) = [true, false].into_iter().find(is_given) {
            return self.builder.add(Step::Constant(holds.into()));
        }
        let width = self.expressions.width(value);
        let step = match self.expressions.node(value) {
            // No fact can narrow a single number.
            Node::Constant(number) => return self.builder.add(Step::Constant(number)),
            Node::Argument(offset) => return self.builder.add(Step::Argument(offset, width)),
            Node::Index(special) => Step::Index(special),
            Node::Unknown(_) if let Some(&step) = self.carried.get(&value) => {
                self.builder.steps[step]
            }
            Node::Unknown(_) => Step::Unknown(width),
            // rustc tests an unsigned sum for overflow by comparing it with one of its terms. The
            // two ranges overlap, so they cannot decide that. It holds only if a term has its top
            // bit set.
            Node::Apply(
                Operation { operator: Operator::Less(Signedness::Unsigned), .. },
                sum,
                term,
            ) if let Node::Apply(Operation { operator: Operator::Add, .. }, a, b) =
                self.expressions.node(sum)
                && (term == a || term == b) =>
            {
                let values = [self.make(a, facts), self.make(b, facts)];
                let limits = Range::new(0, i64::MAX);
                Step::Not(self.builder.add(Step::Within { limits, values }))
            }
            // The length of `x[start..end]` is not negative, although the two ranges overlap.
            Node::Apply(Operation { operator: Operator::Subtract, width }, a, b)
                if self.is_at_most(b, a) =>
            {
                let operation = Operation { operator: Operator::SaturatingSubtract, width };
                Step::Apply(operation, self.make(a, facts), self.make(b, facts))
            }
            Node::Apply(operation, a, b) => {
                Step::Apply(operation, self.make(a, facts), self.make(b, facts))
            }
            Node::Extend(signedness, a) => {
                Step::Extend(signedness, self.expressions.width(a), self.make(a, facts))
            }
            Node::Truncate(a) => Step::Truncate(width, self.make(a, facts)),
            Node::Not(a) => Step::Not(self.make(a, facts)),
            Node::Select { condition, yes, no } => {
                let arms = [(yes, true), (no, false)].map(|(arm, holds)| match facts {
                    Facts::Used => {
                        self.of_arm(arm, &[Condition { predicate: condition, holds }], ARM_DEPTH)
                    }
                    Facts::Ignored => self.make(arm, facts),
                });
                self.select(condition, arms, facts)
            }
        };
        let mut step = self.builder.add(step);
        if facts == Facts::Used {
            step = self.refine(value, step, &self.facts.clone());
        }
        self.made.insert((value, facts), step);
        step
    }

    /// Whether a branch has found that `a <= b` as unsigned numbers, perhaps in their narrow type.
    fn is_at_most(&self, a: Value, b: Value) -> bool {
        let is_found = |a: Value, b: Value| {
            self.facts.iter().any(|fact| {
                let is_below = matches!(
                    fact.relation,
                    Relation::Below { signedness: Signedness::Unsigned, .. }
                );
                is_below && (fact.subject, fact.other) == (a, b)
            })
        };
        match [a, b].map(|value| self.expressions.node(value)) {
            [Node::Extend(Signedness::Unsigned, x), Node::Extend(Signedness::Unsigned, y)] => {
                is_found(x, y) || is_found(a, b)
            }
            _ => is_found(a, b),
        }
    }

    fn select(&mut self, condition: Value, [yes, no]: [StepId; 2], facts: Facts) -> Step {
        let predicate = self.make(condition, facts);
        // A launch often decides the predicate, as when a trip count is rounded up.
        if self.builder.is_unbounded(predicate) {
            Step::Hull(yes, no)
        } else {
            Step::Select(predicate, [yes, no])
        }
    }

    /// The range that `value` has where the conditions of some selects hold too. This bounds an
    /// index that is mirrored or wrapped at an edge, as in `if i < n { i } else { 2 * n - 2 - i }`.
    fn of_arm(&mut self, value: Value, conditions: &[Condition], depth: usize) -> StepId {
        let value = same_range(self.expressions, value);
        let step = match (self.expressions.node(value), depth.checked_sub(1)) {
            (Node::Constant(_) | Node::Argument(_), _) => return self.of(value),
            (Node::Apply(operation, a, b), Some(depth))
                if operation.result_width() != Width::Predicate =>
            {
                let [a, b] = [a, b].map(|operand| self.of_arm(operand, conditions, depth));
                Some(Step::Apply(operation, a, b))
            }
            (Node::Select { condition, yes, no }, Some(depth)) => {
                let arms = [(yes, true), (no, false)].map(|(arm, holds)| {
                    let inner = Condition { predicate: condition, holds };
                    self.of_arm(arm, &[conditions, &[inner]].concat(), depth)
                });
                Some(self.select(condition, arms, Facts::Used))
            }
            _ => None,
        };
        let step = match step {
            Some(step) => {
                let step = self.builder.add(step);
                self.refine(value, step, &self.facts.clone())
            }
            None => self.of(value),
        };
        self.refine(value, step, &implications(self.expressions, conditions).facts)
    }

    /// Narrows `step`, the range of `value`, by the facts about it and about its sums.
    fn refine(&mut self, value: Value, mut step: StepId, facts: &[Fact]) -> StepId {
        for &Fact { subject, relation, other } in facts {
            if subject == value {
                let other = self.make(other, Facts::Ignored);
                step = self.builder.add(Step::Refine(step, relation, other));
            } else if let Some(term) = self.term_added(value, subject) {
                let [sum, other] = [subject, other].map(|side| self.make(side, Facts::Ignored));
                let sum = self.builder.add(Step::Refine(sum, relation, other));
                let width = self.expressions.width(subject);
                step = self.builder.add(Step::RefineBySum { value: step, term, width, sum });
            }
        }
        step
    }

    /// The constant for which `sum` is `value + constant`, wrapped to the width of `sum`.
    fn term_added(&self, value: Value, sum: Value) -> Option<i64> {
        let (operand, term) = match self.expressions.node(sum) {
            Node::Apply(Operation { operator: Operator::Add, .. }, a, b) => {
                (a, self.expressions.as_constant(b)?)
            }
            Node::Truncate(a) => (a, 0),
            _ => return None,
        };
        (same_range(self.expressions, operand) == value).then_some(term)
    }
}

struct Implications {
    /// The given conditions, and all that they imply.
    conditions: HashSet<Condition>,
    /// The comparisons among those conditions.
    facts: Vec<Fact>,
}

fn implications(expressions: &Expressions, given: &[Condition]) -> Implications {
    let (mut pending, mut conditions, mut facts) = (given.to_vec(), HashSet::new(), Vec::new());
    let fact = |subject, relation, other| Fact {
        subject: same_range(expressions, subject),
        relation,
        other,
    };
    while let Some(condition @ Condition { predicate, holds }) = pending.pop()
        && facts.len() < MAX_FACTS
    {
        if !conditions.insert(condition) {
            continue;
        }
        match expressions.node(predicate) {
            Node::Not(predicate) => pending.push(Condition { predicate, holds: !holds }),
            Node::Apply(operation, a, b) => match (operation.operator, holds) {
                (Operator::And, true) => {
                    pending.extend([a, b].map(|predicate| Condition { predicate, holds }));
                }
                (Operator::Less(signedness), strictly) => {
                    let (small, large) = if strictly { (a, b) } else { (b, a) };
                    facts.push(fact(small, Relation::Below { signedness, strictly }, large));
                    facts.push(fact(large, Relation::Above { signedness, strictly }, small));
                }
                (Operator::Equal, false) => facts.push(fact(a, Relation::NotEqual, b)),
                _ => {}
            },
            _ => {}
        }
    }
    Implications { conditions, facts }
}

/// The 32-bit value that `value` is the sign extension of, or else `value` itself.
///
/// A range holds signed numbers, so the two have one range, and share their steps and facts.
/// They stay two values: an operation on each is a different node with its own width.
fn same_range(expressions: &Expressions, value: Value) -> Value {
    match expressions.node(value) {
        Node::Extend(Signedness::Signed, narrow) if expressions.width(narrow) == Width::W32 => {
            narrow
        }
        _ => value,
    }
}
