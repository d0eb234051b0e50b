//! The steps that bound a value within one block, given the branches that dominate the block.

use std::collections::{HashMap, HashSet};

use super::program::Builder;
use super::step::{Relation, Step, StepId};
use crate::analysis::values::{
    Condition, Expressions, Node, Operation, Operator, Range, Signedness, Value, Width,
};

/// The latest comparisons are the likeliest to matter, and a limit keeps the work linear.
const MAX_FACTS: usize = 64;

/// `subject <relation> other` is true throughout the block.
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
    pub builder: &'a mut Builder,
    /// The block's conditions, and those that they imply.
    conditions: HashSet<Condition>,
    facts: Vec<Fact>,
    made: HashMap<(Value, Facts), StepId>,
}

impl<'a> Bounds<'a> {
    pub fn new(
        expressions: &'a Expressions,
        builder: &'a mut Builder,
        conditions: &[Condition],
    ) -> Self {
        let mut pending = conditions.to_vec();
        let mut bounds = Self {
            expressions,
            builder,
            conditions: HashSet::new(),
            facts: Vec::new(),
            made: HashMap::new(),
        };
        while let Some(condition @ Condition { predicate, holds }) = pending.pop()
            && bounds.facts.len() < MAX_FACTS
        {
            if !bounds.conditions.insert(condition) {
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
                        bounds.learn(small, Relation::Below { signedness, strictly }, large);
                        bounds.learn(large, Relation::Above { signedness, strictly }, small);
                    }
                    (Operator::Equal, false) => bounds.learn(a, Relation::NotEqual, b),
                    _ => {}
                },
                _ => {}
            }
        }
        bounds
    }

    fn learn(&mut self, subject: Value, relation: Relation, other: Value) {
        self.facts.push(Fact { subject: self.same_range(subject), relation, other });
    }

    /// The step that gives the range of a value in this block.
    pub fn of(&mut self, value: Value) -> StepId {
        self.make(value, Facts::Used)
    }

    /// The 32-bit value that `value` is the sign extension of, or else `value` itself.
    ///
    /// A range holds signed numbers, so the two have one range, and share their steps and facts.
    /// They stay two values: an operation on each is a different node with its own width.
    fn same_range(&self, value: Value) -> Value {
        match self.expressions.node(value) {
            Node::Extend(Signedness::Signed, narrow)
                if self.expressions.width(narrow) == Width::W32 =>
            {
                narrow
            }
            _ => value,
        }
    }

    fn make(&mut self, value: Value, facts: Facts) -> StepId {
        let value = self.same_range(value);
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
            Node::Unknown(_) => Step::Unknown(width),
            // rustc tests an unsigned sum for overflow by comparing it with one of its terms. The two
            // ranges overlap, so they cannot decide that. It holds only if a term has its top bit set.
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
            Node::Apply(operation, a, b) => {
                Step::Apply(operation, self.make(a, facts), self.make(b, facts))
            }
            Node::Extend(signedness, a) => {
                Step::Extend(signedness, self.expressions.width(a), self.make(a, facts))
            }
            Node::Truncate(a) => Step::Truncate(width, self.make(a, facts)),
            Node::Not(a) => Step::Not(self.make(a, facts)),
            Node::Select { condition, yes, no } => {
                let [predicate, yes, no] = [condition, yes, no].map(|it| self.make(it, facts));
                // A launch often decides the predicate, as when a trip count is rounded up.
                if self.builder.is_unbounded(predicate) {
                    Step::Hull(yes, no)
                } else {
                    Step::Select(predicate, [yes, no])
                }
            }
        };
        let mut step = self.builder.add(step);
        if facts == Facts::Used {
            step = self.refine(value, step);
        }
        self.made.insert((value, facts), step);
        step
    }

    /// Narrows `step`, the range of `value`, by the facts about it and about its sums.
    fn refine(&mut self, value: Value, mut step: StepId) -> StepId {
        for i in 0..self.facts.len() {
            let Fact { subject, relation, other } = self.facts[i];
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
        (self.same_range(operand) == value).then_some(term)
    }
}
