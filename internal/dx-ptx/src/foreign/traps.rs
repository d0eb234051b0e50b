//! Makes each `trap` end its thread with a report, as a panic does.

use crate::abi::{Cause, fault, header};
use crate::ir::{
    Access, AtomicOp, Block, Comparison, End, Function, Instruction, Marker, Op, Operand, Space,
    Special, Type,
};

pub fn run(entry: &mut Function) {
    let start = entry.blocks.len();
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
        read(claim, header::CLAIM),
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
    let position = [BlockX, BlockY, BlockZ, ThreadX, ThreadY, ThreadZ].map(Operand::Special);
    let fields = (fault::BLOCK..).step_by(4).zip(position).chain([
        (fault::CAUSE, Operand::Int(Cause::Abort as i64)),
        (fault::KERNEL, kernel.into()),
        (fault::FILE_LEN, Operand::Int(0)),
        (fault::MESSAGE_LEN, Operand::Int(0)),
        (fault::RAISED, Operand::Int(1)),
    ]);
    let mut filling = vec![read(record, header::FAULT), read(kernel, header::KERNEL)];
    filling.extend(fields.map(|(offset, value)| {
        Instruction::new(Op::Store(word(offset)), [], [record.into(), value])
    }));
    entry.blocks.extend([
        Block { body: claiming, end: End::Branch(is_first, [start + 1, start + 2]) },
        Block { body: filling, end: End::Exit },
        Block { body: Vec::new(), end: End::Exit },
    ]);
    entry.tidy();
}
