//! Functions, blocks and instructions.

use std::ops::{Index, IndexMut};

use super::{BlockId, InstId, Name, Op, Reg, Space, Special, TiVec, Type, VarId, Variable, ti_vec};
use crate::KernelInfo;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Name,
    /// rustc's name for a kernel, which has since been given a readable one.
    pub symbol: Option<Name>,
    pub is_entry: bool,
    pub kernel: Option<KernelInfo>,
    /// Such as `.reqntid`, each with its numbers.
    pub directives: Vec<(String, Vec<u64>)>,
    pub result: Option<VarId>,
    pub params: Vec<VarId>,
    /// Its parameters, those of its calls, and its local memory.
    pub variables: TiVec<VarId, Variable>,
    /// The width of each register. One may be written in several places.
    pub registers: TiVec<Reg, Type>,
    /// It starts at the first, and has none if it is only declared.
    pub blocks: TiVec<BlockId, Block>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub body: Vec<Instruction>,
    pub end: End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    Jump(BlockId),
    /// To the first block if the predicate holds, else to the second.
    Branch(Reg, [BlockId; 2]),
    Switch(Reg, Vec<BlockId>),
    Return,
    /// Ends the thread.
    Exit,
    Trap,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub outputs: Vec<Reg>,
    pub inputs: Vec<Operand>,
    pub loc: Option<Loc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loc {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Reg(Reg),
    Int(i64),
    F32(u32),
    F64(u64),
    Special(Special),
    /// The address of one of the function's variables.
    Var(VarId),
    /// The address of a module's variable or function.
    Symbol(Name),
}

impl Operand {
    pub fn reg(&self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(*reg) } else { None }
    }

    pub fn var(&self) -> Option<VarId> {
        if let Self::Var(var) = self { Some(*var) } else { None }
    }

    pub fn int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn symbol(&self) -> Option<&Name> {
        if let Self::Symbol(name) = self { Some(name) } else { None }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

/// The operands of an [`Op::Call`].
pub struct Call<'a> {
    pub target: &'a Operand,
    pub result: Option<VarId>,
    pub args: Vec<VarId>,
}

impl Instruction {
    pub fn new(op: Op, outputs: impl Into<Vec<Reg>>, inputs: impl Into<Vec<Operand>>) -> Self {
        Self { op, outputs: outputs.into(), inputs: inputs.into(), loc: None }
    }

    pub fn mov(ty: Type, to: Reg, from: impl Into<Operand>) -> Self {
        Self::new(Op::Mov(ty), [to], [from.into()])
    }

    pub fn at(self, loc: Option<Loc>) -> Self {
        Self { loc, ..self }
    }

    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.inputs.iter().filter_map(Operand::reg)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Name> {
        self.inputs.iter().filter_map(Operand::symbol)
    }

    pub fn call(&self) -> Option<Call<'_>> {
        let Op::Call { returns } = self.op else { return None };
        let mut variables = self.inputs[1..].iter().filter_map(Operand::var);
        let result = if returns { variables.next() } else { None };
        Some(Call { target: &self.inputs[0], result, args: variables.collect() })
    }
}

impl Block {
    /// Each instruction with its position.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (InstId, &Instruction)> {
        self.body.iter().enumerate().map(|(index, instruction)| (index.into(), instruction))
    }

    /// The position after the last instruction, where the terminator stands.
    pub fn end_position(&self) -> InstId {
        self.body.len().into()
    }

    /// The instruction at this position, unless that is the terminator's.
    pub fn get(&self, position: InstId) -> Option<&Instruction> {
        self.body.get(usize::from(position))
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

    /// The register that chooses the target.
    pub fn reads(&self) -> Option<Reg> {
        match self {
            Self::Branch(reg, _) | Self::Switch(reg, _) => Some(*reg),
            _ => None,
        }
    }
}

impl Function {
    pub fn rustc_name(&self) -> &str {
        self.symbol.as_ref().unwrap_or(&self.name)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.body)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.body)
    }

    pub fn add_register(&mut self, ty: Type) -> Reg {
        self.registers.push_and_get_key(ty.untyped())
    }

    pub fn add_variable(&mut self, variable: Variable) -> VarId {
        self.variables.push_and_get_key(variable)
    }

    /// Replaces each instruction with whatever `f` pushes.
    pub fn rewrite(&mut self, mut f: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>)) {
        for block in self.blocks.keys() {
            let old = std::mem::take(&mut self.blocks[block].body);
            let mut new = Vec::with_capacity(old.len());
            old.into_iter().for_each(|instruction| f(self, instruction, &mut new));
            self.blocks[block].body = new;
        }
    }

    /// Keeps just these blocks, in this order. None of them may lead to one that is left out.
    pub fn reorder(&mut self, order: &[BlockId]) {
        let mut position = ti_vec![BlockId::from(usize::MAX); self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| position[old] = BlockId::from(new));
        let mut old: TiVec<BlockId, _> =
            std::mem::take(&mut self.blocks).into_iter().map(Some).collect();
        self.blocks = order.iter().filter_map(|&block| old[block].take()).collect();
        for target in self.blocks.iter_mut().flat_map(|block| block.end.targets_mut()) {
            *target = position[*target];
        }
    }

    /// Splits blocks so that each instruction that `last` picks ends one, ahead of a plain jump.
    pub fn split_after(&mut self, last: impl Fn(&Op) -> bool) {
        let mut order = Vec::new();
        for first in self.blocks.keys() {
            let mut current = first;
            order.push(first);
            for instruction in std::mem::take(&mut self.blocks[first].body) {
                let splits = last(&instruction.op);
                self.blocks[current].body.push(instruction);
                if splits {
                    let rest = self.blocks.next_key();
                    let end = std::mem::replace(&mut self.blocks[current].end, End::Jump(rest));
                    self.blocks.push(Block { body: Vec::new(), end });
                    order.push(rest);
                    current = rest;
                }
            }
        }
        self.reorder(&order);
    }

    /// Which variables an instruction or the signature mentions.
    pub fn used_variables(&self) -> TiVec<VarId, bool> {
        let mut used = ti_vec![false; self.variables.len()];
        let mentioned = self
            .instructions()
            .flat_map(|instruction| &instruction.inputs)
            .filter_map(Operand::var);
        mentioned.chain(self.signature()).for_each(|var| used[var] = true);
        used
    }

    /// The offset of each local variable in the stack frame, and the frame's size and alignment.
    pub fn frame(&self) -> (TiVec<VarId, u64>, u64, u64) {
        let (mut size, mut align) = (0u64, 1);
        let place = |(variable, used): (&Variable, bool)| {
            let offset = size.next_multiple_of(variable.align);
            if used && variable.space == Space::Local {
                (size, align) = (offset + variable.size.max(1), align.max(variable.align));
            }
            offset
        };
        let offsets = self.variables.iter().zip(self.used_variables()).map(place).collect();
        (offsets, size, align)
    }

    /// The result's variable, then the parameters'.
    pub fn signature(&self) -> impl Iterator<Item = VarId> {
        self.result.iter().chain(&self.params).copied()
    }
}
