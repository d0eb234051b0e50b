//! Works round a fault of LLVM 22. It leaves the test out of `if n < 64 { x << n } else { 0 }`,
//! because PTX clamps a shift, but first cuts a 64-bit `n` to 32 bits. Here the cut saturates.
//!
//! The PTX alone cannot tell that from a program's own `n as u32`, so such a shift is known by
//! the source position that the LLVM IR gives it.

use std::collections::HashMap;

use crate::Facts;
use crate::ir::{Function, Instruction, IntOp, Module, Op, Operand, Reg, Type};

pub fn run(module: &mut Module, facts: &Facts) {
    for function in &mut module.functions {
        let own =
            facts.guarded_shifts.iter().filter(|shift| shift.function == function.rustc_name());
        let places: Vec<_> = own.map(|shift| (shift.line, shift.column)).collect();
        if !places.is_empty() {
            saturate(function, &places);
        }
    }
}

fn saturate(function: &mut Function, places: &[(u32, u32)]) {
    let amount = |shift: &Instruction| {
        let guarded = shift.loc.is_some_and(|loc| places.contains(&(loc.line, loc.column)));
        (guarded && matches!(shift.op, Op::Int(IntOp::Shl | IntOp::Shr, _)))
            .then(|| shift.inputs[1].reg())?
    };
    // The amount may serve other instructions too, so the shift gets a twin of it.
    let amounts: Vec<_> = function.instructions().filter_map(amount).collect();
    let twins: HashMap<Reg, Reg> =
        amounts.into_iter().map(|reg| (reg, function.add_register(Type::B32))).collect();
    function.rewrite(|function, mut instruction, code| {
        if let Some(amount) = amount(&instruction) {
            instruction.inputs[1] = twins[&amount].into();
        }
        code.push(instruction.clone());
        for (&output, &twin) in
            instruction.outputs.iter().filter_map(|reg| Some((reg, twins.get(reg)?)))
        {
            if let Op::Convert { to: Type::U32, from: Type::U64, .. } = instruction.op {
                let limited = function.add_register(Type::B64);
                let inputs = [instruction.inputs[0].clone(), Operand::Int(64)];
                code.push(
                    Instruction::new(Op::Int(IntOp::Min, Type::U64), [limited], inputs)
                        .at(instruction.loc),
                );
                code.push(
                    Instruction::new(instruction.op.clone(), [twin], [limited.into()])
                        .at(instruction.loc),
                );
            } else {
                code.push(Instruction::mov(Type::B32, twin, output).at(instruction.loc));
            }
        }
    });
}
