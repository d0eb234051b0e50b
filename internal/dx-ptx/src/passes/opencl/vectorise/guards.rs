//! The run-time tests under which the first lane stands for the whole SIMD group.

use super::Vectoriser;
use crate::analysis::lanes::{Guard, LANES};
use crate::ir::{Comparison, Instruction, IntOp, Op, Operand, Reg, Type};

impl Vectoriser<'_> {
    /// A predicate that holds if all the guards do, unless there are none.
    pub(super) fn test_guards(
        &mut self,
        guards: &[Guard],
        instruction: &Instruction,
    ) -> Option<Reg> {
        let tests = Vec::from_iter(guards.iter().map(|&guard| self.test(guard, instruction)));
        tests.into_iter().reduce(|a, b| self.logic(IntOp::And, &[a, b]))
    }

    fn test(&mut self, guard: Guard, instruction: &Instruction) -> Reg {
        let inputs = &instruction.inputs;
        match guard {
            Guard::NoWrap(i, ty) => {
                let order = if self.span(&inputs[i]) > 0 { Comparison::Lt } else { Comparison::Gt };
                let ends = self.ends(&inputs[i], ty);
                self.compare(order, ty, ends)
            }
            Guard::SameOutcome(comparison, ty) => {
                let outcomes = self.outcomes(comparison, ty, inputs);
                let differ = self.logic(IntOp::Xor, &outcomes);
                self.logic(IntOp::Not, &[differ])
            }
            Guard::Holds(comparison, ty) => {
                let outcomes = self.outcomes(comparison, ty, inputs);
                self.logic(IntOp::And, &outcomes)
            }
            Guard::Chooses(i) => {
                let condition = self.operand(&inputs[2]);
                let op = if i == 0 { Op::Mov(Type::Pred) } else { Op::Int(IntOp::Not, Type::Pred) };
                self.compute(op, Type::Pred, [condition])
            }
            // The input with the larger stride must not catch up with the other.
            Guard::Unequal(ty) => {
                let ty = Type::integer(ty.bits(), false);
                let [mut slow, mut fast] = [&inputs[0], &inputs[1]];
                if self.span(slow) > self.span(fast) {
                    (slow, fast) = (fast, slow);
                }
                let gain = Operand::Int(self.span(fast) - self.span(slow));
                let firsts = [slow, fast].map(|input| self.first(input, ty));
                let lead = self.compute(Op::Int(IntOp::Sub, ty), ty, firsts);
                self.compare(Comparison::Gt, ty, [lead.into(), gain])
            }
        }
    }

    /// What a linear operand gains from the first lane to the last.
    fn span(&self, input: &Operand) -> i64 {
        self.lanes.stride(input.clone()).unwrap_or_default() * (LANES - 1)
    }

    fn first(&mut self, input: &Operand, ty: Type) -> Operand {
        let own = self.operand(input);
        self.exactly(own, ty)
    }

    /// A linear operand's values in the first lane and the last.
    fn ends(&mut self, input: &Operand, ty: Type) -> [Operand; 2] {
        let first = self.first(input, ty);
        let stride = self.lanes.stride(input.clone());
        [first.clone(), self.in_lane(first, stride, Operand::Int(LANES - 1))]
    }

    /// The comparison of the first two inputs, in the first lane and the last.
    fn outcomes(&mut self, comparison: Comparison, ty: Type, inputs: &[Operand]) -> [Reg; 2] {
        let ([a_first, a_last], [b_first, b_last]) =
            (self.ends(&inputs[0], ty), self.ends(&inputs[1], ty));
        [[a_first, b_first], [a_last, b_last]].map(|pair| self.compare(comparison, ty, pair))
    }

    pub(super) fn compare(&mut self, comparison: Comparison, ty: Type, pair: [Operand; 2]) -> Reg {
        self.compute(Op::Compare(comparison, ty), Type::Pred, pair)
    }

    pub(super) fn logic(&mut self, op: IntOp, predicates: &[Reg]) -> Reg {
        let inputs = Vec::from_iter(predicates.iter().map(|&reg| reg.into()));
        self.compute(Op::Int(op, Type::Pred), Type::Pred, inputs)
    }
}
