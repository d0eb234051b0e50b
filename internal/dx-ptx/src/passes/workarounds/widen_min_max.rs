//! Takes the minimum or maximum of 16-bit values in 32 bits.
//!
//! ptxas 13.0 uses an instruction on pairs of halves for them, and fuses a later test for equality
//! with its predicate output, which does not mean that.

use crate::ir::{Function, IntOp, Op, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, instruction, code| {
        let Op::Int(op @ (IntOp::Min | IntOp::Max), ty @ (Type::S16 | Type::U16)) = instruction.op
        else {
            return code.push(instruction);
        };
        super::in_32_bits(function, &instruction, op, ty, code);
    });
}
