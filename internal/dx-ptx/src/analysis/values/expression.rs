//! Expressions over a launch's arguments and indices, with hash-consing: an expression that is
//! built twice is one [`Value`].
//!
//! The users of the analysis rely on two equal `Value`s having the same bits. So every value has a
//! width, an operation takes its width from its operands, and only [`Node::Extend`] and
//! [`Node::Truncate`] change a width. Nodes are made by the methods of [`Expressions`] alone, which
//! assert that the widths agree.

use std::collections::HashMap;
use std::num::NonZero;

use super::{Operation, Operator, Range, Signedness, Width};
use crate::ir::Special;

/// The number of a node. It counts from 1, so that an `Option<Value>` for each register in each
/// block takes little room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(NonZero<u32>);

impl Value {
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i64),
    /// The bytes of the parameter buffer that start at this offset.
    Argument(usize),
    /// A special register, such as `%tid.x`.
    Index(Special),
    /// A value that the analysis does not follow. The number tells it from every other.
    Unknown(usize),
    Apply(Operation, Value, Value),
    /// A wider copy of a value.
    Extend(Signedness, Value),
    /// The low bits of a wider value.
    Truncate(Value),
    /// The opposite of a predicate.
    Not(Value),
    /// `yes` if the predicate `condition` holds, and otherwise `no`.
    Select {
        condition: Value,
        yes: Value,
        no: Value,
    },
}

/// A deeper expression is unlikely to be an index, and becomes an unknown value.
const MAX_DEPTH: usize = 40;
/// The limit on [`Entry::height`], which bounds the stack of whatever walks an expression. It is
/// generous, so that an ordinary chain of selects reaches [`MAX_DEPTH`] first.
const MAX_HEIGHT: usize = 256;

struct Entry {
    node: Node,
    width: Width,
    /// The longest path to a leaf, without negations and the conditions of selects.
    depth: usize,
    /// The longest path to a leaf through any operands.
    height: usize,
}

#[derive(Default)]
pub struct Expressions {
    entries: Vec<Entry>,
    known: HashMap<(Node, Width), Value>,
}

impl Expressions {
    pub fn node(&self, value: Value) -> Node {
        self.entries[value.index()].node
    }

    pub fn width(&self, value: Value) -> Width {
        self.entries[value.index()].width
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        if let Node::Constant(constant) = self.node(value) { Some(constant) } else { None }
    }

    fn intern(&mut self, node: Node, width: Width) -> Value {
        let depth_of = |value: Value| self.entries[value.index()].depth;
        let depth = match node {
            Node::Apply(_, a, b) | Node::Select { yes: a, no: b, .. } => {
                1 + depth_of(a).max(depth_of(b))
            }
            Node::Extend(_, a) | Node::Truncate(a) => 1 + depth_of(a),
            // Two of these in a row cancel, so they at most double the true depth.
            Node::Not(a) => depth_of(a),
            Node::Constant(_) | Node::Argument(_) | Node::Index(_) | Node::Unknown(_) => 0,
        };
        let height_of = |value: Value| self.entries[value.index()].height;
        let height = match node {
            Node::Select { condition, yes, no } => {
                1 + height_of(condition).max(height_of(yes)).max(height_of(no))
            }
            Node::Apply(_, a, b) => 1 + height_of(a).max(height_of(b)),
            Node::Extend(_, a) | Node::Truncate(a) | Node::Not(a) => 1 + height_of(a),
            Node::Constant(_) | Node::Argument(_) | Node::Index(_) | Node::Unknown(_) => 0,
        };
        if depth > MAX_DEPTH || height > MAX_HEIGHT {
            return self.unknown(width);
        }
        *self.known.entry((node, width)).or_insert_with(|| {
            self.entries.push(Entry { node, width, depth, height });
            let count = u32::try_from(self.entries.len()).ok().and_then(NonZero::new);
            Value(count.expect("the size of a function that is analysed has a limit"))
        })
    }

    /// A new value that equals no other.
    pub fn unknown(&mut self, width: Width) -> Value {
        self.intern(Node::Unknown(self.entries.len()), width)
    }

    /// The low bits of `number`.
    pub fn constant(&mut self, number: i64, width: Width) -> Value {
        self.intern(Node::Constant(width.wrap(number)), width)
    }

    pub fn argument(&mut self, offset: usize, width: Width) -> Value {
        self.intern(Node::Argument(offset), width)
    }

    pub fn index(&mut self, special: Special) -> Value {
        self.intern(Node::Index(special), Width::W32)
    }

    pub fn apply(&mut self, operator: Operator, a: Value, b: Value) -> Value {
        use Operator::*;
        let width = self.width(a);
        let operation = Operation { operator, width };
        assert_eq!(self.width(b), operation.second_operand_width(), "{operation:?}");
        match (operator, self.as_constant(a), self.as_constant(b)) {
            (_, Some(x), Some(y))
                if let Some(result) = Range::of(x).apply(operation, Range::of(y)).as_point() =>
            {
                self.constant(result, operation.result_width())
            }
            // The constant operand of a commutative operator goes last.
            (Add | Multiply | And | Or | Equal, Some(_), None) => self.apply(operator, b, a),
            (Add | Subtract | Or, _, Some(0)) | (Multiply, _, Some(1)) => a,
            (And, _, Some(ones)) if ones == width.wrap(-1) => a,
            (Multiply | And, _, Some(0)) => b,
            // LLVM writes a product by a power of two in either way.
            (ShiftLeft, _, Some(amount)) if (0..width.bits().into()).contains(&amount) => {
                let factor = self.constant(1 << amount, width);
                self.apply(Multiply, a, factor)
            }
            // LLVM expands a saturating difference to `max(x, b) - b`, whose plain range is too
            // wide.
            (Subtract, ..)
                if let Node::Apply(Operation { operator: Max(Signedness::Unsigned), .. }, x, y) =
                    self.node(a)
                    && (x == b || y == b) =>
            {
                self.apply(SaturatingSubtract, if y == b { x } else { y }, b)
            }
            // LLVM computes a remainder from the quotient if it needs both.
            (Subtract, ..) if let Some((signedness, divisor)) = self.rounds_down(b, a) => {
                self.apply(Remainder(signedness), a, divisor)
            }
            (Less(_), ..) if a == b => self.constant(0, Width::Predicate),
            (Equal, ..) if a == b => self.constant(1, Width::Predicate),
            _ => self.intern(Node::Apply(operation, a, b), operation.result_width()),
        }
    }

    /// The kind of division and the divisor, if `value` is `dividend / divisor * divisor`.
    fn rounds_down(&self, value: Value, dividend: Value) -> Option<(Signedness, Value)> {
        let Node::Apply(Operation { operator: Operator::Multiply, .. }, a, b) = self.node(value)
        else {
            return None;
        };
        [(a, b), (b, a)].into_iter().find_map(|(quotient, factor)| match self.node(quotient) {
            Node::Apply(Operation { operator: Operator::Divide(signedness), .. }, x, y)
                if (x, y) == (dividend, factor) =>
            {
                Some((signedness, factor))
            }
            _ => None,
        })
    }

    pub fn not(&mut self, predicate: Value) -> Value {
        assert_eq!(self.width(predicate), Width::Predicate);
        match self.node(predicate) {
            Node::Constant(holds) => self.constant(1 - holds, Width::Predicate),
            Node::Not(opposite) => opposite,
            _ => self.intern(Node::Not(predicate), Width::Predicate),
        }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let width = self.width(yes);
        assert_eq!((self.width(condition), self.width(no)), (Width::Predicate, width));
        if yes == no { yes } else { self.intern(Node::Select { condition, yes, no }, width) }
    }

    /// Truncates or extends an integer to `width`, as Rust's `as` does from a type of that
    /// `signedness`.
    pub fn convert(&mut self, value: Value, signedness: Signedness, width: Width) -> Value {
        let from = self.width(value);
        if from == width {
            return value;
        }
        assert!(from != Width::Predicate && width != Width::Predicate, "{from:?} to {width:?}");
        match (self.node(value), from < width) {
            (Node::Constant(number), _) => {
                let (number, _) = Range::of(number).ends(from, signedness);
                self.constant(number as i64, width)
            }
            // No index is negative, so both of its extensions are one value.
            (Node::Index(_), true) => self.intern(Node::Extend(Signedness::Signed, value), width),
            (_, true) => self.intern(Node::Extend(signedness, value), width),
            (Node::Extend(extension, narrow), false) => self.convert(narrow, extension, width),
            (_, false) => self.intern(Node::Truncate(value), width),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length that a chain of selects reaches before a value is unknown. Each select tests the
    /// one before it, and `arm` chooses its first arm from that one and an argument.
    fn longest_chain(arm: fn(Value, Value) -> Value) -> Option<usize> {
        let mut all = Expressions::default();
        let [mut last, a, b] = [0, 4, 8].map(|offset| all.argument(offset, Width::W32));
        (0..1000).position(|_| {
            let condition = all.apply(Operator::Equal, last, a);
            last = all.select(condition, arm(last, a), b);
            [condition, last].iter().any(|&value| matches!(all.node(value), Node::Unknown(_)))
        })
    }

    #[test]
    fn a_chain_through_conditions_has_a_limit_of_its_own() {
        assert_eq!(longest_chain(|last, _| last), Some(MAX_DEPTH));
        assert_eq!(longest_chain(|_, argument| argument), Some(MAX_HEIGHT / 2));
    }
}
