//! The cheaper form of an instruction whose first two 64-bit operands are known to fit in 32 bits.
//! The driver's compiler then finds that nothing needs their upper halves.

use crate::ir::{BlockId, Function, InstId, Instruction, IntOp, Op, Operand, Type};

pub fn run(function: &mut Function, block: BlockId, place: InstId) {
    let mut wide = function.blocks[block][place].clone();
    let convert = |to, from, output, input: Operand| {
        Instruction::new(Op::Convert { rounding: None, to, from }, [output], [input]).at(wide.loc)
    };
    let mut code = Vec::new();
    for input in wide.inputs[..2].iter_mut().filter(|input| input.reg().is_some()) {
        let half = function.add_register(Type::B32);
        code.push(convert(Type::U32, Type::U64, half, std::mem::replace(input, half.into())));
    }
    let mut after = None;
    wide.op = match wide.op {
        // Extending the sign keeps the unsigned order too.
        Op::Compare(comparison, ty) => Op::Compare(comparison, Type::integer(32, ty.is_signed())),
        Op::Int(IntOp::MulLo, _) => Op::Int(IntOp::MulWide, Type::S32),
        Op::Int(IntOp::MadLo, _) => Op::Int(IntOp::MadWide, Type::S32),
        Op::Int(IntOp::Shl, _) if let Operand::Int(amount) = &mut wide.inputs[1] => {
            *amount = 1 << *amount;
            Op::Int(IntOp::MulWide, Type::S32)
        }
        Op::Int(division, _) => {
            let half = function.add_register(Type::B32);
            let output = std::mem::replace(&mut wide.outputs[0], half);
            after = Some(convert(Type::U64, Type::U32, output, half.into()));
            Op::Int(division, Type::U32)
        }
        other => other,
    };
    code.extend([wide].into_iter().chain(after));
    function.blocks[block].replace(place, code);
}
