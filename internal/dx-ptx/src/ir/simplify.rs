//! Simplifying the control-flow graph.

use super::{BlockId, End, Function, TiVec, ti_vec};
use crate::analysis::graph::Graph;

impl Function {
    /// Skips empty blocks, drops unreachable ones and merges those that always run together.
    pub fn simplify_cfg(&mut self) {
        self.skip_empty_blocks();

        let is_reachable = Graph::of(self).reach([BlockId::ENTRY]);
        let reachable = Vec::from_iter(self.blocks.keys().filter(|&id| is_reachable[id]));
        let mut incoming_edges = ti_vec![0; self.blocks.len()];
        incoming_edges[BlockId::ENTRY] = 1;
        for &target in reachable.iter().flat_map(|&id| self.blocks[id].end.targets()) {
            incoming_edges[target] += 1;
        }

        // Only the very next block is merged, which keeps LLVM's layout and the work linear.
        let mut order: Vec<BlockId> = Vec::new();
        for id in reachable {
            match order.last() {
                Some(&last)
                    if self.blocks[last].end == End::Jump(id) && incoming_edges[id] == 1 =>
                {
                    let body = std::mem::take(&mut self.blocks[id].body);
                    self.blocks[last].body.extend(body);
                    self.blocks[last].end = self.blocks[id].end.clone();
                }
                _ => order.push(id),
            }
        }
        self.reorder(&order);
    }

    fn skip_empty_blocks(&mut self) {
        let destinations = self.destinations();
        for block in &mut self.blocks {
            for target in block.end.targets_mut() {
                *target = destinations[*target];
            }
            if let End::Branch(_, [yes, no]) = block.end
                && yes == no
            {
                block.end = End::Jump(yes);
            }
        }
    }

    /// For each block, where a jump to it leads once empty blocks are passed over.
    fn destinations(&self) -> TiVec<BlockId, BlockId> {
        let mut known: TiVec<BlockId, Option<BlockId>> = ti_vec![None; self.blocks.len()];
        for start in self.blocks.keys() {
            let mut path = Vec::new();
            let mut current = start;
            while known[current].is_none() {
                // Marking the block first ends the walk in a cycle of empty blocks.
                known[current] = Some(current);
                path.push(current);
                match self.blocks[current].end {
                    End::Jump(next) if self.blocks[current].body.is_empty() => current = next,
                    _ => break,
                }
            }
            for block in path {
                known[block] = known[current];
            }
        }
        known.into_iter().flatten().collect()
    }
}
