//! Makes one loop of `for item in items.filter(test)`.
//!
//! `Filter::next` is a loop of its own, so the two are a nest in which neither loop has a counter.
//! Here the inner back edge becomes a `continue` of the outer loop.

use super::super::split;
use crate::analysis::effects::Effect;
use crate::analysis::{Graph, Loop, LoopId, Loops};
use crate::llvm::{Block, Builder, Module, Opcode, Value};

/// Threads that each search for their next item run the body together, which is quicker if the body
/// is long and the data reject many. So only a body of at most this size is merged with such a
/// test.
const MAX_BODY_INSTRUCTIONS: usize = 32;

/// An outer loop that starts with an inner one, which ends both when it runs out of items.
pub struct Filter<'m> {
    preheader: Block<'m>,
    header: Block<'m>,
    latch: Block<'m>,
    inner_header: Block<'m>,
    inner_latch: Block<'m>,
}

impl<'m> Filter<'m> {
    pub fn of(graph: &Graph<'m>, loops: &Loops<'m>, id: LoopId) -> Option<Self> {
        let inner = &loops[id];
        let outer = &loops[inner.parent?];
        let starts_with_inner = inner.preheader == Some(outer.header)
            && outer.header.instructions().count() == outer.header.phis().len() + 1;
        let ends_outer = |(_, to)| !outer.contains(to) && graph.can_return(to);
        let is_filter =
            starts_with_inner && inner.children.is_empty() && inner.exits().any(ends_outer);
        // The merge changes which threads run the body together.
        let is_independent = outer.instructions().all(|it| Effect::of(it) <= Effect::Memory);
        if !is_filter
            || !is_independent
            || !is_worth_merging(inner, outer)
            || split::is_over_split(outer)
        {
            return None;
        }
        Some(Self {
            preheader: outer.preheader?,
            header: outer.header,
            latch: outer.latch().filter(|latch| latch.successors().len() == 1)?,
            inner_header: inner.header,
            inner_latch: inner.latch()?,
        })
    }

    pub fn merge(&self, module: &'m Module<'_>) {
        // Both back edges go through `join`, since LLVM would make a nest of a loop with two.
        let join = self.latch;
        let body_end = join.split_before(join.terminator());
        Builder::at_end(body_end).jump(join);
        self.inner_latch.redirect(self.inner_header, join);
        let joined = |after_body: Value<'m>, after_rejection: Value<'m>| {
            let phi = Builder::before(join.first()).phi(after_body.ty());
            phi.add_incoming(after_body, body_end);
            phi.add_incoming(after_rejection, self.inner_latch);
            phi.value()
        };
        let outer_phis = self.header.phis();

        let mut replacements = Vec::new();
        for phi in self.inner_header.phis() {
            let entry = phi.incoming_from(self.header);
            let (first, after_body) = match outer_phis.iter().find(|it| it.value() == entry) {
                Some(&outer) => (outer.incoming_from(self.preheader), outer.incoming_from(join)),
                None => (entry, entry),
            };
            let merged = Builder::before(self.header.first()).phi(phi.ty());
            merged.add_incoming(first, self.preheader);
            merged.add_incoming(joined(after_body, phi.incoming_from(self.inner_latch)), join);
            replacements.push((phi, merged.value()));
        }
        for phi in outer_phis {
            phi.set_incoming(join, joined(phi.incoming_from(join), phi.value()));
        }
        for (phi, merged) in replacements {
            module.replace(phi, merged);
        }
    }
}

fn is_worth_merging<'m>(inner: &Loop<'m>, outer: &Loop<'m>) -> bool {
    let tests_data = inner.instructions().any(|it| it.opcode() == Opcode::Load);
    let body = outer.instructions().filter(|it| !inner.contains(it.block()));
    !tests_data || body.count() <= MAX_BODY_INSTRUCTIONS
}
