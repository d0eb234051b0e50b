//! Whether a kernel can observe how its threads are grouped into blocks.
//!
//! Cutting each block into equal parts along an axis keeps every thread's global index,
//! `%ctaid * %ntid + %tid`, and the number of threads, `%nctaid * %ntid`. A kernel that has no
//! block-wide operation, and reads the special registers only to form those two, computes the same
//! with the smaller blocks.
//!
//! The analysis is a flow-insensitive abstract interpretation, with one [`Value`] for each
//! register. It leaves out the paths that end in a panic, because the report names a block and a
//! thread.

use super::graph::{Graph, can_return};
use crate::ir::{
    BlockId, Function, Instruction, IntOp, Module, Op, Operand, Query, Reg, Scope, Space, Special,
    TiVec, ti_vec,
};

/// The special registers of each axis: the thread's index, the block's index, the block's size and
/// the grid's size.
const AXES: [[Special; 4]; 3] = {
    use Special::*;
    [
        [ThreadX, BlockX, BlockDimX, GridDimX],
        [ThreadY, BlockY, BlockDimY, GridDimY],
        [ThreadZ, BlockZ, BlockDimZ, GridDimZ],
    ]
};

/// How a register depends on the size of the blocks.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// The constants that stand for the indices and sizes of an unused axis.
    Zero,
    One,
    /// It is the same for every size.
    Invariant,
    /// A copy of a special register, in 32 or 64 bits.
    Special(Special),
    /// `%ctaid * %ntid` along the axis, plus an invariant.
    BlockStart(usize),
    /// `%tid` along the axis, plus an invariant.
    InBlock(usize),
}

/// Whether cutting the blocks of a launch into smaller ones could change what the module computes.
pub fn is_observable(module: &Module) -> bool {
    let mut kernels = module.functions.iter().filter_map(|function| function.kernel.as_ref());
    module.foreign
        || kernels.any(|kernel| kernel.block.is_some())
        || module.variables.iter().any(|variable| variable.space == Space::Shared)
        || module
            .functions
            .iter()
            .any(|function| function.instructions().any(is_block_wide) || !is_invariant(function))
}

fn is_block_wide(instruction: &Instruction) -> bool {
    let op = &instruction.op;
    op.is_collective()
        || matches!(op, Op::Unknown(_) | Op::Query(Query::IsUniform) | Op::Fence(_, Scope::Block))
        || op.access().is_some_and(|access| access.scope == Some(Scope::Block))
}

/// Whether every branch, store and call sees only invariant values.
fn is_invariant(function: &Function) -> bool {
    if function.blocks.is_empty() {
        return true;
    }
    let can_return = can_return(function);
    let mut order = Graph::of(function).reverse_postorder(BlockId::ENTRY);
    order.retain(|&block| can_return[block]);

    let mut values: TiVec<Reg, Option<Value>> = ti_vec![None; function.registers.len()];
    loop {
        let mut has_changed = false;
        for block in order.iter().map(|&block| &function.blocks[block]) {
            for instruction in &block.body {
                let Some(value) = evaluate(instruction, &values) else { return false };
                for &output in &instruction.outputs {
                    let Some(joined) = value.join(values[output]) else { return false };
                    has_changed |= values[output].replace(joined) != Some(joined);
                }
            }
            if block.end.reads().and_then(|reg| values[reg]).is_some_and(|it| !it.is_invariant()) {
                return false;
            }
        }
        if !has_changed {
            return true;
        }
    }
}

/// The value of the instruction's outputs, or `None` if it may observe the size of the blocks.
fn evaluate(instruction: &Instruction, values: &TiVec<Reg, Option<Value>>) -> Option<Value> {
    let value_of = |operand: &Operand| match *operand {
        Operand::Reg(reg) => values[reg].unwrap_or(Value::Invariant),
        Operand::Special(special) => Value::Special(special),
        Operand::Int(0) => Value::Zero,
        Operand::Int(1) => Value::One,
        _ => Value::Invariant,
    };
    let input = |index: usize| value_of(&instruction.inputs[index]);
    match instruction.op {
        Op::Mov(_) => Some(input(0)),
        Op::Convert { to, from, .. } if !to.is_float() && !from.is_float() && to.bits() >= 32 => {
            match input(0) {
                value if from.bits() >= to.bits() => Some(value),
                value if from.bits() == 32 => value.widened(),
                value => value.is_invariant().then_some(value),
            }
        }
        Op::Int(IntOp::Add, _) => input(0).plus(input(1)),
        Op::Int(IntOp::MulLo, _) => input(0).times(input(1)),
        Op::Int(IntOp::MadLo, _) => input(0).times(input(1))?.plus(input(2)),
        Op::Int(IntOp::MulWide, _) => input(0).widened()?.times(input(1).widened()?),
        Op::Int(IntOp::MadWide, _) => {
            input(0).widened()?.times(input(1).widened()?)?.plus(input(2))
        }
        _ => {
            let mut inputs = instruction.inputs.iter().map(value_of);
            inputs.all(Value::is_invariant).then_some(Value::Invariant)
        }
    }
}

impl Value {
    fn is_invariant(self) -> bool {
        matches!(self, Self::Zero | Self::One | Self::Invariant)
    }

    /// The value of a register that another instruction may have set to `other`.
    fn join(self, other: Option<Self>) -> Option<Self> {
        match other {
            None => Some(self),
            Some(other) if other == self => Some(self),
            Some(other) => (self.is_invariant() && other.is_invariant()).then_some(Self::Invariant),
        }
    }

    /// A partial sum may have wrapped in its own width, but a special register is below 2^31.
    fn widened(self) -> Option<Self> {
        match self {
            Self::BlockStart(_) | Self::InBlock(_) => None,
            _ => Some(self),
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Zero, value) | (value, Self::Zero) => Some(value),
            _ => match (self.as_term()?, other.as_term()?) {
                (Self::Invariant, term) | (term, Self::Invariant) => Some(term),
                (Self::BlockStart(a), Self::InBlock(b))
                | (Self::InBlock(a), Self::BlockStart(b)) => (a == b).then_some(Self::Invariant),
                _ => None,
            },
        }
    }

    /// The value as a term of a global index, if it can be one.
    fn as_term(self) -> Option<Self> {
        match self {
            Self::Zero | Self::One => Some(Self::Invariant),
            Self::Special(special) => {
                AXES.iter().position(|&[thread, ..]| thread == special).map(Self::InBlock)
            }
            term => Some(term),
        }
    }

    fn times(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Zero, _) | (_, Self::Zero) => Some(Self::Zero),
            (Self::One, value) | (value, Self::One) => Some(value),
            (Self::Invariant, Self::Invariant) => Some(Self::Invariant),
            (Self::Special(a), Self::Special(b)) => {
                let is_product = |x, y| (a, b) == (x, y) || (a, b) == (y, x);
                AXES.iter().enumerate().find_map(|(axis, &[_, block, block_size, grid_size])| {
                    if is_product(block, block_size) {
                        return Some(Self::BlockStart(axis));
                    }
                    is_product(grid_size, block_size).then_some(Self::Invariant)
                })
            }
            _ => None,
        }
    }
}
