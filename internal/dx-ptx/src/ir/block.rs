//! Basic blocks and their terminators.

use std::ops::{Index, IndexMut};

use super::{BlockId, InstId, Instruction, Reg};

/// A basic block.
#[derive(Clone, Debug)]
pub struct Block {
    pub body: Vec<Instruction>,
    pub end: End,
}

/// A block's terminator.
#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Jump(BlockId),
    /// Goes to the first block if the predicate holds, and otherwise to the second.
    Branch(Reg, [BlockId; 2]),
    /// Goes to the block that the register indexes.
    Switch(Reg, Vec<BlockId>),
    Return,
    /// Ends the thread. In a kernel from Rust, only a panic does.
    Exit,
    Trap,
}

impl Block {
    /// The last instruction, if it waits for other threads.
    pub fn final_collective(&self) -> Option<&Instruction> {
        self.body.last().filter(|last| last.op.is_collective())
    }

    pub fn ends_in_barrier(&self) -> bool {
        self.body.last().is_some_and(|last| last.op.is_barrier())
    }

    /// Each instruction with its position.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (InstId, &Instruction)> {
        self.body.iter().enumerate().map(|(index, instruction)| (index.into(), instruction))
    }

    /// The position after the last instruction, where the terminator stands.
    pub fn end_position(&self) -> InstId {
        self.body.len().into()
    }

    /// Puts `code` in place of one instruction, which changes the positions of the later ones.
    pub fn replace(&mut self, position: InstId, code: impl IntoIterator<Item = Instruction>) {
        let index = usize::from(position);
        self.body.splice(index..=index, code);
    }
}

impl Index<InstId> for Block {
    type Output = Instruction;

    fn index(&self, position: InstId) -> &Instruction {
        &self.body[usize::from(position)]
    }
}

impl IndexMut<InstId> for Block {
    fn index_mut(&mut self, position: InstId) -> &mut Instruction {
        &mut self.body[usize::from(position)]
    }
}

impl End {
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, targets) => targets,
            Self::Return | Self::Exit | Self::Trap => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [BlockId] {
        match self {
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, targets) => targets,
            Self::Return | Self::Exit | Self::Trap => &mut [],
        }
    }

    /// Makes each edge to the block `from` lead to `to`.
    pub fn redirect(&mut self, from: BlockId, to: BlockId) {
        for target in self.targets_mut() {
            if *target == from {
                *target = to;
            }
        }
    }

    /// The register that chooses the target.
    pub fn reads(&self) -> Option<Reg> {
        match self {
            Self::Branch(reg, _) | Self::Switch(reg, _) => Some(*reg),
            _ => None,
        }
    }
}
