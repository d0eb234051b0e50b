//! Negates a float, or takes its absolute value, with integer logic wherever its bits can be seen.
//!
//! PTX's `neg` and `abs` may change the other bits of a NaN. Rust's may not, and LLVM turns even
//! the integer `x.to_bits() ^ 1 << 31` into them (llvm-project#219089). Where the result only goes
//! into arithmetic they stay, since they are free there.

use std::collections::{HashMap, HashSet};

use crate::ir::{FloatOp, Function, Instruction, IntOp, Op, Operand, Reg};

pub fn run(function: &mut Function) {
    let changes_sign =
        |it: &Instruction| matches!(it.op, Op::Float(FloatOp::Neg | FloatOp::Abs, _));
    if !function.instructions().any(changes_sign) {
        return;
    }
    let observed = observed_registers(function);
    // Arithmetic may give any NaN, so there are no bits to keep in a register that only it writes.
    let others = function.instructions().filter(|instruction| !is_arithmetic(instruction));
    let has_exact_bits: HashSet<Reg> = others.flat_map(|it| it.outputs.clone()).collect();

    for instruction in function.instructions_mut().filter(|it| changes_sign(it)) {
        let Op::Float(op, ty) = instruction.op else { continue };
        if observed.contains(&instruction.outputs[0])
            && instruction.reads().any(|input| has_exact_bits.contains(&input))
        {
            let sign = i64::MIN >> (64 - ty.bits());
            let (logic, mask) =
                if op == FloatOp::Neg { (IntOp::Xor, sign) } else { (IntOp::And, !sign) };
            instruction.op = Op::Int(logic, ty.untyped());
            instruction.inputs.push(Operand::Int(mask));
        }
    }
}

/// Whether it treats every NaN alike, and may give any NaN.
fn is_arithmetic(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Float(op, _) => !matches!(op, FloatOp::Neg | FloatOp::Abs | FloatOp::CopySign),
        Op::Compare(_, ty) | Op::Convert { from: ty, .. } => ty.is_float(),
        _ => false,
    }
}

/// The registers whose bits can reach anything but arithmetic.
fn observed_registers(function: &Function) -> HashSet<Reg> {
    let (mut pending, mut sources) = (Vec::new(), HashMap::<Reg, Vec<Reg>>::new());
    for instruction in function.instructions().filter(|it| !is_arithmetic(it)) {
        match instruction.op {
            Op::Mov(_) | Op::Select(_) | Op::Float(FloatOp::Neg | FloatOp::Abs, _) => {
                sources.entry(instruction.outputs[0]).or_default().extend(instruction.reads());
            }
            _ => pending.extend(instruction.reads()),
        }
    }
    let mut observed = HashSet::new();
    while let Some(reg) = pending.pop() {
        if observed.insert(reg) {
            pending.extend(sources.get(&reg).into_iter().flatten());
        }
    }
    observed
}
