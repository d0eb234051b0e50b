//! Keeps ptxas from learning a register's value from a branch, where that register is also
//! inverted.
//!
//! After a branch on `x == 5`, ptxas 13.0 puts the constant in place of `x`. It carries `!x` as a
//! mark on an operand, and loses the mark in that step. It learns nothing about `x` from a test of
//! `x ^ mask`. The pass runs last, because other workarounds invert values too.

use std::collections::HashSet;

use super::disguise_comparisons::SIGN_BIT;
use crate::analysis::sources::{Source, Sources};
use crate::ir::{Comparison, Function, Instruction, IntOp, Op, Operand, Type};

pub fn run(function: &mut Function) {
    let mut is_exposed = find_exposed(function).into_iter();
    function.rewrite(|function, mut instruction, code| {
        if is_exposed.next() == Some(true)
            && let Op::Compare(_, ty) = instruction.op
        {
            let mask = if ty.bits() == 16 { i16::MIN.into() } else { i64::from(SIGN_BIT) };
            for input in &mut instruction.inputs {
                *input = match input.int() {
                    Some(constant) => Operand::Int(constant ^ mask),
                    None => {
                        let (xor, inputs) = (
                            Op::Int(IntOp::Xor, ty.untyped()),
                            [input.clone(), Operand::Int(mask)],
                        );
                        function.compute(xor, ty, inputs, code).into()
                    }
                };
            }
        }
        code.push(instruction);
    });
}

/// For each instruction in order, whether it tests a value that is inverted against a constant.
fn find_exposed(function: &Function) -> Vec<bool> {
    let sources = Sources::of(function);
    let inversions = function.instructions().filter(|instruction| inverts(instruction));
    let inverted: HashSet<_> = inversions.map(|it| sources.get(&it.inputs[0])).collect();
    let is_exposed = |instruction: &Instruction| {
        let Op::Compare(Comparison::Eq | Comparison::Ne, ty) = instruction.op else { return false };
        match [0, 1].map(|i| sources.get(&instruction.inputs[i])) {
            [Source::Constant(_), value] | [value, Source::Constant(_)] => {
                !ty.is_float() && inverted.contains(&value)
            }
            _ => false,
        }
    };
    function.instructions().map(is_exposed).collect()
}

fn inverts(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Int(_, Type::Pred) => false,
        Op::Int(IntOp::Not, _) => true,
        Op::Int(IntOp::Xor, ty) => {
            instruction.inputs[1].int().is_some_and(|mask| mask.trailing_ones() >= ty.bits())
        }
        _ => false,
    }
}
