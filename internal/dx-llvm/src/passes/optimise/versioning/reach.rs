//! How far into an object the accesses of a loop nest reach, as a number that is computed ahead of
//! the nest.

use super::evaluate::Evaluator;
use super::guard::{Clauses, Guard, Inputs};
use super::induction::attempt;
use super::ranges::{I32, Interval, Ranges, Requirements};
use super::terms::{Operator, Term};
use crate::analysis::address::{Address, Index};
use crate::analysis::{Graph, Loop, Loops};
use crate::llvm::{Block, Builder, Module, Opcode, Value};

/// An access of `size` bytes in `block`.
pub struct Access<'m> {
    pub block: Block<'m>,
    pub address: Address<'m>,
    pub size: u64,
}

pub struct Reach<'m> {
    guard: Guard<'m>,
    /// The greatest offset of the end of an access, if the guard holds.
    end: Term,
}

impl<'m> Reach<'m> {
    /// `None` if an index has no range.
    pub fn of(
        module: &'m Module<'m>,
        graph: &Graph<'m>,
        loops: &Loops<'m>,
        nest: &Loop<'m>,
        accesses: &[Access<'m>],
    ) -> Option<Self> {
        let mut ranges = Ranges::new(module, graph, loops, nest);
        let (mut end, mut needs) = (ranges.terms.constant(0), Requirements::new());
        for access in accesses {
            let (own_end, requirements) = attempt(|needs| ranges.end_of(access, needs))?;
            end = ranges.terms.apply(Operator::Max, end, own_end);
            needs.extend(requirements);
        }
        let Ranges { terms, invariants, .. } = ranges;
        let clauses = Clauses::from([(Default::default(), needs)]);
        Some(Self { guard: Guard { terms, invariants, clauses }, end })
    }

    /// Builds that offset as an `i64`. It is `otherwise` if the ranges are not valid.
    pub fn build(
        &self,
        module: &'m Module<'m>,
        builder: &Builder<'m>,
        otherwise: Value<'m>,
    ) -> Value<'m> {
        let mut evaluator = Evaluator::new(&self.guard.terms, module, otherwise.ty());
        let [a, b] = [Inputs::LaunchAlone, Inputs::Memory]
            .map(|inputs| self.guard.emit(inputs, &mut evaluator, builder));
        let is_valid = builder.binary(Opcode::And, a, b);
        builder.select(is_valid, evaluator.wide(builder, self.end), otherwise)
    }
}

impl<'m> Ranges<'_, 'm> {
    fn end_of(&mut self, access: &Access<'m>, needs: &mut Requirements) -> Option<Term> {
        let constant =
            i32::try_from(access.address.offset.checked_add_unsigned(access.size)?).ok()?;
        let (mut end, context) = (self.terms.constant(constant.into()), self.context(access.block));
        for &Index { value, stride } in &access.address.indices {
            let stride = self.terms.constant(i16::try_from(stride).ok()?.into());
            let index = self.interval(value, &context, needs)?;
            let bytes = self.terms.apply(Operator::Multiply, index.high, stride);
            let sum = self.terms.apply(Operator::Add, end, bytes);
            end = self.within(Interval { low: sum, high: sum, ..index }, I32, needs)?.high;
        }
        Some(end)
    }
}
