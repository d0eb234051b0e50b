//! Sinks a store to shared memory past the bounds check of the next load.
//!
//! A thread that fills two tiles would otherwise wait for one load before it starts the next. The
//! store is copied to both sides of the check, so it still happens if the check fails.

use std::collections::HashSet;

use crate::analysis::graph::Graph;
use crate::ir::{Access, BlockId, End, Function, Instruction, Op, Space};

/// A sunk store holds its value and its address in registers for longer.
const MAX_STORES: usize = 8;

pub fn run(function: &mut Function) {
    let graph = Graph::of(function);
    let predecessors = graph.reversed();
    let has_barrier = |&id: &BlockId| function.blocks[id].body.iter().any(|it| it.op.is_barrier());
    let leads_to_barrier = predecessors.reach(function.blocks.keys().filter(has_barrier));
    for id in graph.reverse_postorder(BlockId::ENTRY) {
        let End::Branch(on, mut targets) = function.blocks[id].end else { continue };
        let exit_arm = match targets.map(|target| leads_to_barrier[target]) {
            [true, false] => 1,
            [false, true] => 0,
            _ => continue,
        };
        let (next, exit) = (targets[1 - exit_arm], targets[exit_arm]);
        let has_one_way_in = next != BlockId::ENTRY && predecessors.0[next].len() == 1;
        let loads = |id: BlockId| function.blocks[id].body.iter().any(is_read_only_load);
        if !has_one_way_in || !loads(id) || !loads(next) {
            continue;
        }
        let stores = take_last_stores(&mut function.blocks[id].body);
        if !stores.is_empty() {
            function.blocks[next].body.splice(0..0, stores.clone());
            targets[exit_arm] = function.add_block(stores, End::Jump(exit));
            function.blocks[id].end = End::Branch(on, targets);
        }
    }
}

fn is_read_only_load(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Load(Access { read_only: true, .. }))
}

/// Removes the stores to shared memory that can move to the end of `body`, and returns them in
/// order.
fn take_last_stores(body: &mut Vec<Instruction>) -> Vec<Instruction> {
    let (mut stores, mut written) = (Vec::new(), HashSet::new());
    for index in (0..body.len()).rev() {
        let instruction = &body[index];
        match instruction.op {
            Op::Store(Access { space: Space::Shared, order: None, .. })
                if stores.len() < MAX_STORES
                    && instruction.reads().all(|reg| !written.contains(&reg)) =>
            {
                stores.insert(0, body.remove(index));
            }
            ref op if op.is_pure() && (op.access().is_none() || is_read_only_load(instruction)) => {
                written.extend(instruction.outputs.iter().copied());
            }
            _ => break,
        }
    }
    stores
}
