//! Works round a fault of LLVM 22. It leaves the test out of `if n < 64 { x << n } else { 0 }`,
//! because PTX clamps a shift, but first cuts a 64-bit `n` to 32 bits. Here the cut saturates.
//!
//! The PTX alone cannot tell that from a program's own `n as u32`, so such a shift is known by
//! the source position that the LLVM IR gives it.

use crate::Facts;
use crate::ir::{Instruction, IntOp, Module, Op, Operand, Type};

pub fn run(module: &mut Module, facts: &Facts) {
    for function in &mut module.functions {
        let own =
            facts.guarded_shifts.iter().filter(|shift| shift.function == function.rustc_name());
        let places: Vec<_> = own.map(|shift| (shift.line, shift.column)).collect();
        if places.is_empty() {
            continue;
        }
        // The amount is usually cut just ahead of the shift, but one cut may serve several, and
        // its input may have changed by then. So each cut gets a saturating twin.
        let mut twins = std::collections::HashMap::new();
        function.rewrite(|function, instruction, code| {
            if let Op::Convert { to: Type::U32, from: Type::U64, .. } = instruction.op {
                let twin = *twins
                    .entry(instruction.outputs[0])
                    .or_insert_with(|| function.add_register(Type::B32));
                let limited = function.add_register(Type::B64);
                let inputs = [instruction.inputs[0].clone(), Operand::Int(64)];
                code.push(
                    Instruction::new(Op::Int(IntOp::Min, Type::U64), [limited], inputs)
                        .at(instruction.loc),
                );
                code.push(Instruction {
                    outputs: vec![twin],
                    inputs: vec![limited.into()],
                    ..instruction.clone()
                });
            }
            code.push(instruction);
        });
        let mut writes = vec![0; function.registers.len()];
        function
            .instructions()
            .flat_map(|instruction| &instruction.outputs)
            .for_each(|reg| writes[reg.0] += 1);
        for shift in function
            .instructions_mut()
            .filter(|shift| matches!(shift.op, Op::Int(IntOp::Shl | IntOp::Shr, _)))
        {
            let guarded = shift.loc.is_some_and(|loc| places.contains(&(loc.line, loc.column)));
            let amount = shift.inputs[1].reg().filter(|amount| guarded && writes[amount.0] == 1);
            if let Some(&twin) = amount.and_then(|amount| twins.get(&amount)) {
                shift.inputs[1] = twin.into();
            }
        }
    }
}
