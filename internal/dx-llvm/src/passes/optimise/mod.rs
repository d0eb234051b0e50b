//! LLVM's optimiser, and dx's own optimisations of loops and addresses.

mod casts;
mod chunks;
mod cold;
mod copies;
mod countdown;
mod exits;
mod fills;
mod hidden_counters;
mod hide;
mod offsets;
mod orderings;
mod pairs;
mod pointers;
mod promote;
mod report;
mod selects;
mod slice_steps;
mod split;
mod strides;
mod strip_mining;
mod trip_counts;
mod unroll;
mod versioning;
mod zeros;

pub use cold::mark_cold_paths;
pub use copies::expand_copies;
pub use exits::merge_exits;
pub use hide::{hide_square_roots, reveal_square_roots};
pub use offsets::{split_constant_offsets, split_unrolled_offsets};
pub use orderings::branch_on_orderings;
pub use pairs::inline_pair_functions;
pub use promote::promote_small_integers;
pub use report::Report;
pub use zeros::clear_with_memsets;

use dx_ptx::loops::NotUnrolled;

use crate::Result;
use crate::analysis::{Graph, Loop, Loops};
use crate::llvm::{Function, Module, Opcode, TargetMachine, Unrolling, Value};
use crate::passes::Unit;
use crate::sources::Sources;
use countdown::UnrolledLoop;
use fills::Fill;
use report::SourceLine;
use trip_counts::UncountedLoop;

/// Unrolling an outer loop can make the inner ones short, and converting an inner branch can make
/// the outer one short. So each takes a round for each level.
const MAX_ROUNDS: usize = 4;

/// The part of O3 that works on one function.
const OPTIMISE_AGAIN: &str = "instcombine<no-verify-fixpoint>,function-simplification<O3>";

/// O3 optimises the loop of a `fold`, and so of a `sum`, before it inlines it. The closure's
/// captures are still loads then, and it would peel off the first iteration to hoist them. The
/// loads of that iteration would keep their checks, and overlap with no others.
pub fn keep_folds_whole(unit: &mut Unit<'_>) -> Result<()> {
    let folds = unit.module.functions().filter(|it| it.is_defined() && it.name().contains("fold"));
    for fold in folds {
        let loops = Loops::of(&Graph::of(fold));
        for latch in loops.ids().filter_map(|id| loops[id].latch()) {
            if !latch.terminator().has_metadata("llvm.loop") {
                latch.terminator().set_unrolling(Unrolling::WithoutPeeling);
            }
        }
    }
    Ok(())
}

/// LLVM's O3, as for no target in particular. For a GPU it would leave out jump threading, without
/// which the `Option` that an iterator returns stays in every loop.
pub fn run_o3(unit: &mut Unit<'_>) -> Result<()> {
    unit.verify("before optimise")?;
    unit.machine.run_passes(&mut unit.module, "function(nvvm-intr-range)")?;
    TargetMachine::run_generic_passes(&mut unit.module, "default<O3>")
}

/// Simplifies inclusive ranges and unrolls short loops, and has LLVM optimise the result.
pub fn unroll_short_loops(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        for _ in 0..MAX_ROUNDS {
            let mut has_changed = false;
            each_loop(unit, &name, |module, graph, own| {
                if exits::simplify_inclusive(module, graph, own) {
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
            TargetMachine::run_generic_passes_on(&mut unit.module, &name, OPTIMISE_AGAIN)?;
        }
    }
    Ok(())
}

/// The metadata on the latch of a loop that LLVM has been asked to unroll fully.
const TRIED: &str = "dx.unrolling_tried";

pub fn reveal_counters(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        each_loop(unit, &name, |module, graph, own| {
            chunks::count_chunks(module, graph, own);
            slice_steps::count_steps(module, own);
            slice_steps::advance_to_element(module, own);
            hidden_counters::count_followers(own);
            hidden_counters::count_tested_values(graph, own);
            hidden_counters::count_remaining_elements(module, own);
        })?;
    }
    Ok(())
}

pub fn fill_lazily(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let (module, function) = canonical(&mut unit.module, &name)?;
        let fills = Fill::all(module, function);
        if fills.is_empty() {
            continue;
        }
        fills.into_iter().for_each(|fill| fill.make_lazy(module));
        unit.module.erase_discarded();
        TargetMachine::run_generic_passes_on(&mut unit.module, &name, "mem2reg,instsimplify")?;
    }
    Ok(())
}

pub fn narrow_casts(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        casts::narrow_compared_casts(&unit.module, &Graph::of(function));
    }
    Ok(())
}

pub fn version_loops(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let (module, function) = canonical(&mut unit.module, &name)?;
        let (graph, sources) = (Graph::of(function), Sources::new(&unit.input.local_crates));
        let loops = Loops::of(&graph);
        let lines: Vec<_> = loops.ids().map(|id| SourceLine::of(&loops[id], &sources)).collect();
        let outcomes = versioning::run(module, &graph, &loops);
        for (line, outcome) in lines.into_iter().zip(outcomes) {
            if let Some(line) = line {
                unit.report.note_versioning(line, outcome);
            }
        }
    }
    Ok(())
}

pub fn version_checked_copies(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let (module, function) = canonical(&mut unit.module, &name)?;
        let graph = Graph::of(function);
        versioning::run_on_checked_copies(module, &graph, &Loops::of(&graph));
    }
    Ok(())
}

/// Drops each assumption about the position of a slice's iterator, such as that it is not null. It
/// has let LLVM remove the iterator's `Option`, and would now only keep dead arithmetic alive.
pub fn drop_iterator_assumptions(unit: &mut Unit<'_>) -> Result<()> {
    let Some(assume) = unit.module.function("llvm.assume") else { return Ok(()) };
    for call in assume.calls() {
        let comparison = call.operand(0).defined_by(Opcode::ICmp);
        // `length` is the number of elements that remain, which is a difference of addresses.
        let is_of_length = |length: Value<'_>| {
            let bytes = length.defined_by(Opcode::LShr).map_or(length, |shift| shift.operand(0));
            let difference = bytes.defined_by(Opcode::Sub);
            difference.is_some_and(|it| it.operand(1).defined_by(Opcode::PtrToInt).is_some())
        };
        let is_of_position = |operand: Value<'_>| operand.bits().is_none() || is_of_length(operand);
        if comparison.is_some_and(|it| it.operands().into_iter().any(is_of_position)) {
            unit.module.discard(call);
        }
    }
    Ok(())
}

pub fn convert_branches(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        for _ in 0..MAX_ROUNDS {
            let mut has_changed = false;
            each_loop(unit, &name, |_, graph, own| {
                if is_hot(graph, own) && unroll::is_counted(graph, own) {
                    has_changed |= selects::convert_branches(graph, own);
                }
            })?;
            if !has_changed {
                break;
            }
            TargetMachine::run_generic_passes_on(&mut unit.module, &name, "simplifycfg")?;
        }
    }
    Ok(())
}

/// Whether it is an innermost loop that is likely to run, and to repeat.
fn is_hot<'m>(graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    own.is_innermost(graph) && !versioning::is_checked_copy(own) && !split::is_over_split(own)
}

pub fn reduce_strength(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        each_loop(unit, &name, |module, graph, own| {
            if is_hot(graph, own) {
                pointers::reduce_strength(module, graph, own);
            }
        })?;
    }
    Ok(())
}

pub fn choose_unrolling(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let (module, function) = canonical(&mut unit.module, &name)?;
        let (graph, sources) = (Graph::of(function), Sources::new(&unit.input.local_crates));
        let (loops, kernels) = (Loops::of(&graph), report::kernels_reaching(function));
        let mut uncounted = Vec::new();
        for own in loops.ids().map(|id| &loops[id]).filter(|own| !versioning::is_checked_copy(own))
        {
            // Unrolling a panic's report or a lazy fill would only make the first launch slower.
            if let Some(latch) = own.latch()
                && (!graph.can_return(latch) || fills::is_fill(own))
            {
                latch.terminator().set_unrolling(Unrolling::Never);
                continue;
            }
            let factor = unroll::partially(module, &graph, own);
            let hints = match factor {
                Ok(factor) => Some(unroll::hints(&graph, &loops, own, factor)),
                Err(NotUnrolled::HasCheck) => Some(Unrolling::OnlyIfShort),
                Err(_) => None,
            };
            if let Some((latch, hints)) = own.latch().zip(hints) {
                latch.terminator().set_unrolling(hints);
            }
            if let Some(line) = SourceLine::of(own, &sources) {
                unit.report.note_unrolling(&kernels, line, factor);
            }
            if factor.is_ok() {
                uncounted.extend(UncountedLoop::of(module, &graph, own));
            }
        }
        uncounted.iter().for_each(|own| own.count(module));
    }
    Ok(())
}

pub fn count_down(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        let (_, function) = canonical(&mut unit.module, &name)?;
        let graph = Graph::of(function);
        let loops = Loops::of(&graph);
        let unrolled =
            Vec::from_iter(loops.ids().filter_map(|id| UnrolledLoop::of(&graph, &loops[id])));
        unrolled.iter().for_each(UnrolledLoop::count_down);
    }
    Ok(())
}

fn functions_with_loops(unit: &Unit<'_>) -> Vec<String> {
    let defined = unit.module.functions().filter(|function| function.is_defined());
    let looping =
        defined.filter(|&function| Loops::of(&Graph::of(function)).ids().next().is_some());
    looping.map(|function| function.name()).collect()
}

/// Gives each loop of a function a preheader, one latch, and exit phis for the values that outlive
/// it.
fn canonical<'m>(module: &'m mut Module<'_>, name: &str) -> Result<(&'m Module<'m>, Function<'m>)> {
    TargetMachine::run_generic_passes_on(module, name, "loop-simplify,lcssa")?;
    Ok((module, module.function(name).expect("no function pass removes one")))
}

/// Visits a function's loops from the outside in. The visitor must not change the control flow.
fn each_loop(
    unit: &mut Unit<'_>,
    name: &str,
    mut visit: impl for<'m> FnMut(&'m Module<'m>, &Graph<'m>, &Loop<'m>),
) -> Result<()> {
    let (module, function) = canonical(&mut unit.module, name)?;
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    loops.ids().for_each(|id| visit(module, &graph, &loops[id]));
    Ok(())
}

/// LLVM leaves a loop with a barrier or a shuffle rolled, since threads with different trip counts
/// would meet at different instructions. dx allows that, so those calls are hidden from the
/// unroller.
pub fn unroll(unit: &mut Unit<'_>) -> Result<()> {
    hide::collectives(&unit.module);
    unit.verify("before unroll")?;
    // The second run unrolls the loops for the remaining iterations, where that was asked for.
    let pipeline = "function(loop-unroll<O3;runtime;no-peeling>,\
                    loop-unroll<O3;no-runtime;no-partial;no-peeling>)";
    unit.machine.run_passes(&mut unit.module, pipeline)?;
    hide::reveal(&unit.module, |name| name.starts_with("llvm.nvvm."));
    Ok(())
}
