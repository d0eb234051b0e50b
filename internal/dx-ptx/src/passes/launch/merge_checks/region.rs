//! Choosing the blocks to merge.

use std::collections::HashSet;

use super::is_global_load;
use crate::analysis::graph::{Graph, can_return};
use crate::ir::{BlockId, End, Function, Instruction, TiSlice};

/// The most instructions that every thread may be made to run, apart from loads.
const MAX_INSTRUCTIONS: usize = 96;
const MAX_LOADS: usize = 96;
/// The search for a region is quadratic, so it follows no more blocks than this.
const MAX_BLOCKS: usize = 96;

/// Whether it is a plain load from a buffer, or harmless whatever its inputs.
fn can_merge(function: &Function, instruction: &Instruction) -> bool {
    let is_plain_load = is_global_load(instruction) && instruction.op.is_pure();
    (is_plain_load || instruction.can_speculate())
        && instruction.outputs.iter().all(|&reg| function.is_selectable(reg))
}

/// The blocks to merge, in topological order. Only the first has a predecessor outside them, and it
/// runs at most once.
pub fn find(function: &Function) -> Option<Vec<BlockId>> {
    let blocks = &function.blocks;
    let graph = Graph::of(function);
    let is_reachable = graph.reach([BlockId::ENTRY]);
    let reversed = graph.reversed();
    let predecessors = |id: BlockId| reversed.0[id].iter().filter(|&&from| is_reachable[from]);
    let returns = can_return(function);
    // A block that is neither on the way to a panic nor an early return.
    let is_main_path = |id: BlockId| {
        returns[id] && (blocks[id].end != End::Return || count_loads(function, id) != 0)
    };
    let is_mergeable = |id: BlockId| {
        matches!(blocks[id].end, End::Jump(_) | End::Branch(..))
            && blocks[id].body.iter().all(|it| can_merge(function, it))
    };

    // Up to the first load, the main path must neither fork nor be entered from elsewhere.
    let mut start = BlockId::ENTRY;
    if predecessors(start).count() != 0 {
        return None;
    }
    while count_loads(function, start) == 0 {
        let mut onward = graph.0[start].iter().copied().filter(|&next| is_main_path(next));
        match (onward.next(), onward.next()) {
            (Some(next), None) if predecessors(next).count() == 1 => start = next,
            _ => return None,
        }
    }
    if !is_mergeable(start) {
        return None;
    }

    // A block is added once all its predecessors have been, which also keeps loops out.
    let mut region = vec![start];
    let mut done = 0;
    while done < region.len().min(MAX_BLOCKS) {
        for &next in &graph.0[region[done]] {
            if is_main_path(next)
                && is_mergeable(next)
                && !region.contains(&next)
                && predecessors(next).all(|from| region[..=done].contains(from))
            {
                region.push(next);
            }
        }
        done += 1;
    }
    // Nothing is gained past the last load or check.
    let last = region
        .iter()
        .rposition(|&id| count_loads(function, id) != 0 || is_check(function, &returns, id))?;
    region.truncate(last + 1);
    is_profitable(function, &returns, &region).then_some(region)
}

/// Merging pays only if the region is small, and at least two checks wait for something it loads.
fn is_profitable(
    function: &Function,
    returns: &TiSlice<BlockId, bool>,
    region: &[BlockId],
) -> bool {
    let mut depends_on_load = HashSet::new();
    let (mut checks, mut loads, mut others) = (0, 0, 0);
    for &id in region {
        let block = &function.blocks[id];
        for instruction in &block.body {
            let is_load = is_global_load(instruction);
            if is_load {
                loads += 1;
            } else {
                others += 1;
            }
            if is_load || instruction.reads().any(|reg| depends_on_load.contains(&reg)) {
                depends_on_load.extend(instruction.outputs.iter().copied());
            }
        }
        if is_check(function, returns, id)
            && block.end.reads().is_some_and(|on| depends_on_load.contains(&on))
        {
            checks += 1;
        }
    }
    checks >= 2 && loads <= MAX_LOADS && others <= MAX_INSTRUCTIONS
}

/// Whether the block may branch to a panic.
fn is_check(function: &Function, returns: &TiSlice<BlockId, bool>, id: BlockId) -> bool {
    function.blocks[id].end.targets().iter().any(|&target| !returns[target])
}

fn count_loads(function: &Function, id: BlockId) -> usize {
    function.blocks[id].body.iter().filter(|it| is_global_load(it)).count()
}
