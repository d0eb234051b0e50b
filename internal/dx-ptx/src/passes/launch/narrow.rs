//! Narrowing: the cheaper form of a 64-bit instruction whose first two operands fit in 32 bits.
//! The driver's compiler then finds that nothing needs their upper halves.

use crate::ir::{BlockId, Function, InstId, Instruction, IntOp, Op, Operand, Type};

/// The least value that the first two operands may have for [`run`] to keep the instruction's
/// result, or `None` if it has no cheaper form. The greatest value is always `i32::MAX`.
pub fn least_operand(instruction: &Instruction) -> Option<i32> {
    use IntOp::*;
    match instruction.op {
        Op::Compare(_, ty) | Op::Int(_, ty) if ty.bits() != 64 || ty.is_float() => None,
        Op::Compare(..) | Op::Int(MulLo | MadLo | Min | Max, _) => Some(i32::MIN),
        // The factor that replaces the amount must fit too.
        Op::Int(Shl, _) if matches!(instruction.inputs[1].int(), Some(0..31)) => Some(i32::MIN),
        // Without negative operands, a signed division is the same as an unsigned one.
        Op::Int(Div | Rem, _) => Some(0),
        _ => None,
    }
}

/// Narrows an instruction whose operands are within the limits of [`least_operand`].
pub fn run(function: &mut Function, block: BlockId, position: InstId) {
    let mut instruction = function.blocks[block][position].clone();
    let loc = instruction.loc;
    let convert = |to, from, output, input: Operand| {
        Instruction::new(Op::Convert { rounding: None, to, from }, [output], [input]).at(loc)
    };
    let mut code = Vec::new();
    for input in instruction.inputs[..2].iter_mut().filter(|input| input.reg().is_some()) {
        let low_word = function.add_register(Type::B32);
        let wide = std::mem::replace(input, low_word.into());
        code.push(convert(Type::U32, Type::U64, low_word, wide));
    }
    let mut extension = None;
    instruction.op = match instruction.op {
        // Sign extension keeps the unsigned order too.
        Op::Compare(comparison, ty) => Op::Compare(comparison, Type::integer(32, ty.is_signed())),
        Op::Int(IntOp::MulLo, _) => Op::Int(IntOp::MulWide, Type::S32),
        Op::Int(IntOp::MadLo, _) => Op::Int(IntOp::MadWide, Type::S32),
        Op::Int(IntOp::Shl, _) if let Operand::Int(amount) = &mut instruction.inputs[1] => {
            *amount = 1 << *amount;
            Op::Int(IntOp::MulWide, Type::S32)
        }
        Op::Int(division @ (IntOp::Div | IntOp::Rem), _) => {
            let low_word = function.add_register(Type::B32);
            let output = std::mem::replace(&mut instruction.outputs[0], low_word);
            extension = Some(convert(Type::U64, Type::U32, output, low_word.into()));
            Op::Int(division, Type::U32)
        }
        Op::Int(extreme @ (IntOp::Min | IntOp::Max), ty) => {
            let low_word = function.add_register(Type::B32);
            let output = std::mem::replace(&mut instruction.outputs[0], low_word);
            extension = Some(convert(Type::S64, Type::S32, output, low_word.into()));
            Op::Int(extreme, Type::integer(32, ty.is_signed()))
        }
        other => unreachable!("`least_operand` does not accept {other:?}"),
    };
    code.push(instruction);
    code.extend(extension);
    function.blocks[block].replace(position, code);
}
