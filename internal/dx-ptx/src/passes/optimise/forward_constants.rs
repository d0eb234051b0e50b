//! Replaces the copy of a register that its block has just set to a constant with that constant.
//!
//! LLVM starts a loop's counter by copying a sum that also starts at zero. The divergence analysis
//! does not tell a register's definitions apart, so it would find the counter as divergent as the
//! sum, and with it the loop's barriers and shuffles.

use std::collections::HashMap;

use crate::ir::{Function, Op, Operand};

pub fn run(function: &mut Function) {
    for block in &mut function.blocks {
        let mut constants = HashMap::new();
        for instruction in &mut block.body {
            let mut constant = None;
            if let Op::Mov(ty) = instruction.op
                && let ([_], [source]) = (&instruction.outputs[..], &mut instruction.inputs[..])
            {
                if let Some(&(known, value)) = source.reg().and_then(|reg| constants.get(&reg))
                    && known == ty
                {
                    *source = Operand::Int(value);
                }
                constant = source.int().map(|value| (ty, value));
            }
            for &output in &instruction.outputs {
                match constant {
                    Some(constant) => constants.insert(output, constant),
                    None => constants.remove(&output),
                };
            }
        }
    }
}
