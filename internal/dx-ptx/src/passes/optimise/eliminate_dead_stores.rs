//! Dead store elimination for the stack: drops the stores after which a kernel reads no stack
//! memory.
//!
//! A panic lays out its formatting arguments on the stack, and they would hold registers on the hot
//! path.

use crate::analysis::graph::Graph;
use crate::ir::{Frame, Function, Instruction, Op, Operand, Space, TiVec, VarId};

/// `function` must be an entry, since a device function may store to its caller's stack.
pub fn run(function: &mut Function) {
    let may_read = |instruction: &Instruction| match &instruction.op {
        Op::Load(access) | Op::Atomic(_, access) => {
            matches!(access.space, Space::Local | Space::Generic)
        }
        Op::Call { .. } | Op::Unknown(_) => true,
        _ => false,
    };
    let readers =
        function.blocks.keys().filter(|&id| function.blocks[id].body.iter().any(may_read));
    let leads_to_read = Graph::of(function).reversed().reach(readers);
    for block in &mut function.blocks {
        let mut read_later = block.end.targets().iter().any(|&target| leads_to_read[target]);
        block.body.reverse();
        block.body.retain(|instruction| {
            read_later |= may_read(instruction);
            read_later
                || !matches!(instruction.op, Op::Store(access) if access.space == Space::Local)
        });
        block.body.reverse();
    }
    if !function.instructions().any(may_read) {
        drop_frame(function);
    }
}

/// Replaces the address of each stack variable with a number. With no accesses left, an address
/// only needs to be aligned, not null, and distinct from the others.
fn drop_frame(function: &mut Function) {
    let Frame { offsets, align, .. } = function.frame();
    let is_local: TiVec<VarId, _> =
        function.variables.iter().map(|variable| variable.space == Space::Local).collect();
    // A store through an unknown address could still land in the frame.
    if function
        .instructions()
        .any(|it| it.op.access().is_some_and(|access| access.space == Space::Generic))
    {
        return;
    }
    for input in function.instructions_mut().flat_map(|instruction| &mut instruction.inputs) {
        if let Some(var) = input.var().filter(|var| is_local[*var]) {
            *input = Operand::Int((align + offsets[var]) as i64);
        }
    }
}
