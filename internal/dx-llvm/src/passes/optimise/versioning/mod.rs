//! Loop versioning: takes the bounds and overflow checks out of loops.
//!
//! Each check is a second exit, which keeps a loop from being unrolled and its loads from
//! overlapping. So a loop gets two copies, and a guard ahead of it chooses one. The guard shows
//! that no check can fail and that the indices fit in 32 bits. The fast copy relies on that. The
//! other is the original, so a panic has its own line and iteration, and the stores before it still
//! happen.
//!
//! Loops are tried from the outside in, so that a guard runs as seldom as it can. Threads decide
//! for themselves. That is sound for a loop with a barrier too, because threads may meet at
//! different barrier instructions. Where they may not, as in OpenCL C, dx-ptx has them vote on the
//! guard.

mod arithmetic;
mod evaluate;
mod fallback;
mod floats;
mod guard;
mod induction;
mod narrow;
mod plan;
mod proof;
mod ranges;
pub mod reach;
mod rows;
mod signed;
mod step_by;
mod terms;

use std::collections::HashSet;

use dx_ptx::loops::Versioning;

use crate::analysis::conditions::Condition;
use crate::analysis::effects::Effect;
use crate::analysis::{Graph, Loop, LoopId, Loops};
use crate::llvm::{Builder, Instruction, Module};
use evaluate::Evaluator;
pub use fallback::is_checked_copy;
use guard::Inputs;
use plan::{Check, Plan};
use ranges::Ranges;

/// A loop with more instructions than this for each check gains too little for a second copy.
const MAX_INSTRUCTIONS_FOR_A_CHECK: usize = 250;
/// A larger loop would take too long to compile twice.
const MAX_INSTRUCTIONS: usize = 4000;

/// In a larger innermost loop the checks cost too little to be worth a third copy.
const MAX_REVERSIONED_INSTRUCTIONS: usize = 40;

/// Versions the loops of a function that is in simplified and LCSSA form, and tells what became of
/// each.
pub fn run<'m>(module: &'m Module<'m>, graph: &Graph<'m>, loops: &Loops<'m>) -> Vec<Versioning> {
    let (mut plans, mut obstacles) = (Vec::new(), Vec::new());
    // The blocks of the checks that an outer loop's plan has dealt with, and of those that it
    // removes.
    let (mut planned, mut removed) = (HashSet::new(), HashSet::new());
    let mut fitting = HashSet::new();
    for id in loops.ids() {
        let own = &loops[id];
        let checks: Vec<_> = checks(graph, own).filter(|it| !planned.contains(&it.block)).collect();
        // A plan that only narrows may repeat what that of an outer loop has done.
        let is_new = |plan: &Plan<'m>| {
            plan.checks().next().is_some() || !plan.fitting.iter().all(|it| fitting.contains(it))
        };
        let plan = plan(module, graph, loops, own, &checks);
        match plan.and_then(|plan| is_new(&plan).then_some(plan).ok_or(Versioning::Unprovable)) {
            Ok(plan) => {
                if plan.checks().next().is_none() {
                    obstacles.push((id, Versioning::Unprovable));
                }
                planned.extend(plan.checks().map(|check| check.block));
                removed.extend(plan.removed.iter().map(|check| check.block));
                fitting.extend(plan.fitting.iter().copied());
                plans.push((id, plan));
            }
            Err(obstacle) => {
                obstacles.push((id, obstacle));
                if own.children.is_empty() && own.preheader.is_some() {
                    let ranges = Ranges::new(module, graph, loops, own);
                    fitting.extend(plan::fitting_without_guard(ranges));
                }
            }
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

    apply(module, graph, loops, &plans, &fitting);
    outcomes
}

/// Versions the small innermost loops in the checked copies that [`run`] has made of nests.
///
/// The guard of a whole nest may fail although no check does, since its ranges are too wide. Such a
/// loop would then take several times as long. Its own guard is nearly exact.
pub fn run_on_checked_copies<'m>(module: &'m Module<'m>, graph: &Graph<'m>, loops: &Loops<'m>) {
    let (mut plans, mut fitting) = (Vec::new(), HashSet::new());
    for id in loops.ids().filter(|&id| fallback::needs_reversioning(&loops[id])) {
        let own = &loops[id];
        if let Ok(plan) = plan(module, graph, loops, own, &Vec::from_iter(checks(graph, own))) {
            fitting.extend(plan.fitting.iter().copied());
            plans.push((id, plan));
        }
    }
    apply(module, graph, loops, &plans, &fitting);
}

/// Copies the loops that have plans, and narrows the `fitting` instructions.
fn apply<'m>(
    module: &'m Module<'m>,
    graph: &Graph<'m>,
    loops: &Loops<'m>,
    plans: &[(LoopId, Plan<'m>)],
    fitting: &HashSet<Instruction<'m>>,
) {
    let in_order = graph.blocks.iter().flat_map(|block| block.instructions());
    let fitting = Vec::from_iter(in_order.filter(|it| fitting.contains(it)));
    for (id, plan) in plans {
        version(module, loops, *id, plan);
    }
    narrow::narrow(module, &fitting);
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
    if size > MAX_INSTRUCTIONS_FOR_A_CHECK * plan.checks().count().max(1) {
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

fn has_collective(own: &Loop<'_>) -> bool {
    own.instructions().any(|instruction| Effect::of(instruction) == Effect::Collective)
}

/// Makes the loop its own fast copy, and adds the other.
fn version<'m>(module: &'m Module<'m>, loops: &Loops<'m>, id: LoopId, plan: &Plan<'m>) {
    let own = &loops[id];
    let preheader = own.preheader.expect("only such a loop is planned");
    let nest = || loops.ids().map(|id| &loops[id]).filter(|inner| own.contains(inner.header));
    let latches = Vec::from_iter(nest().flat_map(|inner| inner.latches.iter().copied()));
    let is_worth_reversioning = |inner: &&Loop<'m>| {
        inner.header != own.header
            && inner.children.is_empty()
            && inner.instructions().count() <= MAX_REVERSIONED_INSTRUCTIONS
            && !has_collective(inner)
            && plan.removed.iter().any(|check| inner.contains(check.block))
    };
    let reversioned_latches =
        Vec::from_iter(nest().filter(is_worth_reversioning).flat_map(Loop::latch));
    let fallback = fallback::copy_loop(own, preheader, &latches, &reversioned_latches);

    let (first, second) =
        (preheader.split_before(preheader.terminator()), preheader.insert_before());
    let mut evaluator = Evaluator::new(&plan.guard.terms, module, preheader.value().ty());
    // With its code in a block of its own, LLVM does not merge the second branch into the first.
    for (inputs, block, next) in
        [(Inputs::LaunchAlone, first, second), (Inputs::Memory, second, preheader)]
    {
        let builder = Builder::at_end(block);
        let mut holds = plan.guard.emit(inputs, &mut evaluator, &builder);
        if has_collective(own) && holds.as_instruction().is_some() {
            holds = builder.through_assembly(dx_ptx::GUARD_ASSEMBLY, holds);
        }
        builder.branch(holds, next, fallback);
    }

    for row_check in &plan.row_checks {
        row_check.simplify(module, &Builder::before(preheader.terminator()));
    }
    for Check { block, passes } in &plan.removed {
        block.terminator().set_operand(0, passes.value.ty().constant(passes.holds.into()));
    }
}
