//! The range of an index that is cast from a float with an upper limit, as in
//! `x.clamp(0.0, last) as usize`, or in `x as usize` under `if x < width`.

use super::ranges::{Context, I32, Interval, Ranges, Requirements, Trend};
use super::terms::{Limits, Operator, Term};
use crate::llvm::{Builder, Instruction, Opcode, Value};

/// How many selections and roundings deep a float is searched for its limit.
const MAX_DEPTH: usize = 4;

impl<'m> Ranges<'_, 'm> {
    /// The range of `float as u64`.
    pub(super) fn cast_float(
        &mut self,
        float: Value<'m>,
        context: &Context<'m>,
        needs: &mut Requirements,
    ) -> Option<Interval> {
        let high = self.greatest_cast(float, context, MAX_DEPTH, needs)?;
        Some(Interval { low: self.terms.constant(0), high, trend: Trend::default() })
    }

    /// A cast never falls as its operand rises, and that of a NaN is zero. So the cast of an upper
    /// limit is an upper limit of the cast.
    fn greatest_cast(
        &mut self,
        float: Value<'m>,
        context: &Context<'m>,
        depth: usize,
        needs: &mut Requirements,
    ) -> Option<Term> {
        if self.nest.is_invariant(float) {
            return self.cast_limit(float, needs);
        }
        let mut orders =
            context.iter().filter_map(|it| it.value.as_instruction()?.float_order(it.holds));
        if let Some(order) =
            orders.find(|it| it.lesser == float && self.nest.is_invariant(it.greater))
        {
            return match order.is_strict {
                true => self.greatest_cast_below(order.greater, needs),
                false => self.cast_limit(order.greater, needs),
            };
        }
        let (it, depth) = (float.as_instruction()?, depth.checked_sub(1)?);
        if let Some(operands) = minimum(it)
            && let Some(limit) = operands.into_iter().find(|&it| self.nest.is_invariant(it))
        {
            return self.cast_limit(limit, needs);
        }
        // Each of these gives one of the operands, or a NaN, or something with the same cast.
        let candidates = match (it.opcode(), it.intrinsic_stem().as_deref()) {
            (Opcode::Select, _) => [it.operand(1), it.operand(2)],
            (_, Some("maxnum" | "maximumnum")) => [it.operand(0), it.operand(1)],
            (_, Some("floor" | "trunc")) => {
                return self.greatest_cast(it.operand(0), context, depth, needs);
            }
            _ => return None,
        };
        let [a, b] =
            candidates.map(|candidate| self.greatest_cast(candidate, context, depth, needs));
        Some(self.terms.apply(Operator::Max, a?, b?))
    }

    /// A float that is below `limit` casts to less than the next whole number, or else to zero.
    fn greatest_cast_below(&mut self, limit: Value<'m>, needs: &mut Requirements) -> Option<Term> {
        let ahead = Builder::before(self.nest.preheader?.terminator());
        let whole = ahead.call(self.module.intrinsic("llvm.ceil", &[limit.ty()])?, &[limit]);
        let end = self.cast_limit(whole, needs)?;
        let (last, zero) = (self.terms.plus(end, -1), self.terms.constant(0));
        Some(self.terms.apply(Operator::Max, last, zero))
    }

    /// Casts an invariant ahead of the nest. A NaN limits nothing, so it fails the guard.
    fn cast_limit(&mut self, limit: Value<'m>, needs: &mut Requirements) -> Option<Term> {
        let ahead = Builder::before(self.nest.preheader?.terminator());
        let long = limit.ty().sibling_integer(64);
        let cast = self.module.intrinsic("llvm.fptoui.sat", &[long, limit.ty()])?;
        let cast = ahead.call(cast, &[limit]);
        let end =
            self.terms.leaf(ahead.select(ahead.is_nan(limit), long.signed_constant(-1), cast));
        let point = Interval { low: end, high: end, trend: Trend::default() };
        Some(self.within(point, Limits { low: 0, ..I32 }, needs)?.high)
    }
}

/// The two operands, if the instruction gives the lesser of them unless one is a NaN.
fn minimum(it: Instruction<'_>) -> Option<[Value<'_>; 2]> {
    if matches!(it.intrinsic_stem().as_deref(), Some("minnum" | "minimumnum")) {
        return Some([it.operand(0), it.operand(1)]);
    }
    if it.opcode() != Opcode::Select {
        return None;
    }
    let arms = [it.operand(1), it.operand(2)];
    let order = it.operand(0).as_instruction()?.float_order(true)?;
    ([order.lesser, order.greater] == arms).then_some(arms)
}
