//! Integers as expressions over a launch's arguments and indices. Equal expressions are one node.
//!
//! A node is a signed number, whatever the type of the register that holds it. A predicate is 0 or
//! 1.

use std::collections::HashMap;
use std::num::NonZero;

use crate::ir::Special;

/// Counts from 1, so that one for each register in each block takes little room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(NonZero<u32>);

impl Value {
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i64),
    /// These bits of the argument block.
    Argument {
        offset: usize,
        bits: u32,
    },
    Index(Special),
    /// Something that is not followed. Its number tells it from the others.
    Unknown(usize),
    Apply(Operation, Value, Value),
    /// One of the first two, as the third decides.
    Either(Value, Value, Value),
}

/// The number is the width in bits, for those whose result depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add(u32),
    Subtract(u32),
    Multiply(u32),
    And,
    Or,
    /// These five take their operands as unsigned.
    ShiftRight(u32),
    Divide(u32),
    Remainder(u32),
    Min,
    Max,
    Less {
        signed: bool,
    },
    Equal,
}

/// Past this a value is hardly an index, and is not worth following.
const MOST_DEPTH: usize = 24;

#[derive(Default)]
pub struct Expressions {
    /// Each with its depth.
    nodes: Vec<(Node, usize)>,
    known: HashMap<Node, Value>,
}

impl Expressions {
    pub fn node(&self, value: Value) -> Node {
        self.nodes[value.index()].0
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        if let Node::Constant(constant) = self.node(value) { Some(constant) } else { None }
    }

    pub fn add(&mut self, node: Node) -> Value {
        let depth = match node {
            Node::Apply(_, a, b) | Node::Either(a, b, _) => {
                1 + self.nodes[a.index()].1.max(self.nodes[b.index()].1)
            }
            _ => 0,
        };
        if depth > MOST_DEPTH {
            return self.unknown();
        }
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push((node, depth));
            let count = u32::try_from(self.nodes.len()).ok().and_then(NonZero::new);
            Value(count.expect("the size of a function that is walked has a limit"))
        })
    }

    pub fn unknown(&mut self) -> Value {
        self.add(Node::Unknown(self.nodes.len()))
    }

    pub fn constant(&mut self, constant: i64) -> Value {
        self.add(Node::Constant(constant))
    }

    pub fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        use Operation::*;
        match (operation, self.as_constant(a), self.as_constant(b)) {
            (_, Some(x), Some(y)) if let Some(result) = super::range::exactly(operation, x, y) => {
                self.constant(result)
            }
            (Add(_) | Multiply(_) | And | Or | Equal, Some(_), None) => self.apply(operation, b, a),
            (Multiply(_) | And, _, Some(0)) => b,
            (Or, _, Some(0)) => a,
            (Less { .. }, ..) if a == b => self.constant(0),
            (Equal, ..) if a == b => self.constant(1),
            _ => self.add(Node::Apply(operation, a, b)),
        }
    }

    /// [`apply`](Self::apply) to operands that are known to fit the operation's width.
    pub fn arithmetic(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        use Operation::*;
        match (operation, self.as_constant(a), self.as_constant(b)) {
            (Add(_) | Subtract(_), _, Some(0)) | (Multiply(_), _, Some(1)) => a,
            (Add(_), Some(0), _) | (Multiply(_), Some(1), _) => b,
            _ => self.apply(operation, a, b),
        }
    }

    pub fn not(&mut self, predicate: Value) -> Value {
        let zero = self.constant(0);
        self.apply(Operation::Equal, predicate, zero)
    }

    pub fn both(&mut self, a: Value, b: Value) -> Value {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(1), _) => b,
            (_, Some(1)) => a,
            _ => self.apply(Operation::And, a, b),
        }
    }

    /// The low 32 bits, with their sign.
    pub fn cut(&mut self, value: Value) -> Value {
        let zero = self.constant(0);
        self.apply(Operation::Add(32), value, zero)
    }

    /// The low 32 bits, without a sign.
    pub fn unsigned(&mut self, value: Value) -> Value {
        let mask = self.constant(u32::MAX.into());
        match self.node(value) {
            Node::Index(_) => value,
            _ => self.apply(Operation::And, value, mask),
        }
    }
}
