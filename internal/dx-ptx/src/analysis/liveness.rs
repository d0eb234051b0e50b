//! Liveness: which registers hold a value that may still be read.

use std::collections::BTreeSet;

use super::graph::Graph;
use crate::ir::{BlockId, Function, InstId, Reg, TiVec, ti_vec};

/// For each register, whether it is live across a barrier or a warp collective.
///
/// Each such instruction must be the last of its block.
pub fn across_collectives(function: &Function) -> TiVec<Reg, bool> {
    let predecessors = Graph::of(function).reversed();
    // For each block, the last register whose backward walk has stopped at or passed through it.
    let mut visited = ti_vec![None; function.blocks.len()];
    let is_live_across = |(reg, uses): (Reg, Uses)| {
        for block in uses.written_in {
            visited[block] = Some(reg);
        }
        let mut pending = uses.exposed_in;
        while let Some(block) = pending.pop() {
            for &predecessor in &predecessors.0[block] {
                if function.blocks[predecessor].final_collective().is_some() {
                    return true;
                }
                if visited[predecessor].replace(reg) != Some(reg) {
                    pending.push(predecessor);
                }
            }
        }
        false
    };
    Uses::of(function).into_iter_enumerated().map(is_live_across).collect()
}

/// The live-in registers of each block.
pub struct Live(TiVec<BlockId, Vec<Reg>>);

impl Live {
    pub fn of(function: &Function) -> Self {
        let predecessors = Graph::of(function).reversed();
        let mut live_in = ti_vec![Vec::new(); function.blocks.len()];
        for (reg, uses) in Uses::of(function).into_iter_enumerated() {
            let keeps_value = |block: &&BlockId| uses.written_in.binary_search(block).is_err();
            let mut pending = uses.exposed_in;
            while let Some(block) = pending.pop() {
                if live_in[block].last() != Some(&reg) {
                    live_in[block].push(reg);
                    pending.extend(predecessors.0[block].iter().filter(keeps_value));
                }
            }
        }
        Self(live_in)
    }

    /// The registers that are live just before the instruction or terminator at `position`.
    pub fn at(&self, function: &Function, block: BlockId, position: InstId) -> BTreeSet<Reg> {
        let block = &function.blocks[block];
        let live_out = block.end.targets().iter().flat_map(|&target| &self.0[target]).copied();
        let mut live: BTreeSet<_> = live_out.chain(block.end.reads()).collect();
        for instruction in block.body[position.into()..].iter().rev() {
            for output in &instruction.outputs {
                live.remove(output);
            }
            live.extend(instruction.reads());
        }
        live
    }
}

/// The blocks that use one register, in ascending order.
#[derive(Clone, Default)]
struct Uses {
    /// The blocks with an upward-exposed use: they read the register before they write it.
    exposed_in: Vec<BlockId>,
    written_in: Vec<BlockId>,
}

impl Uses {
    fn of(function: &Function) -> TiVec<Reg, Self> {
        let mut all = ti_vec![Self::default(); function.registers.len()];
        for (id, block) in function.blocks.iter_enumerated() {
            for instruction in &block.body {
                for reg in instruction.reads() {
                    all[reg].add_read(id);
                }
                for &reg in &instruction.outputs {
                    all[reg].written_in.push(id);
                }
            }
            if let Some(reg) = block.end.reads() {
                all[reg].add_read(id);
            }
        }
        all
    }

    fn add_read(&mut self, block: BlockId) {
        if self.written_in.last() != Some(&block) {
            self.exposed_in.push(block);
        }
    }
}
