//! Negates 16-bit values in 32 bits.
//!
//! This works round a bug of ptxas 13.0, which widens a negated 16-bit value without wrapping it
//! first, so that `-i16::MIN` comes out as 32768. It gets the same right in 32 bits.

use crate::ir::{Function, IntOp, Op, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, instruction, code| {
        // A subtraction becomes a negation if ptxas finds that it is from zero.
        let Op::Int(op @ (IntOp::Neg | IntOp::Abs | IntOp::Sub), Type::S16 | Type::U16) =
            instruction.op
        else {
            return code.push(instruction);
        };
        super::in_32_bits(function, &instruction, op, Type::S16, code);
    });
}
