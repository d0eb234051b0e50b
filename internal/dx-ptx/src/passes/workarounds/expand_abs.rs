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
        if ty == Type::S32 {
            let from_zero = [value, Operand::Int(0), Operand::Int(0)];
            return emit(Op::Int(IntOp::AbsoluteDifference, ty), result, &from_zero);
        }
        let negated = function.add_register(ty.untyped());
        emit(Op::Int(IntOp::Neg, ty), negated, std::slice::from_ref(&value));
        let is_negative = function.add_register(Type::Pred);
        emit(Op::Compare(Comparison::Lt, ty), is_negative, &[value.clone(), Operand::Int(0)]);
        emit(Op::Select(ty.untyped()), result, &[negated.into(), value, is_negative.into()]);
    });
}
