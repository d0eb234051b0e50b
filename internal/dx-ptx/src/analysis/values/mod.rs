//! Symbolic execution: a kernel's integers as expressions over its arguments and indices.
//!
//! The blocks are walked in reverse postorder. A register that a loop writes is unknown at the
//! loop's header, unless the loop turns out never to repeat. [`Carried`] lists the values that
//! reach it, from which its range may follow.
//!
//! A [`Value`] that is made inside a loop describes the current iteration, and after the loop the
//! last one. A [`Condition`] is about values and not registers, so it stays true when a register is
//! overwritten.

mod expression;
mod operation;
mod range;
mod registers;

use std::collections::{BTreeMap, BTreeSet};

pub use expression::{Expressions, Node, Value};
pub use operation::{Operation, Operator, Signedness, Width};
pub use range::Range;
pub use registers::Executor;
use registers::Registers;

use super::graph::Graph;
use super::loops::Loops;
use crate::ir::{BlockId, End, Function, InstId, Instruction, Op, Reg, TiVec, ti_vec};

/// The limit on registers times blocks times walks. A larger function is left as it is, so that
/// loading stays quick.
const MAX_WORK: usize = 1 << 24;
/// Only the latest branches are remembered, which keeps the work linear.
const MAX_CONDITIONS: usize = 64;

/// The result of the analysis. `T` is what its caller has noted about instructions.
pub struct Values<T> {
    pub expressions: Expressions,
    /// `None` for a block that cannot run.
    pub blocks: TiVec<BlockId, Option<BlockValues<T>>>,
    /// Those of earlier and outer loops come first.
    pub carried: Vec<Carried>,
}

/// What a 64-bit register holds at the header of a loop that writes it. It is a phi, in SSA terms.
pub struct Carried {
    /// An unknown value.
    pub value: Value,
    register: Reg,
    /// What the register holds on the way into the loop, and on each back edge.
    pub incoming: Vec<Incoming>,
}

#[derive(Clone)]
pub struct Incoming {
    pub value: Value,
    /// What is known on its edge.
    pub conditions: Vec<Condition>,
}

pub struct BlockValues<T> {
    /// The outcomes of the branches that dominate the block.
    pub conditions: Vec<Condition>,
    /// The notes on the block's instructions, in their order.
    pub notes: Vec<(InstId, T)>,
    /// The predicate that the block branches on.
    pub branch: Option<Value>,
}

/// The outcome of a branch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Condition {
    pub predicate: Value,
    pub holds: bool,
}

/// What is known on one edge of the control-flow graph.
#[derive(Clone)]
struct State {
    registers: Registers,
    conditions: Vec<Condition>,
}

impl State {
    /// Forgets the registers that a loop writes, and returns those of them that it carries.
    fn enter_loop(
        &mut self,
        written: BTreeSet<Reg>,
        expressions: &mut Expressions,
    ) -> Vec<Carried> {
        let mut carried = Vec::new();
        for register in written {
            let first = self.registers[register].take();
            if let Some(first) = first.filter(|&it| expressions.width(it) == Width::W64) {
                let value = *self.registers[register].insert(expressions.unknown(Width::W64));
                let incoming = vec![Incoming { value: first, conditions: self.conditions.clone() }];
                carried.push(Carried { value, register, incoming });
            }
        }
        carried
    }

    fn go_round(&self, carried: &mut [Carried], expressions: &mut Expressions) {
        for Carried { register, incoming, .. } in carried {
            let value =
                self.registers[*register].unwrap_or_else(|| expressions.unknown(Width::W64));
            incoming.push(Incoming { value, conditions: self.conditions.clone() });
        }
    }

    fn join(&mut self, other: &Self, expressions: &mut Expressions) {
        // The branch that tells the two edges apart, as it does at the end of an `if`.
        let is_decisive = |&&Condition { predicate, holds }: &&Condition| {
            other.conditions.contains(&Condition { predicate, holds: !holds })
        };
        let decisive = self.conditions.iter().rev().find(is_decisive).copied();
        self.conditions.retain(|condition| other.conditions.contains(condition));
        for (own, &other) in self.registers.iter_mut().zip(&other.registers) {
            *own = match (*own, other) {
                (Some(a), Some(b)) if a == b => Some(a),
                (Some(a), Some(b)) => Some(match decisive {
                    Some(Condition { predicate, holds: true }) => {
                        expressions.select(predicate, a, b)
                    }
                    Some(Condition { predicate, .. }) => expressions.select(predicate, b, a),
                    None => {
                        // A new condition keeps this join apart from others of the same two values.
                        let edge = expressions.unknown(Width::Predicate);
                        expressions.select(edge, a, b)
                    }
                }),
                _ => None,
            };
        }
    }
}

impl<T> Values<T> {
    /// Analyses a function, unless it is too large or has an irreducible loop. `note` sees each
    /// instruction that can run, with the state just before it.
    pub fn of(
        function: &Function,
        note: impl Fn(&mut Executor<'_>, &Instruction) -> Option<T>,
    ) -> Option<Self> {
        let work = function.registers.len().max(1) * function.blocks.len();
        let mut walks_left = MAX_WORK.checked_div(work).filter(|&walks| walks > 0)?;
        let (loops, mut repeating) = (Loops::of(&Graph::of(function))?, BTreeSet::new());
        loop {
            let (values, may_repeat) = Self::walk(function, &loops, &repeating, &note);
            if may_repeat.is_subset(&repeating) {
                return Some(values);
            }
            // A walk gets no further than the first loop that is sure to repeat.
            walks_left = walks_left.saturating_sub(1);
            match walks_left {
                0 => repeating.extend(loops.by_header.keys()),
                _ => repeating.extend(may_repeat),
            }
        }
    }

    /// Assumes that only the loops whose headers are in `repeating` repeat. The result is valid if
    /// the second set, which has the headers whose back edges were reached, bears that out.
    fn walk(
        function: &Function,
        loops: &Loops,
        repeating: &BTreeSet<BlockId>,
        note: impl Fn(&mut Executor<'_>, &Instruction) -> Option<T>,
    ) -> (Self, BTreeSet<BlockId>) {
        let (mut expressions, mut may_repeat) = (Expressions::default(), BTreeSet::new());
        let mut blocks: TiVec<BlockId, _> = function.blocks.iter().map(|_| None).collect();
        let mut entering: TiVec<BlockId, Option<State>> = ti_vec![None; blocks.len()];
        let registers = ti_vec![None; function.registers.len()];
        entering[BlockId::ENTRY] = Some(State { registers, conditions: Vec::new() });
        let mut carried = BTreeMap::new();
        for &id in &loops.order {
            let Some(mut state) = entering[id].take() else { continue };
            if repeating.contains(&id) {
                let body = loops.by_header[&id].body.iter().map(|&id| &function.blocks[id]);
                let code = body.flat_map(|block| &block.body);
                let written = code.flat_map(|it| it.outputs.iter().copied()).collect();
                carried.insert(id, state.enter_loop(written, &mut expressions));
            }
            let (block, mut notes) = (&function.blocks[id], Vec::new());
            // A checked copy may not assume that its guard has failed, because `linearise_barriers`
            // also sends it threads for which the guard holds.
            if block.body.iter().any(|instruction| instruction.op == Op::Fallback) {
                state.conditions.pop();
            }
            let State { registers, conditions } = &mut state;
            let mut executor =
                Executor { function, expressions: &mut expressions, registers, conditions };
            for (position, instruction) in block.instructions() {
                notes.extend(note(&mut executor, instruction).map(|note| (position, note)));
                executor.execute(instruction);
            }
            let branch = match block.end {
                End::Branch(on, _) => Some(executor.operand(&on.into(), Width::Predicate)),
                _ => None,
            };

            let constant = branch.and_then(|branch| expressions.as_constant(branch));
            for (arm, &target) in block.end.targets().iter().enumerate() {
                let holds = arm == 0;
                if constant.is_some_and(|constant| (constant != 0) != holds) {
                    continue;
                }
                let mut state = state.clone();
                state.conditions.extend(branch.map(|predicate| Condition { predicate, holds }));
                state.conditions.drain(..state.conditions.len().saturating_sub(MAX_CONDITIONS));
                if loops.by_header.get(&target).is_some_and(|own| own.latches.contains(&id)) {
                    may_repeat.insert(target);
                    state.go_round(carried.entry(target).or_default(), &mut expressions);
                    continue;
                }
                match &mut entering[target] {
                    Some(other) => other.join(&state, &mut expressions),
                    none => *none = Some(state),
                }
            }
            blocks[id] = Some(BlockValues { conditions: state.conditions, notes, branch });
        }
        let carried = loops.order.iter().filter_map(|id| carried.remove(id)).flatten().collect();
        (Self { expressions, blocks, carried }, may_repeat)
    }
}
