//! Replaces words of the parameter buffer with the constants that a launch is known to have there,
//! such as a stride of 1 or an offset of 0, and folds those into the arithmetic.
//!
//! The driver's compiler could fold them too. But dx's own analyses come first, and they only see
//! that neighbouring threads or iterations touch neighbouring elements if the factor is a literal.

use crate::analysis::definitions::Definitions;
use crate::ir::{Function, Instruction, IntOp, Op, Operand, Reg, Space, Type};

/// `offsets` are those of the words, in bytes. Each word holds `value`.
pub fn fold_words(function: &mut Function, offsets: &[usize], value: i64) {
    let mut constants = take_loads(function, offsets, value);
    while let Some((reg, value)) = constants.pop() {
        constants.extend(propagate(function, reg, value));
    }
}

/// Has each register that is loaded with such a word set to `value`, and returns those registers.
fn take_loads(function: &mut Function, offsets: &[usize], value: i64) -> Vec<(Reg, i64)> {
    let buffer = function.params.first().copied();
    let mut constants = Vec::new();
    function.rewrite(|function, mut instruction, code| {
        let mut known = Vec::new();
        if let Op::Load(access) = instruction.op
            && (access.space, access.ty.bits()) == (Space::Param, 64)
            && instruction.inputs[0].var() == buffer
        {
            // One load may fetch such a word together with its neighbour.
            for (offset, output) in (access.offset..).step_by(8).zip(&mut instruction.outputs) {
                if offsets.iter().any(|&word| word as i64 == offset) {
                    known.push(std::mem::replace(output, function.add_register(Type::B64)));
                }
            }
        }
        let loc = instruction.loc;
        code.push(instruction);
        for reg in known {
            code.push(Instruction::mov(Type::B64, reg, Operand::Int(value)).at(loc));
            constants.push((reg, value));
        }
    });
    constants
}

/// Constant propagation of one register into 64-bit products, shifts and sums. Returns the
/// registers that this sets to constants in turn.
fn propagate(function: &mut Function, reg: Reg, value: i64) -> Vec<(Reg, i64)> {
    if Definitions::of(function).all(reg).len() != 1 {
        return Vec::new();
    }
    let mut constants = Vec::new();
    for instruction in function.instructions_mut() {
        let is_foldable = match instruction.op {
            Op::Mov(ty) => ty.bits() == 64 && !ty.is_float(),
            Op::Int(IntOp::MulLo | IntOp::MadLo | IntOp::Shl | IntOp::Add, ty) => ty.bits() == 64,
            _ => false,
        };
        if !is_foldable || !instruction.inputs.iter().any(|input| input.reg() == Some(reg)) {
            continue;
        }
        for input in instruction.inputs.iter_mut().filter(|input| input.reg() == Some(reg)) {
            *input = Operand::Int(value);
        }
        simplify(instruction);
        if let (Op::Mov(_), &[Operand::Int(result)]) = (&instruction.op, &instruction.inputs[..]) {
            constants.push((instruction.outputs[0], result));
        }
    }
    constants
}

/// Folds an instruction that has a literal, which it leaves as the second operand, as LLVM does.
fn simplify(instruction: &mut Instruction) {
    use Operand::Int;
    let Op::Int(op, ty) = instruction.op else { return };
    if op != IntOp::Shl && instruction.inputs[0].int().is_some() {
        instruction.inputs.swap(0, 1);
    }
    let copy = |value: Operand| (Op::Mov(Type::B64), vec![value]);
    (instruction.op, instruction.inputs) = match (op, &instruction.inputs[..]) {
        (IntOp::Add, &[Int(a), Int(b)]) => copy(Int(a.wrapping_add(b))),
        (IntOp::MulLo, &[Int(a), Int(b)]) => copy(Int(a.wrapping_mul(b))),
        (IntOp::Shl, &[Int(a), Int(amount @ 0..64)]) => copy(Int(a << amount)),
        (IntOp::MulLo, [_, Int(0)]) => copy(Int(0)),
        (IntOp::MulLo, [a, Int(1)]) | (IntOp::Add, [a, Int(0)]) => copy(a.clone()),
        (IntOp::MadLo, [_, Int(0), c]) => copy(c.clone()),
        (IntOp::MadLo, [a, b, Int(0)]) => (Op::Int(IntOp::MulLo, ty), vec![a.clone(), b.clone()]),
        (IntOp::MadLo, [a, Int(1), c]) => (Op::Int(IntOp::Add, ty), vec![a.clone(), c.clone()]),
        _ => return,
    };
}
