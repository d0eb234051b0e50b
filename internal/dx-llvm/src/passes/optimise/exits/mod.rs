//! Brings the loops of iterator adaptors into the form of a C loop, with one exit test at the
//! bottom.

mod exhaustion;
mod filters;
mod inclusive;

use super::{MAX_ROUNDS, OPTIMISE_AGAIN, canonical, each_loop, functions_with_loops, split};
use crate::Result;
use crate::analysis::effects::{Effect, derives_from};
use crate::analysis::{Graph, Loop, Loops};
use crate::llvm::{Block, Instruction, Module, Opcode, TargetMachine};
use crate::passes::Unit;

const SIMPLIFY: &str = "instcombine<no-verify-fixpoint>,simplifycfg,adce,simplifycfg";
/// By default LLVM merges two branches only if the second needs a single instruction.
const ROTATE: &str = "loop(loop-rotate),instsimplify,simplifycfg<bonus-inst-threshold=6>";

pub fn merge_exits(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let mut has_changed = merge_filters(unit, &name)?;
        let mut has_new_counter = false;
        each_loop(unit, &name, |module, graph, own| {
            has_new_counter |= simplify_inclusive(module, graph, own);
        })?;
        if has_new_counter {
            run(unit, &name, SIMPLIFY)?;
            has_changed = true;
        }
        for _ in 0..MAX_ROUNDS {
            if !split_back_edges(unit, &name)? {
                break;
            }
            run(unit, &name, ROTATE)?;
            has_changed = true;
        }
        if has_changed {
            run(unit, &name, OPTIMISE_AGAIN)?;
        }
    }
    Ok(())
}

/// Gives an ordinary counter to a loop over an inclusive range, and returns whether it has.
///
/// It runs again after each round of full unrolling, since a loop that has just been rotated or has
/// lost an inner loop may only then have the form.
pub fn simplify_inclusive<'m>(module: &'m Module<'_>, graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    inclusive::simplify(module, own) || exhaustion::simplify(module, graph, own)
}

fn run(unit: &mut Unit<'_>, name: &str, pipeline: &str) -> Result<()> {
    unit.module.erase_discarded();
    TargetMachine::run_generic_passes_on(&mut unit.module, name, pipeline)
}

/// Whether the function had a loop over a `filter`.
fn merge_filters(unit: &mut Unit<'_>, name: &str) -> Result<bool> {
    let (module, function) = canonical(&mut unit.module, name)?;
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    let found =
        Vec::from_iter(loops.ids().filter_map(|id| filters::Filter::of(&graph, &loops, id)));
    for filter in &found {
        filter.merge(module);
    }
    let has_any = !found.is_empty();
    unit.module.erase_discarded();
    Ok(has_any)
}

/// Gives an empty latch to each loop that counts at both its top and its bottom, as those over
/// `take` and `zip` do. Only then does LLVM rotate a loop whose latch has an exit, which brings the
/// two tests together. Returns whether there was such a loop.
fn split_back_edges(unit: &mut Unit<'_>, name: &str) -> Result<bool> {
    let (module, function) = canonical(&mut unit.module, name)?;
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    let mut back_edges = Vec::new();
    for own in loops.ids().map(|id| &loops[id]) {
        let Some(latch) = own.latch().filter(|&latch| latch != own.header) else { continue };
        let only_computes =
            |it: Instruction<'_>| Effect::of(it) == Effect::None && it.opcode() != Opcode::Load;
        if own.header.instructions().all(only_computes)
            && [own.header, latch].into_iter().all(|it| ends_in_counted_exit(&graph, own, it))
            && !split::is_over_split(own)
        {
            back_edges.push((latch, own.header));
        }
    }
    for &(latch, header) in &back_edges {
        module.split_edge(latch, header);
        // With a loop's hints, the branch would not be merged with the other.
        latch.terminator().remove_metadata("llvm.loop");
    }
    Ok(!back_edges.is_empty())
}

/// Whether the block may leave the loop, by a test that is no check and depends on no data.
fn ends_in_counted_exit<'m>(graph: &Graph<'m>, own: &Loop<'m>, block: Block<'m>) -> bool {
    let Some((condition, targets)) = block.branch() else { return false };
    let is_data = |it: Instruction<'m>| {
        own.contains(it.block())
            && matches!(it.opcode(), Opcode::Load | Opcode::Call | Opcode::FCmp)
    };
    targets.iter().any(|&target| !own.contains(target))
        && graph.passing_outcome(block).is_none()
        && !derives_from(condition, is_data)
}
