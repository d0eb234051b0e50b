//! The ranges of the signed operations with which an index is mirrored or wrapped around.

use super::ranges::{Context, I32, Interval, Ranges, Requirements};
use super::terms::{Limits, Operator, Term};
use crate::llvm::{Instruction, Opcode, Order, Predicate, Value};

const POSITIVE: Limits = Limits { low: 1, ..I32 };

impl<'m> Ranges<'_, 'm> {
    pub(super) fn absolute(&mut self, a: Interval, needs: &mut Requirements) -> Option<Interval> {
        let (above_zero, below_zero) = (self.positive_part(a.low), self.negative_part(a.high));
        let low = self.terms.apply(Operator::Max, above_zero, below_zero);
        let deepest = self.negative_part(a.low);
        let high = self.terms.apply(Operator::Max, a.high, deepest);
        self.within(Interval { low, high, trend: a.trend.union(a.trend.reversed()) }, I32, needs)
    }

    /// A quotient that is rounded towards zero.
    pub(super) fn signed_quotient(
        &mut self,
        a: Interval,
        divisor: Interval,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let divisor = self.within(divisor, POSITIVE, needs)?;
        let trend = a.trend.plus(divisor.trend.reversed())?;
        let mut divide = |end, if_positive, if_negative| {
            let (positive, negative) = (self.positive_part(end), self.negative_part(end));
            let positive = self.terms.apply(Operator::Divide, positive, if_positive);
            let negative = self.terms.apply(Operator::Divide, negative, if_negative);
            self.terms.apply(Operator::Subtract, positive, negative)
        };
        let low = divide(a.low, divisor.high, divisor.low);
        Some(Interval { low, high: divide(a.high, divisor.low, divisor.high), trend })
    }

    /// A remainder, which has the sign of its dividend.
    pub(super) fn signed_remainder(
        &mut self,
        a: Interval,
        divisor: Interval,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let divisor = self.within(divisor, POSITIVE, needs)?;
        let (high, zero) = (self.terms.plus(divisor.high, -1), self.terms.constant(0));
        let deepest = self.negative_part(a.low);
        let deepest = self.terms.apply(Operator::Min, deepest, high);
        let low = self.terms.apply(Operator::Subtract, zero, deepest);
        Some(Interval { low, high, trend: a.trend.union(divisor.trend) })
    }

    /// The range of `rem_euclid`, whatever its dividend.
    pub(super) fn euclidean_remainder(
        &mut self,
        [dividend, divisor]: [Value<'m>; 2],
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let divisor = self.interval(divisor, context, needs)?;
        let divisor = self.within(divisor, POSITIVE, needs)?;
        let trend = divisor.trend.union(self.of(dividend, context).trend);
        Some(Interval {
            low: self.terms.constant(0),
            high: self.terms.plus(divisor.high, -1),
            trend,
        })
    }

    /// `max(term, 0)`.
    fn positive_part(&mut self, term: Term) -> Term {
        let zero = self.terms.constant(0);
        self.terms.apply(Operator::Max, term, zero)
    }

    /// `max(-term, 0)`.
    fn negative_part(&mut self, term: Term) -> Term {
        let zero = self.terms.constant(0);
        let negated = self.terms.apply(Operator::Subtract, zero, term);
        self.positive_part(negated)
    }
}

/// The dividend and the divisor, if the instruction is `r + (r < 0 ? abs(n) : 0)` with `r = a % n`.
pub fn as_euclidean_remainder(sum: Instruction<'_>) -> Option<[Value<'_>; 2]> {
    let (Opcode::Add, &[left, right]) = (sum.opcode(), &sum.operands()[..]) else { return None };
    let is_first = left.defined_by(Opcode::SRem).is_some();
    let (remainder, correction) = if is_first { (left, right) } else { (right, left) };
    let (remainder, correction) =
        (remainder.defined_by(Opcode::SRem)?, correction.defined_by(Opcode::Select)?);
    let (test, divisor) = (correction.operand(0).as_instruction()?, remainder.operand(1));
    let is_negative = Predicate::Less(Order { is_signed: true, is_strict: true });
    let magnitude = correction.operand(1);
    let is_it = test.predicate() == Some(is_negative)
        && test.operands() == [remainder.value(), divisor.ty().zero()]
        && correction.operand(2) == divisor.ty().zero()
        && (magnitude == divisor || as_absolute(magnitude) == Some(divisor));
    is_it.then(|| [remainder.operand(0), divisor])
}

/// The operand, if the value is that of `llvm.abs`.
pub fn as_absolute(value: Value<'_>) -> Option<Value<'_>> {
    let call = value.as_instruction().filter(|it| it.intrinsic_stem().as_deref() == Some("abs"))?;
    Some(call.operand(0))
}
