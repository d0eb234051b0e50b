//! Jumps past a test that the way in has decided, as that of an `Option` just set to `None`.
//!
//! A driver's compiler would too, but the block form first has to see that an index steps evenly
//! from thread to thread. A register that holds an index or else a constant hides that.

use std::collections::HashMap;

use crate::analysis::liveness::Live;
use crate::ir::{Block, Comparison, End, Function, Instruction, Op, Reg};

/// A test of at most this many instructions is copied for a way in that decides it.
const MOST_COPIED: usize = 4;

type Literals = HashMap<Reg, u64>;

pub fn run(function: &mut Function) {
    for id in function.blocks.keys() {
        let leaving = after(&function.blocks[id], Literals::new());
        for way in 0..function.blocks[id].end.targets().len() {
            let next = &function.blocks[function.blocks[id].end.targets()[way]];
            if let End::Branch(on, targets) = next.end
                && next.body.len() <= MOST_COPIED
                && next.body.iter().all(|instruction| instruction.op.is_pure())
                && let Some(&holds) = after(next, leaving.clone()).get(&on)
            {
                let end = End::Jump(targets[usize::from(holds == 0)]);
                let copy = function.blocks.push_and_get_key(Block { body: next.body.clone(), end });
                function.blocks[id].end.targets_mut()[way] = copy;
            }
        }
    }
    function.simplify_cfg();
    // The first time may drop the last reader of another block's write.
    (0..2).for_each(|_| drop_overwritten(function));
}

/// What is known at a block's end, given what is at its start.
fn after(block: &Block, mut known: Literals) -> Literals {
    for instruction in &block.body {
        let value = evaluate(instruction, &known);
        instruction.outputs.iter().for_each(|reg| _ = known.remove(reg));
        known.extend(value.map(|value| (instruction.outputs[0], value)));
    }
    known
}

fn evaluate(instruction: &Instruction, known: &Literals) -> Option<u64> {
    let (Op::Mov(ty) | Op::Compare(_, ty)) = instruction.op else { return None };
    let input = |i: usize| {
        let input = &instruction.inputs[i];
        let bits = input.int().map(|n| n as u64).or_else(|| known.get(&input.reg()?).copied())?;
        (!ty.is_float() && ty.bits() <= 64).then(|| bits & u64::MAX >> (64 - ty.bits()))
    };
    match instruction.op {
        Op::Mov(_) => input(0),
        Op::Compare(Comparison::Eq, _) => Some((input(0)? == input(1)?).into()),
        Op::Compare(Comparison::Ne, _) => Some((input(0)? != input(1)?).into()),
        _ => None,
    }
}

/// Drops each write that nothing reads, though the register is read elsewhere.
fn drop_overwritten(function: &mut Function) {
    let live = Live::of(function);
    for id in function.blocks.keys() {
        let mut needed = live.at(function, id, function.blocks[id].end_position());
        let body = &mut function.blocks[id].body;
        body.reverse();
        body.retain(|instruction| {
            let read = instruction.outputs.iter().filter(|reg| needed.remove(reg)).count() > 0;
            let stays = read || !instruction.op.is_pure();
            needed.extend(instruction.reads().filter(|_| stays));
            stays
        });
        body.reverse();
    }
}
