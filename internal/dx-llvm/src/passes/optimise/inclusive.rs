//! Gives a loop over an inclusive range an ordinary counter.
//!
//! `RangeInclusive` must not step past its end, so it steps by `i < n`, and stops if `i >= n` or
//! `next > n`. Whenever the loop goes on, that step is 1 and the second test repeats the first.
//!
//! From Rust 1.100 on it always steps by 1, and stops if that overflows or `next > n`. Together
//! those two tests are `i >= n`.

use crate::analysis::Loop;
use crate::analysis::conditions::{Condition, Junction};
use crate::llvm::{Builder, Instruction, Module, Opcode, Order, Predicate, Value};

/// Whether the loop was one.
pub fn simplify<'m>(module: &'m Module<'_>, own: &Loop<'m>) -> bool {
    let Some((latch, (value, [yes, _]))) = own.latch().and_then(|it| Some((it, it.branch()?)))
    else {
        return false;
    };
    let goes_on = Condition { value, holds: yes == own.header };
    let Some(Junction::Both([first, second])) = goes_on.junction() else { return false };
    for (is_inside, repeat) in [(first, second), (second, first)] {
        for phi in own.header.phis() {
            let (next, _) =
                phi.incoming().into_iter().find(|&(_, from)| from == latch).expect("it is an edge");
            let Some(next) = next.as_instruction() else { continue };
            if let Some(step) = Step::of(phi, next)
                && let Some((predicate, end)) = step.test_of_counter(is_inside, repeat)
            {
                let predicate = if goes_on.holds { predicate } else { predicate.negated() };
                let test = Builder::before(latch.terminator()).compare(predicate, phi.value(), end);
                latch.terminator().set_operand(0, test);
                let by = phi.ty().signed_constant(step.by);
                module.replace(next, Builder::before(next).binary(Opcode::Add, phi.value(), by));
                return true;
            }
            let Some(step) = step_while(is_inside, phi, next) else { continue };
            let is_known_use = |user: &Value<'m>| *user == phi.value() || *user == repeat.value;
            if !next.users().iter().all(is_known_use)
                || repeat.value.users() != [value]
                || value.users().len() != 1
                || !is_implied(is_inside, phi, step, repeat.about(next.value()))
            {
                continue;
            }
            let builder = Builder::before(latch.terminator());
            module.replace(
                next,
                Builder::before(next).binary(
                    Opcode::Add,
                    phi.value(),
                    phi.ty().signed_constant(step),
                ),
            );
            let flip = value.ty().constant((is_inside.holds != goes_on.holds).into());
            latch.terminator().set_operand(0, builder.binary(Opcode::Xor, is_inside.value, flip));
            return true;
        }
    }
    false
}

/// A counter that always steps by 1 or -1, and may wrap.
struct Step<'m> {
    phi: Instruction<'m>,
    next: Instruction<'m>,
    by: i64,
    /// The `sadd.with.overflow` that `next` comes from, unless it is a plain sum.
    checked: Option<Value<'m>>,
}

impl<'m> Step<'m> {
    fn of(phi: Instruction<'m>, next: Instruction<'m>) -> Option<Self> {
        let (sum, checked) = if next.field() == Some(0) {
            let call = next.operand(0).as_instruction()?;
            if !call.intrinsic()?.starts_with("llvm.sadd.with.overflow.") {
                return None;
            }
            (call, Some(call.value()))
        } else {
            (next.value().defined_by(Opcode::Add)?, None)
        };
        if !(2..=64).contains(&phi.bits()?) || sum.operand(0) != phi.value() {
            return None;
        }
        let by = sum.operand(1).as_signed().filter(|by| by.unsigned_abs() == 1)?;
        Some(Self { phi, next, by, checked })
    }

    /// If one condition says that the step does not overflow and the other limits `next`, the one
    /// comparison of the counter that equals both.
    fn test_of_counter(
        &self,
        fits: Condition<'m>,
        limit: Condition<'m>,
    ) -> Option<(Predicate, Value<'m>)> {
        let (predicate, end) = limit.about(self.next.value())?;
        let (order, strict): (_, fn(Order) -> Predicate) = match (predicate, self.by) {
            (Predicate::Less(order), 1) => (order, Predicate::Less),
            (Predicate::Greater(order), -1) => (order, Predicate::Greater),
            _ => return None,
        };
        if !self.excludes_overflow(fits, order.is_signed) {
            return None;
        }
        let predicate = strict(Order { is_strict: true, ..order });
        if !order.is_strict {
            return Some((predicate, end));
        }
        // Against a constant, LLVM writes `<=` as `<` with the next constant.
        let end = end.as_signed().filter(|&end| end != self.wrapped(order.is_signed))?;
        Some((predicate, self.phi.ty().signed_constant(end.wrapping_sub(self.by))))
    }

    /// The value that `next` has just when the step overflows, sign-extended.
    fn wrapped(&self, is_signed: bool) -> i64 {
        let least = if is_signed {
            i64::MIN >> (64 - self.phi.bits().expect("it is an integer"))
        } else {
            0
        };
        if self.by == 1 { least } else { !least }
    }

    /// Whether `condition` holds just when the step does not overflow.
    fn excludes_overflow(&self, condition: Condition<'m>, is_signed: bool) -> bool {
        let differs = |subject: Instruction<'m>, from: i64| match condition.about(subject.value()) {
            Some((Predicate::NotEqual, other)) => other.as_signed() == Some(from),
            _ => false,
        };
        let flag = condition.value.as_instruction().filter(|flag| flag.field() == Some(1));
        let is_flag = flag.is_some_and(|flag| Some(flag.operand(0)) == self.checked);
        // The value before the wrap is the complement of the one after it.
        let wrapped = self.wrapped(is_signed);
        is_flag && is_signed && !condition.holds
            || differs(self.next, wrapped)
            || differs(self.phi, !wrapped)
    }
}

/// The step from `phi` to `next`, if it is 1 or -1 whenever `condition` holds.
fn step_while<'m>(
    condition: Condition<'m>,
    phi: Instruction<'m>,
    next: Instruction<'m>,
) -> Option<i64> {
    if phi.bits()? > 64 {
        return None;
    }
    let mut known = Vec::new();
    condition.add_to(&mut known);
    let outcome = |value| outcome(value, &known);
    let mut sum = next;
    if next.opcode() == Opcode::Select {
        sum = next.operand(if outcome(next.operand(0))? { 1 } else { 2 }).as_instruction()?;
    }
    let (Opcode::Add, &[left, by]) = (sum.opcode(), &sum.operands()[..]) else { return None };
    let step = match by.as_instruction() {
        Some(flag) if flag.operand(0).bits() == Some(1) && outcome(flag.operand(0))? => {
            match flag.opcode() {
                Opcode::ZExt => 1,
                Opcode::SExt => -1,
                _ => return None,
            }
        }
        _ => by.as_signed().filter(|step| step.unsigned_abs() == 1 && sum != next)?,
    };
    (left == phi.value()).then_some(step)
}

/// The value of an `i1`, if it or its negation is among the `known` conditions.
fn outcome<'m>(value: Value<'m>, known: &[Condition<'m>]) -> Option<bool> {
    if let Some(condition) = known.iter().find(|it| it.value == value) {
        return Some(condition.holds);
    }
    let negation = value.defined_by(Opcode::Xor)?;
    if negation.operand(1).as_number() != Some(1) {
        return None;
    }
    outcome(negation.operand(0), known).map(|holds| !holds)
}

/// Whether a test of the counter shows that `next`, which is one step on, passes its own test.
fn is_implied<'m>(
    known: Condition<'m>,
    phi: Instruction<'m>,
    step: i64,
    test: Option<(Predicate, Value<'m>)>,
) -> bool {
    use Predicate::*;
    let Some(((before, a), (after, b))) = known.about(phi.value()).zip(test) else { return false };
    // Against a constant, LLVM writes `<=` as `<` with the next constant.
    let is_shifted =
        a.as_signed().and_then(|a| a.checked_add(step)).is_some_and(|it| b.as_signed() == Some(it));
    match (before, after, step) {
        (NotEqual, NotEqual, _) => is_shifted,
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
