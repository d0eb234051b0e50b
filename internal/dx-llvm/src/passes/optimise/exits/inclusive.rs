//! Gives a loop over an inclusive range an ordinary exit test, from Rust 1.100 on.
//!
//! There `RangeInclusive` always steps by 1, and stops if that overflows or `next > n`. Together
//! those two tests are `i >= n`.

use crate::analysis::Loop;
use crate::analysis::conditions::{Condition, Junction};
use crate::llvm::{Builder, Instruction, Module, Opcode, Order, Predicate, Value};

/// Returns whether the loop had such a test.
pub fn simplify<'m>(module: &'m Module<'_>, own: &Loop<'m>) -> bool {
    let Some((latch, goes_on)) = own.latch().zip(own.goes_on()) else { return false };
    let Some(Junction::Both([first, second])) = goes_on.junction() else { return false };
    for (fits, limit) in [(first, second), (second, first)] {
        for phi in own.header.phis() {
            let Some(next) = phi.incoming_from(latch).as_instruction() else { continue };
            if let Some(step) = Step::of(phi, next)
                && let Some((predicate, end)) = step.test_of_counter(fits, limit)
            {
                let predicate = if goes_on.holds { predicate } else { predicate.negated() };
                let test = Builder::before(latch.terminator()).compare(predicate, phi.value(), end);
                latch.terminator().set_operand(0, test);
                let by = phi.ty().signed_constant(step.by);
                module.replace(next, Builder::before(next).binary(Opcode::Add, phi.value(), by));
                return true;
            }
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
