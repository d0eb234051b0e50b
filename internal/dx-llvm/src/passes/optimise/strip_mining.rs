//! Strip mining: a loop runs for a counted number of iterations, and a new loop around it starts it
//! again if there are more.

use crate::analysis::{Graph, Loop};
use crate::llvm::{Block, Builder, Instruction, Opcode, Order, Predicate, Value};

/// The most back edges that [`RotatedLoop::add_counter`] can count.
pub const MAX_BACK_EDGES: u64 = i32::MAX as u64;

/// A loop whose latch has an exit to which nothing else leads. It stays valid while other loops
/// change, although the exit of one may be the preheader of the next.
#[derive(Clone, Copy)]
pub struct RotatedLoop<'m> {
    pub preheader: Block<'m>,
    pub header: Block<'m>,
    pub latch: Block<'m>,
}

/// The blocks that [`RotatedLoop::add_outer_loop`] adds. The loop's preheader is the outer header.
pub struct OuterLoop<'m> {
    pub preheader: Block<'m>,
    /// It has no terminator yet.
    pub latch: Block<'m>,
    pub exit: Block<'m>,
}

impl<'m> RotatedLoop<'m> {
    pub fn of(graph: &Graph<'m>, own: &Loop<'m>) -> Option<Self> {
        let (preheader, latch) = own.preheader.zip(own.latch())?;
        let (_, targets) = latch.branch()?;
        let exit = targets.into_iter().find(|&target| !own.contains(target))?;
        (graph.predecessors(exit) == [latch]).then_some(Self {
            preheader,
            header: own.header,
            latch,
        })
    }

    /// The outcome of the latch's condition on which the loop goes on.
    pub fn goes_on_if(self) -> bool {
        self.latch.successors()[0] == self.header
    }

    /// Makes the latch go back so many times, and returns the signed 32-bit phi that counts them.
    pub fn add_counter(self, back_edges: Value<'m>) -> Instruction<'m> {
        let (branch, int) = (self.latch.terminator(), back_edges.ty());
        let (counter, behind) =
            (Builder::before(self.header.first()).phi(int), Builder::before(branch));
        let next = behind.binary(Opcode::Add, counter.value(), int.signed_constant(-1));
        counter.add_incoming(back_edges, self.preheader);
        counter.add_incoming(next, self.latch);
        let goes_on = Predicate::Greater(Order { is_signed: true, is_strict: true });
        let predicate = if self.goes_on_if() { goes_on } else { goes_on.negated() };
        branch.set_operand(0, behind.compare(predicate, next, int.signed_constant(-1)));
        counter
    }

    /// Leads from the loop's exit to an outer latch if `has_more`. From there the loop would go on
    /// where it stopped, with `later_back_edges` in its `counter`.
    pub fn add_outer_loop(
        self,
        counter: Instruction<'m>,
        later_back_edges: u64,
        has_more: Value<'m>,
    ) -> OuterLoop<'m> {
        let preheader = self.preheader.split_before(self.preheader.terminator());
        Builder::at_end(preheader).jump(self.preheader);
        // The exit's phis move to `strip_end`.
        let exit = self.latch.successors()[usize::from(self.goes_on_if())];
        let after_phis = exit.instructions().find(|it| it.opcode() != Opcode::Phi);
        let strip_end = exit.split_before(after_phis.expect("a block has a terminator"));
        let latch = exit.insert_before();
        Builder::at_end(strip_end).branch(has_more, latch, exit);

        for phi in self.header.phis() {
            let [first, next] = [self.preheader, self.latch].map(|it| phi.incoming_from(it));
            let later = if phi == counter { phi.ty().constant(later_back_edges) } else { next };
            let outer = Builder::before(self.preheader.first()).phi(phi.ty());
            outer.add_incoming(first, preheader);
            outer.add_incoming(later, latch);
            phi.set_incoming(self.preheader, outer.value());
        }
        OuterLoop { preheader, latch, exit }
    }
}
