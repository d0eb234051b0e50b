//! Makes a loop over `slice.iter().step_by(n)` as simple as one over an index.

use crate::analysis::Loop;
use crate::analysis::address::{Address, Index};
use crate::analysis::conditions::Condition;
use crate::analysis::counters::Counter;
use crate::llvm::{Builder, Module, Opcode, Predicate, Value};

/// A loop that goes on while `end - (pointer + offset) > margin`, a difference that does not wrap.
struct PointerInduction<'m> {
    /// The pointer in the first iteration.
    start: Value<'m>,
    /// The bytes by which each iteration advances it.
    stride: i64,
    offset: i64,
    end: Value<'m>,
    margin: Value<'m>,
}

/// Gives the loop a counter.
///
/// The iterator goes on while the bytes that remain, `end - position`, exceed its step. LLVM finds
/// no trip count from that, so each copy of an unrolled body would keep a 64-bit test of its own.
pub fn count_steps<'m>(module: &'m Module<'_>, own: &Loop<'m>) {
    let Some((preheader, latch)) = own.preheader.zip(own.latch()) else { return };
    let Some(goes_on) = own.goes_on() else { return };
    let Some(induction) = PointerInduction::of(module, own, goes_on) else { return };

    let (ahead, long) = (Builder::before(preheader.terminator()), induction.end.ty());
    let saturating_sub = |a, b| ahead.integer_intrinsic(module, "llvm.usub.sat", a, b);
    let start = ahead.pointer_to_int(induction.start, long);
    let first = ahead.binary(Opcode::Add, start, long.signed_constant(induction.offset));
    let excess = saturating_sub(saturating_sub(induction.end, first), induction.margin);
    // Adding `stride - 1` to round up could wrap, so the last step is counted separately.
    let one = long.constant(1);
    let stride = long.signed_constant(induction.stride);
    let earlier_steps = ahead.binary(Opcode::UDiv, saturating_sub(excess, one), stride);
    let last_step = ahead.integer_intrinsic(module, "llvm.umin", excess, one);
    let back_edges = ahead.binary(Opcode::Add, earlier_steps, last_step);

    let (left, branch) = (Builder::before(own.header.first()).phi(long), latch.terminator());
    let behind = Builder::before(branch);
    left.add_incoming(back_edges, preheader);
    left.add_incoming(behind.binary(Opcode::Add, left.value(), long.signed_constant(-1)), latch);
    let predicate = if goes_on.holds { Predicate::NotEqual } else { Predicate::Equal };
    branch.set_operand(0, behind.compare(predicate, left.value(), long.zero()));
}

/// Gives the loop a pointer to its element, with the same step in every iteration.
///
/// The iterator points just past the last element, and skips none from there the first time and
/// `n - 1` afterwards. So the element's address is the sum of two phis, and is not linear.
pub fn advance_to_element<'m>(module: &'m Module<'_>, own: &Loop<'m>) {
    let Some((preheader, latch)) = own.preheader.zip(own.latch()) else { return };
    for element in Vec::from_iter(own.instructions()) {
        let address = Address::of(module, element.value(), |link| link == element);
        let (&[Index { value: skip, stride }], 0) = (&address.indices[..], address.offset) else {
            continue;
        };
        let Some(((start, past), (first_skip, later_skip))) =
            own.first_and_next(address.base).zip(own.first_and_next(skip))
        else {
            continue;
        };
        let past = Address::of(module, past, |link| link != element);
        let is_past_element = past.base == element.value()
            && past.indices.is_empty()
            && u64::try_from(past.offset) == Ok(stride);
        if !is_past_element || !own.is_invariant(later_skip) {
            continue;
        }
        let ahead = Builder::before(preheader.terminator());
        let step = ahead.binary(Opcode::Add, later_skip, later_skip.ty().constant(1));
        let pointer = Builder::before(own.header.first()).phi(element.ty());
        pointer.add_incoming(ahead.offset(start, first_skip, stride), preheader);
        let next = Builder::before(latch.terminator()).offset(pointer.value(), step, stride);
        pointer.add_incoming(next, latch);
        module.replace(element, pointer.value());
    }
}

impl<'m> PointerInduction<'m> {
    fn of(module: &Module<'_>, own: &Loop<'m>, goes_on: Condition<'m>) -> Option<Self> {
        let (remaining, Predicate::ABOVE, margin) = goes_on.comparison()? else { return None };
        let difference = remaining.defined_by(Opcode::Sub).filter(|it| it.is_exact(false))?;
        let (end, position) = (difference.operand(0), difference.operand(1));
        let within_loop = |pointer| Address::of(module, pointer, |link| own.contains(link.block()));
        let position = within_loop(position.defined_by(Opcode::PtrToInt)?.operand(0));
        let counter = Counter::of(position.base.as_instruction()?, own)?;
        let next = within_loop(counter.next.value());
        let is_steady = next.base == position.base && next.indices.is_empty() && next.offset > 0;
        let is_induction = is_steady && position.indices.is_empty() && end.bits() == Some(64);
        (is_induction && own.is_invariant(end) && own.is_invariant(margin)).then_some(Self {
            start: counter.start,
            stride: next.offset,
            offset: position.offset,
            end,
            margin,
        })
    }
}
