//! Statics are read-only on OpenCL. A write that is known to reach one is refused, and a write that
//! only might reach one first tests its address, and traps.

use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::error::{Error, Result};
use crate::ir::{
    Block, BlockId, Comparison, End, Function, Instruction, IntOp, Module, Op, Operand, Space, Type,
};
use crate::opencl::{STATIC_TAG, TAG_SHIFT};
use crate::passes::refuse::refusal;
use crate::syntax::mnemonic;

pub fn run(module: &mut Module) -> Result<()> {
    if module.variables.iter().any(|variable| variable.space == Space::Global) {
        for id in module.kernels() {
            module.functions[id] = guarded(module, module.functions[id].clone())?;
        }
    }
    Ok(())
}

fn guarded(module: &Module, mut entry: Function) -> Result<Function> {
    let pointers = Pointers::of(&entry, &Spaces::of(module));
    entry.split_after(may_write_global);
    for id in entry.blocks.keys() {
        let Some(write) = entry.blocks[id].body.last().filter(|last| may_write_global(&last.op))
        else {
            continue;
        };
        match pointers.get(&write.inputs[0]).map(|pointer| (pointer.space, pointer.origin)) {
            Some((Space::Global, origin @ (Origin::Symbol(_) | Origin::SomeSymbol))) => {
                return Err(refuse_write(module, &entry, write, origin));
            }
            Some((Space::Global, Origin::Unknown)) | None => trap_if_static(&mut entry, id),
            Some(_) => {}
        }
    }
    entry.simplify_cfg();
    Ok(entry)
}

fn may_write_global(op: &Op) -> bool {
    matches!(op, Op::Store(access) | Op::Atomic(_, access)
        if matches!(access.space, Space::Global | Space::Generic))
}

fn refuse_write(module: &Module, entry: &Function, write: &Instruction, origin: Origin) -> Error {
    let what = match origin {
        Origin::Symbol(name) => format!("`{name}`, a variable"),
        _ => "a variable".to_owned(),
    };
    let reason = format!(
        "`{}` writes to {what} of the module, and those are read-only on OpenCL; keep that state \
         in a buffer, or run it on CUDA",
        mnemonic(write)
    );
    refusal(entry, entry, module.source_location(write.loc), reason)
}

/// Puts a branch to a trap ahead of the write that ends the block.
fn trap_if_static(entry: &mut Function, id: BlockId) {
    let (tag, is_static) = (entry.add_register(Type::B64), entry.add_register(Type::Pred));
    let first = entry.blocks.next_key();
    let block = &mut entry.blocks[id];
    let write = block.body.split_off(block.body.len() - 1);
    let offset = Operand::Int(write[0].op.access().map_or(0, |access| access.offset));
    let [shift, wanted] = [TAG_SHIFT, STATIC_TAG >> TAG_SHIFT].map(|n| Operand::Int(n as i64));
    let int = |op| Op::Int(op, Type::U64);
    block.body.extend([
        Instruction::new(int(IntOp::Add), [tag], [write[0].inputs[0].clone(), offset]),
        Instruction::new(int(IntOp::Shr), [tag], [tag.into(), shift]),
        Instruction::new(Op::Compare(Comparison::Eq, Type::U64), [is_static], [tag.into(), wanted]),
    ]);
    let end = std::mem::replace(&mut block.end, End::Branch(is_static, [first, first + 1]));
    entry.blocks.extend([Block { body: Vec::new(), end: End::Trap }, Block { body: write, end }]);
}
