//! Narrowing: the cheaper form of a 64-bit instruction whose operands fit in 32 bits. The driver's
//! compiler then finds that nothing needs their upper halves.

use std::collections::HashSet;

use crate::analysis::values::{Range, Signedness};
use crate::ir::{BlockId, Function, InstId, Instruction, IntOp, Op, Operand, Reg, Type};

/// The registers that address single bytes. Only a sum that gives one is worth narrowing: the index
/// of a larger element is narrowed where it is scaled.
pub fn byte_addresses(function: &Function) -> HashSet<Reg> {
    let is_of_byte =
        |it: &&Instruction| it.op.access().is_some_and(|access| access.ty.bytes() == 1);
    function.instructions().filter(is_of_byte).filter_map(|it| it.inputs[0].reg()).collect()
}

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
        Op::Int(Add, _) if instruction.inputs[1].reg().is_some() => true,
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

/// The inputs that are narrowed. A conversion has only one, and a sum only its index, which is then
/// given twice.
pub fn operands(instruction: &Instruction) -> [&Operand; 2] {
    match (&instruction.op, &instruction.inputs[..]) {
        (Op::Int(IntOp::Add, _), [_, only]) | (_, [only]) => [only; 2],
        (_, inputs) => [&inputs[0], &inputs[1]],
    }
}

/// Narrows an instruction whose operands are within `limits`, which came from [`limits`].
pub fn run(function: &mut Function, block: BlockId, position: InstId, limits: Range) {
    let mut instruction = function.blocks[block][position].clone();
    let loc = instruction.loc;
    let convert = |to, from, output, input: Operand| {
        Instruction::new(Op::Convert { rounding: None, to, from }, [output], [input]).at(loc)
    };
    let mut code = Vec::new();
    let is_sum = matches!(instruction.op, Op::Int(IntOp::Add, _));
    let narrowed = instruction.inputs.iter_mut().take(2).skip(is_sum.into());
    for input in narrowed.filter(|input| input.reg().is_some()) {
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
        Op::Int(IntOp::Add, ty) => {
            let index = function.add_register(Type::B64);
            let low_word = std::mem::replace(&mut instruction.inputs[1], index.into());
            code.push(convert(Type::integer(64, has_sign), word, index, low_word));
            Op::Int(IntOp::Add, ty)
        }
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
