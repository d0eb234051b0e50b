//! Bringing a function's blocks to their simplest form.

use super::{BlockId, End, Function, TiVec, ti_vec};
use crate::analysis::graph::Graph;

impl Function {
    /// Skips empty blocks, drops unreachable ones and joins those that always run together.
    pub fn simplify_cfg(&mut self) {
        let forward = self.destinations();
        for block in &mut self.blocks {
            block.end.targets_mut().iter_mut().for_each(|target| *target = forward[*target]);
            if let End::Branch(_, [yes, no]) = block.end
                && yes == no
            {
                block.end = End::Jump(yes);
            }
        }

        let mut kept = Graph::of(self).reach([BlockId::ENTRY]);
        let mut entries = ti_vec![0; self.blocks.len()];
        entries[BlockId::ENTRY] = 1;
        for (block, _) in self.blocks.iter().zip(&kept).filter(|(_, kept)| **kept) {
            block.end.targets().iter().for_each(|&target| entries[target] += 1);
        }
        // Only the very next block is joined, which keeps LLVM's layout and the work linear.
        let mut order: Vec<BlockId> = Vec::new();
        for id in self.blocks.keys() {
            match order.last() {
                _ if !kept[id] => {}
                Some(&last) if self.blocks[last].end == End::Jump(id) && entries[id] == 1 => {
                    let (body, end) =
                        (std::mem::take(&mut self.blocks[id].body), self.blocks[id].end.clone());
                    self.blocks[last].body.extend(body);
                    self.blocks[last].end = end;
                    kept[id] = false;
                }
                _ => order.push(id),
            }
        }
        self.reorder(&order);
    }

    /// Where a jump to each block really leads.
    fn destinations(&self) -> TiVec<BlockId, BlockId> {
        let mut known: TiVec<BlockId, Option<BlockId>> = ti_vec![None; self.blocks.len()];
        for start in self.blocks.keys() {
            let (mut path, mut at) = (Vec::new(), start);
            while known[at].is_none() {
                // Marking it first ends the walk in a cycle of empty blocks.
                known[at] = Some(at);
                path.push(at);
                match self.blocks[at].end {
                    End::Jump(next) if self.blocks[at].body.is_empty() => at = next,
                    _ => break,
                }
            }
            let end = known[at];
            path.into_iter().for_each(|block| known[block] = end);
        }
        known.into_iter().flatten().collect()
    }
}
