//! The passes that avoid a bug or a limit of LLVM or ptxas.

pub mod disguise_comparisons;
pub mod expand_abs;
pub mod expand_local_atomics;
pub mod expand_negations;
pub mod hide_equalities;
pub mod keep_nan_bits;
pub mod move_large_shared;
pub mod read_params_as_local;
pub mod select_min_max;
pub mod spill_constants;
pub mod widen_min_max;
pub mod widen_negation;
pub mod widen_signed_shifts;

use crate::ir::{Function, Instruction, IntOp, Op, Operand, Type};

/// Adds the code of a 16-bit operation as one of 32 bits, with its inputs extended from `narrow`.
fn in_32_bits(
    function: &mut Function,
    instruction: &Instruction,
    op: IntOp,
    narrow: Type,
    code: &mut Vec<Instruction>,
) {
    let wide = Type::integer(32, narrow.is_signed());
    let convert = |to, from, output, input| {
        Instruction::new(Op::Convert { rounding: None, to, from }, [output], [input])
            .at(instruction.loc)
    };
    let mut widen = |input: &Operand| match *input {
        Operand::Int(value) if narrow.is_signed() => Operand::Int((value as i16).into()),
        Operand::Int(value) => Operand::Int((value as u16).into()),
        _ => {
            let extended = function.add_register(Type::B32);
            code.push(convert(wide, narrow, extended, input.clone()));
            extended.into()
        }
    };
    let inputs: Vec<_> = instruction.inputs.iter().map(&mut widen).collect();
    let result = function.add_register(Type::B32);
    code.push(Instruction::new(Op::Int(op, wide), [result], inputs).at(instruction.loc));
    code.push(convert(Type::U16, Type::U32, instruction.outputs[0], result.into()));
}
