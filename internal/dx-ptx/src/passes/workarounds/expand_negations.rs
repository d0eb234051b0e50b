//! Spells out an integer negation as `!x + 1`.
//!
//! ptxas 13.0 turns a negation into a minus sign on the operand of whatever reads it, and several
//! of its passes then overlook that sign. Its loop unroller, for one, takes a bound of `-x` for
//! `x`.

use crate::analysis::definitions::{Definitions, keeps_low_bits};
use crate::ir::{Function, Instruction, IntOp, Op, Operand, Type};

pub fn run(function: &mut Function) {
    let definitions = Definitions::of(function);
    let all = Vec::from_iter(function.instructions().map(|it| negated(&definitions, it)));
    let mut all = all.into_iter();
    function.rewrite(|function, instruction, code| {
        let Some((value, ty)) = all.next().flatten() else { return code.push(instruction) };
        let flipped = function.add_register(ty.untyped());
        let flip = Op::Int(IntOp::Xor, ty.untyped());
        let add = Op::Int(IntOp::Add, ty);
        let steps = [
            Instruction::new(flip, [flipped], [value, Operand::Int(-1)]),
            Instruction::new(add, [instruction.outputs[0]], [flipped.into(), Operand::Int(1)]),
        ];
        code.extend(steps.map(|step| step.at(instruction.loc)));
    });
}

/// The operand that an instruction negates, and its type. `widen_negation` has left none of 16
/// bits.
fn negated<'a>(
    definitions: &Definitions<'a>,
    instruction: &'a Instruction,
) -> Option<(Operand, Type)> {
    let Op::Int(op, ty @ (Type::S32 | Type::U32 | Type::S64 | Type::U64)) = instruction.op else {
        return None;
    };
    // Specialising for a launch leaves constants in registers.
    let value = match (op, &instruction.inputs[..]) {
        (IntOp::Neg, [value]) | (IntOp::MulLo, [value, Operand::Int(-1)]) => value,
        (IntOp::Sub, [from, value])
            if definitions.source(from, keeps_low_bits).int() == Some(0) =>
        {
            value
        }
        _ => return None,
    };
    Some((value.clone(), ty))
}
