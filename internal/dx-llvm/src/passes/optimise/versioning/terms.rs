//! The arithmetic of a loop's guard: expressions over values that are known ahead of the loop.
//!
//! A term is a signed 64-bit number, and its operations wrap. Equal terms are one [`Term`]. Each
//! has limits that are known at compile time, which decide many comparisons with no code.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Opcode, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node<'m> {
    Constant(i64),
    /// An `i32` or an `i64`, read as signed.
    Leaf(Value<'m>),
    Apply(Operator, Term, Term),
    /// The same number, for use only where the guard also requires it to be within these limits.
    Required(Term, Limits),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Rounds down. The amount is from 0 to 31.
    ShiftRight,
    /// Divides the low 32 bits as unsigned numbers, and takes a divisor of zero for one.
    Divide,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    pub low: i64,
    pub high: i64,
}

impl Limits {
    pub const ANY: Self = Self { low: i64::MIN, high: i64::MAX };

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The limits of a result that lies among these numbers, unless it wraps.
    fn spanning(numbers: &[i128]) -> Self {
        let fit = |end: Option<&i128>| i64::try_from(*end?).ok();
        match (fit(numbers.iter().min()), fit(numbers.iter().max())) {
            (Some(low), Some(high)) => Self { low, high },
            _ => Self::ANY,
        }
    }

    fn apply(self, operator: Operator, other: Self) -> Self {
        let [a, b, c, d] = [self.low, self.high, other.low, other.high].map(i128::from);
        match operator {
            Operator::Add => Self::spanning(&[a + c, b + d]),
            Operator::Subtract => Self::spanning(&[a - d, b - c]),
            Operator::Multiply => Self::spanning(&[a * c, a * d, b * c, b * d]),
            Operator::ShiftRight => Self::spanning(&[a >> c, a >> d, b >> c, b >> d]),
            Operator::Divide if a >= 0 && c >= 0 && b.max(d) <= u32::MAX.into() => {
                Self::spanning(&[a / d.max(1), b / c.max(1)])
            }
            Operator::Divide => Self { low: 0, high: u32::MAX.into() },
            Operator::Min => Self::spanning(&[a.min(c), b.min(d)]),
            Operator::Max => Self::spanning(&[a.max(c), b.max(d)]),
        }
    }

    /// What the type and the definition of an integer of up to 64 bits show, read as signed.
    fn of_leaf(value: Value<'_>) -> Self {
        let spare = 64 - value.bits().expect("it is an integer");
        let of_type = Self { low: i64::MIN >> spare, high: i64::MAX >> spare };
        let Some(instruction) = value.as_instruction() else { return of_type };
        let constant = instruction.operands().get(1).and_then(|operand| operand.as_signed());
        let high = match (instruction.opcode(), constant) {
            (Opcode::SExt, _) => return Self::of_leaf(instruction.operand(0)),
            (Opcode::ZExt, _) => (1 << instruction.operand(0).bits().expect("it is one too")) - 1,
            (Opcode::And, Some(mask @ 0..)) => mask,
            (Opcode::Call, Some(limit @ 0..))
                if instruction.intrinsic_stem().as_deref() == Some("umin") =>
            {
                limit
            }
            (Opcode::LShr, Some(bits @ 1..32)) => of_type.high >> (bits - 1),
            _ => return of_type,
        };
        Self { low: 0, high }
    }
}

#[derive(Default)]
pub struct Terms<'m> {
    nodes: Vec<(Node<'m>, Limits)>,
    known: HashMap<Node<'m>, Term>,
}

impl<'m> Terms<'m> {
    pub fn node(&self, term: Term) -> Node<'m> {
        self.nodes[term.0].0
    }

    pub fn limits(&self, term: Term) -> Limits {
        self.nodes[term.0].1
    }

    pub fn as_constant(&self, term: Term) -> Option<i64> {
        if let Node::Constant(number) = self.node(term) { Some(number) } else { None }
    }

    /// The same number, without what the guard requires of it.
    pub fn plain(&self, term: Term) -> Term {
        if let Node::Required(inner, _) = self.node(term) { self.plain(inner) } else { term }
    }

    /// Whether a node of one of the terms `is_wanted`.
    pub fn contains(&self, terms: &[Term], is_wanted: impl Fn(Node<'m>) -> bool) -> bool {
        let (mut pending, mut seen) = (terms.to_vec(), HashSet::new());
        while let Some(term) = pending.pop() {
            match self.node(term) {
                _ if !seen.insert(term) => {}
                node if is_wanted(node) => return true,
                Node::Apply(_, a, b) => pending.extend([a, b]),
                Node::Required(inner, _) => pending.push(inner),
                Node::Constant(_) | Node::Leaf(_) => {}
            }
        }
        false
    }

    fn intern(&mut self, node: Node<'m>, limits: Limits) -> Term {
        let node = if limits.low == limits.high { Node::Constant(limits.low) } else { node };
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push((node, limits));
            Term(self.nodes.len() - 1)
        })
    }

    pub fn constant(&mut self, number: i64) -> Term {
        self.intern(Node::Constant(number), Limits { low: number, high: number })
    }

    pub fn leaf(&mut self, value: Value<'m>) -> Term {
        match value.as_signed() {
            Some(number) => self.constant(number),
            None => self.intern(Node::Leaf(value), Limits::of_leaf(value)),
        }
    }

    /// See [`Node::Required`]. The term's own limits must overlap `required`.
    pub fn required(&mut self, term: Term, required: Limits) -> Term {
        let own = self.limits(term);
        let limits = own.intersection(required);
        if limits == own { term } else { self.intern(Node::Required(term, limits), limits) }
    }

    pub fn plus(&mut self, term: Term, number: i64) -> Term {
        let number = self.constant(number);
        self.apply(Operator::Add, term, number)
    }

    pub fn apply(&mut self, operator: Operator, a: Term, b: Term) -> Term {
        use Operator::*;
        match (operator, self.as_constant(a), self.as_constant(b)) {
            (Add | Multiply, Some(_), None) => return self.apply(operator, b, a),
            (Subtract, _, Some(number)) => return self.plus(a, number.wrapping_neg()),
            (Add | ShiftRight, _, Some(0)) | (Multiply, _, Some(1)) => return a,
            (Add, _, Some(number))
                if let Node::Apply(Add, rest, inner) = self.node(a)
                    && let Some(inner) = self.as_constant(inner) =>
            {
                return self.plus(rest, inner.wrapping_add(number));
            }
            (Min | Max, ..) if self.is_at_most(a, b) => return if operator == Min { a } else { b },
            (Min | Max, ..) if self.is_at_most(b, a) => return if operator == Min { b } else { a },
            _ => {}
        }
        self.intern(Node::Apply(operator, a, b), self.limits(a).apply(operator, self.limits(b)))
    }

    /// Whether `a <= b` is known at compile time.
    pub fn is_at_most(&self, a: Term, b: Term) -> bool {
        let ((a_rest, a_offset), (b_rest, b_offset)) = (self.split(a), self.split(b));
        self.limits(a).high <= self.limits(b).low || (a_rest == b_rest && a_offset <= b_offset)
    }

    /// Whether `a > b` is known at compile time.
    pub fn is_above(&self, a: Term, b: Term) -> bool {
        let ((a_rest, a_offset), (b_rest, b_offset)) = (self.split(a), self.split(b));
        self.limits(a).low > self.limits(b).high || (a_rest == b_rest && a_offset > b_offset)
    }

    /// The term as another plus a constant, in a sum that does not wrap.
    pub fn split(&self, term: Term) -> (Term, i128) {
        match self.node(term) {
            Node::Required(inner, _) => self.split(inner),
            Node::Apply(Operator::Add, rest, number)
                if self.limits(term) != Limits::ANY
                    && let Some(number) = self.as_constant(number) =>
            {
                let (rest, inner) = self.split(rest);
                (rest, inner + i128::from(number))
            }
            _ => (term, 0),
        }
    }
}
