//! Which registers hold a value that is still needed.

use std::collections::BTreeSet;

use super::graph::Graph;
use crate::ir::{BlockId, Function, InstId, Reg, TiVec, ti_vec};

/// For each register, whether it may hold a value across a barrier or a warp operation. Each of
/// those must end its block.
pub fn across_waits(function: &Function) -> TiVec<Reg, bool> {
    let (read_in, written_in) = uses(function);
    let predecessors = Graph::of(function).reversed();
    let waits = |block: BlockId| {
        function.blocks[block].body.last().is_some_and(|last| last.op.is_collective())
    };
    // Each holds the last register for which the walk passed through the block.
    let mut visited = ti_vec![None; function.blocks.len()];
    let survives = |(reg, mut pending): (Reg, Vec<BlockId>)| {
        written_in[reg].iter().for_each(|&block| visited[block] = Some(reg));
        while let Some(block) = pending.pop() {
            for &before in &predecessors.0[block] {
                if waits(before) {
                    return true;
                }
                if visited[before].replace(reg) != Some(reg) {
                    pending.push(before);
                }
            }
        }
        false
    };
    read_in.into_iter_enumerated().map(survives).collect()
}

/// The registers that are live on entering each block.
pub struct Live(TiVec<BlockId, Vec<Reg>>);

impl Live {
    pub fn of(function: &Function) -> Self {
        let (read_in, written_in) = uses(function);
        let predecessors = Graph::of(function).reversed();
        let mut live = ti_vec![Vec::new(); function.blocks.len()];
        for (reg, mut pending) in read_in.into_iter_enumerated() {
            while let Some(block) = pending.pop() {
                if live[block].last() != Some(&reg) {
                    live[block].push(reg);
                    let passes = |before: &&BlockId| written_in[reg].binary_search(before).is_err();
                    pending.extend(predecessors.0[block].iter().filter(passes));
                }
            }
        }
        Self(live)
    }

    /// Those that are live ahead of the block's instruction of this index, or ahead of its end.
    pub fn at(&self, function: &Function, block: BlockId, index: InstId) -> BTreeSet<Reg> {
        let block = &function.blocks[block];
        let later = block.end.targets().iter().flat_map(|&target| &self.0[target]).copied();
        let mut live: BTreeSet<_> = later.chain(block.end.reads()).collect();
        for instruction in block.body[index.into()..].iter().rev() {
            instruction.outputs.iter().for_each(|reg| _ = live.remove(reg));
            live.extend(instruction.reads());
        }
        live
    }
}

/// For each register, the blocks that read it before they write it, and those that write it.
fn uses(function: &Function) -> (TiVec<Reg, Vec<BlockId>>, TiVec<Reg, Vec<BlockId>>) {
    let count = function.registers.len();
    let (mut read_in, mut written_in) = (ti_vec![Vec::new(); count], ti_vec![Vec::new(); count]);
    for (id, block) in function.blocks.iter_enumerated() {
        let steps = block
            .body
            .iter()
            .map(|instruction| (instruction.reads().collect(), &instruction.outputs[..]));
        for (reads, writes) in steps.chain([(Vec::from_iter(block.end.reads()), &[][..])]) {
            for reg in reads.into_iter().filter(|reg| written_in[*reg].last() != Some(&id)) {
                read_in[reg].push(id);
            }
            writes.iter().for_each(|reg| written_in[*reg].push(id));
        }
    }
    (read_in, written_in)
}
