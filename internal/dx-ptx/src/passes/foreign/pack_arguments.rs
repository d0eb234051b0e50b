//! Replaces a kernel's own parameters with dx's parameter buffer.

use std::collections::BTreeMap;

use dx_abi::{Header, Kind, Slot};

use crate::ir::{
    Access, BlockId, Function, Instruction, Op, Operand, Space, Type, VarId, Variable,
};

/// The header's slots and then the parameters'. Returns `None` if an offset does not fit in a slot.
pub fn slots(entry: &Function, buffers: &[bool]) -> Option<Vec<Slot>> {
    let mut slots = Vec::from(Header::SLOTS);
    let mut end = size_of::<Header>() as u16;
    for (&param, &is_buffer) in entry.params.iter().zip(buffers) {
        let size = entry.variables[param].size;
        let value = Slot { kind: Kind::Value, axes: 0, offset: end, size: size.try_into().ok()? };
        slots.push(if is_buffer {
            Slot { kind: Kind::PointerMut, size: 1, ..value }
        } else {
            value
        });
        end = end.checked_add(size.next_multiple_of(8).try_into().ok()?)?;
    }
    Some(slots)
}

/// The kernel's description must already have its [`slots`].
pub fn run(entry: &mut Function) {
    let slots = entry.kernel.as_ref().map_or(Vec::new(), |kernel| kernel.slots.clone());
    let params = std::mem::take(&mut entry.params).into_iter().rev();
    let offsets: BTreeMap<VarId, i64> =
        params.zip(slots.iter().rev()).map(|(var, slot)| (var, slot.offset.into())).collect();
    let sizes = offsets.keys().map(|var| entry.variables[*var].size.next_multiple_of(8));
    let size = size_of::<Header>() as u64 + sizes.sum::<u64>();
    let buffer = entry.add_variable(Variable::new("arguments", Space::Param, size, 8));
    entry.params = vec![buffer];
    let load = |ty, to, offset| {
        let op = Op::Load(Access::plain(Space::Param, ty, offset));
        Instruction::new(op, [to], [Operand::Var(buffer)])
    };

    entry.rewrite(|_, mut instruction, code| match &mut instruction.op {
        Op::Load(access) if access.space == Space::Param => {
            if let Some(start) = instruction.inputs[0].var().and_then(|var| offsets.get(&var)) {
                // The buffer is less aligned than a vector, so each element is loaded alone.
                let at = (start + access.offset..).step_by(access.ty.bytes() as usize);
                let loads = instruction.outputs.iter().zip(at);
                return code.extend(loads.map(|(&to, at)| load(access.ty, to, at)));
            }
            if instruction.inputs[0].reg().is_some() {
                access.space = Space::Local;
            }
            code.push(instruction);
        }
        _ => code.push(instruction),
    });

    // What still names a parameter takes its address, so that one is copied to the stack.
    let (used, mut copies) = (entry.used_variables(), Vec::new());
    for (&var, start) in offsets.iter().filter(|&(&var, _)| used[var]) {
        let variable = &mut entry.variables[var];
        variable.space = Space::Local;
        variable.scalar = None;
        variable.size = variable.size.next_multiple_of(8);
        variable.align = variable.align.max(8);
        for at in (0..variable.size as i64).step_by(8) {
            let word = entry.add_register(Type::B64);
            let store = Op::Store(Access::plain(Space::Local, Type::B64, at));
            copies.push(load(Type::B64, word, start + at));
            copies.push(Instruction::new(store, [], [Operand::Var(var), word.into()]));
        }
    }
    if !copies.is_empty() {
        // The entry block may be a loop header, so the copies get a block of their own.
        entry.prepend_entry();
        entry.blocks[BlockId::ENTRY].body = copies;
    }
}
