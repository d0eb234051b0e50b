//! Gives counters to a loop over `slice.chunks(size)`.
//!
//! Each iteration takes `min(remaining, size)` elements. That is `size` in all but the last, after
//! which neither the position nor the number that remain matters.

use crate::analysis::address::Address;
use crate::analysis::conditions::{self, Condition};
use crate::analysis::counters::{Counter, Step};
use crate::analysis::{Graph, Loop};
use crate::llvm::{Builder, Module, Opcode, Predicate, Value};

pub fn count_chunks<'m>(module: &'m Module<'_>, graph: &Graph<'m>, own: &Loop<'m>) {
    let Some((preheader, latch)) = own.preheader.zip(own.latch()) else { return };
    let Some(goes_on) = own.goes_on() else { return };
    let counters = Counter::all(own);
    let found = counters.iter().find_map(|it| Some((it, chunk_of(graph, own, it, goes_on)?)));
    let Some((remaining, (taken, size))) = found else { return };

    let (behind, long) = (Builder::before(latch.terminator()), size.ty());
    remaining.phi.set_incoming(latch, behind.binary(Opcode::Sub, remaining.phi.value(), size));
    for position in counters.iter().filter(|it| matches!(it.step, Step::Advance)) {
        let step = Address::of(module, position.next.value(), |link| link == position.next);
        if let ([index], 0) = (&step.indices[..], step.offset)
            && index.value == taken
        {
            position
                .phi
                .set_incoming(latch, behind.offset(position.phi.value(), size, index.stride));
        }
    }

    // Loop versioning finds the length of the last chunk from the number of iterations.
    let (ahead, one) = (Builder::before(preheader.terminator()), long.constant(1));
    let before_last = ahead.integer_intrinsic(module, "llvm.usub.sat", remaining.start, one);
    let left = Builder::before(own.header.first()).phi(long);
    left.add_incoming(ahead.binary(Opcode::UDiv, before_last, size), preheader);
    left.add_incoming(behind.binary(Opcode::Add, left.value(), long.signed_constant(-1)), latch);
    let predicate = if goes_on.holds { Predicate::NotEqual } else { Predicate::Equal };
    latch.terminator().set_operand(0, behind.compare(predicate, left.value(), long.zero()));
}

/// The length of this chunk and that of a whole one, if the loop goes on until the counter of the
/// remaining elements is zero.
fn chunk_of<'m>(
    graph: &Graph<'m>,
    own: &Loop<'m>,
    remaining: &Counter<'m>,
    goes_on: Condition<'m>,
) -> Option<(Value<'m>, Value<'m>)> {
    let Step::Subtract(taken) = remaining.step else { return None };
    let minimum =
        taken.as_instruction().filter(|it| it.intrinsic_stem().as_deref() == Some("umin"))?;
    let size = match [minimum.operand(0), minimum.operand(1)] {
        [phi, size] | [size, phi] if phi == remaining.phi.value() => size,
        _ => return None,
    };
    let is_not_zero = Some((Predicate::NotEqual, size.ty().zero()));
    let mut known = conditions::with_checks(graph, own.preheader?);
    let has_size = size.as_number().is_some_and(|size| size > 0)
        || known.any(|condition| condition.about(size) == is_not_zero);
    let is_it = size.bits() == Some(64)
        && own.is_invariant(size)
        && has_size
        && goes_on.about(remaining.next.value()) == is_not_zero;
    is_it.then_some((taken, size))
}
