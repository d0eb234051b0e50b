//! Moves a store to shared memory past the bounds check of the next load.
//!
//! A thread that fills two tiles would otherwise wait for one load before it starts the next.

use std::collections::HashSet;

use crate::analysis::graph::Graph;
use crate::ir::{Access, Block, BlockId, End, Function, Instruction, Op, Space};

/// Each holds its value and address in registers while it waits.
const MOST_STORES: usize = 8;

pub fn run(function: &mut Function) {
    let graph = Graph::of(function);
    let back = graph.reversed();
    let waits = |id: &BlockId| function.blocks[*id].body.iter().any(|code| code.op.is_barrier());
    let before_barrier = back.reach(function.blocks.keys().filter(waits));
    for id in graph.postorder(BlockId::ENTRY).into_iter().rev() {
        let End::Branch(on, mut targets) = function.blocks[id].end else { continue };
        let Some(stays) = targets.iter().position(|&target| before_barrier[target]) else {
            continue;
        };
        let (next, exit) = (targets[stays], targets[1 - stays]);
        let loads = |id: BlockId| function.blocks[id].body.iter().any(reads_input);
        if before_barrier[exit]
            || next == BlockId::ENTRY
            || back.0[next].len() > 1
            || !loads(id)
            || !loads(next)
        {
            continue;
        }
        let stores = take_last_stores(&mut function.blocks[id].body);
        if !stores.is_empty() {
            function.blocks[next].body.splice(0..0, stores.clone());
            targets[1 - stays] = function.blocks.next_key();
            function.blocks.push(Block { body: stores, end: End::Jump(exit) });
            function.blocks[id].end = End::Branch(on, targets);
        }
    }
}

fn reads_input(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Load(Access { read_only: true, .. }))
}

/// Removes the stores to shared memory that may as well come last, and gives them in their order.
fn take_last_stores(body: &mut Vec<Instruction>) -> Vec<Instruction> {
    let (mut stores, mut written) = (Vec::new(), HashSet::new());
    for place in (0..body.len()).rev() {
        let instruction = &body[place];
        match instruction.op {
            Op::Store(Access { space: Space::Shared, order: None, .. })
                if stores.len() < MOST_STORES
                    && instruction.reads().all(|reg| !written.contains(&reg)) =>
            {
                stores.insert(0, body.remove(place));
            }
            ref op if op.is_pure() && (op.access().is_none() || reads_input(instruction)) => {
                written.extend(instruction.outputs.iter().copied());
            }
            _ => break,
        }
    }
    stores
}
