//! The ranges of a loop's counters.
//!
//! A counter that an exit test limits runs from its start to that limit. Any other linear counter
//! goes as far as the loop's trip count takes it.

use super::ranges::{I32, Interval, Range, Ranges, Requirement, Requirements, Trend};
use super::terms::{Limits, Operator, Term};
use crate::analysis::address::{Address, Index};
use crate::analysis::counters::{Counter, Limit, Step};
use crate::analysis::{Loop, LoopId, conditions};
use crate::llvm::{Instruction, Opcode, Order, Predicate, Value};

/// How a counter that adds or subtracts moves.
#[derive(Clone, Copy)]
struct Motion {
    rises: bool,
    /// The size of a step, which is not negative.
    distance: Interval,
}

impl<'m> Ranges<'_, 'm> {
    pub(super) fn counter(&mut self, phi: Instruction<'m>, id: LoopId) -> Option<Range> {
        let own = &self.loops[id];
        let counter = Counter::of(phi, own)?;
        let mut limits = counter.limits(self.graph, own).into_iter();
        let limited = attempt(|needs| self.stepped(&counter, own, needs)).or_else(|| {
            limits.find_map(|limit| attempt(|needs| self.limited(&counter, limit, own, needs)))
        });
        let (mut interval, needs) = match limited {
            Some(found) => found,
            None => attempt(|needs| self.unlimited(&counter, own, needs))?,
        };
        let own_trend = Trend { rises: 1 << (id.0 % 64), falls: 0 };
        let falls = matches!(counter.step, Step::Subtract(_) | Step::Shrink)
            || matches!(counter.step, Step::Add(by) if self.is_negative_step(by));
        interval.trend = interval.trend.union(if falls { own_trend.reversed() } else { own_trend });
        Some(interval.with(needs))
    }

    /// Whether an addend is meant to count down. A wrong guess only makes the guard fail.
    fn is_negative_step(&self, by: Value<'m>) -> bool {
        let is_negation =
            by.defined_by(Opcode::Sub).is_some_and(|it| it.operand(0).as_number() == Some(0));
        is_negation
            || by.defined_by(Opcode::SExt).is_some_and(|it| it.operand(0).bits() == Some(1))
            || by.as_signed().is_some_and(i64::is_negative)
    }

    fn start(
        &mut self,
        counter: &Counter<'m>,
        own: &Loop<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        self.interval(counter.start, &self.context(own.preheader?), needs)
    }

    fn motion(&mut self, counter: &Counter<'m>, needs: &mut Requirements) -> Option<Motion> {
        let (Step::Add(by) | Step::Subtract(by)) = counter.step else { return None };
        let mut distance = self.interval(by, &self.context(counter.next.block()), needs)?;
        let mut rises = matches!(counter.step, Step::Add(_));
        if self.is_negative_step(by) {
            let zero = self.constants(0, 0);
            (distance, rises) = (self.difference(zero, distance)?, !rises);
        }
        // If the step can never run, its range may be empty, with `high` below `low`. The first
        // iteration runs all the same, so the counter's range must still hold its start.
        distance.high = self.terms.apply(Operator::Max, distance.high, distance.low);
        Some(Motion { rises, distance: self.within(distance, Limits { low: 0, ..I32 }, needs)? })
    }

    fn limited(
        &mut self,
        counter: &Counter<'m>,
        limit: Limit<'m>,
        own: &Loop<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let start = self.start(counter, own, needs)?;
        let mut bound = self.interval(limit.bound, &self.context(own.preheader?), needs)?;
        if let (Step::Double(bits), Predicate::Less(order)) = (counter.step, limit.predicate) {
            let (start, bound) =
                (self.non_negative(start, needs)?, self.non_negative(bound, needs)?);
            let factor = self.terms.constant(1 << bits);
            let mut last = self.terms.plus(bound.high, -i64::from(order.is_strict));
            if !limit.tests_next {
                last = self.terms.apply(Operator::Multiply, last, factor);
            }
            let high = self.terms.apply(Operator::Max, start.high, last);
            let interval = self.within(Interval { high, ..start }, I32, needs)?;
            let beyond = self.terms.apply(Operator::Multiply, interval.high, factor);
            self.within(Interval { high: beyond, ..start }, I32, needs)?;
            return Some(interval);
        }

        let motion @ Motion { rises, distance } = self.motion(counter, needs)?;
        let order = match limit.predicate {
            Predicate::Less(order) if rises => order,
            Predicate::Greater(order) if !rises => order,
            Predicate::NotEqual => self.reaches(start, bound, motion, limit.tests_next, needs)?,
            _ => return None,
        };
        if !order.is_signed {
            bound = self.non_negative(bound, needs)?;
        }
        // The tested value stops at the bound, and the counter is that value or one step further.
        let (margin, trend) = (i64::from(order.is_strict), start.trend.union(bound.trend));
        let overshoot = if limit.tests_next { self.terms.constant(0) } else { distance.high };
        let interval = if rises {
            let last = self.terms.plus(bound.high, -margin);
            let last = self.terms.apply(Operator::Add, last, overshoot);
            let is_below = !order.is_signed && self.starts_below(counter.start, limit.bound, own);
            Interval { low: start.low, high: self.greatest(start, last, is_below), trend }
        } else {
            let last = self.terms.plus(bound.low, margin);
            let last = self.terms.apply(Operator::Subtract, last, overshoot);
            Interval {
                low: self.terms.apply(Operator::Min, start.low, last),
                high: start.high,
                trend,
            }
        };
        let interval = self.within(interval, I32, needs)?;

        // The step from the last value must not wrap either.
        let mut beyond = interval;
        if rises {
            beyond.high = self.terms.apply(Operator::Add, interval.high, distance.high);
        } else {
            beyond.low = self.terms.apply(Operator::Subtract, interval.low, distance.high);
        }
        self.within(beyond, I32, needs)?;
        if !rises && !order.is_signed {
            self.non_negative(if limit.tests_next { beyond } else { interval }, needs)?;
        }
        Some(interval)
    }

    /// Whether a branch ahead of the loop has found that `start < bound`, as unsigned numbers.
    pub(super) fn starts_below(&self, start: Value<'m>, bound: Value<'m>, own: &Loop<'m>) -> bool {
        let Some(preheader) = own.preheader else { return false };
        // LLVM compares two extended values in their narrow type.
        let [narrow_start, narrow_bound] = [start, bound]
            .map(|value| value.defined_by(Opcode::ZExt).map_or(value, |it| it.operand(0)));
        let known = conditions::in_block(self.graph, self.graph.blocks[0], preheader);
        known.into_iter().any(|condition| {
            condition.about(start) == Some((Predicate::BELOW, bound))
                || condition.about(narrow_start) == Some((Predicate::BELOW, narrow_bound))
                || start.as_number() == Some(0)
                    && condition.about(bound) == Some((Predicate::NotEqual, start))
        })
    }

    /// The greatest value of a rising counter, which its exit test stops at `last`.
    ///
    /// The first iteration comes before that test, so the start counts too, unless it `is_below`
    /// the bound whenever the loop runs. A thread that skips the loop then cannot fail the guard.
    pub(super) fn greatest(&mut self, start: Interval, last: Term, is_below: bool) -> Term {
        if !is_below {
            return self.terms.apply(Operator::Max, start.high, last);
        }
        // This is `max(last, 0)`, with operands that are not negative, which is cheaper.
        let (end, one) = (self.terms.plus(last, 1), self.terms.constant(1));
        let end = self.terms.apply(Operator::Max, end, one);
        self.terms.plus(end, -1)
    }

    /// Requires a counter to meet its bound, so that `!=` means what the returned order does.
    fn reaches(
        &mut self,
        start: Interval,
        bound: Interval,
        Motion { rises, distance }: Motion,
        tests_next: bool,
        needs: &mut Requirements,
    ) -> Option<Order> {
        if [distance.low, distance.high].map(|end| self.terms.as_constant(end)) != [Some(1); 2] {
            return None;
        }
        let (a, b) = if rises { (start.high, bound.low) } else { (bound.high, start.low) };
        let mut order = Requirements::new();
        self.require(
            if tests_next { Requirement::Below(a, b) } else { Requirement::AtMost(a, b) },
            &mut order,
        )?;
        // If either end varies, the test that skips an empty loop is what orders them, and their
        // ranges seldom show that.
        if !order.is_empty() && (start.low != start.high || bound.low != bound.high) {
            return None;
        }
        needs.extend(order);
        Some(Order { is_signed: true, is_strict: true })
    }

    fn unlimited(
        &mut self,
        counter: &Counter<'m>,
        own: &Loop<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let start = self.start(counter, own, needs)?;
        if let Step::Shrink = counter.step {
            let start = self.non_negative(start, needs)?;
            return Some(Interval { low: self.terms.constant(0), ..start });
        }
        let Motion { rises, distance } = self.motion(counter, needs)?;
        let steps = self.back_edges(own, needs)?;
        let travelled = self.each_end(Operator::Multiply, steps, distance);
        let interval =
            if rises { self.sum(start, travelled) } else { self.difference(start, travelled) };
        self.within(interval?, I32, needs)
    }

    /// How often the loop has gone round so far, which is from zero to one less than its trip
    /// count.
    fn back_edges(&mut self, own: &Loop<'m>, needs: &mut Requirements) -> Option<Interval> {
        for counter in Counter::all(own) {
            for limit in counter.limits(self.graph, own) {
                let found = attempt(|needs| match counter.step {
                    Step::Advance => self.pointer_steps(&counter, limit, own, needs),
                    _ => self.counter_steps(&counter, limit, own, needs),
                });
                if let Some((steps, requirements)) = found {
                    needs.extend(requirements);
                    let low = self.terms.constant(0);
                    return self.within(Interval { low, ..steps }, I32, needs);
                }
            }
        }
        None
    }

    fn counter_steps(
        &mut self,
        counter: &Counter<'m>,
        limit: Limit<'m>,
        own: &Loop<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let covered = self.limited(counter, limit, own, needs)?;
        let (start, Motion { rises, distance }) =
            (self.start(counter, own, needs)?, self.motion(counter, needs)?);
        let bound = self.interval(limit.bound, &self.context(own.preheader?), needs)?;
        let trend =
            if rises { self.difference(bound, start) } else { self.difference(start, bound) }?
                .trend;
        let span = self.terms.apply(Operator::Subtract, covered.high, covered.low);
        let span = self.within(
            Interval { low: span, high: span, trend },
            Limits { low: 0, ..I32 },
            needs,
        )?;
        let distance = self.within(distance, Limits { low: 1, ..I32 }, needs)?;
        if self.terms.as_constant(distance.low) == Some(1) {
            return Some(span);
        }
        Some(Interval { high: self.terms.apply(Operator::Divide, span.high, distance.low), ..span })
    }

    /// A slice's iterator, which advances a pointer until it equals the end.
    fn pointer_steps(
        &mut self,
        counter: &Counter<'m>,
        limit: Limit<'m>,
        own: &Loop<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let step = Address::of(self.module, counter.next.value(), |link| link == counter.next);
        let size = step.offset.checked_abs()?;
        let is_walk = limit.predicate == Predicate::NotEqual && step.indices.is_empty() && size > 0;
        // A reversed iterator takes as many steps as one that goes the other way.
        let ends = if step.offset > 0 {
            [counter.start, limit.bound]
        } else {
            [limit.bound, counter.start]
        };
        let [start, mut end] = ends.map(|pointer| Address::of(self.module, pointer, |_| true));
        let bytes = end.offset.checked_sub(start.offset)?;
        if !is_walk || end.base != start.base || bytes % size != 0 {
            return None;
        }
        // The walk may start past the slice's first element, as it does after `skip`.
        let mut skipped = Vec::new();
        for index in start.indices {
            match end.indices.iter().position(|&other| other == index) {
                Some(shared) => drop(end.indices.remove(shared)),
                None => skipped.push(index),
            }
        }
        let &[length] = &end.indices[..] else { return None };
        let context = self.context(own.preheader?);
        let mut len = self.interval(elements(length, size)?, &context, needs)?;
        for index in skipped {
            let skipped = self.interval(elements(index, size)?, &context, needs)?;
            len = self.difference(len, skipped)?;
        }
        if bytes != 0 {
            let more = i64::from(i32::try_from(bytes / size).ok()?);
            let more = self.constants(more, more);
            len = self.sum(len, more)?;
        }
        let len = self.within(len, I32, needs)?;
        // The loop is entered only if the slice is not empty, but nothing here relies on that.
        let (zero, one) = (self.constants(0, 0), self.constants(1, 1));
        self.reaches(zero, len, Motion { rises: true, distance: one }, limit.tests_next, needs)?;
        Some(Interval { high: self.terms.plus(len.high, -i64::from(limit.tests_next)), ..len })
    }
}

/// The number of elements of `size` bytes that an index of an address steps over.
fn elements(Index { value, stride }: Index<'_>, size: i64) -> Option<Value<'_>> {
    if stride == size as u64 {
        return Some(value);
    }
    // The number may have been converted to bytes.
    let scaled = value.as_instruction()?;
    let number = scaled.operands().get(1)?.as_number()?;
    let factor = match scaled.opcode() {
        Opcode::Mul => number,
        Opcode::Shl => 1u64.checked_shl(number.try_into().ok()?)?,
        _ => return None,
    };
    (stride.checked_mul(factor)? == size as u64).then(|| scaled.operand(0))
}

/// Runs a step that may fail, and keeps its requirements only if it does not.
pub fn attempt<T>(step: impl FnOnce(&mut Requirements) -> Option<T>) -> Option<(T, Requirements)> {
    let mut needs = Requirements::new();
    Some((step(&mut needs)?, needs))
}
