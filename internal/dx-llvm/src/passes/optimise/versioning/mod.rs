//! Loop versioning: takes the bounds and overflow checks out of loops.
//!
//! Each check is a second exit, which keeps a loop from being unrolled and its loads from
//! overlapping. So a loop gets two copies, and a guard ahead of it chooses one. The guard shows that
//! no check can fail and that the indices fit in 32 bits. The fast copy relies on that. The other is
//! the original, so a panic has its own line and iteration, and the stores before it still happen.
//!
//! Loops are tried from the outside in, so that a guard runs as seldom as it can. Threads decide for
//! themselves. That is sound for a loop with a barrier too, because threads may meet at different
//! barrier instructions. Where they may not, as in OpenCL C, dx-ptx has them vote on the guard.

mod arithmetic;
mod fallback;
mod guard;
mod induction;
mod narrow;
mod plan;
mod proof;
mod ranges;
mod step_by;
mod terms;

use std::collections::HashSet;

use dx_ptx::loops::Versioning;

use crate::analysis::conditions::Condition;
use crate::analysis::effects::Effect;
use crate::analysis::{Graph, Loop, LoopId, Loops};
use crate::llvm::{Builder, Module};
pub use fallback::is_checked_copy;
use plan::{Check, Plan};
use ranges::Ranges;

/// A loop with more instructions than this for each check gains too little for a second copy.
const MAX_INSTRUCTIONS_FOR_A_CHECK: usize = 250;
/// A larger loop would take too long to compile twice.
const MAX_INSTRUCTIONS: usize = 4000;

/// Versions the loops of a function that is in simplified and LCSSA form, and tells what became of
/// each.
pub fn run<'m>(module: &'m Module<'m>, graph: &Graph<'m>, loops: &Loops<'m>) -> Vec<Versioning> {
    let (mut plans, mut removed, mut obstacles) = (Vec::new(), HashSet::new(), Vec::new());
    for id in loops.ids() {
        let own = &loops[id];
        let checks: Vec<_> = checks(graph, own).filter(|it| !removed.contains(&it.block)).collect();
        match plan(module, graph, loops, own, &checks) {
            Ok(plan) => {
                removed.extend(plan.removed.iter().map(|check| check.block));
                plans.push((id, plan));
            }
            Err(obstacle) => obstacles.push((id, obstacle)),
        }
    }
    let outcome = |id: LoopId| {
        let (gone, left): (Vec<_>, Vec<_>) =
            checks(graph, &loops[id]).partition(|check| removed.contains(&check.block));
        match obstacles.iter().find(|(other, _)| *other == id) {
            Some(&(_, obstacle)) if gone.is_empty() || obstacle == Versioning::OverSplit => {
                obstacle
            }
            _ => Versioning::Versioned { removed: gone.len(), left: left.len() },
        }
    };
    let outcomes = loops.ids().map(outcome).collect();

    let fitting: HashSet<_> =
        plans.iter().flat_map(|(_, plan)| plan.fitting.iter().copied()).collect();
    let in_order = graph.blocks.iter().flat_map(|block| block.instructions());
    let fitting: Vec<_> = in_order.filter(|it| fitting.contains(it)).collect();
    for (id, plan) in &plans {
        version(module, loops, *id, plan);
    }
    narrow::narrow(module, &fitting);
    outcomes
}

/// The plan for taking `checks` out of a loop, or why it is better left as it is.
fn plan<'m>(
    module: &'m Module<'m>,
    graph: &Graph<'m>,
    loops: &Loops<'m>,
    own: &Loop<'m>,
    checks: &[Check<'m>],
) -> Result<Plan<'m>, Versioning> {
    if checks.is_empty() {
        return Err(Versioning::Needless);
    }
    if super::split::is_over_split(own) {
        return Err(Versioning::OverSplit);
    }
    let size = own.instructions().count();
    if size > MAX_INSTRUCTIONS {
        return Err(Versioning::TooLarge);
    }
    if own.instructions().any(|instruction| Effect::of(instruction) == Effect::Lockstep) {
        return Err(Versioning::Lockstep);
    }
    let plan =
        own.preheader.and_then(|_| Plan::new(Ranges::new(module, graph, loops, own), checks));
    let plan = plan.ok_or(Versioning::Unprovable)?;
    if size > MAX_INSTRUCTIONS_FOR_A_CHECK * plan.removed.len() {
        return Err(Versioning::TooLarge);
    }
    Ok(plan)
}

pub fn checks<'m>(graph: &Graph<'m>, own: &Loop<'m>) -> impl Iterator<Item = Check<'m>> {
    own.blocks.iter().filter_map(|&block| {
        let (holds, (value, _)) = graph.passing_outcome(block).zip(block.branch())?;
        Some(Check { block, passes: Condition { value, holds } })
    })
}

/// Makes the loop its own fast copy, and adds the other.
fn version<'m>(module: &'m Module<'m>, loops: &Loops<'m>, id: LoopId, plan: &Plan<'m>) {
    let own = &loops[id];
    let preheader = own.preheader.expect("only such a loop is planned");
    let inner = loops.ids().map(|id| &loops[id]).filter(|inner| own.contains(inner.header));
    let latches: Vec<_> = inner.flat_map(|inner| inner.latches.iter().copied()).collect();
    let waits = own.instructions().any(|instruction| Effect::of(instruction) == Effect::Collective);
    let fallback = fallback::copy_loop(own, preheader, &latches);

    let (first, second) =
        (preheader.split_before(preheader.terminator()), preheader.insert_before());
    let builder = Builder::at_end(first);
    let guards = plan.guard.emit(module, &builder, preheader.value().ty());
    let [of_launch, of_memory] = guards.map(|guard| match guard.as_instruction() {
        Some(_) if waits => builder.through_assembly(dx_ptx::GUARD_ASSEMBLY, guard),
        _ => guard,
    });
    builder.branch(of_launch, second, fallback);
    Builder::at_end(second).branch(of_memory, preheader, fallback);

    for Check { block, passes } in &plan.removed {
        block.terminator().set_operand(0, passes.value.ty().constant(passes.holds.into()));
    }
}
