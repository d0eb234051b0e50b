//! Resolves the markers that read the header or track the cause of a failure. Inlining has put all
//! of them into the entry, which has the parameter buffer.

use std::collections::BTreeSet;

use dx_abi::Cause;

use crate::ir::{
    Access, BlockId, Function, Instruction, Marker, Op, Operand, Rounding, Space, Type,
};

pub fn run(function: &mut Function) {
    let cause = function.add_register(Type::B32);
    let start = Instruction::mov(Type::B32, cause, Operand::Int(Cause::Other as i64));
    function.blocks[BlockId::ENTRY].body.insert(0, start);

    let parameter_buffer = function.params.first().copied().map(Operand::Var);
    let mut header_reads = BTreeSet::new();
    for instruction in function.instructions_mut() {
        let Op::Marker(marker) = instruction.op else { continue };
        let truncate = |ty| Op::Convert { rounding: Some(Rounding::IntegerZero), to: ty, from: ty };
        match marker {
            Marker::Header => {
                let offset = instruction.inputs[0].int().unwrap_or_default();
                header_reads.insert(offset as usize);
                instruction.op = Op::Load(Access::plain(Space::Param, Type::B64, offset));
                instruction.inputs = Vec::from_iter(parameter_buffer.clone());
            }
            Marker::Cause => {
                instruction.op = Op::Mov(Type::B32);
                instruction.inputs = vec![cause.into()];
            }
            Marker::SetCause => {
                instruction.op = Op::Mov(Type::B32);
                instruction.outputs = vec![cause];
            }
            Marker::TruncF32 => instruction.op = truncate(Type::F32),
            Marker::TruncF64 => instruction.op = truncate(Type::F64),
            Marker::Shared | Marker::DynamicShared => {}
        }
    }
    if let Some(kernel) = &mut function.kernel {
        kernel.header_reads = header_reads.into_iter().collect();
    }
}
