//! Gives a counter of its own to a value that rises or falls evenly, but is not computed that way.
//! Loop versioning finds the range of a counter, and of no such value.

use crate::analysis::address::Address;
use crate::analysis::conditions::Condition;
use crate::analysis::counters::{Counter, Limit, Step};
use crate::analysis::linear::Linear;
use crate::analysis::{Graph, Loop};
use crate::llvm::{Builder, Instruction, Module, Opcode, Predicate, Value};

/// Makes a counter of each phi that keeps a fixed distance from another counter.
///
/// In `for k in i + 1..n`, LLVM computes `k + 1` as the previous `k` plus 2, with `i` as the first.
pub fn count_followers(own: &Loop<'_>) {
    let Some(latch) = own.latch() else { return };
    for phi in own.header.phis().into_iter().filter(|&phi| Counter::of(phi, own).is_none()) {
        let Some((first, later)) = own.first_and_next(phi.value()) else { continue };
        let Some(Offset { counter, step, distance }) = Offset::of(own, later) else { continue };
        let gap = distance.plus(1, counter.start).plus(-1, step).plus(-1, first);
        if gap.as_constant() != Some(0) {
            continue;
        }
        let next = Builder::before(latch.terminator()).binary(Opcode::Add, phi.value(), step);
        phi.set_incoming(latch, next);
    }
}

/// Makes a counter of the value that the exit test limits, as in `while k + 3 < n`.
pub fn count_tested_values<'m>(graph: &Graph<'m>, own: &Loop<'m>) {
    let Some((preheader, latch)) = own.preheader.zip(own.latch()) else { return };
    let Some(goes_on) = own.goes_on() else { return };
    let mut tests = Vec::new();
    goes_on.add_to(&mut tests);
    for (left, _, right) in tests.into_iter().filter_map(Condition::comparison) {
        let tested = match (own.is_invariant(left), own.is_invariant(right)) {
            (false, true) => left,
            (true, false) => right,
            _ => continue,
        };
        let Some(Offset { counter, step, distance }) = Offset::of(own, tested) else { continue };
        let is_ordered = |limit: &Limit<'m>| limit.predicate != Predicate::NotEqual;
        let is_counter = [counter.phi.value(), counter.next.value()].contains(&tested);
        if is_counter || counter.limits(graph, own).iter().any(is_ordered) {
            continue;
        }
        let Some(old) = tested.as_instruction() else { continue };
        let first = distance.plus(1, counter.start).plus(-1, step);
        let phi = Builder::before(own.header.first()).phi(tested.ty());
        let next = Builder::after(old).binary(Opcode::Add, phi.value(), step);
        tested.replace_uses_with(next);
        phi.add_incoming(first.build(&Builder::before(preheader.terminator())), preheader);
        phi.add_incoming(next, latch);
    }
}

/// A value that is an invariant `distance` ahead of a counter, to which each iteration adds `step`.
struct Offset<'m> {
    counter: Counter<'m>,
    step: Value<'m>,
    distance: Linear<'m>,
}

impl<'m> Offset<'m> {
    fn of(own: &Loop<'m>, value: Value<'m>) -> Option<Self> {
        let sum = Linear::of(value)?;
        let varying = Vec::from_iter(sum.terms().iter().filter(|it| !own.is_invariant(it.0)));
        let [&(phi, 1)] = varying[..] else { return None };
        let counter = Counter::of(phi.as_instruction()?, own)?;
        let Step::Add(step) = counter.step else { return None };
        own.is_invariant(step).then(|| Self { counter, step, distance: sum.without(phi) })
    }
}

/// Makes a counter of the number of elements that lie below a pointer that goes down.
///
/// That is how `slice.iter().enumerate().rev()` finds each index.
pub fn count_remaining_elements<'m>(module: &'m Module<'_>, own: &Loop<'m>) {
    let Some((preheader, latch)) = own.preheader.zip(own.latch()) else { return };
    for count in Vec::from_iter(own.instructions()) {
        let Some((bytes, size)) = as_element_count(count) else { continue };
        let Some(pointer) = FallingPointer::of(module, own, bytes) else { continue };
        if pointer.stride % size != 0 {
            continue;
        }
        let (ahead, long) = (Builder::before(preheader.terminator()), count.ty());
        let start = ahead.pointer_to_int(pointer.start, long);
        let first = ahead.binary(Opcode::Add, start, long.signed_constant(pointer.offset));
        let first_bytes = ahead.binary(Opcode::Sub, first, pointer.bottom);
        let first_count = ahead.binary(Opcode::UDiv, first_bytes, long.signed_constant(size));

        let counter = Builder::before(own.header.first()).phi(long);
        let step = long.signed_constant(pointer.stride / size);
        let next = Builder::before(latch.terminator()).binary(Opcode::Add, counter.value(), step);
        counter.add_incoming(first_count, preheader);
        counter.add_incoming(next, latch);
        module.replace(count, counter.value());
    }
}

/// The dividend and the divisor, if `count` divides by a constant.
pub fn as_element_count(count: Instruction<'_>) -> Option<(Value<'_>, i64)> {
    let size = match count.opcode() {
        Opcode::LShr => 1 << count.operand(1).as_number().filter(|&bits| bits < 31)?,
        Opcode::UDiv => count.operand(1).as_signed().filter(|&size| size > 0)?,
        _ => return None,
    };
    Some((count.operand(0), size))
}

/// The bytes from `bottom` up to a pointer that goes down within one allocation. That difference
/// does not wrap, and so neither did it in any earlier iteration.
struct FallingPointer<'m> {
    start: Value<'m>,
    /// What the first iteration adds to `start` before it takes the difference.
    offset: i64,
    /// The bytes that each iteration adds, which are negative.
    stride: i64,
    bottom: Value<'m>,
}

impl<'m> FallingPointer<'m> {
    fn of(module: &Module<'_>, own: &Loop<'m>, bytes: Value<'m>) -> Option<Self> {
        let difference = bytes.defined_by(Opcode::Sub).filter(|it| it.is_exact(false))?;
        let pointer = difference.operand(0).defined_by(Opcode::PtrToInt)?.operand(0);
        let is_pointer = |it: &Counter<'m>| [it.phi.value(), it.next.value()].contains(&pointer);
        let counter = Counter::all(own).into_iter().find(is_pointer)?;
        let step = Address::of(module, counter.next.value(), |link| link == counter.next);
        let descends = counter.next.is_inbounds() && step.indices.is_empty() && step.offset < 0;
        let bottom = difference.operand(1);
        (descends && own.is_invariant(bottom) && bottom.bits() == Some(64)).then_some(Self {
            start: counter.start,
            offset: if pointer == counter.next.value() { step.offset } else { 0 },
            stride: step.offset,
            bottom,
        })
    }
}
