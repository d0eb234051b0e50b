//! The proof that the threads which go on to a collective all come to the same one.
//!
//! They must also meet at the header of each loop that holds one, because a thread that took a back
//! edge alone would miss a pass of the others. A thread that can reach no collective is ignored.

use super::{Shape, has_barrier};
use crate::analysis::definitions::{Definitions, keeps_low_bits};
use crate::analysis::graph::Graph;
use crate::analysis::pointers::Spaces;
use crate::analysis::uniformity::{Divergence, InBlock, InWarp, Role};
use crate::ir::{BlockId, Function};

pub struct Convergence {
    of_block: Divergence,
    of_warp: Divergence,
}

impl Convergence {
    pub fn prove(
        function: &Function,
        shape: &Shape,
        spaces: &Spaces,
        has_whole_warps: bool,
    ) -> Option<Self> {
        if !has_full_masks(function) {
            return None;
        }
        let has_collective = |id: BlockId| function.blocks[id].final_collective().is_some();
        let stops_block = |id: BlockId| {
            function.blocks[id].ends_in_barrier()
                || shape.loops.get(&id).is_some_and(|found| has_barrier(function, found))
        };
        let leads_to_barrier = Graph::of(function)
            .reversed()
            .reach(function.blocks.keys().filter(|&id| stops_block(id)));
        let role_in_block = |id| {
            if stops_block(id) {
                Role::Meeting
            } else if has_collective(id) && !leads_to_barrier[id] {
                // A barrier must wait until such a warp has ended, which may come later in the
                // sequence.
                Role::End
            } else {
                Role::Plain
            }
        };
        let role_in_warp = |id| {
            if has_collective(id) || shape.loops.contains_key(&id) {
                Role::Meeting
            } else {
                Role::Plain
            }
        };

        let in_block = InBlock::with_shared_loads(function, spaces);
        let in_warp = InWarp::new(function, &in_block, has_whole_warps);
        Some(Self {
            of_block: Divergence::of(function, role_in_block, &in_block)?,
            of_warp: Divergence::of(function, role_in_warp, &in_warp)?,
        })
    }

    /// Whether no thread goes on to wait for one that leaves the block by another edge.
    pub fn leaves_together(&self, function: &Function, block: BlockId) -> bool {
        self.of_block.leaves_together(function, block)
            && self.of_warp.leaves_together(function, block)
    }
}

/// With other masks, a lane may wait for one that is meanwhile in a collective of its own.
fn has_full_masks(function: &Function) -> bool {
    let definitions = Definitions::of(function);
    let collectives = function.instructions().filter(|it| it.op.is_warp_collective());
    let mut masks = collectives.filter_map(|collective| collective.inputs.last());
    masks.all(|mask| {
        definitions.source(mask, keeps_low_bits).int().is_some_and(|n| n as u32 == u32::MAX)
    })
}
