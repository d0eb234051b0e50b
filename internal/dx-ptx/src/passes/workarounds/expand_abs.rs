//! Spells out the integer `abs`.
//!
//! ptxas 13.0 takes its result as never negative, but that of the least integer wraps to itself.

use crate::ir::{Comparison, Function, Instruction, IntOp, Op, Operand, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, instruction, code| {
        let Op::Int(IntOp::Abs, ty) = instruction.op else { return code.push(instruction) };
        let (value, result) = (instruction.inputs[0].clone(), instruction.outputs[0]);
        let mut emit = |op, output, inputs: &[Operand]| {
            code.push(Instruction::new(op, [output], inputs).at(instruction.loc));
        };
        let negated = function.add_register(ty.untyped());
        emit(Op::Int(IntOp::Neg, ty), negated, std::slice::from_ref(&value));
        if ty.bits() < 64 {
            return emit(Op::Int(IntOp::Max, ty), result, &[value, negated.into()]);
        }
        // A 64-bit `max` compares both halves, where the sign is in one.
        let is_negative = function.add_register(Type::Pred);
        emit(Op::Compare(Comparison::Lt, ty), is_negative, &[value.clone(), Operand::Int(0)]);
        emit(Op::Select(Type::B64), result, &[negated.into(), value, is_negative.into()]);
    });
}
