//! Negates 16-bit values in 32 bits.
//!
//! This works round a fault of ptxas 13.0, which widens a negated 16-bit value without wrapping it
//! first, so that `-i16::MIN` comes out as 32768. It gets the same right in 32 bits.

use crate::ir::{Function, Instruction, IntOp, Op, Operand, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, instruction, code| {
        // A subtraction becomes a negation if ptxas finds that it is from zero.
        let Op::Int(op @ (IntOp::Neg | IntOp::Abs | IntOp::Sub), Type::S16 | Type::U16) =
            instruction.op
        else {
            return code.push(instruction);
        };
        let convert = |to, from, output, input| {
            Instruction::new(Op::Convert { rounding: None, to, from }, [output], [input])
                .at(instruction.loc)
        };
        let mut widen = |input: &Operand| match input {
            Operand::Reg(_) => {
                let wide = function.add_register(Type::B32);
                code.push(convert(Type::S32, Type::S16, wide, input.clone()));
                wide.into()
            }
            Operand::Int(value) => Operand::Int((*value as i16).into()),
            other => other.clone(),
        };
        let inputs: Vec<_> = instruction.inputs.iter().map(&mut widen).collect();
        let result = function.add_register(Type::B32);
        code.push(Instruction::new(Op::Int(op, Type::S32), [result], inputs).at(instruction.loc));
        code.push(convert(Type::U16, Type::U32, instruction.outputs[0], result.into()));
    });
}
