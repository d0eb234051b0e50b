//! Narrowing: the cheaper form of a 64-bit instruction whose operands fit in 32 bits. The driver's
//! compiler then finds that nothing needs their upper halves.

use crate::analysis::values::{Range, Signedness};
use crate::ir::{BlockId, Function, InstId, Instruction, IntOp, Op, Operand, Type};

/// The values that the [`operands`] may have for [`run`] to keep the instruction's result, or
/// `None` if it has no cheaper form.
pub fn limits(instruction: &Instruction, signedness: Signedness) -> Option<Range> {
    use IntOp::*;
    let takes_negatives = match instruction.op {
        Op::Convert { to, from: from @ (Type::S64 | Type::U64), .. } if to.is_float() => {
            from.is_signed()
        }
        Op::Compare(_, ty) | Op::Int(_, ty) if ty.bits() != 64 || ty.is_float() => return None,
        Op::Compare(..) | Op::Int(MulLo | MadLo | Min | Max, _) => true,
        // The factor that replaces the amount must fit too.
        Op::Int(Shl, _) if matches!(instruction.inputs[1].int(), Some(0..31)) => true,
        // Without negative operands, a signed division is the same as an unsigned one.
        Op::Int(Div | Rem, _) => false,
        _ => return None,
    };
    Some(match signedness {
        Signedness::Signed if takes_negatives => Range::new(i32::MIN.into(), i32::MAX.into()),
        _ => Range::new(0, u32::MAX.into()),
    })
}

/// The inputs that are narrowed. A conversion has only one, which is given twice.
pub fn operands(instruction: &Instruction) -> [&Operand; 2] {
    [&instruction.inputs[0], instruction.inputs.get(1).unwrap_or(&instruction.inputs[0])]
}

/// Narrows an instruction whose operands are within `limits`, which came from [`limits`].
pub fn run(function: &mut Function, block: BlockId, position: InstId, limits: Range) {
    let mut instruction = function.blocks[block][position].clone();
    let loc = instruction.loc;
    let convert = |to, from, output, input: Operand| {
        Instruction::new(Op::Convert { rounding: None, to, from }, [output], [input]).at(loc)
    };
    let mut code = Vec::new();
    for input in instruction.inputs.iter_mut().take(2).filter(|input| input.reg().is_some()) {
        let low_word = function.add_register(Type::B32);
        let wide = std::mem::replace(input, low_word.into());
        code.push(convert(Type::U32, Type::U64, low_word, wide));
    }
    let has_sign = limits.low < 0;
    let word = Type::integer(32, has_sign);
    // Sign extension keeps the unsigned order too, and with no negatives the two orders agree.
    let ordered = |ty: Type| Type::integer(32, has_sign && ty.is_signed());
    let mut follower = None;
    instruction.op = match instruction.op {
        Op::Convert { rounding, to, .. } => Op::Convert { rounding, to, from: word },
        Op::Compare(comparison, ty) => Op::Compare(comparison, ordered(ty)),
        Op::Int(IntOp::MulLo, _) => Op::Int(IntOp::MulWide, word),
        // ptxas makes one instruction of `mul.wide` and `add`, but three of a `mad.wide` that adds
        // a parameter.
        Op::Int(IntOp::MadLo, _) => {
            let product = function.add_register(Type::B64);
            let output = std::mem::replace(&mut instruction.outputs[0], product);
            let inputs = [instruction.inputs.remove(2), product.into()];
            follower =
                Some(Instruction::new(Op::Int(IntOp::Add, Type::S64), [output], inputs).at(loc));
            Op::Int(IntOp::MulWide, word)
        }
        Op::Int(IntOp::Shl, _) if let Operand::Int(amount) = &mut instruction.inputs[1] => {
            *amount = 1 << *amount;
            Op::Int(IntOp::MulWide, word)
        }
        Op::Int(op @ (IntOp::Div | IntOp::Rem | IntOp::Min | IntOp::Max), ty) => {
            let low_word = function.add_register(Type::B32);
            let output = std::mem::replace(&mut instruction.outputs[0], low_word);
            follower = Some(convert(Type::integer(64, has_sign), word, output, low_word.into()));
            Op::Int(op, ordered(ty))
        }
        other => unreachable!("`limits` does not accept {other:?}"),
    };
    code.push(instruction);
    code.extend(follower);
    function.blocks[block].replace(position, code);
}
