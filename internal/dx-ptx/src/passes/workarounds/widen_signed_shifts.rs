//! Does a signed 32-bit shift to the right in the high word of a 64-bit one.
//!
//! ptxas 13.0 fuses `(-x >> n) + y` into one instruction, which negates at the wrong step. From the
//! wide shift it makes the same instructions as from the narrow one, but keeps the negation apart.

use crate::ir::{Function, Instruction, IntOp, Op, Operand, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, instruction, code| {
        if instruction.op != Op::Int(IntOp::Shr, Type::S32) {
            return code.push(instruction);
        }
        let [value, amount] = [0, 1].map(|position| instruction.inputs[position].clone());
        let [wide, shifted] = [(); 2].map(|()| function.add_register(Type::B64));
        let low_word = function.add_register(Type::B32);
        let steps = [
            Instruction::new(Op::Pack(Type::B64), [wide], [Operand::Int(0), value]),
            Instruction::new(Op::Int(IntOp::Shr, Type::S64), [shifted], [wide.into(), amount]),
            Instruction::new(
                Op::Unpack(Type::B64),
                [low_word, instruction.outputs[0]],
                [Operand::Reg(shifted)],
            ),
        ];
        code.extend(steps.map(|step| step.at(instruction.loc)));
    });
}
