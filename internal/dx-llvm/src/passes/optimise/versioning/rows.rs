//! Makes the check of a gathered row cheap: `table[ids[k] as usize * width + column]`.
//!
//! The row comes from memory, so the check must stay, and the index needs 64 bits until it has
//! passed. But where `column < width`, the index is in range exactly if the row is below the number
//! of rows that have that column. That is one 32-bit comparison, and the index then fits in 32
//! bits.

use super::plan::Check;
use super::ranges::{Context, Interval, Ranges, Requirement, Requirements};
use super::terms::{Node, Operator};
use crate::analysis::conditions;
use crate::llvm::{Builder, Instruction, Module, Opcode, Predicate, Value};

/// A check of `row * width + column < len`, where `width` and `len` are invariant.
pub struct RowCheck<'m> {
    pub check: Check<'m>,
    index: Value<'m>,
    /// An `i32`, read as unsigned.
    row: Value<'m>,
    width: Value<'m>,
    pub column: Value<'m>,
    len: Value<'m>,
    /// The addresses that use the index only once the check has passed.
    addresses: Vec<Instruction<'m>>,
}

impl<'m> Ranges<'_, 'm> {
    /// Requires what [`RowCheck::simplify`] relies on, if the check has that form.
    pub fn row_check(
        &mut self,
        check: Check<'m>,
        needs: &mut Requirements,
    ) -> Option<RowCheck<'m>> {
        let found = self.match_row_check(check)?;
        let mut unsigned = |value, context: &Context<'m>| {
            let interval = self.interval(value, context, needs)?;
            self.non_negative(interval, needs)
        };
        let everywhere = Context::from([]);
        unsigned(found.len, &everywhere)?;
        let width = unsigned(found.width, &everywhere)?;
        let column = self.interval(found.column, &self.context(check.block), needs)?;
        let column = self.non_negative(column, needs)?;
        if !self.is_meant_as_column(&found, column) {
            return None;
        }
        self.require(Requirement::Below(column.high, width.low), needs)?;
        Some(found)
    }

    fn match_row_check(&self, check: Check<'m>) -> Option<RowCheck<'m>> {
        // Any other check runs less often, or is left to the guard of an inner loop.
        let own = &self.loops[self.loops.around(check.block)?];
        if !own.is_innermost(self.graph) {
            return None;
        }
        let (index, len) = match check.passes.comparison()? {
            (index, Predicate::BELOW, len) => (index, len),
            (len, Predicate::ABOVE, index) => (index, len),
            _ => return None,
        };
        let sum = index.as_instruction().filter(|it| it.is_sum() && index.bits() == Some(64))?;
        let either_way = |it: Instruction<'m>| {
            [(it.operand(0), it.operand(1)), (it.operand(1), it.operand(0))].into_iter()
        };
        let (row, width, column) = either_way(sum).find_map(|(product, column)| {
            either_way(product.defined_by(Opcode::Mul)?).find_map(|(row, width)| {
                let row = row.defined_by(Opcode::ZExt)?.operand(0);
                let is_gather = row.bits() == Some(32) && !own.is_invariant(row);
                (is_gather && self.nest.is_invariant(width)).then_some((row, width, column))
            })
        })?;

        let (_, [yes, no]) = check.block.branch()?;
        let passed = if check.passes.holds { yes } else { no };
        if !self.nest.is_invariant(len) || self.graph.predecessors(passed).len() != 1 {
            return None;
        }
        let users = index.users().into_iter();
        let addresses = users.filter_map(|user| user.defined_by(Opcode::GetElementPtr));
        let follows_check = |address: &Instruction<'m>| {
            self.nest.contains(address.block()) && self.graph.dominates(passed, address.block())
        };
        let addresses = addresses.filter(follows_check).collect();
        Some(RowCheck { check, index, row, width, column, len, addresses })
    }

    /// Whether the program itself keeps the column below the width. With any other offset, such as
    /// that of a plane, the guard would fail when no check does.
    fn is_meant_as_column(&self, found: &RowCheck<'m>, column: Interval) -> bool {
        let has =
            |is_wanted: &dyn Fn(Node<'m>) -> bool| self.terms.contains(&[column.high], is_wanted);
        let is_offset = |node| match node {
            Node::Apply(Operator::Add, _, addend) => {
                self.terms.as_constant(addend).is_none_or(|addend| addend > 0)
            }
            node => matches!(node, Node::Apply(Operator::Multiply, ..)),
        };
        let known = conditions::in_block(self.graph, self.graph.blocks[0], found.check.block);
        known
            .iter()
            .any(|condition| condition.about(found.column) == Some((Predicate::BELOW, found.width)))
            || found.column.defined_by(Opcode::URem).is_some_and(|it| it.operand(1) == found.width)
            || has(&|node| node == Node::Leaf(found.width)) && !has(&is_offset)
    }
}

impl<'m> RowCheck<'m> {
    /// Rewrites the check and its addresses in the fast copy. `ahead` inserts into its preheader.
    pub fn simplify(&self, module: &'m Module<'_>, ahead: &Builder<'m>) {
        let int = self.row.ty();
        // The guard says nothing of these two if the check cannot run, so the division must be safe
        // for any values.
        let [len, width] =
            [self.len, self.width].map(|it| ahead.cast(Opcode::Trunc, ahead.freeze(it), int));
        let divisor = ahead.integer_intrinsic(module, "llvm.umax", width, int.constant(1));
        let whole_rows = ahead.binary(Opcode::UDiv, len, divisor);
        let rest = ahead.binary(Opcode::Sub, len, ahead.binary(Opcode::Mul, whole_rows, width));

        let branch = self.check.block.terminator();
        let builder = Builder::before(branch);
        let column = builder.cast(Opcode::Trunc, self.column, int);
        let last_row =
            builder.cast(Opcode::ZExt, builder.compare(Predicate::BELOW, column, rest), int);
        let rows = builder.binary(Opcode::Add, whole_rows, last_row);
        let predicate =
            if self.check.passes.holds { Predicate::BELOW } else { Predicate::BELOW.negated() };
        branch.set_operand(0, builder.compare(predicate, self.row, rows));

        for &address in &self.addresses {
            let builder = Builder::before(address);
            let start = builder.binary(Opcode::Mul, self.row, width);
            let narrow = builder.binary(Opcode::Add, start, column);
            let index = builder.cast(Opcode::SExt, narrow, self.index.ty());
            for (position, operand) in address.operands().into_iter().enumerate() {
                if operand == self.index {
                    address.set_operand(position, index);
                }
            }
        }
    }
}
