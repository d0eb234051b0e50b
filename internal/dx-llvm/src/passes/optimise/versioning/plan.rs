//! Decides which checks one guard ahead of a loop can replace.

use std::collections::{BTreeSet, HashSet};

use super::guard::{Clauses, Guard};
use super::induction::attempt;
use super::ranges::{Ranges, Requirements};
use crate::analysis::conditions::Condition;
use crate::analysis::counters::Counter;
use crate::llvm::{Block, Instruction, Opcode, Value};

/// A branch that has a panic on one side.
#[derive(Clone, Copy)]
pub struct Check<'m> {
    pub block: Block<'m>,
    pub passes: Condition<'m>,
}

pub struct Plan<'m> {
    pub guard: Guard<'m>,
    /// The checks that the fast copy does without.
    pub removed: Vec<Check<'m>>,
    /// The instructions that can have 32 bits in the fast copy.
    pub fitting: Vec<Instruction<'m>>,
}

struct Planner<'a, 'm> {
    ranges: Ranges<'a, 'm>,
    clauses: Clauses,
}

impl<'m> Plan<'m> {
    /// `None` if no check can go.
    pub fn new(ranges: Ranges<'_, 'm>, checks: &[Check<'m>]) -> Option<Self> {
        let mut planner = Planner { ranges, clauses: Clauses::new() };
        let mut removed = Vec::new();
        for &check in checks {
            let context = planner.ranges.context(check.block);
            if let Some(needs) = planner.ranges.prove(check.passes, &context) {
                planner.require(check.block, needs);
                removed.push(check);
            }
        }
        let fitting = planner.fitting(&removed);
        let Planner { ranges: Ranges { terms, invariants, .. }, clauses } = planner;
        let guard = Guard { terms, invariants, clauses };
        (!removed.is_empty()).then_some(Self { guard, removed, fitting })
    }
}

impl<'m> Planner<'_, 'm> {
    /// Adds requirements that matter only if `block` runs.
    fn require(&mut self, block: Block<'m>, needs: Requirements) {
        let mut preconditions = BTreeSet::new();
        for &condition in self.ranges.context(block).iter() {
            if self.ranges.nest.is_invariant(condition.value) {
                preconditions.insert(self.ranges.invariant(condition));
            }
        }
        self.clauses.entry(preconditions).or_default().extend(needs);
    }

    /// The arithmetic that leads to the checks, and the exit tests of the counters in it. Other values
    /// may well be large, and requiring them to fit would make the guard fail.
    fn fitting(&mut self, checks: &[Check<'m>]) -> Vec<Instruction<'m>> {
        let (graph, loops, nest) = (self.ranges.graph, self.ranges.loops, self.ranges.nest);
        let mut pending: Vec<Value<'m>> = Vec::new();
        for check in checks {
            let mut parts = Vec::new();
            check.passes.add_to(&mut parts);
            let comparisons = parts.into_iter().filter_map(Condition::comparison);
            pending.extend(comparisons.flat_map(|(left, _, right)| [left, right]));
        }
        let (mut fitting, mut seen) = (Vec::new(), HashSet::new());
        while let Some(value) = pending.pop() {
            let Some(it) =
                value.as_instruction().filter(|&it| !nest.is_invariant(value) && seen.insert(it))
            else {
                continue;
            };
            let Some((operands, needs)) = attempt(|needs| self.ranges.narrowing(it, needs)) else {
                continue;
            };
            self.require(it.block(), needs);
            fitting.push(it);
            pending.extend(operands);
            let is_conversion = |user: &Value<'m>| {
                user.defined_by(Opcode::UiToFp).or(user.defined_by(Opcode::SiToFp)).is_some()
            };
            pending.extend(it.users().into_iter().filter(is_conversion));
            let own = &loops[loops.around(it.block()).expect("it is in the nest")];
            if Counter::of(it, own).is_some() {
                let limits =
                    Counter::all(own).into_iter().flat_map(|counter| counter.limits(graph, own));
                pending.extend(limits.map(|limit| limit.condition.value));
            }
        }
        fitting
    }
}
