//! Defers the checks of indices that a loop reads from memory, as in `x[columns[k]]`.
//!
//! Each such index is clamped to its slice as soon as it is loaded. The loop then runs just as the
//! original would if memory held the clamped value, with no exit to keep its loads from overlapping.
//! It remembers the largest index, and if that was out of range the checked copy runs from the start,
//! and panics in the right place. So the loop must write nothing, and must be sure to end.

use super::ranges::{Ranges, Requirement, Requirements};
use crate::analysis::Loop;
use crate::analysis::conditions::Condition;
use crate::analysis::effects::Effect;
use crate::llvm::{Block, Builder, Callee, Instruction, Module, Opcode, Order, Predicate, Value};

/// A check `index < len`, where `index` is loaded in every iteration and `len` is invariant.
#[derive(Clone, Copy)]
pub struct Gather<'m> {
    index: Instruction<'m>,
    len: Value<'m>,
}

impl<'m> Ranges<'_, 'm> {
    /// Whether the nest is one loop that can be run twice, and ends whatever it loads.
    pub fn is_repeatable(&mut self, needs: &mut Requirements) -> Option<()> {
        let mut exits = self.nest.exits().filter(|&(_, to)| self.graph.can_return(to));
        let ends_at_latch =
            exits.next().map(|(from, _)| from) == self.nest.latch() && exits.next().is_none();
        let is_pure = self.nest.instructions().all(|it| Effect::of(it) == Effect::None);
        if !self.nest.children.is_empty() || !ends_at_latch || !is_pure {
            return None;
        }
        self.back_edges(self.nest, needs).map(drop)
    }

    pub fn gather(
        &mut self,
        check: Block<'m>,
        passes: Condition<'m>,
        needs: &mut Requirements,
    ) -> Option<Gather<'m>> {
        const BELOW: Order = Order { is_signed: false, is_strict: true };
        let (index, len) = match passes.comparison()? {
            (index, Predicate::Less(BELOW), len) | (len, Predicate::Greater(BELOW), index) => {
                (index, len)
            }
            _ => return None,
        };
        let index =
            index.defined_by(Opcode::ZExt).map_or(index, |it| it.operand(0)).as_instruction()?;
        let is_every_iteration = self.graph.dominates(check, self.nest.latch()?);
        if !is_every_iteration
            || !self.nest.contains(index.block())
            || !self.nest.is_invariant(len)
            || !is_loaded(index)
        {
            return None;
        }
        let (zero, length) = (self.terms.constant(0), self.of(len, &self.context(check)).low?);
        self.require(Requirement::Below(zero, length), needs)?;
        Some(Gather { index, len })
    }
}

/// Whether it reads an integer that may have any value, from a slice or from a `DxCell`.
fn is_loaded(it: Instruction<'_>) -> bool {
    match it.callee() {
        Some(Callee::Assembly { text, .. }) => text.starts_with("mov.b"),
        _ => it.is_plain_load() && !it.has_metadata("range"),
    }
}

/// Clamps the indices in the fast copy of `own`, and sends it to `fallback` if one was too large.
pub fn defer_checks<'m>(
    module: &'m Module<'_>,
    own: &Loop<'m>,
    gathers: &[Gather<'m>],
    fallback: Block<'m>,
) {
    let (preheader, latch) =
        own.preheader.zip(own.latch()).expect("the loop is in simplified form");
    let exit =
        latch.successors().into_iter().find(|&to| to != own.header).expect("the latch exits");
    let (ahead, review) = (Builder::before(preheader.terminator()), exit.insert_before());
    let behind = Builder::at_end(review);
    let mut all_fit = gathers[0].len.ty().sibling_integer(1).constant(1);

    let mut indices: Vec<_> = Vec::new();
    for gather in gathers {
        if !indices.contains(&gather.index) {
            indices.push(gather.index);
        }
    }
    for index in indices {
        let lasts =
            gathers.iter().filter(|it| it.index == index).map(|it| last_index(module, &ahead, it));
        let last = lasts
            .reduce(|a, b| ahead.integer_intrinsic(module, "llvm.umin", a, b))
            .expect("there is one");

        let users = index.users();
        let builder = Builder::after(index);
        let clamped = builder.integer_intrinsic(module, "llvm.umin", index.value(), last);
        for user in users.into_iter().filter_map(Value::as_instruction) {
            for position in
                (0..user.operands().len()).filter(|&it| user.operand(it) == index.value())
            {
                user.set_operand(position, clamped);
            }
        }
        let so_far = Builder::before(own.header.first()).phi(index.ty());
        let largest = builder.integer_intrinsic(module, "llvm.umax", so_far.value(), index.value());
        so_far.add_incoming(index.ty().zero(), preheader);
        so_far.add_incoming(largest, latch);
        all_fit = behind.binary(
            Opcode::And,
            all_fit,
            behind.compare(Predicate::UNSIGNED_AT_MOST, largest, last),
        );
    }

    behind.branch(all_fit, exit, fallback);
    latch.reroute(module, exit, review);
}

/// The largest value of the index's own type that passes the check.
fn last_index<'m>(module: &'m Module<'_>, builder: &Builder<'m>, gather: &Gather<'m>) -> Value<'m> {
    let (wide, narrow) = (gather.len.ty(), gather.index.ty());
    let last = builder.binary(Opcode::Sub, gather.len, wide.constant(1));
    let largest = wide.constant(u64::MAX >> (64 - gather.index.bits().expect("it is an integer")));
    builder.cast(
        Opcode::Trunc,
        builder.integer_intrinsic(module, "llvm.umin", last, largest),
        narrow,
    )
}
