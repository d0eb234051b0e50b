//! Builds the code for a guard's terms, in 32 bits wherever their limits allow.
//!
//! The limits of a term may rest on what the guard requires of its operands. If an operand breaks
//! that, the term gets a wrong value, but the guard fails all the same.

use std::collections::HashMap;

use super::ranges::I32;
use super::terms::{Limits, Node, Operator, Term, Terms};
use crate::llvm::{Builder, Module, Opcode, Order, Predicate, Type, Value};

const U32: Limits = Limits { low: 0, high: u32::MAX as i64 };

/// The type in which a term is computed.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    I32,
    U32,
    I64,
}

impl Format {
    /// The cheapest that holds every number within all the limits. A signed minimum or maximum
    /// takes up to three instructions, since dx-ptx must avoid a bug of ptxas.
    fn holding(all: &[Limits]) -> Self {
        if all.iter().all(|&limits| U32.contains(limits)) {
            Self::U32
        } else if all.iter().all(|&limits| I32.contains(limits)) {
            Self::I32
        } else {
            Self::I64
        }
    }

    fn less(self, is_strict: bool) -> Predicate {
        Predicate::Less(Order { is_signed: self != Self::U32, is_strict })
    }
}

/// It reuses the values that it has built, so each builder's position must be dominated by those of
/// the builders before it.
pub struct Evaluator<'a, 'm> {
    terms: &'a Terms<'m>,
    module: &'m Module<'m>,
    int: Type<'m>,
    long: Type<'m>,
    low_words: HashMap<Term, Value<'m>>,
    wide: HashMap<Term, Value<'m>>,
    frozen: HashMap<Value<'m>, Value<'m>>,
}

impl<'a, 'm> Evaluator<'a, 'm> {
    /// `peer` is any type of the module.
    pub fn new(terms: &'a Terms<'m>, module: &'m Module<'m>, peer: Type<'m>) -> Self {
        Self {
            terms,
            module,
            int: peer.sibling_integer(32),
            long: peer.sibling_integer(64),
            low_words: HashMap::new(),
            wide: HashMap::new(),
            frozen: HashMap::new(),
        }
    }

    /// The conjunction as a balanced tree, since the host's analysis follows an expression only to
    /// some depth.
    pub fn all(&self, builder: &Builder<'m>, tests: &[Value<'m>]) -> Value<'m> {
        match tests {
            [] => self.int.sibling_integer(1).constant(1),
            [test] => *test,
            _ => {
                let (left, right) = tests.split_at(tests.len() / 2);
                builder.binary(Opcode::And, self.all(builder, left), self.all(builder, right))
            }
        }
    }

    pub fn is_less(
        &mut self,
        builder: &Builder<'m>,
        a: Term,
        is_strict: bool,
        b: Term,
    ) -> Value<'m> {
        let format = self.format(&[a, b]);
        let (a, b) = (self.value(builder, a, format), self.value(builder, b, format));
        builder.compare(format.less(is_strict), a, b)
    }

    pub fn is_within(&mut self, builder: &Builder<'m>, term: Term, wanted: Limits) -> Value<'m> {
        let own = self.terms.limits(term);
        let Limits { low, high } = own.intersection(wanted);
        if low > high {
            return self.int.sibling_integer(1).zero();
        }
        let format = Format::holding(&[own]);
        let value = self.value(builder, term, format);
        let constant = |number| value.ty().signed_constant(number);
        if low == own.low {
            return builder.compare(format.less(false), value, constant(high));
        }
        if high == own.high {
            return builder.compare(format.less(false), constant(low), value);
        }
        // One unsigned comparison tests both ends.
        let above_low = builder.binary(Opcode::Add, value, constant(low.wrapping_neg()));
        let at_most = Predicate::Less(Order { is_signed: false, is_strict: false });
        builder.compare(at_most, above_low, constant(high.wrapping_sub(low)))
    }

    fn format(&self, terms: &[Term]) -> Format {
        Format::holding(&Vec::from_iter(terms.iter().map(|&term| self.terms.limits(term))))
    }

    fn value(&mut self, builder: &Builder<'m>, term: Term, format: Format) -> Value<'m> {
        match format {
            Format::I32 | Format::U32 => self.low_word(builder, term),
            Format::I64 => self.wide(builder, term),
        }
    }

    /// The low 32 bits of a term.
    fn low_word(&mut self, builder: &Builder<'m>, term: Term) -> Value<'m> {
        if let Some(&value) = self.low_words.get(&term) {
            return value;
        }
        let value = match self.terms.node(term) {
            Node::Constant(number) => self.int.signed_constant(number),
            Node::Leaf(value) => builder.cast(Opcode::Trunc, self.leaf(builder, value), self.int),
            Node::Required(inner, _) => self.low_word(builder, inner),
            Node::Apply(operator, a, b) => {
                let format = match operator {
                    // The high words of the operands have no bearing on these.
                    Operator::Add | Operator::Subtract | Operator::Multiply => Format::I32,
                    Operator::Divide => Format::U32,
                    Operator::ShiftRight | Operator::Min | Operator::Max => self.format(&[a, b]),
                };
                let result = self.apply(builder, operator, [a, b], format);
                builder.cast(Opcode::Trunc, result, self.int)
            }
        };
        self.low_words.insert(term, value);
        value
    }

    /// All 64 bits of a term. The back end makes one instruction of a product of two extensions.
    pub fn wide(&mut self, builder: &Builder<'m>, term: Term) -> Value<'m> {
        if let Some(&value) = self.wide.get(&term) {
            return value;
        }
        let limits = self.terms.limits(term);
        let value = match self.terms.node(term) {
            _ if U32.contains(limits) => {
                builder.cast(Opcode::ZExt, self.low_word(builder, term), self.long)
            }
            _ if I32.contains(limits) => {
                builder.cast(Opcode::SExt, self.low_word(builder, term), self.long)
            }
            Node::Constant(number) => self.long.signed_constant(number),
            Node::Leaf(value) => self.leaf(builder, value),
            Node::Required(inner, _) => self.wide(builder, inner),
            Node::Apply(operator, a, b) => self.apply(builder, operator, [a, b], Format::I64),
        };
        self.wide.insert(term, value);
        value
    }

    /// What LLVM has hoisted out of a branch may be poison, so every input of the guard is frozen.
    fn leaf(&mut self, builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
        *self.frozen.entry(value).or_insert_with(|| builder.freeze(value))
    }

    fn apply(
        &mut self,
        builder: &Builder<'m>,
        operator: Operator,
        operands: [Term; 2],
        format: Format,
    ) -> Value<'m> {
        let [a, b] = operands.map(|operand| self.value(builder, operand, format));
        let call = |name, a, b| builder.integer_intrinsic(self.module, name, a, b);
        match (operator, format) {
            (Operator::Add, _) => builder.binary(Opcode::Add, a, b),
            (Operator::Subtract, _) => builder.binary(Opcode::Sub, a, b),
            (Operator::Multiply, _) => builder.binary(Opcode::Mul, a, b),
            (Operator::ShiftRight, Format::U32) => builder.binary(Opcode::LShr, a, b),
            (Operator::ShiftRight, _) => builder.binary(Opcode::AShr, a, b),
            (Operator::Min, Format::U32) => call("llvm.umin", a, b),
            (Operator::Min, _) => call("llvm.smin", a, b),
            (Operator::Max, Format::U32) => call("llvm.umax", a, b),
            (Operator::Max, _) => call("llvm.smax", a, b),
            (Operator::Divide, _) => {
                builder.binary(Opcode::UDiv, a, call("llvm.umax", b, b.ty().constant(1)))
            }
        }
    }
}
