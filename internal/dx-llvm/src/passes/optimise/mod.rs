//! LLVM's optimiser, and dx's own optimisations of loops and addresses.

mod hide;
mod inclusive;
mod offsets;
mod pointers;
mod split;
mod tail;
mod unroll;
mod versioning;

pub use hide::{hide_square_roots, reveal_square_roots};
pub use offsets::split_constant_offsets;

use std::iter::successors;

use crate::Result;
use crate::analysis::{Graph, Loop, Loops};
use crate::llvm::{Function, Module, TargetMachine, Unrolling};
use crate::passes::Unit;

/// Unrolling an outer loop can make the inner ones short, so it takes a round for each level.
const MAX_ROUNDS: usize = 4;

/// LLVM's O3, as for no target in particular. For a GPU it would leave out jump threading, without
/// which the `Option` that an iterator returns stays in every loop.
pub fn run_o3(unit: &mut Unit<'_>) -> Result<()> {
    unit.verify("optimise")?;
    unit.machine.run_passes(&mut unit.module, "function(nvvm-intr-range)")?;
    TargetMachine::run_generic_passes(&mut unit.module, "default<O3>")
}

/// Simplifies inclusive ranges and unrolls short loops, and has LLVM optimise the result.
pub fn unroll_short_loops(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        for _ in 0..MAX_ROUNDS {
            let mut has_changed = false;
            each_loop(unit, &name, |module, graph, own| {
                if inclusive::simplify(module, own) {
                    has_changed = true;
                } else if let Some(latch) = own.latch()
                    && !latch.terminator().has_metadata(TRIED)
                    && unroll::is_short(module, graph, own)
                {
                    latch.terminator().set_unrolling(Unrolling::Fully);
                    latch.terminator().set_flag(TRIED);
                    has_changed = true;
                }
            })?;
            if !has_changed {
                break;
            }
            unit.module.erase_discarded();
            let pipeline = "instcombine<no-verify-fixpoint>,function-simplification<O3>";
            TargetMachine::run_generic_passes_on(&mut unit.module, &name, pipeline)?;
        }
    }
    Ok(())
}

/// The metadata on the latch of a loop that LLVM has been asked to unroll fully.
const TRIED: &str = "dx.unrolling_tried";

pub fn version_loops(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let function = canonical(unit, &name)?;
        versioning::run(function.0, function.1);
    }
    Ok(())
}

pub fn reduce_strength(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        each_loop(unit, &name, |module, graph, own| {
            // A check needs the index anyway.
            let has_checks = versioning::checks(graph, own).next().is_some();
            if own.children.is_empty() && !has_checks && !split::is_over_split(own) && (xv("t0") || xv("tsr") || !unroll::is_ragged(graph, own)) {
                pointers::reduce_strength(module, graph, own);
            }
        })?;
    }
    Ok(())
}

pub fn choose_unrolling(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let (module, function) = canonical(unit, &name)?;
        let graph = Graph::of(function);
        let loops = Loops::of(&graph);
        let mut ragged = Vec::new();
        for own in loops.ids().map(|id| &loops[id]).filter(|own| own.children.is_empty()) {
            let Some((latch, factor)) = own.latch().zip(unroll::partially(&graph, own)) else { continue };
            if !xv("t0") && tail::can_repeat(own) && unroll::is_ragged(&graph, own) {
                ragged.push((own, factor * if xv("t4") { 1 } else if xv("t16") { 4 } else { 2 }));
                continue;
            }
            // The innermost loop of a deep nest, such as a filter's, often has just a few iterations.
            let outer = successors(own.parent, |&id| loops[id].parent);
            let is_deep = outer.filter(|&id| !split::is_over_split(&loops[id])).count() >= 2;
            latch.terminator().set_unrolling(if is_deep && factor > 2 { Unrolling::WithRemainder(factor) } else { Unrolling::By(factor) });
        }
        ragged.into_iter().for_each(|(own, factor)| tail::fold(module, own, factor));
        unit.module.erase_discarded();
    }
    Ok(())
}

fn functions_with_loops(unit: &Unit<'_>) -> Vec<String> {
    let defined = unit.module.functions().filter(|function| function.is_defined());
    let looping =
        defined.filter(|&function| Loops::of(&Graph::of(function)).ids().next().is_some());
    looping.map(|function| function.name()).collect()
}

/// Gives each loop of a function a preheader, one latch, and exit phis for the values that outlive it.
fn canonical<'u>(unit: &'u mut Unit<'_>, name: &str) -> Result<(&'u Module<'u>, Function<'u>)> {
    TargetMachine::run_generic_passes_on(&mut unit.module, name, "loop-simplify,lcssa")?;
    Ok((&unit.module, unit.module.function(name).expect("no function pass removes one")))
}

/// Visits a function's loops from the outside in. The visitor must not change the control flow.
fn each_loop(
    unit: &mut Unit<'_>,
    name: &str,
    mut visit: impl for<'m> FnMut(&'m Module<'m>, &Graph<'m>, &Loop<'m>),
) -> Result<()> {
    let (module, function) = canonical(unit, name)?;
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    loops.ids().for_each(|id| visit(module, &graph, &loops[id]));
    Ok(())
}

/// LLVM leaves a loop with a barrier or a shuffle rolled, since threads with different trip counts
/// would meet at different instructions. dx allows that, so those calls are hidden from the unroller.
pub fn unroll(unit: &mut Unit<'_>) -> Result<()> {
    hide::collectives(&unit.module);
    unit.verify("unroll")?;
    unit.machine.run_passes(&mut unit.module, "function(loop-unroll<O3;runtime;no-peeling>,loop-unroll<O3;no-runtime;no-partial;no-peeling>)")?;
    hide::reveal(&unit.module, |name| name.starts_with("llvm.nvvm."));
    Ok(())
}
pub fn xv(name: &str) -> bool { std::env::var("XV").is_ok_and(|x| x.split(',').any(|x| x == name)) } // TEMP
