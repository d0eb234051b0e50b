//! Gives an ordinary counter to a loop over an inclusive range, with or without `step_by`.
//!
//! `RangeInclusive` must not step past its end. Below the end it moves its start past the item, and
//! at the end it stays put and sets its flag `exhausted`. The loop goes on only while that flag is
//! clear, and so only with the start that has moved.

use crate::analysis::conditions::{self, Condition};
use crate::analysis::linear::Linear;
use crate::analysis::{Graph, Loop};
use crate::llvm::{Builder, Instruction, Module, Opcode, Order, Predicate, Value};

/// How the next value of a phi is chosen, by a condition that the latch also tests.
struct Choice<'m> {
    /// The two terms of the sum that is chosen if the loop goes on.
    sum: [Value<'m>; 2],
    /// The comparison of the item with the end, as it comes out if the loop goes on.
    is_inside: Condition<'m>,
    /// The flag, if it is a phi beside the chosen one.
    flag: Option<Condition<'m>>,
}

/// Returns whether the loop had such a flag.
pub fn simplify<'m>(module: &'m Module<'_>, graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    let Some(goes_on) = own.goes_on() else { return false };
    let mut known = Vec::new();
    goes_on.add_to(&mut known);
    for position in own.header.phis() {
        let next = own.first_and_next(position.value()).and_then(|(_, next)| next.as_instruction());
        let Some(next) = next.filter(|it| own.contains(it.block())) else { continue };
        let Some(choice) = Choice::of(graph, own, next, &known) else { continue };
        // Where the flag ends the loop, nothing may depend on which value was chosen.
        let is_test_of_next = |test: &Condition<'m>| {
            test.about(next.value()).is_some() && only_decides_branch(test.value, &known)
        };
        let tests = Vec::from_iter(known.iter().copied().filter(is_test_of_next));
        let is_known_use =
            |user| user == position.value() || tests.iter().any(|it| it.value == user);
        if next.users().into_iter().all(is_known_use) && goes_on.value.users().len() == 1 {
            choice.apply(module, own, position, next, &tests);
            return true;
        }
    }
    false
}

/// Whether one of the latch's `known` conditions is used only to compute the first of them.
fn only_decides_branch<'m>(value: Value<'m>, known: &[Condition<'m>]) -> bool {
    value == known[0].value
        || matches!(value.users()[..], [user] if known.iter().any(|it| it.value == user)
            && user.defined_by(Opcode::Phi).is_none()
            && only_decides_branch(user, known))
}

impl<'m> Choice<'m> {
    /// `known` are the conditions under which the loop goes on.
    fn of(
        graph: &Graph<'m>,
        own: &Loop<'m>,
        next: Instruction<'m>,
        known: &[Condition<'m>],
    ) -> Option<Self> {
        let terms = |sum: Value<'m>| {
            let sum = sum.defined_by(Opcode::Add)?;
            Some([sum.operand(0), sum.operand(1)])
        };
        match next.opcode() {
            Opcode::Select => {
                let (holds, is_inside) = outcome(next.operand(0), known)?;
                let sum = terms(next.operand(if holds { 1 } else { 2 }))?;
                Some(Self { sum, is_inside, flag: None })
            }
            // LLVM adds the extended condition where the step is 1 or -1.
            Opcode::Add => {
                let extension = next.operand(1).as_instruction()?;
                let step = match extension.opcode() {
                    Opcode::ZExt => 1,
                    Opcode::SExt => -1,
                    _ => return None,
                };
                let (true, is_inside) = outcome(extension.operand(0), known)? else { return None };
                next.bits().filter(|&bits| bits <= 64)?;
                let sum = [next.operand(0), next.ty().signed_constant(step)];
                Some(Self { sum, is_inside, flag: None })
            }
            Opcode::Phi if next.block() != own.header => known.iter().find_map(|&flag| {
                let (chosen, is_inside) = chosen_with(graph, next, flag)?;
                let is_available = |term: &Value<'m>| match term.as_instruction() {
                    Some(it) => {
                        it.block() != next.block() && graph.dominates(it.block(), next.block())
                    }
                    None => true,
                };
                let sum = terms(chosen).filter(|sum| sum.iter().all(is_available))?;
                Some(Self { sum, is_inside, flag: Some(flag) })
            }),
            _ => None,
        }
    }

    /// Replaces `next`, which is the next value of `position` and is compared by `tests`.
    fn apply(
        &self,
        module: &'m Module<'_>,
        own: &Loop<'m>,
        position: Instruction<'m>,
        next: Instruction<'m>,
        tests: &[Condition<'m>],
    ) {
        let builder = Builder::after(next);
        if let Some(Condition { value, holds }) = self.flag {
            let flip = value.ty().constant((holds != self.is_inside.holds).into());
            value.replace_uses_with(builder.binary(Opcode::Xor, self.is_inside.value, flip));
        }
        // The new sum has no flags, since it may wrap in the last iteration.
        let moved = builder.binary(Opcode::Add, self.sum[0], self.sum[1]);
        module.replace(next, moved);
        test_first(own, self.is_inside);

        let Some((left, _, right)) = self.is_inside.comparison() else { return };
        let item = if own.is_invariant(left) { right } else { left };
        if item.ty() == moved.ty()
            && let Some(step) = Linear::of(moved).and_then(|it| it.plus(-1, item).as_constant())
        {
            let is_repeat = |test: &&Condition<'m>| {
                is_implied(self.is_inside.about(item), step, test.about(moved))
            };
            for Condition { value, holds } in tests.iter().filter(is_repeat) {
                value.replace_uses_with(value.ty().constant((*holds).into()));
            }
        }
        if let Some((item, skipped)) = sum_of(own, item, position)
            && let Some((_, step)) = sum_of(own, moved, position)
        {
            count_items(own, position, item, skipped, step);
        }
    }
}

/// Makes the latch look at its other tests only if `condition` holds. They may be poison otherwise.
fn test_first<'m>(own: &Loop<'m>, condition: Condition<'m>) {
    let (latch, goes_on) = own.latch().zip(own.goes_on()).expect("its latch branches");
    let (rest, leaves) = (goes_on.value, goes_on.value.ty().constant((!goes_on.holds).into()));
    let [yes, no] = if condition.holds { [rest, leaves] } else { [leaves, rest] };
    let branch = latch.terminator();
    branch.set_operand(0, Builder::before(branch).select(condition.value, yes, no));
}

/// The value of an `i1`, and the one of the `known` conditions that it is or negates.
fn outcome<'m>(value: Value<'m>, known: &[Condition<'m>]) -> Option<(bool, Condition<'m>)> {
    if let Some(negation) = value.defined_by(Opcode::Xor)
        && negation.operand(1).as_number() == Some(1)
    {
        return outcome(negation.operand(0), known).map(|(holds, condition)| (!holds, condition));
    }
    known.iter().find(|it| it.value == value).map(|&condition| (condition.holds, condition))
}

/// If `flag` is a phi beside `choice` that tells the two sides of a branch apart, the value of
/// `choice` where the flag holds, and the branch's condition there.
fn chosen_with<'m>(
    graph: &Graph<'m>,
    choice: Instruction<'m>,
    flag: Condition<'m>,
) -> Option<(Value<'m>, Condition<'m>)> {
    let join = choice.block();
    let setter = flag.value.defined_by(Opcode::Phi).filter(|it| it.block() == join)?;
    let [(a, from_a), (b, from_b)] = setter.incoming()[..] else { return None };
    let (side, other_side) = match (a.as_number()? == 1, b.as_number()? == 1) {
        (a, b) if a == b => return None,
        (a, _) if a == flag.holds => (from_a, from_b),
        _ => (from_b, from_a),
    };
    let fork = graph.dominators(join).nth(1)?;
    let (value, _) = fork.branch()?;
    let outcome_on = |from| {
        conditions::on_edge(graph, fork, from, join).into_iter().find(|it| it.value == value)
    };
    let is_inside = outcome_on(side)?;
    let tells_apart = outcome_on(other_side)? == is_inside.negated();
    tells_apart.then(|| (choice.incoming_from(side), is_inside))
}

/// The value and the invariant, if the value is the sum of `phi` and an invariant.
fn sum_of<'m>(
    own: &Loop<'m>,
    value: Value<'m>,
    phi: Instruction<'m>,
) -> Option<(Instruction<'m>, Value<'m>)> {
    let sum = value.defined_by(Opcode::Add)?;
    let term = match [sum.operand(0), sum.operand(1)] {
        [left, term] | [term, left] if left == phi.value() => term,
        _ => return None,
    };
    own.is_invariant(term).then_some((sum, term))
}

/// Makes the item the counter, in place of the `position` that is `skipped` behind it. The loop's
/// tightest test is then on the counter itself.
fn count_items<'m>(
    own: &Loop<'m>,
    position: Instruction<'m>,
    item: Instruction<'m>,
    skipped: Value<'m>,
    step: Value<'m>,
) {
    let (preheader, latch) = own.preheader.zip(own.latch()).expect("`position` has both edges");
    let first_position = position.incoming_from(preheader);
    let first =
        Builder::before(preheader.terminator()).binary(Opcode::Add, first_position, skipped);
    let counter = Builder::before(own.header.first()).phi(position.ty());
    let next = Builder::before(latch.terminator()).binary(Opcode::Add, counter.value(), step);
    counter.add_incoming(first, preheader);
    counter.add_incoming(next, latch);
    item.replace_uses_with(counter.value());
    position.replace_uses_with(Builder::after(position).binary(
        Opcode::Sub,
        counter.value(),
        skipped,
    ));
}

/// Whether a test of the item shows that the value which is `step` further on passes its own test.
fn is_implied<'m>(
    known: Option<(Predicate, Value<'m>)>,
    step: i64,
    test: Option<(Predicate, Value<'m>)>,
) -> bool {
    use Predicate::*;
    let Some(((before, a), (after, b))) = known.zip(test) else { return false };
    // Against a constant, LLVM writes `<=` as `<` with the next constant.
    let is_shifted =
        a.as_signed().and_then(|a| a.checked_add(step)).is_some_and(|it| b.as_signed() == Some(it));
    match (before, after, step) {
        (NotEqual, NotEqual, 1 | -1) => is_shifted,
        (Less(x), Less(y), 1) | (Greater(x), Greater(y), -1)
            if x.is_strict && x.is_signed == y.is_signed =>
        {
            let crosses_zero =
                !x.is_signed && a.as_signed() == Some(if step == 1 { -1 } else { 0 });
            if y.is_strict { is_shifted && !crosses_zero } else { a == b }
        }
        (Greater(Order { is_signed: false, is_strict: true }), NotEqual, -1) => is_shifted,
        _ => false,
    }
}
