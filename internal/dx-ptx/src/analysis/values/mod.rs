//! What a kernel's integers are, in terms of its arguments and indices.
//!
//! The blocks are walked once in order. Whatever a loop writes is unknown at its start, unless the
//! loop turns out never to repeat.

mod expression;
mod range;
mod registers;

use std::collections::BTreeSet;

pub use expression::{Expressions, Node, Operation, Value};
pub use range::Range;
use registers::{Reader, Registers};

use super::graph::Graph;
use super::loops::Loops;
use crate::ir::{BlockId, End, Function, InstId, Instruction, IntOp, Op, TiVec, ti_vec};

/// Registers times blocks. A larger function is left as it is, so that loading stays quick.
const MOST_WORK: usize = 1 << 24;
/// Only the latest branches are remembered, which keeps the work linear.
const MOST_GIVEN: usize = 64;

pub struct Values {
    pub expressions: Expressions,
    /// Nothing for a block that cannot run.
    pub blocks: TiVec<BlockId, Option<Walked>>,
}

pub struct Walked {
    /// Predicates, and whether each holds whenever the block runs.
    pub given: Vec<(Value, bool)>,
    /// The place and the first two operands of each instruction that [`narrows`].
    pub wide: Vec<(InstId, [Value; 2])>,
    /// The place of each selection whose predicate is known, and whether that holds.
    pub chosen: Vec<(InstId, bool)>,
    /// The predicate that it branches on.
    pub branch: Option<Value>,
}

/// Whether an instruction has a cheaper form for two 64-bit operands that fit in 32.
pub fn narrows(instruction: &Instruction) -> bool {
    use IntOp::*;
    match instruction.op {
        Op::Compare(_, ty) => ty.bits() == 64 && !ty.is_float(),
        Op::Int(MulLo | MadLo, ty) => ty.bits() == 64,
        Op::Int(Div | Rem, ty) => ty.bits() == 64 && !ty.is_signed(),
        Op::Int(Shl, ty) => ty.bits() == 64 && matches!(instruction.inputs[1].int(), Some(0..31)),
        _ => false,
    }
}

#[derive(Clone)]
struct State {
    registers: Registers,
    given: Vec<(Value, bool)>,
}

impl State {
    fn join(&mut self, other: &Self, expressions: &mut Expressions) {
        self.given.retain(|fact| other.given.contains(fact));
        for (own, &other) in self.registers.0.iter_mut().zip(&other.registers.0) {
            *own = own.zip(other).map(|(own, other)| match own == other {
                true => own,
                false => {
                    let path = expressions.unknown();
                    expressions.add(Node::Either(own, other, path))
                }
            });
        }
    }
}

impl Values {
    pub fn of(function: &Function) -> Option<Self> {
        let work = function.registers.len().max(1) * function.blocks.len();
        let mut walks = MOST_WORK.checked_div(work).filter(|&walks| walks > 0)?;
        let (loops, mut repeating) = (Loops::of(&Graph::of(function))?, BTreeSet::new());
        loop {
            let (values, repeated) = Self::walk(function, &loops, &repeating);
            if repeated.is_subset(&repeating) {
                return Some(values);
            }
            // A walk gets no further than the first loop that is sure to repeat.
            walks = walks.saturating_sub(1);
            match walks {
                0 => repeating.extend(loops.by_header.keys()),
                _ => repeating.extend(repeated),
            }
        }
    }

    /// Takes only the loops in `repeating` to repeat, and gives the headers of those that may.
    fn walk(
        function: &Function,
        loops: &Loops,
        repeating: &BTreeSet<BlockId>,
    ) -> (Self, BTreeSet<BlockId>) {
        let (mut expressions, mut repeated) = (Expressions::default(), BTreeSet::new());
        let mut blocks: TiVec<BlockId, _> = function.blocks.iter().map(|_| None).collect();
        let mut entering: TiVec<BlockId, Option<State>> = ti_vec![None; blocks.len()];
        let registers = Registers(ti_vec![None; function.registers.len()]);
        entering[BlockId::ENTRY] = Some(State { registers, given: Vec::new() });
        for &id in &loops.order {
            let Some(mut state) = entering[id].take() else { continue };
            if repeating.contains(&id) {
                let body =
                    loops.by_header[&id].body.iter().flat_map(|&id| &function.blocks[id].body);
                body.flat_map(|made| &made.outputs).for_each(|reg| state.registers.0[*reg] = None);
            }
            let (block, mut wide, mut chosen) = (&function.blocks[id], Vec::new(), Vec::new());
            let State { registers, given } = &mut state;
            let mut reader = Reader { function, expressions: &mut expressions, registers, given };
            for (place, instruction) in block.instructions() {
                if narrows(instruction) {
                    wide.push((place, [0, 1].map(|i| reader.operand(&instruction.inputs[i], 64))));
                }
                if let Op::Select(_) = instruction.op {
                    let choice = reader.operand(&instruction.inputs[2], 1);
                    chosen.extend(reader.decided(choice).map(|holds| (place, holds)));
                }
                reader.step(instruction);
            }
            let branch =
                if let End::Branch(on, _) = block.end { Some(reader.register(on)) } else { None };

            let decided = branch.and_then(|branch| expressions.as_constant(branch));
            for (arm, &target) in block.end.targets().iter().enumerate() {
                if decided.is_some_and(|holds| (holds != 0) != (arm == 0)) {
                    continue;
                }
                if loops.by_header.get(&target).is_some_and(|own| own.latches.contains(&id)) {
                    repeated.insert(target);
                    continue;
                }
                let mut state = state.clone();
                state.given.extend(branch.map(|branch| (branch, arm == 0)));
                state.given.drain(..state.given.len().saturating_sub(MOST_GIVEN));
                match &mut entering[target] {
                    Some(other) => other.join(&state, &mut expressions),
                    none => *none = Some(state),
                }
            }
            blocks[id] = Some(Walked { given: state.given, wide, chosen, branch });
        }
        (Self { expressions, blocks }, repeated)
    }
}
