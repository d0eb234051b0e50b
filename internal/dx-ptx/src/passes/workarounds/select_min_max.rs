//! Spells out the signed 32-bit minimum and maximum as a comparison and a selection.
//!
//! ptxas 13.0 fuses two of them into one instruction with three operands, and then loses the minus
//! sign of an operand that it has found to be a negation. From a selection it makes the same
//! instructions, but only where no operand is negated.

use crate::ir::{Comparison, Function, Instruction, IntOp, Op, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, instruction, code| {
        let comparison = match instruction.op {
            Op::Int(IntOp::Min, Type::S32) => Comparison::Lt,
            Op::Int(IntOp::Max, Type::S32) => Comparison::Gt,
            _ => return code.push(instruction),
        };
        let Instruction { outputs, mut inputs, loc, .. } = instruction;
        let takes_first = function.add_register(Type::Pred);
        let compare = Op::Compare(comparison, Type::S32);
        code.push(Instruction::new(compare, [takes_first], inputs.clone()).at(loc));
        inputs.push(takes_first.into());
        code.push(Instruction::new(Op::Select(Type::B32), outputs, inputs).at(loc));
    });
}
