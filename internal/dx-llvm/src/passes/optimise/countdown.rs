//! Gives an unrolled loop a signed 32-bit counter that runs down past zero.
//!
//! LLVM's unroller counts up until it meets the trip count, in the width of that count. When ptxas
//! unrolls such a loop further, it puts one more copy of the body ahead of it in case the count has
//! wrapped, and every thread issues that copy's instructions.

use crate::analysis::counters::{Counter, Step};
use crate::analysis::{Graph, Loop};
use crate::llvm::{Block, Builder, Instruction, Opcode, Order, Predicate, Value};

/// A signed counter that starts here runs for `2^LAP_BITS` iterations.
const LAP_BITS: u64 = 31;
const LAST_OF_LAP: u64 = (1 << LAP_BITS) - 1;

/// A loop whose latch only counts: from 0 to `count - count % step`. The step is a power of two.
pub struct UnrolledLoop<'m> {
    preheader: Block<'m>,
    header: Block<'m>,
    latch: Block<'m>,
    /// Where the latch leaves for. Nothing else leads there.
    exit: Block<'m>,
    count: Value<'m>,
    step: u64,
}

impl<'m> UnrolledLoop<'m> {
    pub fn of(graph: &Graph<'m>, own: &Loop<'m>) -> Option<Self> {
        let (preheader, latch) = own.preheader.zip(own.latch())?;
        let (test, [yes, no]) = latch.branch()?;
        let (exit, leaves_if) =
            if yes == own.header { (no, Predicate::NotEqual) } else { (yes, Predicate::Equal) };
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
        let is_wanted = only_counts && suits && graph.predecessors(exit) == [latch];
        is_wanted.then_some(Self { preheader, header: own.header, latch, exit, count, step })
    }

    pub fn count_down(&self) {
        let (ahead, ty) = (Builder::before(self.preheader.terminator()), self.count.ty());
        // A count of zero stands for one that has wrapped, which this gets right too.
        let rest = ahead.binary(Opcode::Sub, self.count, ty.constant(self.step));
        let back_edges = ahead.binary(Opcode::LShr, rest, ty.constant(self.step.ilog2().into()));
        let int = ty.sibling_integer(32);
        if ty == int {
            self.add_counter(back_edges);
            return;
        }
        let first_lap = ahead.cast(Opcode::Trunc, back_edges, int);
        let first_lap = ahead.binary(Opcode::And, first_lap, int.constant(LAST_OF_LAP));
        let counter = self.add_counter(first_lap);
        self.add_laps(counter, back_edges);
    }

    /// Makes the latch go back so many times, and returns the phi that counts them.
    fn add_counter(&self, back_edges: Value<'m>) -> Instruction<'m> {
        let (branch, int) = (self.latch.terminator(), back_edges.ty());
        let (counter, behind) =
            (Builder::before(self.header.first()).phi(int), Builder::before(branch));
        let next = behind.binary(Opcode::Add, counter.value(), int.signed_constant(-1));
        counter.add_incoming(back_edges, self.preheader);
        counter.add_incoming(next, self.latch);
        let goes_on = Predicate::Greater(Order { is_signed: true, is_strict: true });
        let leaves_first = self.latch.successors()[0] == self.exit;
        let predicate = if leaves_first { goes_on.negated() } else { goes_on };
        branch.set_operand(0, behind.compare(predicate, next, int.signed_constant(-1)));
        counter
    }

    /// Strip mining: puts a loop around this one, which runs it again for each full lap of a count
    /// that does not fit. Its back edge is marked as a fallback, so most launches remove it.
    fn add_laps(&self, counter: Instruction<'m>, back_edges: Value<'m>) {
        let long = back_edges.ty();
        let ahead = Builder::before(self.preheader.terminator());
        let laps = ahead.binary(Opcode::LShr, back_edges, long.constant(LAP_BITS));
        let is_long = ahead.compare(Predicate::ABOVE, back_edges, long.constant(LAST_OF_LAP));

        // The preheader becomes the outer loop's header, and the exit's phis move to `lap_end`.
        let entry = self.preheader.split_before(self.preheader.terminator());
        Builder::at_end(entry).jump(self.preheader);
        let after_phis = self.exit.instructions().find(|it| it.opcode() != Opcode::Phi);
        let lap_end = self.exit.split_before(after_phis.expect("a block has a terminator"));
        let again = self.exit.insert_before();
        Builder::at_end(lap_end).branch(is_long, again, self.exit);

        let outer_phi = |first: Value<'m>| {
            let phi = Builder::before(self.preheader.first()).phi(first.ty());
            phi.add_incoming(first, entry);
            phi
        };
        for phi in self.header.phis() {
            let [first, next] = [self.preheader, self.latch].map(|it| phi.incoming_position(it));
            let outer = outer_phi(phi.operand(first));
            let full_lap = counter.ty().constant(LAST_OF_LAP);
            outer.add_incoming(if phi == counter { full_lap } else { phi.operand(next) }, again);
            phi.set_operand(first, outer.value());
        }
        // With this in the outer header, LLVM does not merge the two loops.
        let (laps_left, top) = (outer_phi(laps), Builder::before(self.preheader.terminator()));
        let fewer = top.binary(Opcode::Add, laps_left.value(), long.signed_constant(-1));
        laps_left.add_incoming(fewer, again);
        let builder = Builder::at_end(again);
        builder.marker(dx_ptx::FALLBACK_MARKER, long);
        let has_lap = builder.compare(Predicate::NotEqual, laps_left.value(), long.zero());
        builder.branch(has_lap, self.preheader, self.exit);
    }
}

/// `n`, if the value is `n - n % step`. That is how LLVM leaves iterations to the remainder.
fn rounded_down(value: Value<'_>, step: u64) -> Option<Value<'_>> {
    let difference = value.defined_by(Opcode::Sub)?;
    let (number, rest) = (difference.operand(0), difference.operand(1).defined_by(Opcode::And)?);
    (rest.operand(0) == number && rest.operand(1).as_number() == Some(step - 1)).then_some(number)
}
