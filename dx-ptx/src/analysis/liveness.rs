//! Which registers must survive a wait.

use super::graph::Graph;
use crate::ir::Function;

/// For each register, whether it may hold a value across a barrier or a warp operation. Each of
/// those must end its block.
pub fn across_waits(function: &Function) -> Vec<bool> {
    let count = function.registers.len();
    let (mut read_in, mut written_in) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for (id, block) in function.blocks.iter().enumerate() {
        let steps = block
            .body
            .iter()
            .map(|instruction| (instruction.reads().collect(), &instruction.outputs[..]));
        for (reads, writes) in steps.chain([(Vec::from_iter(block.end.reads()), &[][..])]) {
            for reg in reads.into_iter().filter(|reg| written_in[reg.0].last() != Some(&id)) {
                read_in[reg.0].push(id);
            }
            writes.iter().for_each(|reg| written_in[reg.0].push(id));
        }
    }

    let predecessors = Graph::of(function).reversed();
    let waits =
        |block: usize| function.blocks[block].body.last().is_some_and(|last| last.op.waits());
    // Each holds the last register for which the walk passed through the block.
    let mut visited = vec![usize::MAX; function.blocks.len()];
    let survives = |(reg, mut pending): (usize, Vec<usize>)| {
        written_in[reg].iter().for_each(|&block| visited[block] = reg);
        while let Some(block) = pending.pop() {
            for &before in &predecessors.0[block] {
                if waits(before) {
                    return true;
                }
                if std::mem::replace(&mut visited[before], reg) != reg {
                    pending.push(before);
                }
            }
        }
        false
    };
    read_in.into_iter().enumerate().map(survives).collect()
}
