//! Induction variables, and the exit tests that limit them.

use super::conditions::{self, Condition};
use super::{Graph, Loop};
use crate::llvm::{Instruction, Opcode, Predicate, Value};

/// A phi of a loop's header that each iteration changes in the same way.
#[derive(Clone, Copy)]
pub struct Counter<'m> {
    pub phi: Instruction<'m>,
    pub start: Value<'m>,
    /// Its value in the next iteration.
    pub next: Instruction<'m>,
    pub step: Step<'m>,
}

/// An operand need not be invariant.
#[derive(Clone, Copy)]
pub enum Step<'m> {
    Add(Value<'m>),
    Subtract(Value<'m>),
    /// A left shift by so many bits.
    Double(u32),
    /// An unsigned shift to the right, or an unsigned division.
    Shrink,
    /// A pointer that `next` moves.
    Advance,
}

/// A comparison with an invariant that holds whenever the loop goes on.
#[derive(Clone, Copy)]
pub struct Limit<'m> {
    pub condition: Condition<'m>,
    /// Whether the left operand is the counter's `next`, and not its `phi`.
    pub tests_next: bool,
    pub predicate: Predicate,
    pub bound: Value<'m>,
}

impl<'m> Counter<'m> {
    pub fn of(phi: Instruction<'m>, own: &Loop<'m>) -> Option<Self> {
        let (start, next) = own.first_and_next(phi.value())?;
        let next = next.as_instruction()?;
        let operand = match next.operands()[..] {
            [left, right] if left == phi.value() => right,
            [left, right] if right == phi.value() && next.is_sum() => left,
            _ => return None,
        };
        let step = match next.opcode() {
            _ if next.is_sum() => Step::Add(operand),
            Opcode::Sub => Step::Subtract(operand),
            Opcode::Shl => Step::Double(operand.as_number().filter(|&bits| bits < 31)? as u32),
            Opcode::LShr | Opcode::UDiv => Step::Shrink,
            Opcode::GetElementPtr => Step::Advance,
            _ => return None,
        };
        Some(Self { phi, start, next, step })
    }

    pub fn all(own: &Loop<'m>) -> Vec<Self> {
        own.header.phis().into_iter().filter_map(|phi| Self::of(phi, own)).collect()
    }

    /// Whether each iteration adds the same amount.
    pub fn is_linear(&self, own: &Loop<'m>) -> bool {
        matches!(self.step, Step::Add(by) | Step::Subtract(by) if own.is_invariant(by))
    }

    pub fn limits(&self, graph: &Graph<'m>, own: &Loop<'m>) -> Vec<Limit<'m>> {
        let Some(latch) = own.latch() else { return Vec::new() };
        let mut limits = Vec::new();
        for condition in conditions::on_edge(graph, own.header, latch, own.header) {
            for (subject, tests_next) in [(self.next, true), (self.phi, false)] {
                if let Some((predicate, bound)) = condition.about(subject.value())
                    && own.is_invariant(bound)
                {
                    limits.push(Limit { condition, tests_next, predicate, bound });
                }
            }
        }
        limits
    }
}
