//! Moves a constant that has just been added to a shared address into the offset of the access.
//!
//! ptxas does that itself. But OpenCL C adds the start of shared memory to each address afterwards,
//! and then every access would keep an addition and a register of its own.

use std::collections::HashMap;
use std::ops::Range;

use crate::ir::{Function, IntOp, Op, Operand, Reg, Space, Type};
use crate::passes::optimise::eliminate_dead_code;

/// The offsets that a machine instruction can hold.
const OFFSETS: Range<i64> = -(1 << 23)..1 << 23;

pub fn run(function: &mut Function) {
    let mut has_changed = false;
    for block in &mut function.blocks {
        // The registers that hold another's present value plus a constant.
        let mut sums: HashMap<Reg, (Reg, i64)> = HashMap::new();
        for instruction in &mut block.body {
            if let Some(access) = instruction.op.access_mut()
                && access.space == Space::Shared
                && let Some(&(base, constant)) =
                    instruction.inputs[0].reg().and_then(|it| sums.get(&it))
                && let Some(offset) = access.offset.checked_add(constant)
                && OFFSETS.contains(&offset)
            {
                access.offset = offset;
                instruction.inputs[0] = base.into();
                has_changed = true;
            }
            let outputs = &instruction.outputs;
            sums.retain(|sum, (base, _)| !outputs.contains(sum) && !outputs.contains(base));
            if let (
                Op::Int(IntOp::Add, Type::S64 | Type::U64),
                &[Operand::Reg(base), Operand::Int(constant)],
            ) = (&instruction.op, &instruction.inputs[..])
                && base != outputs[0]
            {
                sums.insert(outputs[0], (base, constant));
            }
        }
    }
    if has_changed {
        eliminate_dead_code::run(function);
    }
}
