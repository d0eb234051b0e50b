//! The ranges of the counters of `(start..end).step_by(step)`.
//!
//! `core` divides to find the number of iterations, and counts those. From that number the range of
//! the index would be too wide by up to a step, and so the host could seldom decide the guard.

use super::ranges::{I32, Interval, Ranges, Requirement, Requirements};
use super::terms::Operator;
use crate::analysis::Loop;
use crate::analysis::conditions;
use crate::analysis::counters::{Counter, Step};
use crate::llvm::{Instruction, Opcode, Predicate, Value};

/// A loop that runs `end.saturating_sub(start).div_ceil(step)` times.
struct SteppedRange<'m> {
    start: Value<'m>,
    end: Value<'m>,
    step: Value<'m>,
    trips: Value<'m>,
    /// The phi that counts the iterations down to zero, unless they are counted up.
    remaining: Option<Instruction<'m>>,
}

impl<'m> Ranges<'_, 'm> {
    /// The range of such a loop's index, or of its count of remaining iterations.
    pub(super) fn stepped(
        &mut self,
        counter: &Counter<'m>,
        own: &Loop<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let range = self.stepped_range(own)?;
        let is_index = counter.start == range.start
            && matches!(counter.step, Step::Add(by) if by == range.step);
        if !is_index && range.remaining != Some(counter.phi) {
            return None;
        }
        let context = self.context(own.preheader?);
        let [start, end, step] = [range.start, range.end, range.step].map(|value| {
            let interval = self.interval(value, &context, needs)?;
            self.non_negative(interval, needs)
        });
        let (start, end, step) = (start?, end?, step?);
        // A count down from zero would never end.
        let is_known_to_run = self.is_known_to_run(&range, own);
        if range.remaining.is_some() && !is_known_to_run {
            let trips = self.interval(range.trips, &context, needs)?;
            let zero = self.terms.constant(0);
            self.require(Requirement::Below(zero, trips.low), needs)?;
        }
        let trend = start.trend.union(end.trend);
        if !is_index {
            return Some(Interval { low: self.terms.constant(1), high: end.high, trend });
        }
        let last = self.terms.plus(end.high, -1);
        let high = self.greatest(start, last, is_known_to_run);
        // The step from the last index must not wrap either.
        let beyond = self.terms.apply(Operator::Add, high, step.high);
        self.within(Interval { low: start.low, high: beyond, trend }, I32, needs)?;
        self.within(Interval { low: start.low, high, trend }, I32, needs)
    }

    fn stepped_range(&self, own: &Loop<'m>) -> Option<SteppedRange<'m>> {
        Counter::all(own).into_iter().find_map(|counter| {
            let Step::Add(by) = counter.step else { return None };
            let limit = counter.limits(self.graph, own).into_iter().find(|it| it.tests_next)?;
            let (trips, remaining) = match (by.as_signed()?, limit.predicate) {
                (-1, Predicate::NotEqual) if limit.bound.as_number() == Some(0) => {
                    (counter.start, Some(counter.phi))
                }
                (1, Predicate::BELOW) if counter.start.as_number() == Some(0) => {
                    (limit.bound, None)
                }
                _ => return None,
            };
            let (distance, step) = rounded_up_quotient(trips)?;
            let difference = unfrozen(distance).as_instruction()?;
            // LLVM drops the saturation where a branch has ruled it out.
            let is_exact = difference.opcode() == Opcode::Sub && difference.is_exact(false);
            let is_saturating = difference.intrinsic_stem().as_deref() == Some("usub.sat");
            let (start, end) = match self.with_common_base(difference, own) {
                Some(ends) => ends,
                None if is_exact || is_saturating => (difference.operand(1), difference.operand(0)),
                None => return None,
            };
            Some(SteppedRange { start, end, step, trips, remaining })
        })
    }

    /// The start and the end of `base + a..base + b`, whose length LLVM computes as `b - a`. That
    /// cannot wrap if a branch ahead of the loop has found that the range is not empty.
    fn with_common_base(
        &self,
        difference: Instruction<'m>,
        own: &Loop<'m>,
    ) -> Option<(Value<'m>, Value<'m>)> {
        let (Opcode::Sub, &[b, a]) = (difference.opcode(), &difference.operands()[..]) else {
            return None;
        };
        let base_of = |sum: Value<'m>, term| match sum.as_instruction().filter(|it| it.is_sum())? {
            it if it.operand(0) == term => Some(it.operand(1)),
            it if it.operand(1) == term => Some(it.operand(0)),
            _ => None,
        };
        let known = conditions::in_block(self.graph, self.graph.blocks[0], own.preheader?);
        Counter::all(own).into_iter().find_map(|Counter { start, .. }| {
            let base = base_of(start, a)?;
            let mut comparisons = known.iter().filter_map(|condition| condition.about(start));
            let is_end = |&(predicate, end): &_| {
                predicate == Predicate::BELOW && base_of(end, b) == Some(base)
            };
            comparisons.find(is_end).map(|(_, end)| (start, end))
        })
    }

    /// Whether a branch ahead of the loop has found that the range is not empty.
    fn is_known_to_run(&self, range: &SteppedRange<'m>, own: &Loop<'m>) -> bool {
        let Some(preheader) = own.preheader else { return false };
        let known = conditions::in_block(self.graph, self.graph.blocks[0], preheader);
        let has_trips = Some((Predicate::NotEqual, range.trips.ty().zero()));
        self.starts_below(range.start, range.end, own)
            || known.into_iter().any(|condition| condition.about(range.trips) == has_trips)
    }
}

/// The dividend and the divisor, if the value is `dividend / divisor + (dividend % divisor != 0)`.
fn rounded_up_quotient(value: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    // Where the sum cannot wrap, LLVM writes it as `(dividend + divisor - 1) >> bits`.
    if let Some(shift) = value.defined_by(Opcode::LShr) {
        let divisor = 1u64 << shift.operand(1).as_number().filter(|&bits| bits < 31)?;
        let sum = shift.operand(0).defined_by(Opcode::Add).filter(|sum| sum.is_exact(false))?;
        let rounds_up = sum.operand(1).as_number() == Some(divisor - 1);
        return rounds_up.then(|| (sum.operand(0), value.ty().constant(divisor)));
    }
    let sum = value.defined_by(Opcode::Add)?;
    let (quotient, carry) =
        (sum.operand(0).as_instruction()?, sum.operand(1).defined_by(Opcode::ZExt)?);
    let test = carry.operand(0).defined_by(Opcode::ICmp)?;
    if test.predicate() != Some(Predicate::NotEqual) || test.operand(1).as_number() != Some(0) {
        return None;
    }
    let remainder = test.operand(0).as_instruction()?;
    let (dividend, divisor, is_its_remainder) = match (quotient.opcode(), &quotient.operands()[..])
    {
        (Opcode::LShr, &[dividend, bits]) => {
            let divisor = 1u64 << bits.as_number().filter(|&bits| bits < 31)?;
            let is_mask = remainder.opcode() == Opcode::And
                && remainder.operand(1).as_number() == Some(divisor - 1);
            (dividend, dividend.ty().constant(divisor), is_mask)
        }
        (Opcode::UDiv, &[dividend, divisor]) => {
            let is_remainder = match remainder.opcode() {
                Opcode::URem => remainder.operand(1) == divisor,
                Opcode::Sub => (remainder.operand(1).defined_by(Opcode::Mul))
                    .is_some_and(|product| product.operands() == [quotient.value(), divisor]),
                _ => false,
            };
            (dividend, unfrozen(divisor), is_remainder)
        }
        _ => return None,
    };
    (is_its_remainder && remainder.operand(0) == dividend).then_some((dividend, divisor))
}

fn unfrozen(value: Value<'_>) -> Value<'_> {
    value.defined_by(Opcode::Freeze).map_or(value, |freeze| freeze.operand(0))
}
