//! The test ahead of a loop that chooses between its two copies.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::ranges::{Requirement, Requirements};
use super::terms::{Node, Operator, Term, Terms};
use crate::analysis::conditions::Condition;
use crate::analysis::effects::derives_from;
use crate::llvm::{Builder, Module, Opcode, Order, Predicate, Type, Value};

/// Requirements, by the invariant conditions without which the code that has them cannot run.
///
/// A check under `if has_bias` then does not fail the guard of a launch that has no bias.
pub type Clauses = BTreeMap<BTreeSet<usize>, Requirements>;

pub struct Guard<'m> {
    pub terms: Terms<'m>,
    pub invariants: Vec<Condition<'m>>,
    pub clauses: Clauses,
}

impl<'m> Guard<'m> {
    /// Builds the guard as two conditions: what depends on the launch alone, which the host can often
    /// decide, and what depends on memory. `peer` is any type of the module.
    pub fn emit(
        &self,
        module: &'m Module<'_>,
        builder: &Builder<'m>,
        peer: Type<'m>,
    ) -> [Value<'m>; 2] {
        let long = peer.sibling_integer(64);
        let mut emitter = Emitter { guard: self, module, builder, long, built: HashMap::new() };
        let mut parts = [Vec::new(), Vec::new()];
        let unconditional = self.clauses.get(&BTreeSet::new()).cloned().unwrap_or_default();
        for (preconditions, requirements) in &self.clauses {
            let mut own_parts = [Vec::new(), Vec::new()];
            for &requirement in requirements {
                let others = requirements.iter().filter(|&&other| other != requirement);
                let wider = unconditional.iter().filter(|_| !preconditions.is_empty());
                // Of two that imply each other, the first stays.
                let is_stronger = |&other: &Requirement| {
                    self.implies(other, requirement)
                        && (other < requirement || !self.implies(requirement, other))
                };
                if !others.into_iter().any(is_stronger)
                    && !wider.into_iter().any(|&it| self.implies(it, requirement))
                {
                    own_parts[usize::from(self.reads_memory(requirement))]
                        .push(emitter.requirement(requirement));
                }
            }
            for (part, tests) in
                parts.iter_mut().zip(own_parts).filter(|(_, tests)| !tests.is_empty())
            {
                let mut test = emitter.all(&tests);
                for &number in preconditions {
                    let is_skipped = emitter.condition(self.invariants[number].negated());
                    test = builder.binary(Opcode::Or, is_skipped, test);
                }
                part.push(test);
            }
        }
        parts.map(|tests| emitter.all(&tests))
    }

    /// Whether one requirement is the other with a tighter constant.
    fn implies(&self, stronger: Requirement, weaker: Requirement) -> bool {
        let terms = &self.terms;
        let is_at_most = |a, b| {
            terms.plain(a) == terms.plain(b)
                || terms.as_constant(a).zip(terms.as_constant(b)).is_some_and(|(a, b)| a <= b)
        };
        match (stronger, weaker) {
            (Requirement::AtMost(a, b), Requirement::AtMost(c, d))
            | (Requirement::Below(a, b), Requirement::AtMost(c, d) | Requirement::Below(c, d)) => {
                is_at_most(c, a) && is_at_most(b, d)
            }
            _ => stronger == weaker,
        }
    }

    fn reads_memory(&self, requirement: Requirement) -> bool {
        match requirement {
            Requirement::AtMost(a, b) | Requirement::Below(a, b) => {
                let (mut pending, mut seen) = (vec![a, b], BTreeSet::new());
                while let Some(term) = pending.pop() {
                    match self.terms.node(term) {
                        _ if !seen.insert(term) => {}
                        Node::Leaf(value) if comes_from_memory(value) => return true,
                        Node::Apply(_, a, b) => pending.extend([a, b]),
                        Node::Required(inner, _) => pending.push(inner),
                        Node::Constant(_) | Node::Leaf(_) => {}
                    }
                }
                false
            }
            Requirement::Invariant(number) => comes_from_memory(self.invariants[number].value),
        }
    }
}

fn comes_from_memory(value: Value<'_>) -> bool {
    derives_from(value, |instruction| instruction.opcode() == Opcode::Load)
}

struct Emitter<'a, 'm> {
    guard: &'a Guard<'m>,
    module: &'m Module<'m>,
    builder: &'a Builder<'m>,
    long: Type<'m>,
    built: HashMap<Term, Value<'m>>,
}

impl<'m> Emitter<'_, 'm> {
    /// A balanced tree, since the host's analysis follows an expression only to some depth.
    fn all(&self, tests: &[Value<'m>]) -> Value<'m> {
        match tests {
            [] => self.long.sibling_integer(1).constant(1),
            [test] => *test,
            _ => {
                let (left, right) = tests.split_at(tests.len() / 2);
                self.builder.binary(Opcode::And, self.all(left), self.all(right))
            }
        }
    }

    fn requirement(&mut self, requirement: Requirement) -> Value<'m> {
        let (a, is_strict, b) = match requirement {
            Requirement::AtMost(a, b) => (a, false, b),
            Requirement::Below(a, b) => (a, true, b),
            Requirement::Invariant(number) => return self.condition(self.guard.invariants[number]),
        };
        let less = Predicate::Less(Order { is_signed: true, is_strict });
        self.builder.compare(less, self.term(a), self.term(b))
    }

    /// What LLVM has hoisted out of a branch may be poison, so every input of the guard is frozen.
    fn condition(&self, Condition { value, holds }: Condition<'m>) -> Value<'m> {
        let value = self.builder.freeze(value);
        if holds { value } else { self.builder.binary(Opcode::Xor, value, value.ty().constant(1)) }
    }

    fn term(&mut self, term: Term) -> Value<'m> {
        if let Some(&value) = self.built.get(&term) {
            return value;
        }
        let value = match self.guard.terms.node(term) {
            Node::Constant(number) => self.long.signed_constant(number),
            Node::Leaf(value) => self.leaf(value),
            Node::Required(inner, _) => self.term(inner),
            Node::Apply(operator, a, b) => {
                let (a, b) = (self.term(a), self.term(b));
                self.apply(operator, a, b)
            }
        };
        self.built.insert(term, value);
        value
    }

    fn leaf(&self, value: Value<'m>) -> Value<'m> {
        self.builder.cast(Opcode::SExt, self.builder.freeze(value), self.long)
    }

    fn apply(&self, operator: Operator, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        let builder = self.builder;
        match operator {
            Operator::Add => builder.binary(Opcode::Add, a, b),
            Operator::Subtract => builder.binary(Opcode::Sub, a, b),
            Operator::Multiply => builder.binary(Opcode::Mul, a, b),
            Operator::ShiftRight => builder.binary(Opcode::AShr, a, b),
            Operator::Min => builder.integer_intrinsic(self.module, "llvm.smin", a, b),
            Operator::Max => builder.integer_intrinsic(self.module, "llvm.smax", a, b),
            Operator::Divide => {
                let int = self.long.sibling_integer(32);
                let [a, b] = [a, b].map(|value| builder.cast(Opcode::Trunc, value, int));
                let divisor =
                    builder.integer_intrinsic(self.module, "llvm.umax", b, int.constant(1));
                builder.cast(Opcode::ZExt, builder.binary(Opcode::UDiv, a, divisor), self.long)
            }
        }
    }
}
