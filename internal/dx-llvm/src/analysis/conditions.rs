//! What the branches on the way to a block say about values.

use super::Graph;
use crate::llvm::{Block, Opcode, Predicate, Value};

/// The outcome of an `i1`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Condition<'m> {
    pub value: Value<'m>,
    pub holds: bool,
}

/// How a condition follows from two others.
pub enum Junction<'m> {
    Both([Condition<'m>; 2]),
    Either([Condition<'m>; 2]),
}

impl<'m> Condition<'m> {
    pub fn negated(self) -> Self {
        Self { holds: !self.holds, ..self }
    }

    /// Looks into an `and` or an `or`, which LLVM may also write as a `select`, and into a
    /// negation.
    pub fn junction(self) -> Option<Junction<'m>> {
        let instruction = self.value.as_instruction()?;
        let (is_and, parts) = match (instruction.opcode(), &instruction.operands()[..]) {
            (Opcode::And, &[a, b]) => (true, [a, b]),
            (Opcode::Or, &[a, b]) => (false, [a, b]),
            (Opcode::Select, &[value, yes, no])
                if (yes.as_number(), no.as_number()) == (Some(0), Some(1)) =>
            {
                return Some(Junction::Both([Self { value, holds: !self.holds }; 2]));
            }
            (Opcode::Select, &[a, b, no]) if no.as_number() == Some(0) => (true, [a, b]),
            (Opcode::Select, &[a, yes, b]) if yes.as_number() == Some(1) => (false, [a, b]),
            (Opcode::Xor, &[value, ones]) if ones.as_number() == Some(1) => {
                return Some(Junction::Both([Self { value, holds: !self.holds }; 2]));
            }
            _ => return None,
        };
        let parts = parts.map(|value| Self { value, ..self });
        Some(if is_and == self.holds { Junction::Both(parts) } else { Junction::Either(parts) })
    }

    /// The comparison that is true, if it is one.
    pub fn comparison(self) -> Option<(Value<'m>, Predicate, Value<'m>)> {
        let instruction = self.value.as_instruction()?;
        let predicate = instruction.predicate()?;
        let predicate = if self.holds { predicate } else { predicate.negated() };
        Some((instruction.operand(0), predicate, instruction.operand(1)))
    }

    /// If it compares `subject`, the predicate with `subject` on the left, and the other operand.
    pub fn about(self, subject: Value<'m>) -> Option<(Predicate, Value<'m>)> {
        match self.comparison()? {
            (left, predicate, right) if left == subject => Some((predicate, right)),
            (left, predicate, right) if right == subject => Some((predicate.swapped(), left)),
            _ => None,
        }
    }

    /// Adds it to `known`, along with the conditions that it implies.
    pub fn add_to(self, known: &mut Vec<Self>) {
        if known.contains(&self) || known.len() >= MAX_CONDITIONS {
            return;
        }
        known.push(self);
        if let Some(Junction::Both(parts)) = self.junction() {
            parts.into_iter().for_each(|part| part.add_to(known));
        }
    }
}

/// The nearest branches are the likeliest to matter, and a limit keeps the work linear.
const MAX_CONDITIONS: usize = 48;

/// The conditions that hold in `block`, from the branches after `top`, which dominates it.
///
/// Those of checks are left out, since a pass may be about to remove the checks.
pub fn in_block<'m>(graph: &Graph<'m>, top: Block<'m>, block: Block<'m>) -> Vec<Condition<'m>> {
    let mut known = Vec::new();
    for below in graph.dominators(block).take_while(|&below| below != top) {
        if let &[above] = graph.predecessors(below) {
            add_edge(graph, above, below, &mut known);
        }
    }
    known
}

/// The outcomes of all the branches on the way to `block`, including those of checks.
pub fn with_checks<'m>(graph: &Graph<'m>, block: Block<'m>) -> impl Iterator<Item = Condition<'m>> {
    graph.dominators(block).filter_map(|below| {
        let &[above] = graph.predecessors(below) else { return None };
        above.branch().map(|(value, [yes, _])| Condition { value, holds: below == yes })
    })
}

/// As [`in_block`], for the edge from one block to another.
pub fn on_edge<'m>(
    graph: &Graph<'m>,
    top: Block<'m>,
    from: Block<'m>,
    to: Block<'m>,
) -> Vec<Condition<'m>> {
    let mut known = Vec::new();
    add_edge(graph, from, to, &mut known);
    in_block(graph, top, from).into_iter().for_each(|condition| condition.add_to(&mut known));
    known
}

fn add_edge<'m>(graph: &Graph<'m>, from: Block<'m>, to: Block<'m>, known: &mut Vec<Condition<'m>>) {
    if let Some((value, [yes, no])) = from.branch()
        && yes != no
        && graph.passing_outcome(from).is_none()
    {
        Condition { value, holds: to == yes }.add_to(known);
    }
}
