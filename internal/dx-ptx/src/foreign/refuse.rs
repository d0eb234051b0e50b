//! Refuses what OpenCL C cannot do as PTX defines it.

use crate::analysis::calls::{Calls, is_indirect};
use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::error::{Error, Result};
use crate::ir::{
    Block, BlockId, Comparison, End, FuncId, Function, Instruction, IntOp, Module, Op, Operand,
    Space, Type,
};
use crate::opencl::{STATIC_TAG, TAG_SHIFT};
use crate::passes::refuse::{before_inlining, refusal, text};
use crate::syntax::mnemonic;

/// Each kernel is lowered alone, so a function's address means nothing to another.
const NO_TARGET: &str = "it calls through a pointer to a function whose address it does not take";

/// The checks that name a function, which must come while functions are still apart.
pub fn instructions(module: &Module, calls: &Calls) -> Result<()> {
    for kernel in &calls.kernels {
        for function in kernel.order.iter().map(|&i| &module.functions[i]) {
            for instruction in function.instructions() {
                let has_no_target = is_indirect(instruction)
                    && calls.targets(module, kernel, function, instruction).is_empty();
                let reason = objection(module, calls, function, instruction);
                if let Some(reason) = reason.or(has_no_target.then(|| NO_TARGET.to_owned())) {
                    let (entry, place) =
                        (&module.functions[kernel.entry], module.source_location(instruction.loc));
                    return Err(refusal(entry, function, place, reason + "; run it on CUDA"));
                }
            }
        }
    }
    before_inlining(module, calls, [].iter())
}

fn objection(
    module: &Module,
    calls: &Calls,
    function: &Function,
    instruction: &Instruction,
) -> Option<String> {
    // The emulated `activemask` joins lanes in different branches, which dx-cuda-std parts again.
    if let Op::Unknown(_) | Op::Marker(_) | Op::ActiveLanes = instruction.op {
        return Some(format!(
            "the PTX instruction `{}` has no form in OpenCL C",
            text(instruction)
        ));
    }
    let is_narrow = instruction.op.access().is_none()
        && instruction.outputs.iter().any(|reg| function.registers[*reg] != Type::B64);
    instruction.inputs.iter().find_map(|input| {
        let variable = match input {
            Operand::Var(var) => &function.variables[*var],
            Operand::Symbol(name) if let Some(i) = calls.symbols.function(name) => {
                let reason = format!("it calls `{name}`, which the PTX does not define");
                return module.functions[i].blocks.is_empty().then_some(reason);
            }
            _ => &module.variables[calls.symbols.variable(input.symbol()?)?],
        };
        let name = &variable.name;
        match variable.space {
            Space::Shared => None,
            _ if variable.external => {
                Some(format!("it uses `{name}`, which the PTX does not define"))
            }
            _ => is_narrow.then(|| format!("it keeps the address of `{name}` in under 64 bits")),
        }
    })
}

/// Statics are read-only. A write that is seen to reach one is refused, and one that only might
/// gets a test of its address, and traps.
pub fn writes_to_statics(module: &mut Module, index: FuncId) -> Result<()> {
    if !module.variables.iter().any(|variable| variable.space == Space::Global) {
        return Ok(());
    }
    let writes = |op: &Op| {
        matches!(op, Op::Store(access) | Op::Atomic(_, access)
            if matches!(access.space, Space::Global | Space::Generic))
    };
    let mut entry = module.functions[index].clone();
    let pointers = Pointers::of(&entry, &Spaces::of(module));
    entry.split_after(writes);
    for id in entry.blocks.keys() {
        let Some(write) = entry.blocks[id].body.last().filter(|last| writes(&last.op)) else {
            continue;
        };
        match pointers.get(&write.inputs[0]).map(|pointer| (pointer.space, pointer.origin)) {
            Some((Space::Global, origin @ (Origin::Symbol(_) | Origin::SomeSymbol))) => {
                return Err(written(module, &entry, write, origin));
            }
            Some((Space::Global, Origin::Unknown)) | None => test_address(&mut entry, id),
            Some(_) => {}
        }
    }
    entry.simplify_cfg();
    module.functions[index] = entry;
    Ok(())
}

fn written(module: &Module, entry: &Function, write: &Instruction, origin: Origin) -> Error {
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
fn test_address(entry: &mut Function, id: BlockId) {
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
