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
            // Either side may be the one that holds at run time, so there is nothing to require.
            Some(Junction::Either) => return None,
            None => {}
        }
        match condition.comparison() {
            Some((a, Predicate::Less(order), b) | (b, Predicate::Greater(order), a)) => {
                self.is_less(a, order, b, context, needs)
            }
            Some((a, Predicate::NotEqual, b)) => self.differs(a, b, context, needs),
            Some((_, Predicate::Equal, _)) => None,
            None => self.does_not_overflow(condition, context, needs),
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
