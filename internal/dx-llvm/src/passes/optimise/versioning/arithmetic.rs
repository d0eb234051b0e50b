//! The range of each kind of instruction, from those of its operands.

use super::induction::attempt;
use super::ranges::{Context, I32, Interval, Range, Ranges, Requirements, Trend};
use super::signed::{as_absolute, as_euclidean_remainder};
use super::terms::{Limits, Operator, Term};
use crate::analysis::conditions::{self, Condition};
use crate::llvm::{Builder, Instruction, Opcode, Predicate, Value};
use crate::passes::optimise::casts::saturating_cast;

/// A product with a larger constant is a hash, which is meant to wrap.
const MAX_FACTOR: u64 = 1 << 24;
/// A larger mask, or a field of more bits, is unlikely to say how far an index really goes.
const MAX_TABLE: i64 = 1 << 16;
/// The amounts of a shift whose factor fits in an `i32`.
const AMOUNTS: Limits = Limits { low: 0, high: 30 };

/// The operation of an integer instruction, with LLVM's several spellings made one.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Binary(Opcode),
    Extreme { operator: Operator, is_signed: bool },
    SaturatingSubtract,
}

impl Operation {
    /// With its two operands. The result of arithmetic that also reports an overflow counts as that
    /// of the plain operation.
    pub fn of<'m>(instruction: Instruction<'m>) -> Option<(Self, [Value<'m>; 2])> {
        let extreme = |operator, is_signed| Self::Extreme { operator, is_signed };
        let operation = match instruction.opcode() {
            _ if instruction.is_sum() => Self::Binary(Opcode::Add),
            Opcode::ExtractValue if instruction.field() == Some(0) => {
                let (opcode, _, operands) = checked_arithmetic(instruction.operand(0))?;
                return Some((Self::Binary(opcode), operands));
            }
            Opcode::Call => match instruction.intrinsic_stem()?.as_str() {
                "smin" => extreme(Operator::Min, true),
                "smax" => extreme(Operator::Max, true),
                "umin" => extreme(Operator::Min, false),
                "umax" => extreme(Operator::Max, false),
                "usub.sat" => Self::SaturatingSubtract,
                _ => return None,
            },
            opcode @ (Opcode::Sub | Opcode::Mul | Opcode::UDiv | Opcode::URem) => {
                Self::Binary(opcode)
            }
            opcode @ (Opcode::Shl | Opcode::LShr | Opcode::AShr) => Self::Binary(opcode),
            opcode @ (Opcode::SDiv | Opcode::SRem) => Self::Binary(opcode),
            opcode @ (Opcode::And | Opcode::Xor) => Self::Binary(opcode),
            _ => return None,
        };
        Some((operation, [instruction.operand(0), instruction.operand(1)]))
    }
}

/// Reads a call such as `llvm.umul.with.overflow`: the operation, whether it is signed, and the
/// operands.
pub fn checked_arithmetic(call: Value<'_>) -> Option<(Opcode, bool, [Value<'_>; 2])> {
    let call = call.as_instruction()?;
    let name = call.intrinsic_stem()?;
    let (sign, name) = name.strip_suffix(".with.overflow")?.split_at(1);
    let opcode = match name {
        "add" => Opcode::Add,
        "sub" => Opcode::Sub,
        "mul" => Opcode::Mul,
        _ => return None,
    };
    Some((opcode, sign == "s", [call.operand(0), call.operand(1)]))
}

impl<'m> Ranges<'_, 'm> {
    pub(super) fn of_instruction(
        &mut self,
        it: Instruction<'m>,
        context: &Context<'m>,
    ) -> Option<Range> {
        let mut needs = Requirements::new();
        let interval = match (Operation::of(it), it.opcode()) {
            _ if let Some(operands) = as_euclidean_remainder(it) => {
                self.euclidean_remainder(operands, context, &mut needs)?
            }
            _ if let Some(most) = greatest_bit_count(it) => self.constants(0, most.into()),
            _ if let Some(operand) = as_absolute(it.value()) => {
                let operand = self.interval(operand, context, &mut needs)?;
                self.absolute(operand, &mut needs)?
            }
            (Some((Operation::Extreme { operator, is_signed }, operands)), _) => {
                return self.extreme(operator, is_signed, operands, context);
            }
            (Some((Operation::Binary(Opcode::And | Opcode::URem), _)), _) => {
                return self.wrapped_around(it, context);
            }
            (Some((Operation::Binary(Opcode::LShr), [value, bits])), _)
                if let Some(bits) = bits.as_number()
                    && let Some(high) =
                        u64::MAX.checked_shr(64 - value.bits()? + bits.min(64) as u32)
                    && high < MAX_TABLE as u64 =>
            {
                self.constants(0, high as i64)
            }
            (Some((operation, operands)), _) => {
                self.apply(operation, operands, context, &mut needs)?
            }
            (_, Opcode::ZExt) if it.operand(0).bits() == Some(1) => self.constants(0, 1),
            (_, Opcode::SExt) if it.operand(0).bits() == Some(1) => self.constants(-1, 0),
            (_, Opcode::ZExt) => {
                let Some(narrow) = self.interval(it.operand(0), context, &mut needs) else {
                    return Some(Range { low: Some(self.terms.constant(0)), ..Range::default() });
                };
                self.non_negative(narrow, &mut needs)?
            }
            (_, Opcode::SExt) => return Some(self.of(it.operand(0), context)),
            (_, Opcode::Trunc) => self.interval(it.operand(0), context, &mut needs)?,
            (_, Opcode::Select) => return Some(self.select(it, context)),
            (_, Opcode::Phi) => return self.phi(it),
            _ => self.cast_float(saturating_cast(it.value())?, context, &mut needs)?,
        };
        Some(interval.with(needs))
    }

    pub fn constants(&mut self, low: i64, high: i64) -> Interval {
        let [low, high] = [low, high].map(|end| self.terms.constant(end));
        Interval { low, high, trend: Trend::default() }
    }

    /// Arithmetic whose operands and result are all required to fit in an `i32`.
    pub fn apply(
        &mut self,
        operation: Operation,
        [left, right]: [Value<'m>; 2],
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        if operation == Operation::Binary(Opcode::Sub)
            && let Some((difference, requirements)) =
                attempt(|needs| self.ordered_difference([left, right], context, needs))
        {
            needs.extend(requirements);
            return Some(difference);
        }
        let (a, b) = (self.interval(left, context, needs)?, self.interval(right, context, needs)?);
        let constant = right.as_signed();
        let result = match (operation, constant) {
            // A row and a column each stay within their own axis, so the range of the sum holds
            // only elements of the matrix, even if one rises while the other falls.
            (Operation::Binary(Opcode::Add), _) if self.is_row(left) != self.is_row(right) => {
                self.each_end(Operator::Add, a, b)
            }
            (Operation::Binary(Opcode::Add), _) => self.sum(a, b)?,
            (Operation::Binary(Opcode::Sub), _) => self.difference(a, b)?,
            (Operation::Binary(Opcode::Xor), Some(-1)) => self.difference(b, a)?,
            (Operation::Binary(Opcode::Mul), Some(factor))
                if factor.unsigned_abs() > MAX_FACTOR =>
            {
                return None;
            }
            (Operation::Binary(Opcode::Mul), _) => self.product(a, b, needs)?,
            (Operation::Binary(Opcode::Shl), Some(bits @ 0..=24)) => {
                let factor = self.constants(1 << bits, 1 << bits);
                self.product(a, factor, needs)?
            }
            // An amount that varies often rises as the other operand falls, as in an FFT.
            (Operation::Binary(Opcode::Shl), None) if self.nest.is_invariant(right) => {
                let factor = self.power_of_two(right, b, needs)?;
                self.product(a, factor, needs)?
            }
            (Operation::Binary(Opcode::LShr), None) if self.nest.is_invariant(right) => {
                let (a, bits) = (self.non_negative(a, needs)?, self.amount(right, b, needs)?);
                self.each_end(Operator::ShiftRight, a, bits)
            }
            (Operation::Binary(Opcode::AShr), Some(0..32)) => {
                self.each_end(Operator::ShiftRight, a, b)
            }
            (Operation::Binary(Opcode::LShr), Some(0..32)) => {
                let a = self.non_negative(a, needs)?;
                self.each_end(Operator::ShiftRight, a, b)
            }
            (Operation::Binary(Opcode::UDiv), _) => {
                let (a, b) = (self.non_negative(a, needs)?, self.non_negative(b, needs)?);
                a.trend.plus(b.trend.reversed())?;
                self.each_end(Operator::Divide, a, reversed(b))
            }
            (Operation::Binary(Opcode::SDiv), _) => self.signed_quotient(a, b, needs)?,
            (Operation::Binary(Opcode::SRem), _) => self.signed_remainder(a, b, needs)?,
            (Operation::SaturatingSubtract, _) => {
                let (a, b) = (self.non_negative(a, needs)?, self.non_negative(b, needs)?);
                let (difference, zero) = (self.difference(a, b)?, self.constants(0, 0));
                self.each_end(Operator::Max, difference, zero)
            }
            _ => return None,
        };
        self.within(result, I32, needs)
    }

    /// An invariant amount of a shift, whose range is `range`. It is masked so that the guard's own
    /// shifts are defined even where the guard fails.
    fn amount(
        &mut self,
        amount: Value<'m>,
        range: Interval,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let range = self.within(range, AMOUNTS, needs)?;
        let ahead = Builder::before(self.nest.preheader?.terminator());
        let masked = ahead.binary(Opcode::And, ahead.freeze(amount), amount.ty().constant(31));
        let masked = self.terms.leaf(masked);
        Some(Interval { low: masked, high: masked, ..range })
    }

    /// `1 << amount`, for an invariant `amount` whose range is `range`. It is computed ahead of the
    /// nest, and needs no mask because the guard freezes it.
    fn power_of_two(
        &mut self,
        amount: Value<'m>,
        range: Interval,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let range = self.within(range, AMOUNTS, needs)?;
        let ahead = Builder::before(self.nest.preheader?.terminator());
        let power = self.terms.leaf(ahead.binary(Opcode::Shl, amount.ty().constant(1), amount));
        self.within(Interval { low: power, high: power, ..range }, Limits { low: 1, ..I32 }, needs)
    }

    /// The range of `a - b` under a condition such as `if a >= b`, which the ranges of the two
    /// operands cannot express.
    fn ordered_difference(
        &mut self,
        [a, b]: [Value<'m>; 2],
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let order_of = |condition: &Condition<'m>| match condition.about(a)? {
            (Predicate::Greater(order), other) if other == b && !b.is_constant() => Some(order),
            _ => None,
        };
        let order = context.iter().find_map(order_of)?;
        // The condition would give each operand the other's trend, and so make them seem opposed.
        let others = context.iter().filter(|condition| order_of(condition).is_none());
        let others = Context::from_iter(others.copied());
        let [mut a, mut b] = [self.interval(a, &others, needs)?, self.interval(b, &others, needs)?];
        if !order.is_signed {
            (a, b) = (self.non_negative(a, needs)?, self.non_negative(b, needs)?);
        }
        let mut difference = self.difference(a, b)?;
        let least = self.terms.constant(order.is_strict.into());
        difference.low = self.terms.apply(Operator::Max, difference.low, least);
        self.within(difference, I32, needs)
    }

    /// Whether the value is a product with a stride that is known only at run time.
    fn is_row(&self, value: Value<'m>) -> bool {
        let is_stride = |factor: Value<'m>| self.nest.is_invariant(factor) && !factor.is_constant();
        let product = value.defined_by(Opcode::Mul);
        product.is_some_and(|product| product.operands().into_iter().any(is_stride))
    }

    /// Applies the operator to the two low ends, and to the two high ends.
    pub fn each_end(&mut self, operator: Operator, a: Interval, b: Interval) -> Interval {
        let low = self.terms.apply(operator, a.low, b.low);
        Interval {
            low,
            high: self.terms.apply(operator, a.high, b.high),
            trend: a.trend.union(b.trend),
        }
    }

    pub fn sum(&mut self, a: Interval, b: Interval) -> Option<Interval> {
        a.trend.plus(b.trend)?;
        Some(self.each_end(Operator::Add, a, b))
    }

    pub fn difference(&mut self, a: Interval, b: Interval) -> Option<Interval> {
        a.trend.plus(b.trend.reversed())?;
        Some(self.each_end(Operator::Subtract, a, reversed(b)))
    }

    pub fn product(
        &mut self,
        a: Interval,
        b: Interval,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let (a, b) = if a.low == a.high { (b, a) } else { (a, b) };
        if b.low == b.high {
            if self.terms.limits(b.low).high < 0 {
                return Some(self.each_end(Operator::Multiply, reversed(a), b));
            }
            // A stride that is known only at run time is seldom negative.
            let stride = self.non_negative(b, needs)?;
            return Some(self.each_end(Operator::Multiply, a, stride));
        }
        let trend = a.trend.plus(b.trend)?;
        if [a, b].iter().all(|it| self.terms.limits(it.low).low >= 0) {
            return Some(self.each_end(Operator::Multiply, a, b));
        }
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        let corners = corners.map(|(x, y)| self.terms.apply(Operator::Multiply, x, y));
        let mut extreme =
            |operator| corners.into_iter().reduce(|x, y| self.terms.apply(operator, x, y));
        Some(Interval { low: extreme(Operator::Min)?, high: extreme(Operator::Max)?, trend })
    }

    /// A minimum or a maximum, which bounds one side even of an unknown operand.
    fn extreme(
        &mut self,
        operator: Operator,
        is_signed: bool,
        operands: [Value<'m>; 2],
        context: &Context<'m>,
    ) -> Option<Range> {
        let [mut a, mut b] = operands.map(|operand| self.of(operand, context));
        let zero = self.terms.constant(0);
        let mut needs = Requirements::new();
        if !is_signed {
            if a.low.and(a.high).is_none() {
                (a, b) = (b, a);
            }
            // The unsigned order is the signed one only among numbers that are not negative.
            let known = Interval { low: a.low?, high: a.high?, trend: a.trend };
            a = self.non_negative(known, &mut needs)?.with(a.requirements);
            // An index that wraps below zero is often clamped this way, but not an exact
            // difference.
            let is_exact =
                |it: &Value<'m>| it.defined_by(Opcode::Sub).is_some_and(|it| it.is_exact(false));
            let may_wrap = |low| self.terms.limits(low).low < 0 && !operands.iter().any(is_exact);
            if operator == Operator::Min && b.low.is_none_or(may_wrap) {
                return Some(Range {
                    low: Some(zero),
                    requirements: &needs | &a.requirements,
                    ..a
                });
            }
            let low = Interval { low: b.low?, high: zero, trend: b.trend };
            b.low = Some(self.non_negative(low, &mut needs)?.low);
        }
        let (low, high) = match operator {
            Operator::Min => {
                (self.both(operator, a.low, b.low), self.tighter(operator, a.high, b.high))
            }
            _ => (self.tighter(operator, a.low, b.low), self.both(operator, a.high, b.high)),
        };
        needs.extend(a.requirements.into_iter().chain(b.requirements));
        Some(Range { low, high, trend: a.trend.union(b.trend), requirements: needs })
    }

    fn both(&mut self, operator: Operator, a: Option<Term>, b: Option<Term>) -> Option<Term> {
        Some(self.terms.apply(operator, a?, b?))
    }

    /// A mask or a remainder. The other operand may be a hash, so it is not required to fit.
    fn wrapped_around(&mut self, it: Instruction<'m>, context: &Context<'m>) -> Option<Range> {
        let (mut value, mut limit) = (it.operand(0), it.operand(1));
        let is_mask = it.opcode() == Opcode::And;
        if is_mask && !self.nest.is_invariant(limit) && self.nest.is_invariant(value) {
            (value, limit) = (limit, value);
        }
        let mut needs = Requirements::new();
        if is_mask
            && let Some(mask) = limit.as_signed().filter(|mask| !(0..MAX_TABLE).contains(mask))
        {
            // It only rounds down, or truncates.
            let value = self.interval(value, context, &mut needs)?;
            let value = self.non_negative(value, &mut needs)?;
            let keeps_all = mask & I32.high == I32.high;
            let low = if keeps_all { value.low } else { self.terms.constant(0) };
            return Some(Interval { low, ..value }.with(needs));
        }
        let limit = self.interval(limit, context, &mut needs)?;
        let limit = self.within(limit, Limits { low: 0, ..I32 }, &mut needs)?;
        let high = if is_mask { limit.high } else { self.terms.plus(limit.high, -1) };
        let trend = limit.trend.union(self.of(value, context).trend);
        Some(Interval { low: self.terms.constant(0), high, trend }.with(needs))
    }

    fn select(&mut self, it: Instruction<'m>, context: &Context<'m>) -> Range {
        let [yes, no] = [(1, true), (2, false)].map(|(operand, holds)| {
            let mut known = Vec::new();
            Condition { value: it.operand(0), holds }.add_to(&mut known);
            context.iter().for_each(|condition| condition.add_to(&mut known));
            self.of(it.operand(operand), &known.into())
        });
        self.hull(yes, no)
    }

    fn phi(&mut self, phi: Instruction<'m>) -> Option<Range> {
        let own = self.loops.around(phi.block())?;
        if self.loops[own].header == phi.block() {
            return self.counter(phi, own);
        }
        let mut range = None;
        for (value, from) in
            phi.incoming().into_iter().filter(|&(_, from)| self.graph.contains(from))
        {
            let known = conditions::on_edge(self.graph, self.nest.header, from, phi.block());
            let incoming = self.of(value, &known.into());
            range = Some(match range {
                Some(others) => self.hull(others, incoming),
                None => incoming,
            });
        }
        range
    }

    fn hull(&mut self, a: Range, b: Range) -> Range {
        Range {
            low: self.both(Operator::Min, a.low, b.low),
            high: self.both(Operator::Max, a.high, b.high),
            trend: a.trend.union(b.trend),
            requirements: &a.requirements | &b.requirements,
        }
    }
}

/// The greatest result, if the instruction counts bits as `trailing_zeros` does.
fn greatest_bit_count(call: Instruction<'_>) -> Option<u32> {
    match call.intrinsic_stem()?.as_str() {
        "ctpop" => call.bits(),
        // The second operand says that the first is not zero.
        "cttz" | "ctlz" => Some(call.bits()? - call.operand(1).as_number()? as u32),
        _ => None,
    }
}

/// The operand of an operation whose result falls as that operand rises.
fn reversed(it: Interval) -> Interval {
    Interval { low: it.high, high: it.low, trend: it.trend.reversed() }
}
