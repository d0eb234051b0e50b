//! Gives a counter of its own to a value that rises or falls evenly, but is not computed that way.
//! Loop versioning finds the range of a counter, and of no such value.

use crate::analysis::Loop;
use crate::analysis::address::Address;
use crate::analysis::counters::{Counter, Step};
use crate::llvm::{Builder, Instruction, Module, Opcode, Value};

/// Makes a counter of each phi that holds another counter's previous value.
///
/// In `for k in i + 1..n`, LLVM computes `k + 1` as the previous `k` plus 2, with `i` as the first.
pub fn count_previous_values(own: &Loop<'_>) {
    let Some(latch) = own.latch() else { return };
    for phi in own.header.phis() {
        let Some((first, later)) = own.first_and_next(phi.value()) else { continue };
        let followed = later.as_instruction().and_then(|it| Counter::of(it, own));
        let Some(Counter { start, step: Step::Add(by), .. }) = followed else { continue };
        let starts_one_step_behind =
            start.defined_by(Opcode::Add).is_some_and(|sum| sum.operands() == [first, by]);
        if starts_one_step_behind && own.is_invariant(by) {
            let next = Builder::before(latch.terminator()).binary(Opcode::Add, phi.value(), by);
            phi.set_operand(phi.incoming_position(latch), next);
        }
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
fn as_element_count(count: Instruction<'_>) -> Option<(Value<'_>, i64)> {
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
