//! The natural loops of a function.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Graph;
use crate::ir::{BlockId, Function, Reg, ti_vec};

#[derive(Default)]
pub struct Loop {
    /// The blocks that have a back edge to the loop's header.
    pub latches: Vec<BlockId>,
    /// All the loop's blocks, including the header and those of inner loops.
    pub body: BTreeSet<BlockId>,
}

pub struct Loops {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<BlockId>,
    pub by_header: BTreeMap<BlockId, Loop>,
}

impl Loops {
    /// Returns `None` if the graph is empty or irreducible.
    pub fn of(graph: &Graph) -> Option<Self> {
        if graph.0.is_empty() {
            return None;
        }
        let order = graph.reverse_postorder(BlockId::ENTRY);
        // An unreachable block has no rank.
        let mut rank = ti_vec![None; graph.0.len()];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = Some(position);
        }
        let predecessors = graph.reversed();
        let mut by_header = BTreeMap::<_, Loop>::new();
        for &latch in &order {
            for &header in graph.0[latch].iter().filter(|&&target| rank[target] <= rank[latch]) {
                let Loop { latches, body } = by_header.entry(header).or_default();
                latches.push(latch);
                body.insert(header);
                let mut pending = vec![latch];
                while let Some(block) = pending.pop() {
                    if rank[block].is_none() || !body.insert(block) {
                        continue;
                    }
                    // A path from the entry that avoids the header is a second way into the cycle.
                    if block == BlockId::ENTRY {
                        return None;
                    }
                    pending.extend(&predecessors.0[block]);
                }
            }
        }
        Some(Self { order, by_header })
    }
}

/// The registers that a loop writes, and that code outside that loop reads.
pub fn read_after_their_loops(function: &Function) -> BTreeSet<Reg> {
    let loops = Loops::of(&Graph::of(function)).map(|loops| loops.by_header).unwrap_or_default();
    let mut found = BTreeSet::new();
    for Loop { body, .. } in loops.values() {
        let inside = body.iter().flat_map(|&id| &function.blocks[id].body);
        let written = BTreeSet::from_iter(inside.flat_map(|it| &it.outputs));
        for (_, block) in function.blocks.iter_enumerated().filter(|(id, _)| !body.contains(id)) {
            let reads = block.body.iter().flat_map(|it| it.reads()).chain(block.end.reads());
            found.extend(reads.filter(|reg| written.contains(reg)));
        }
    }
    found
}
