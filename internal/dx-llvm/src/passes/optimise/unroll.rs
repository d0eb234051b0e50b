//! Chooses how far to unroll each loop, much as nvcc does.

use std::iter::successors;

use dx_ptx::loops::NotUnrolled;

use super::{split, versioning};
use crate::analysis::address::Address;
use crate::analysis::counters::{Counter, Step};
use crate::analysis::effects::{Effect, derives_from};
use crate::analysis::{Graph, Loop, Loops};
use crate::llvm::{Callee, Instruction, Module, Opcode, Predicate, TypeKind, Unrolling, Value};

/// The most iterations of a loop that is unrolled fully.
const MAX_TRIPS: usize = 64;
/// The most instructions that an innermost loop may have once it is unrolled.
const BUDGET: usize = 1000;
/// The budget of a loop with a barrier, whose strides then become constants.
const BARRIER_BUDGET: usize = 2000;
/// The budget of a loop over an array on the stack, which can then move to registers.
const ARRAY_BUDGET: usize = 4000;
/// A larger array cannot fit in registers.
const MAX_ARRAY_BYTES: u64 = 1024;

/// The factor for a loop of run-time length whose body has at most so many instructions, apart
/// from its cold paths. ptxas unrolls the smallest four times more.
const FACTORS: [(usize, u32); 2] = [(48, 4), (96, 2)];

/// More loads than this in flight take so many registers that fewer warps fit.
const MAX_LOADS: usize = 16;

/// The most instructions under the branches of a loop for which ptxas is likely to use predicates.
const MAX_PREDICATED: usize = 16;

/// The size of a cache sector.
const SECTOR_BYTES: i64 = 32;
/// How deep a value is searched for the thread's index.
const MAX_DEPTH: usize = 12;

/// Whether a loop has few enough iterations, in a number that is known now, to lose its back edge.
pub fn is_short<'m>(module: &Module<'_>, graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    let counted = Counter::all(own).iter().filter_map(|it| constant_trips(it, graph, own)).min();
    let Some(trips) = counted.or(runs_twice(own).then_some(2)) else { return false };
    let indexes_array = |it: Instruction<'m>| {
        let Some(position) = it.address_operand() else { return false };
        let address = Address::of(module, it.operand(position), |_| true);
        let slot = address.base.as_instruction().and_then(Instruction::stack_slot);
        slot.is_some_and(|(ty, _)| module.store_size(ty) <= MAX_ARRAY_BYTES)
            && address.indices.iter().any(|index| !own.is_invariant(index.value))
    };
    let budget = if own.instructions().any(indexes_array) {
        ARRAY_BUDGET
    } else if own.instructions().any(|it| Effect::of(it) == Effect::Collective) {
        BARRIER_BUDGET
    } else if own.children.is_empty() || trips <= 2 {
        BUDGET
    } else {
        return false;
    };
    trips * size(own.instructions()) <= budget
}

/// LLVM replaces the counter of a loop of two iterations with a flag that says which one it is.
fn runs_twice(own: &Loop<'_>) -> bool {
    let goes_on = own.latch().and_then(|latch| latch.branch()).map(|(condition, _)| condition);
    goes_on.and_then(|it| it.defined_by(Opcode::Phi)).is_some_and(|flag| {
        flag.block() == own.header && flag.operands().iter().all(|value| value.is_constant())
    })
}

/// Runs the counter until an exit test ends the loop. This only guides the choice, since LLVM
/// counts the iterations again.
fn constant_trips<'m>(counter: &Counter<'m>, graph: &Graph<'m>, own: &Loop<'m>) -> Option<usize> {
    let limit = counter.limits(graph, own).into_iter().find(|it| it.bound.is_constant())?;
    let (mut value, bound) = (counter.start.as_signed()?, limit.bound.as_signed()?);
    for trips in 1..=MAX_TRIPS {
        let next = match counter.step {
            Step::Add(by) => value.checked_add(by.as_signed()?)?,
            Step::Subtract(by) => value.checked_sub(by.as_signed()?)?,
            Step::Double(bits) => value << bits,
            Step::Shrink if counter.next.opcode() == Opcode::LShr => {
                value.checked_shr(counter.next.operand(1).as_number()? as u32)?
            }
            Step::Shrink | Step::Advance => return None,
        };
        let tested = if limit.tests_next { next } else { value };
        let goes_on = match limit.predicate {
            Predicate::Equal => tested == bound,
            Predicate::NotEqual => tested != bound,
            Predicate::Less(order) => tested < bound || (!order.is_strict && tested == bound),
            Predicate::Greater(order) => tested > bound || (!order.is_strict && tested == bound),
        };
        if !goes_on {
            return Some(trips);
        }
        value = next;
    }
    None
}

/// The factor for a loop that is not short.
pub fn partially<'m>(
    module: &Module<'_>,
    graph: &Graph<'m>,
    own: &Loop<'m>,
) -> Result<u32, NotUnrolled> {
    if split::is_over_split(own) {
        return Err(NotUnrolled::OverSplit);
    }
    if !own.is_innermost(graph) {
        return Err(NotUnrolled::HasInnerLoop);
    }
    let checks = versioning::checks(graph, own).count();
    if checks > 0 && (!can_read_ahead(graph, own) || walks_own_row(module, own)) {
        return Err(NotUnrolled::HasCheck);
    }
    if own.exits().count() > checks + 1 {
        return Err(NotUnrolled::HasSecondExit);
    }
    if !is_counted(graph, own) {
        return Err(NotUnrolled::Uncounted);
    }
    let hot = Vec::from_iter(own.hot_blocks().into_iter().flat_map(|it| it.instructions()));
    let loads = hot.iter().filter(|it| it.opcode() == Opcode::Load).count();
    let (hot_size, whole_size) = (size(hot), size(own.instructions()));
    let fits = |&&(most, factor): &&(usize, u32)| {
        hot_size <= most
            && factor as usize * whole_size <= BUDGET
            && (factor == 2 || factor as usize * loads <= MAX_LOADS)
    };
    FACTORS.iter().find(fits).map(|&(_, factor)| factor).ok_or(NotUnrolled::TooLarge)
}

/// Whether the number of iterations is likely to be known when the loop starts.
pub fn is_counted<'m>(graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    let mut counters = Counter::all(own);
    counters.retain(|it| it.is_linear(own) || matches!(it.step, Step::Advance));
    if counters.iter().any(|it| !it.limits(graph, own).is_empty()) {
        return true;
    }
    // `step_by` on a slice's iterator compares the step with what is left, which is no counter
    // itself.
    let Some((goes_on, _)) = own.latch().and_then(|latch| latch.branch()) else { return false };
    let is_uncounted = |it: Instruction<'m>| {
        use Opcode::*;
        let is_linear = matches!(it.opcode(), Add | Sub | LShr | GetElementPtr | PtrToInt | ICmp);
        own.contains(it.block()) && !is_linear && !counters.iter().any(|counter| counter.phi == it)
    };
    goes_on.defined_by(Opcode::ICmp).is_some() && !derives_from(goes_on, is_uncounted)
}

/// Whether dx-ptx could overlap the loads of several iterations in spite of their checks. Every
/// iteration must run a load whose address depends on no other.
fn can_read_ahead<'m>(graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    let always_runs = |block| own.latch().is_some_and(|latch| graph.dominates(block, latch));
    let is_load = |it: Instruction<'m>| it.opcode() == Opcode::Load && own.contains(it.block());
    let mut loads = own.instructions().filter(|&it| is_load(it) && always_runs(it.block()));
    if !loads.any(|load| !derives_from(load.operand(0), is_load)) {
        return false;
    }
    // Without its checks, a short branch that only reads becomes predicated loads.
    let conditional = Vec::from_iter(own.instructions().filter(|it| !always_runs(it.block())));
    let only_reads = conditional.iter().all(|&it| Effect::of(it) == Effect::None);
    if only_reads && size(conditional) <= MAX_PREDICATED {
        return true;
    }
    // Any other branch gains less, and a strided loop is seldom long enough to make up for that.
    !is_strided(own) && versioning::checks(graph, own).all(|check| always_runs(check.block))
}

/// Whether each thread walks a short stride between ends of its own, as along a row of a sparse
/// matrix. The threads' trip counts differ then, so dx-ptx unrolls the loop in a way that needs no
/// remainder.
fn walks_own_row<'m>(module: &Module<'_>, own: &Loop<'m>) -> bool {
    if !own.goes_on().is_some_and(|goes_on| differs_within_warp(goes_on.value, MAX_DEPTH)) {
        return false;
    }
    Counter::all(own).into_iter().filter(|it| matches!(it.step, Step::Advance)).any(|pointer| {
        let step = Address::of(module, pointer.next.value(), |link| link == pointer.next);
        let is_short = step.indices.is_empty() && (1..=SECTOR_BYTES).contains(&step.offset);
        is_short && differs_within_warp(pointer.start, MAX_DEPTH)
    })
}

/// Whether a value is likely to come from the thread's index, and not just from that of its warp.
fn differs_within_warp(value: Value<'_>, depth: usize) -> bool {
    let Some(it) = value.as_instruction().filter(|_| depth > 0) else { return false };
    match it.opcode() {
        Opcode::LShr if it.operand(1).as_number() >= Some(5) => false,
        Opcode::Call if it.intrinsic().is_some_and(|name| name.ends_with("sreg.tid.x")) => true,
        _ => it.operands().into_iter().any(|operand| differs_within_warp(operand, depth - 1)),
    }
}

/// How to unroll a loop by `factor`, going by how long it is likely to be.
pub fn hints<'m>(graph: &Graph<'m>, loops: &Loops<'m>, own: &Loop<'m>, factor: u32) -> Unrolling {
    // The inner loop of a nest, such as a filter's, often has just a few iterations.
    let mut outer = successors(own.parent, |&id| loops[id].parent);
    let is_nested = outer.any(|id| !split::is_over_split(&loops[id]));
    // Checks would keep the loads of the remaining iterations apart in any case.
    let with_remainder = is_nested && factor > 2 && versioning::checks(graph, own).next().is_none();
    Unrolling::By { factor, with_remainder, is_final: is_strided(own) }
}

/// Whether the trip count is a quotient that is rounded up, as that of `step_by` is. Such a loop
/// shares its range among many threads, so it is seldom long.
fn is_strided(own: &Loop<'_>) -> bool {
    let is_rounded_up = |it: Instruction<'_>| {
        let is_quotient = |value: Value<'_>| {
            value.defined_by(Opcode::UDiv).or(value.defined_by(Opcode::LShr)).is_some()
        };
        it.opcode() == Opcode::Add
            && is_quotient(it.operand(0))
            && it.operand(1).defined_by(Opcode::ZExt).is_some()
    };
    let goes_on = own.latch().and_then(|latch| latch.branch());
    goes_on.is_some_and(|(condition, _)| derives_from(condition, is_rounded_up))
}

/// Roughly, the number of machine instructions that these become.
fn size<'m>(instructions: impl IntoIterator<Item = Instruction<'m>>) -> usize {
    use Opcode::*;
    let cost = |instruction: Instruction<'_>| match instruction.opcode() {
        Phi | BitCast | Freeze | Trunc | SExt | ZExt => 0,
        FDiv | UDiv | SDiv | URem | SRem => 8,
        Call if instruction
            .callee()
            .is_some_and(|it| matches!(it, Callee::Function(f) if f.name().contains("sqrt"))) =>
        {
            8
        }
        // A constant of 64 bits is no immediate operand, so it takes two moves and two registers.
        _ if instruction.ty().kind() == TypeKind::Float(64)
            && instruction
                .operands()
                .iter()
                .any(|it| it.is_constant() && it.ty() == instruction.ty()) =>
        {
            3
        }
        _ => 1,
    };
    instructions.into_iter().map(cost).sum()
}
