//! LLVM's optimiser, and dx's own optimisations of loops and addresses.

mod casts;
mod hide;
mod inclusive;
mod offsets;
mod pointers;
mod split;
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

pub fn narrow_casts(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        casts::narrow_compared_casts(&unit.module, &Graph::of(function));
    }
    Ok(())
}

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
            if own.children.is_empty()
                && !versioning::is_checked_copy(own)
                && !split::is_over_split(own)
            {
                pointers::reduce_strength(module, graph, own);
            }
        })?;
    }
    Ok(())
}

pub fn choose_unrolling(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let graph = Graph::of(canonical(unit, &name)?.1);
        let loops = Loops::of(&graph);
        for own in loops.ids().map(|id| &loops[id]).filter(|own| own.children.is_empty()) {
            let Some((latch, factor)) = own.latch().zip(unroll::partially(&graph, own)) else {
                continue;
            };
            // The innermost loop of a deep nest, such as a filter's, often has just a few iterations.
            let outer = successors(own.parent, |&id| loops[id].parent);
            let is_deep = outer.filter(|&id| !split::is_over_split(&loops[id])).count() >= 2;
            latch.terminator().set_unrolling(match factor {
                _ if unroll::is_strided(own) && !xv("nostride") => Unrolling::Only(factor),
                3.. if is_deep => Unrolling::WithRemainder(factor),
                _ => Unrolling::By(factor),
            });
        }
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
pub fn xv(name: &str) -> bool {
    std::env::var("XV").is_ok_and(|x| x.split(',').any(|x| x == name))
} // TEMP
