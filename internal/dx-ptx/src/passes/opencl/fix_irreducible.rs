//! Makes the control-flow graph reducible.
//!
//! A cycle with several entries gets a new header, which dispatches on a register. Every edge that
//! enters the cycle sets that register and goes through the header. No code is copied.

use std::collections::BTreeSet;

use crate::analysis::graph::Graph;
use crate::analysis::loops::Loops;
use crate::ir::{BlockId, End, Function, Instruction, Type};

pub fn run(function: &mut Function) {
    if Loops::of(&Graph::of(function)).is_some() {
        return;
    }
    // An edge from an unreachable block is no entry, and a cycle must not hold the function's own.
    function.simplify_cfg();
    if function.blocks.iter().any(|block| block.end.targets().contains(&BlockId::ENTRY)) {
        function.prepend_entry();
    }
    let mut regions = vec![BTreeSet::from_iter(function.blocks.keys())];
    while let Some(region) = regions.pop() {
        let mut graph = Graph::of(function);
        for successors in &mut graph.0 {
            successors.retain(|target| region.contains(target));
        }
        for cycle in graph.cycles() {
            let mut cycle = BTreeSet::from_iter(cycle);
            let first_entry = give_one_entry(function, &cycle);
            // What is left without the loop's back edges may hold further cycles.
            cycle.remove(&first_entry);
            regions.push(cycle);
        }
    }
}

/// Returns the first of the cycle's entries, to which its back edges lead.
fn give_one_entry(function: &mut Function, cycle: &BTreeSet<BlockId>) -> BlockId {
    let outside = function.blocks.keys().filter(|id| !cycle.contains(id));
    let targets = outside.flat_map(|id| function.blocks[id].end.targets());
    let entries = BTreeSet::from_iter(targets.copied().filter(|target| cycle.contains(target)));
    let entries = Vec::from_iter(entries);
    if let [only] = entries[..] {
        return only;
    }

    let old_blocks = function.blocks.keys();
    let selector = function.add_register(Type::B32);
    let header = function.add_block([], End::Switch(selector, entries.clone()));
    let mut choose =
        |number| function.add_block([Instruction::set(selector, number)], End::Jump(header));
    let from_outside = Vec::from_iter((0..entries.len() as i64).map(&mut choose));
    let latch = choose(0);
    for id in old_blocks {
        for target in function.blocks[id].end.targets_mut() {
            match entries.binary_search(target) {
                Ok(number) if !cycle.contains(&id) => *target = from_outside[number],
                Ok(0) => *target = latch,
                _ => {}
            }
        }
    }
    entries[0]
}
