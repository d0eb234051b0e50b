//! Counts the iterations of a loop that LLVM cannot count, so that it unrolls with no exit test in
//! each copy of its body.
//!
//! Rust's counters may wrap, and its loops may be endless. So LLVM finds no trip count for
//! `while i < n { i += stride }`, as nvcc does for an `int`. The count here is that of the exit
//! tests which are sure to pass, as nothing has wrapped yet. The loop is then strip-mined: its own
//! test follows the counted iterations, and if it passes, the loop goes on one iteration at a
//! time. That happens once a counter has wrapped, or has moved by 2^31.

use super::hidden_counters::as_element_count;
use super::strip_mining::{MAX_BACK_EDGES, RotatedLoop};
use crate::analysis::conditions::{Condition, Junction};
use crate::analysis::counters::Counter;
use crate::analysis::effects::Effect;
use crate::analysis::linear::Linear;
use crate::analysis::recurrence::Recurrence;
use crate::analysis::{Graph, Loop};
use crate::llvm::{Builder, Module, Opcode, Order, Predicate, Value};

/// A loop that goes on while all of some tests pass.
pub struct UncountedLoop<'m> {
    blocks: RotatedLoop<'m>,
    invariants: Vec<Condition<'m>>,
    tests: Vec<Test<'m>>,
}

/// A comparison of a recurrence with an invariant, or with another that moves alike.
struct Test<'m> {
    moving: Linear<'m>,
    /// What `moving` is divided by first, as the bytes that a slice's iterator has left are.
    element_size: i64,
    predicate: Predicate,
    /// Both sides are as in the first iteration.
    other: Linear<'m>,
    is_other_moving: bool,
    rises: bool,
    /// The size of a step, as an unsigned number.
    distance: Linear<'m>,
}

impl<'m> UncountedLoop<'m> {
    pub fn of(module: &Module<'_>, graph: &Graph<'m>, own: &Loop<'m>) -> Option<Self> {
        let blocks = RotatedLoop::of(graph, own)?;
        // The count pays by letting loads overlap. Where a check stays, dx-ptx sees to that.
        let gains = own.instructions().any(|it| it.opcode() == Opcode::Load)
            && own.instructions().all(|it| Effect::of(it) <= Effect::Memory)
            && own.exits().count() == 1;
        if !gains {
            return None;
        }
        let goes_on = own.goes_on()?;
        let (mut pending, mut invariants, mut comparisons) =
            (vec![goes_on], Vec::new(), Vec::new());
        while let Some(condition) = pending.pop() {
            match condition.junction() {
                _ if own.is_invariant(condition.value) => invariants.push(condition),
                Some(Junction::Both([a, b])) if a == b => pending.push(a),
                Some(Junction::Both(parts)) => pending.extend(parts),
                Some(Junction::Either(_)) => return None,
                None => comparisons.push(condition.comparison()?),
            }
        }
        let tests = comparisons.iter().map(|&comparison| Test::of(module, own, comparison));
        let tests = tests.collect::<Option<Vec<_>>>()?;
        let mut both = tests.iter().zip(comparisons);
        let is_plain = both.all(|(test, (left, _, right))| {
            let is_flagged = |order| [left, right].iter().any(|&it| cannot_wrap(own, it, order));
            test.is_counted_by_llvm(tests.len() == 1, is_flagged)
        });
        (!is_plain).then_some(Self { blocks, invariants, tests })
    }

    pub fn count(&self, module: &'m Module<'_>) {
        let ahead = Builder::before(self.blocks.preheader.terminator());
        let (test, _) = self.blocks.latch.branch().expect("it has an exit");
        let int = test.ty().sibling_integer(32);
        let least = |a, b| ahead.integer_intrinsic(module, "llvm.umin", a, b);

        let mut starts = test.ty().constant(1);
        for &Condition { value, holds } in &self.invariants {
            let outcome = ahead.binary(Opcode::Xor, value, value.ty().constant((!holds).into()));
            starts = ahead.binary(Opcode::And, starts, ahead.freeze(outcome));
        }
        // The tests that have the same step share a division.
        let mut slacks: Vec<(&Linear<'m>, Value<'m>)> = Vec::new();
        for test in &self.tests {
            let (passes, slack) = test.build(module, &ahead);
            starts = ahead.binary(Opcode::And, starts, passes);
            match slacks.iter_mut().find(|(distance, _)| **distance == test.distance) {
                Some((_, known)) => *known = least(*known, slack),
                None => slacks.push((&test.distance, slack)),
            }
        }
        let word = |value: Value<'m>, most: u64| match value.bits() {
            Some(..32) => ahead.cast(Opcode::ZExt, value, int),
            _ => ahead.cast(Opcode::Trunc, least(value, value.ty().constant(most)), int),
        };
        let steps = slacks.into_iter().map(|(distance, slack)| {
            if let Some(distance @ 1..) = distance.as_constant() {
                let steps = ahead.binary(Opcode::UDiv, slack, slack.ty().signed_constant(distance));
                return word(steps, MAX_BACK_EDGES - 1);
            }
            // A division of 64 bits is slow. The slack is clamped below any step that is clamped,
            // so the quotient can only become too low.
            let distance = word(frozen(&ahead, distance), MAX_BACK_EDGES);
            let divisor = ahead.integer_intrinsic(module, "llvm.umax", distance, int.constant(1));
            ahead.binary(Opcode::UDiv, word(slack, MAX_BACK_EDGES - 1), divisor)
        });
        let steps = steps.reduce(least).expect("a loop with no test is plain");
        let passing = ahead.binary(Opcode::Add, steps, int.constant(1));
        let back_edges = ahead.select(starts, passing, int.zero());

        let flip = test.ty().constant((!self.blocks.goes_on_if()).into());
        let has_more =
            Builder::before(self.blocks.latch.terminator()).binary(Opcode::Xor, test, flip);
        let counter = self.blocks.add_counter(back_edges);
        let outer = self.blocks.add_outer_loop(counter, 0, has_more);
        Builder::at_end(outer.latch).jump(self.blocks.preheader);
    }
}

impl<'m> Test<'m> {
    fn of(
        module: &Module<'_>,
        own: &Loop<'m>,
        (left, predicate, right): (Value<'m>, Predicate, Value<'m>),
    ) -> Option<Self> {
        let (left, predicate, right) = match own.is_invariant(left) {
            true => (right, predicate.swapped(), left),
            false => (left, predicate, right),
        };
        let (left, element_size) =
            left.as_instruction().and_then(as_element_count).unwrap_or((left, 1));
        let moving = Recurrence::of(module, own, left)?;
        let other = Recurrence::of(module, own, right)?;
        let is_other_moving = other.step.as_constant() != Some(0);
        let is_ordered = matches!(predicate, Predicate::Less(_) | Predicate::Greater(_));
        let is_supported = match is_other_moving {
            true => is_ordered && other.step == moving.step,
            false => predicate != Predicate::Equal && moving.step.as_constant() != Some(0),
        };
        // A wrong guess of the direction makes the step seem very long, and the count too low.
        let rises = !moving.step.seems_negative();
        // The quotient falls evenly while it is above a limit, since its dividend has not wrapped.
        let falls_to_limit = !rises
            && !is_other_moving
            && matches!(predicate, Predicate::Greater(Order { is_signed: false, .. }));
        if !is_supported || element_size != 1 && !falls_to_limit {
            return None;
        }
        let distance = moving.step.divided_by(if rises { 1 } else { -element_size })?;
        let (moving, other) = match predicate {
            // In the difference of two addresses, the slice's own cancels out.
            Predicate::NotEqual => {
                (moving.first.plus_sum(-1, &other.first), Linear::zero(distance.ty()))
            }
            _ => (moving.first, other.first),
        };
        Some(Self { moving, element_size, predicate, other, is_other_moving, rises, distance })
    }

    /// `cannot_wrap` tells whether the tested counter is marked as exact in an order.
    fn is_counted_by_llvm(&self, is_only_test: bool, cannot_wrap: impl Fn(Order) -> bool) -> bool {
        let is_simple = !self.is_other_moving && self.element_size == 1;
        let Some(distance) = self.distance.as_constant().filter(|_| is_simple) else {
            return false;
        };
        match (self.predicate, self.rises) {
            (Predicate::NotEqual, _) => {
                is_only_test || self.moving.clone().divided_by(distance).is_some()
            }
            (Predicate::Less(order), true) | (Predicate::Greater(order), false) => {
                // LLVM makes a comparison with a constant strict.
                let is_strict = order.is_strict || self.other.as_constant().is_some();
                is_strict && (distance == 1 || is_only_test && cannot_wrap(order))
            }
            _ => false,
        }
    }

    /// Whether the test passes in the first iteration, and if so, how far the recurrence can move
    /// from there before the test might fail.
    fn build(&self, module: &'m Module<'_>, ahead: &Builder<'m>) -> (Value<'m>, Value<'m>) {
        let (moving, other) = (frozen(ahead, &self.moving), frozen(ahead, &self.other));
        let ty = moving.ty();
        let moving = ahead.binary(Opcode::UDiv, moving, ty.signed_constant(self.element_size));
        let between = |from, to| match self.rises {
            true => ahead.binary(Opcode::Sub, to, from),
            false => ahead.binary(Opcode::Sub, from, to),
        };
        let up_to_other = |is_strict: bool| {
            ahead.binary(Opcode::Sub, between(moving, other), ty.constant(is_strict.into()))
        };
        let slack = match (self.predicate, self.rises) {
            (Predicate::NotEqual | Predicate::Equal, _) => up_to_other(true),
            (Predicate::Less(order), true) | (Predicate::Greater(order), false)
                if !self.is_other_moving =>
            {
                up_to_other(order.is_strict)
            }
            // The outcome can change only when a side wraps.
            (Predicate::Less(order) | Predicate::Greater(order), _) => {
                let spare = 64 - moving.bits().expect("it is an integer");
                let lowest = if order.is_signed { i64::MIN >> spare } else { 0 };
                let end = ty.signed_constant(if self.rises { !lowest } else { lowest });
                let slack = between(moving, end);
                match self.is_other_moving {
                    true => {
                        ahead.integer_intrinsic(module, "llvm.umin", slack, between(other, end))
                    }
                    false => slack,
                }
            }
        };
        (ahead.compare(self.predicate, moving, other), slack)
    }
}

/// What LLVM has hoisted out of a branch may be poison, so every input of the count is frozen.
fn frozen<'m>(builder: &Builder<'m>, sum: &Linear<'m>) -> Value<'m> {
    builder.freeze(sum.build(builder))
}

/// Whether the value is a counter, or its next value, whose step is marked as exact.
fn cannot_wrap<'m>(own: &Loop<'m>, value: Value<'m>, order: Order) -> bool {
    let is_tested = |it: &Counter<'m>| [it.phi.value(), it.next.value()].contains(&value);
    Counter::all(own)
        .into_iter()
        .find(is_tested)
        .is_some_and(|it| it.next.is_exact(order.is_signed))
}
