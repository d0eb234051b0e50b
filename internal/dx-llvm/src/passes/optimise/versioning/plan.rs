//! Decides which checks one guard ahead of a loop can replace.

use std::collections::{BTreeSet, HashSet};

use super::guard::{Clauses, Guard};
use super::induction::attempt;
use super::ranges::{Ranges, Requirements};
use super::rows::RowCheck;
use crate::analysis::conditions::Condition;
use crate::analysis::counters::{Counter, Step};
use crate::analysis::effects::derives_from;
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
    /// The checks that it keeps in a cheaper form.
    pub row_checks: Vec<RowCheck<'m>>,
    /// The instructions that can have 32 bits in the fast copy.
    pub fitting: Vec<Instruction<'m>>,
}

struct Planner<'a, 'm> {
    ranges: Ranges<'a, 'm>,
    clauses: Clauses,
}

impl<'m> Plan<'m> {
    /// `None` if no check can go or become cheaper, and no product can either.
    pub fn new(ranges: Ranges<'_, 'm>, checks: &[Check<'m>]) -> Option<Self> {
        let mut planner = Planner { ranges, clauses: Clauses::new() };
        let (mut removed, mut row_checks, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for &check in checks {
            let context = planner.ranges.context(check.block);
            if planner.is_safer_kept(check, &context) {
                continue;
            }
            if let Some(needs) = planner.ranges.prove(check.passes, &context) {
                planner.require(check.block, needs);
                removed.push(check);
            } else if let Some((found, needs)) =
                attempt(|needs| planner.ranges.row_check(check, needs))
            {
                planner.require(check.block, needs);
                row_checks.push(found);
            } else {
                kept.push(check);
            }
        }
        let products = planner.products_in(&kept);
        let only_narrows = removed.is_empty() && row_checks.is_empty();
        if only_narrows && products.is_empty() {
            return None;
        }
        let mut seeds = planner.compared_indices(&removed);
        seeds.extend(row_checks.iter().map(|it| it.column));
        seeds.extend(products);
        seeds.extend(planner.exit_tests_of_counts());
        let fitting = planner.fitting(seeds, Requiring::Allowed);
        let Planner { ranges: Ranges { terms, invariants, .. }, clauses } = planner;
        let guard = Guard { terms, invariants, clauses };
        // Narrowing alone is worth a second copy only if the host can remove one of the two.
        if only_narrows && guard.depends_on_memory() {
            return None;
        }
        Some(Self { guard, removed, row_checks, fitting })
    }

    /// The checks that the plan removes or simplifies.
    pub fn checks(&self) -> impl Iterator<Item = Check<'m>> {
        self.removed.iter().copied().chain(self.row_checks.iter().map(|it| it.check))
    }
}

/// The counters of a nest, and their exit tests, that fit in 32 bits with no guard at all.
pub fn fitting_without_guard<'m>(ranges: Ranges<'_, 'm>) -> Vec<Instruction<'m>> {
    let mut planner = Planner { ranges, clauses: Clauses::new() };
    planner.fitting(planner.exit_tests_of_counts(), Requiring::Forbidden)
}

/// Whether narrowing may add requirements to a guard.
#[derive(Clone, Copy, PartialEq)]
enum Requiring {
    Allowed,
    Forbidden,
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

    /// Whether it is an invariant check that is cheap to keep, and that a thread may fail without
    /// ever reaching it, as with `x[i]` under `if i + span < x.len()`.
    fn is_safer_kept(&self, check: Check<'m>, context: &[Condition<'m>]) -> bool {
        let Ranges { loops, nest, .. } = self.ranges;
        let Some((left, _, right)) = check.passes.comparison() else { return false };
        let is_checked = |term: Value<'m>| {
            let narrow = term.defined_by(Opcode::ZExt).map_or(term, |it| it.operand(0));
            !term.is_constant() && [left, right].iter().any(|&it| it == term || it == narrow)
        };
        let has_checked_term = |value: Value<'m>| {
            let sum = value.as_instruction().filter(|it| it.is_sum() && !nest.is_invariant(value));
            sum.is_some_and(|sum| sum.operands().into_iter().any(is_checked))
        };
        let mut compared = context.iter().filter_map(|condition| condition.comparison());
        nest.is_invariant(check.passes.value)
            && loops.around(check.block).is_some_and(|id| !loops[id].children.is_empty())
            && compared.any(|(a, _, b)| has_checked_term(a) || has_checked_term(b))
    }

    /// What the checks compare, and the comparisons that they run under.
    fn compared_indices(&self, checks: &[Check<'m>]) -> Vec<Value<'m>> {
        let mut values = Vec::new();
        for check in checks {
            let mut parts = Vec::new();
            check.passes.add_to(&mut parts);
            let comparisons = parts.into_iter().filter_map(Condition::comparison);
            values.extend(comparisons.flat_map(|(left, _, right)| [left, right]));
            let context = self.ranges.context(check.block);
            let is_wide = |it: &&Condition<'m>| {
                it.comparison().is_some_and(|(left, ..)| left.bits() == Some(64))
            };
            values.extend(context.iter().filter(is_wide).map(|condition| condition.value));
        }
        values
    }

    /// The terms of the indices of checks that stay, such as the first of
    /// `row * width + shift[row]`, that have a product of 64 bits and could do with 32. Those of
    /// outer loops matter too little.
    fn products_in(&mut self, checks: &[Check<'m>]) -> Vec<Value<'m>> {
        let Ranges { graph, loops, .. } = self.ranges;
        let mut products = Vec::new();
        for check in checks {
            let own = &loops[loops.around(check.block).expect("it is in the nest")];
            let Some((left, _, right)) = check.passes.comparison() else { continue };
            let mut pending = if own.is_innermost(graph) { vec![left, right] } else { Vec::new() };
            while let Some(term) = pending.pop() {
                let Some(it) = term.as_instruction().filter(|_| !own.is_invariant(term)) else {
                    continue;
                };
                let is_product = |it: Instruction<'m>| {
                    it.opcode() == Opcode::Mul && it.bits() == Some(64) && own.contains(it.block())
                };
                if derives_from(term, is_product)
                    && attempt(|needs| self.ranges.narrowing(it, needs)).is_some()
                {
                    products.push(term);
                } else if it.is_sum() {
                    pending.extend(it.operands());
                }
            }
        }
        products
    }

    /// The exit tests of the nest's 64-bit counters that start or end at a constant. Any other may
    /// run over a few large numbers, such as the seeds of one thread.
    fn exit_tests_of_counts(&self) -> Vec<Value<'m>> {
        let Ranges { graph, loops, nest, .. } = self.ranges;
        let mut tests = Vec::new();
        for own in loops.ids().map(|id| &loops[id]).filter(|own| nest.contains(own.header)) {
            for counter in Counter::all(own).into_iter().filter(|it| it.phi.bits() == Some(64)) {
                for limit in counter.limits(graph, own) {
                    let is_count = counter.start.is_constant() || limit.bound.is_constant();
                    if is_count && matches!(counter.step, Step::Add(by) if by.is_constant()) {
                        tests.push(limit.condition.value);
                    }
                }
            }
        }
        tests
    }

    /// The arithmetic that leads to the `pending` values, and the exit tests of the counters in it.
    /// Other values may well be large, and requiring them to fit would make the guard fail.
    fn fitting(
        &mut self,
        mut pending: Vec<Value<'m>>,
        requiring: Requiring,
    ) -> Vec<Instruction<'m>> {
        let Ranges { graph, loops, nest, .. } = self.ranges;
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
            if requiring == Requiring::Forbidden && !needs.is_empty() {
                continue;
            }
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
