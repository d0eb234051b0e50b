//! Folds the ballot that asks which lanes are present, where all 32 must be. Every shuffle,
//! reduction and scan of dx-std starts with one, and is then left with its bare shuffles.

use super::answer_queries::Warps;
use super::fold_conditions::fold_conditions;
use crate::analysis::definitions::Definitions;
use crate::analysis::graph::Graph;
use crate::analysis::uniformity::{Divergence, InBlock, InWarp, PanickedThreads};
use crate::ir::{BlockId, Function, Instruction, Op, Operand, TiVec};

pub fn run(kernel: &mut Function, warps: Warps) {
    let has_ballot = kernel.instructions().any(|it| it.op == Op::Ballot);
    if !warps.are_full || !has_ballot || !has_only_full_masks(kernel) {
        return;
    }

    let definitions = Definitions::of(kernel);
    let in_block = InBlock::new(kernel);
    let lanes = InWarp::new(kernel, &in_block, warps.lie_in_rows);
    let divergence = Divergence::until_the_end(kernel, PanickedThreads::AreAwaited, &lanes);
    let may_be_out_of_step = may_be_out_of_step(kernel, &divergence, Op::is_collective);

    let mut folded = Vec::new();
    for (id, block) in kernel.blocks.iter_enumerated().filter(|(id, _)| !may_be_out_of_step[*id]) {
        for (position, ballot) in block.instructions().filter(|(_, it)| it.op == Op::Ballot) {
            if constant(&definitions, &ballot.inputs[0]).is_some_and(|vote| vote != 0) {
                folded.push((id, position, Instruction::set(ballot.outputs[0], -1)));
            }
        }
    }
    if !folded.is_empty() {
        for (id, position, constant) in folded {
            kernel.blocks[id][position] = constant;
        }
        fold_conditions(kernel);
    }
}

/// For each block, whether some threads may come to it after a collective that others have not run.
/// Threads can meet at different instructions, so a collective there may be the partner of another.
/// `is_counted` chooses the kinds of collective that matter.
pub fn may_be_out_of_step(
    kernel: &Function,
    divergence: &Divergence,
    is_counted: fn(&Op) -> bool,
) -> TiVec<BlockId, bool> {
    let divergent_collectives = kernel.blocks.iter_enumerated().filter(|(id, block)| {
        !divergence.runs_together(*id) && block.body.iter().any(|it| is_counted(&it.op))
    });
    Graph::of(kernel).reach(divergent_collectives.map(|(id, _)| id))
}

/// Whether every warp collective that has a mask names all 32 lanes.
pub fn has_only_full_masks(kernel: &Function) -> bool {
    let definitions = Definitions::of(kernel);
    let has_mask = |it: &&Instruction| it.op.is_warp_collective() && it.op != Op::ActiveLanes;
    kernel.instructions().filter(has_mask).all(|collective| {
        let mask = collective.inputs.last().and_then(|mask| constant(&definitions, mask));
        mask.is_some_and(|mask| mask as u32 == u32::MAX)
    })
}

fn constant(definitions: &Definitions<'_>, operand: &Operand) -> Option<i64> {
    definitions.source(operand, |it| matches!(it.op, Op::Mov(_))).int()
}
