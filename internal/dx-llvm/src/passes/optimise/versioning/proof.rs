//! The requirements under which a check passes in every iteration.

use super::arithmetic::{Operation, checked_arithmetic};
use super::induction::attempt;
use super::ranges::{Context, Ranges, Requirement, Requirements};
use crate::analysis::conditions::{Condition, Junction};
use crate::llvm::{Opcode, Order, Predicate, Value};

/// A condition that is nested deeper is not worth a search.
const MAX_DEPTH: usize = 6;

impl<'m> Ranges<'_, 'm> {
    pub fn prove(
        &mut self,
        condition: Condition<'m>,
        context: &Context<'m>,
    ) -> Option<Requirements> {
        attempt(|needs| self.holds(condition, context, MAX_DEPTH, needs)).map(|((), needs)| needs)
    }

    fn holds(
        &mut self,
        condition: Condition<'m>,
        context: &Context<'m>,
        depth: usize,
        needs: &mut Requirements,
    ) -> Option<()> {
        if self.nest.is_invariant(condition.value) {
            // A check under `if t < level` must pass only in the threads that can get there.
            if let Some((a, predicate, b)) = condition.comparison()
                && let a = widened(a, predicate, b, context).unwrap_or(a)
                && context.iter().any(|known| known.about(a).or(known.about(b)).is_some())
                && let Some(((), found)) =
                    attempt(|needs| self.compares(a, predicate, b, context, needs))
            {
                needs.extend(found);
                return Some(());
            }
            let requirement = Requirement::Invariant(self.invariant(condition));
            return self.require(requirement, needs);
        }
        let depth = depth.checked_sub(1)?;
        match condition.junction() {
            Some(Junction::Both(parts)) => {
                return parts
                    .into_iter()
                    .try_for_each(|part| self.holds(part, context, depth, needs));
            }
            // Either side may be the one that holds at run time. But a signed division overflows
            // only with a divisor of -1, which is unlikely.
            Some(Junction::Either(parts)) => {
                let of_divisor = parts.into_iter().find(|&part| excludes_minus_one(part))?;
                return self.holds(of_divisor, context, depth, needs);
            }
            None => {}
        }
        match condition.comparison() {
            Some((a, predicate, b)) => self.compares(a, predicate, b, context, needs),
            None => self.does_not_overflow(condition, context, needs),
        }
    }

    fn compares(
        &mut self,
        a: Value<'m>,
        predicate: Predicate,
        b: Value<'m>,
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<()> {
        match predicate {
            Predicate::Less(order) => self.is_less(a, order, b, context, needs),
            Predicate::Greater(order) => self.is_less(b, order, a, context, needs),
            Predicate::NotEqual => self.differs(a, b, context, needs),
            Predicate::Equal => None,
        }
    }

    fn is_less(
        &mut self,
        a: Value<'m>,
        order: Order,
        b: Value<'m>,
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<()> {
        // rustc tests an unsigned sum for overflow by comparing it with one of its operands.
        if let Some((sum @ Operation::Binary(Opcode::Add), operands)) =
            b.as_instruction().and_then(Operation::of)
            && operands.contains(&a)
            && !order.is_strict
        {
            self.apply(sum, operands, context, needs)?;
            return self.are_non_negative(operands, context, needs);
        }
        let mut small = self.interval(a, context, needs)?;
        if !order.is_signed {
            small = self.non_negative(small, needs)?;
            // A constant with its top bit set, as in a test for overflow, is above any such number.
            if b.as_signed().is_some_and(i64::is_negative) {
                return Some(());
            }
        }
        // The right side, such as a length, need not fit in 32 bits.
        let large = self.of(b, context);
        small.trend.plus(large.trend.reversed())?;
        needs.extend(large.requirements);
        let compare = if order.is_strict { Requirement::Below } else { Requirement::AtMost };
        self.require(compare(small.high, large.low?), needs)
    }

    /// The tests for a zero divisor, and for overflow in a step of one.
    fn differs(
        &mut self,
        a: Value<'m>,
        b: Value<'m>,
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<()> {
        let (constant, value) = (b.as_signed()?, self.interval(a, context, needs)?);
        let forbidden = self.terms.constant(constant);
        let requirement = match constant {
            ..=0 => Requirement::Below(forbidden, value.low),
            1.. => Requirement::Below(value.high, forbidden),
        };
        self.require(requirement, needs)
    }

    fn does_not_overflow(
        &mut self,
        condition: Condition<'m>,
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<()> {
        let flag = condition
            .value
            .as_instruction()
            .filter(|it| it.field() == Some(1) && !condition.holds)?;
        let (opcode, is_signed, operands) = checked_arithmetic(flag.operand(0))?;
        let result = self.apply(Operation::Binary(opcode), operands, context, needs)?;
        if !is_signed {
            self.non_negative(result, needs)?;
            self.are_non_negative(operands, context, needs)?;
        }
        Some(())
    }

    fn are_non_negative(
        &mut self,
        values: [Value<'m>; 2],
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<()> {
        for value in values {
            let interval = self.interval(value, context, needs)?;
            self.non_negative(interval, needs)?;
        }
        Some(())
    }
}

fn excludes_minus_one(condition: Condition<'_>) -> bool {
    matches!(condition.comparison(), Some((_, Predicate::NotEqual, b)) if b.as_signed() == Some(-1))
}

/// LLVM compares a `zext` with a small constant in the narrow type. If a condition speaks of the
/// wide value, this is that value, for which the comparison means the same.
fn widened<'m>(
    a: Value<'m>,
    predicate: Predicate,
    b: Value<'m>,
    context: &Context<'m>,
) -> Option<Value<'m>> {
    let is_signed =
        matches!(predicate, Predicate::Less(order) | Predicate::Greater(order) if order.is_signed);
    if is_signed || b.as_signed()? < 0 {
        return None;
    }
    let mut compared = context.iter().filter_map(|it| it.comparison()).flat_map(|(x, _, y)| [x, y]);
    compared.find(|wide| wide.defined_by(Opcode::ZExt).is_some_and(|it| it.operand(0) == a))
}
