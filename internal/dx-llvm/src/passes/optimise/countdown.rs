//! Gives an unrolled loop a signed 32-bit counter that runs down past zero.
//!
//! LLVM's unroller counts up until it meets the trip count, in the width of that count. When ptxas
//! unrolls such a loop further, it puts one more copy of the body ahead of it in case the count has
//! wrapped, and every thread issues that copy's instructions.

use super::strip_mining::{MAX_BACK_EDGES, RotatedLoop};
use crate::analysis::counters::{Counter, Step};
use crate::analysis::{Graph, Loop};
use crate::llvm::{Builder, Instruction, Opcode, Predicate, Value};

/// A loop whose latch only counts: from 0 to `count - count % step`. The step is a power of two.
pub struct UnrolledLoop<'m> {
    blocks: RotatedLoop<'m>,
    count: Value<'m>,
    step: u64,
}

impl<'m> UnrolledLoop<'m> {
    pub fn of(graph: &Graph<'m>, own: &Loop<'m>) -> Option<Self> {
        let blocks = RotatedLoop::of(graph, own)?;
        let leaves_if = if blocks.goes_on_if() { Predicate::NotEqual } else { Predicate::Equal };
        let (test, _) = blocks.latch.branch()?;
        let test = test.as_instruction().filter(|it| it.predicate() == Some(leaves_if))?;
        let counter =
            Counter::all(own).into_iter().find(|it| it.next.value() == test.operand(0))?;
        let Step::Add(step) = counter.step else { return None };
        let step = step.as_number().filter(|&step| step > 1 && step.is_power_of_two())?;
        let count = rounded_down(test.operand(1), step).filter(|&count| own.is_invariant(count))?;
        let only_counts = counter.start.as_number() == Some(0) && counter.phi.users().len() == 1;
        // dx-ptx overlaps the loads of a loop with checks only if it has one back edge.
        let suits = match count.bits()? {
            32 => true,
            64 => own.exits().count() == 1,
            _ => false,
        };
        (only_counts && suits).then_some(Self { blocks, count, step })
    }

    pub fn count_down(&self) {
        let (ahead, ty) = (Builder::before(self.blocks.preheader.terminator()), self.count.ty());
        // A count of zero stands for one that has wrapped, which this gets right too.
        let rest = ahead.binary(Opcode::Sub, self.count, ty.constant(self.step));
        let back_edges = ahead.binary(Opcode::LShr, rest, ty.constant(self.step.ilog2().into()));
        let int = ty.sibling_integer(32);
        if ty == int {
            self.blocks.add_counter(back_edges);
            return;
        }
        let first_strip = ahead.cast(Opcode::Trunc, back_edges, int);
        let first_strip = ahead.binary(Opcode::And, first_strip, int.constant(MAX_BACK_EDGES));
        let counter = self.blocks.add_counter(first_strip);
        self.add_full_strips(counter, back_edges);
    }

    /// Runs the loop again for each full strip of a count that does not fit. The outer back edge is
    /// marked as a fallback, so most launches remove it.
    fn add_full_strips(&self, counter: Instruction<'m>, back_edges: Value<'m>) {
        let (header, long) = (self.blocks.preheader, back_edges.ty());
        let ahead = Builder::before(header.terminator());
        let bits = long.constant(MAX_BACK_EDGES.count_ones().into());
        let strips = ahead.binary(Opcode::LShr, back_edges, bits);
        let is_long = ahead.compare(Predicate::ABOVE, back_edges, long.constant(MAX_BACK_EDGES));
        let outer = self.blocks.add_outer_loop(counter, MAX_BACK_EDGES, is_long);

        // With this in the outer header, LLVM does not merge the two loops.
        let left = Builder::before(header.first()).phi(long);
        let top = Builder::before(header.terminator());
        left.add_incoming(strips, outer.preheader);
        left.add_incoming(
            top.binary(Opcode::Add, left.value(), long.signed_constant(-1)),
            outer.latch,
        );
        let builder = Builder::at_end(outer.latch);
        builder.marker(dx_ptx::FALLBACK_MARKER, long);
        let has_strip = builder.compare(Predicate::NotEqual, left.value(), long.zero());
        builder.branch(has_strip, header, outer.exit);
    }
}

/// `n`, if the value is `n - n % step`. That is how LLVM leaves iterations to the remainder.
fn rounded_down(value: Value<'_>, step: u64) -> Option<Value<'_>> {
    let difference = value.defined_by(Opcode::Sub)?;
    let (number, rest) = (difference.operand(0), difference.operand(1).defined_by(Opcode::And)?);
    (rest.operand(0) == number && rest.operand(1).as_number() == Some(step - 1)).then_some(number)
}
