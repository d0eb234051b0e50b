//! Jump threading: skips a branch whose condition is constant on the incoming edge, as the test of
//! an `Option` that has just been set to `None` is.
//!
//! A driver's compiler would do the same, but the vectoriser comes first, and has to see that an
//! index is linear across threads. A register that holds either an index or a constant hides that.

use std::collections::HashMap;

use crate::analysis::liveness::Live;
use crate::ir::{Block, Comparison, End, Function, Instruction, Op, Operand, Reg, Type};
use crate::passes::opencl::vectorise::may_vectorise;

/// The size of the largest block that is copied for an edge that decides its branch.
const MAX_COPIED: usize = 4;

/// The registers whose values are known.
type Literals = HashMap<Reg, u64>;

pub fn run(function: &mut Function) {
    if !may_vectorise(function) {
        return;
    }
    for id in function.blocks.keys() {
        let on_leaving = known_after(&function.blocks[id], Literals::new());
        for edge in 0..function.blocks[id].end.targets().len() {
            let next = &function.blocks[function.blocks[id].end.targets()[edge]];
            if let End::Branch(on, targets) = next.end
                && next.body.len() <= MAX_COPIED
                && next.body.iter().all(|instruction| instruction.op.is_pure())
                && let Some(&holds) = known_after(next, on_leaving.clone()).get(&on)
            {
                let end = End::Jump(targets[usize::from(holds == 0)]);
                let copy = function.add_block(next.body.clone(), end);
                function.blocks[id].end.targets_mut()[edge] = copy;
            }
        }
    }
    function.simplify_cfg();
    // The first run may drop the last reader of another block's write.
    drop_dead_writes(function);
    drop_dead_writes(function);
}

/// What is known at a block's end, given what is at its start.
fn known_after(block: &Block, mut known: Literals) -> Literals {
    for instruction in &block.body {
        let value = evaluate(instruction, &known);
        for output in &instruction.outputs {
            known.remove(output);
        }
        if let Some(value) = value {
            known.insert(instruction.outputs[0], value);
        }
    }
    known
}

fn evaluate(instruction: &Instruction, known: &Literals) -> Option<u64> {
    let (Op::Mov(ty) | Op::Compare(_, ty)) = instruction.op else { return None };
    if ty.is_float() {
        return None;
    }
    let input = |i: usize| {
        let bits = match instruction.inputs[i] {
            Operand::Int(value) if ty == Type::Pred => u64::from(value != 0),
            Operand::Int(value) => value as u64,
            Operand::Reg(reg) => *known.get(&reg)?,
            _ => return None,
        };
        Some(bits & (u64::MAX >> (64 - ty.bits())))
    };
    match instruction.op {
        Op::Mov(_) => input(0),
        Op::Compare(Comparison::Eq, _) => Some((input(0)? == input(1)?).into()),
        Op::Compare(Comparison::Ne, _) => Some((input(0)? != input(1)?).into()),
        _ => None,
    }
}

/// Drops each write that nothing reads, though the register is read elsewhere.
fn drop_dead_writes(function: &mut Function) {
    let live = Live::of(function);
    for id in function.blocks.keys() {
        let mut needed = live.at(function, id, function.blocks[id].end_position());
        let body = &mut function.blocks[id].body;
        body.reverse();
        body.retain(|instruction| {
            let mut stays = !instruction.op.is_pure();
            for output in &instruction.outputs {
                stays |= needed.remove(output);
            }
            if stays {
                needed.extend(instruction.reads());
            }
            stays
        });
        body.reverse();
    }
}
