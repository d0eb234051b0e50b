//! Makes each `trap` end its thread with a report, as a panic does.

use std::mem::offset_of;

use dx_abi::{Cause, Fault, Header};

use crate::ir::{
    Access, AtomicOp, Block, Comparison, End, Function, Instruction, Marker, Op, Operand, Space,
    Special, Type,
};

pub fn run(entry: &mut Function) {
    let start = entry.blocks.next_key();
    for block in entry.blocks.iter_mut().filter(|block| block.end == End::Trap) {
        block.end = End::Jump(start);
    }
    let [claim, record, kernel, old, is_first] =
        [Type::B64, Type::B64, Type::B64, Type::B32, Type::Pred].map(|ty| entry.add_register(ty));
    let read = |to, offset: usize| {
        Instruction::new(Op::Marker(Marker::Header), [to], [Operand::Int(offset as i64)])
    };
    let word = |offset: usize| Access::plain(Space::Global, Type::B32, offset as i64);
    let claiming = vec![
        read(claim, offset_of!(Header, claim)),
        Instruction::new(
            Op::Atomic(AtomicOp::Swap, word(0)),
            [old],
            [claim.into(), Operand::Int(1)],
        ),
        Instruction::new(
            Op::Compare(Comparison::Eq, Type::B32),
            [is_first],
            [old.into(), Operand::Int(0)],
        ),
    ];

    use Special::{BlockX, BlockY, BlockZ, ThreadX, ThreadY, ThreadZ};
    let axes =
        |offset: usize, axes: [Special; 3]| (offset..).step_by(4).zip(axes.map(Operand::Special));
    let block = axes(offset_of!(Fault, block), [BlockX, BlockY, BlockZ]);
    let thread = axes(offset_of!(Fault, thread), [ThreadX, ThreadY, ThreadZ]);
    let fields = block.chain(thread).chain([
        (offset_of!(Fault, cause), Operand::Int(Cause::Abort as i64)),
        (offset_of!(Fault, kernel), kernel.into()),
        (offset_of!(Fault, file_len), Operand::Int(0)),
        (offset_of!(Fault, message_len), Operand::Int(0)),
        (offset_of!(Fault, raised), Operand::Int(1)),
    ]);
    let mut filling =
        vec![read(record, offset_of!(Header, fault)), read(kernel, offset_of!(Header, kernel))];
    filling.extend(fields.map(|(offset, value)| {
        Instruction::new(Op::Store(word(offset)), [], [record.into(), value])
    }));
    entry.blocks.extend([
        Block { body: claiming, end: End::Branch(is_first, [start + 1, start + 2]) },
        Block { body: filling, end: End::Exit },
        Block { body: Vec::new(), end: End::Exit },
    ]);
    entry.simplify_cfg();
}
