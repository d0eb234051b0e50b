//! Functions.

use std::collections::BTreeSet;

use super::{
    Block, BlockId, End, Instruction, Name, Op, Operand, Reg, Space, TiVec, Type, VarId, Variable,
    ti_vec,
};
use crate::KernelInfo;

/// An entry or a device function.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Name,
    /// rustc's mangled name for a kernel, once `name` is the readable one.
    pub symbol: Option<Name>,
    pub is_entry: bool,
    /// The description of a dx kernel.
    pub kernel: Option<KernelInfo>,
    /// Directives such as `.reqntid`, each with its numbers.
    pub directives: Vec<(String, Vec<u64>)>,
    pub result: Option<VarId>,
    pub params: Vec<VarId>,
    /// Its parameters, those of its calls, and its local memory.
    pub variables: TiVec<VarId, Variable>,
    /// The width of each register. Several instructions may write one register.
    pub registers: TiVec<Reg, Type>,
    /// In the order in which they are printed. A function that is only declared has none.
    pub blocks: TiVec<BlockId, Block>,
}

/// The layout of a function's stack frame.
pub struct Frame {
    /// Where each variable starts. Only the offsets of used `.local` variables mean anything.
    pub offsets: TiVec<VarId, u64>,
    pub size: u64,
    pub align: u64,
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

    /// The registers that an instruction or a terminator reads or writes.
    pub fn used_registers(&self) -> BTreeSet<Reg> {
        let mut used =
            BTreeSet::from_iter(self.blocks.iter().filter_map(|block| block.end.reads()));
        for instruction in self.instructions() {
            used.extend(instruction.reads());
            used.extend(&instruction.outputs);
        }
        used
    }

    /// Whether PTX can `mov` and `selp` the register, or for a predicate do the same with logic.
    pub fn is_selectable(&self, reg: Reg) -> bool {
        !matches!(self.registers[reg], Type::B8 | Type::B128)
    }

    /// Adds a register that is as wide as `ty`.
    pub fn add_register(&mut self, ty: Type) -> Reg {
        self.registers.push_and_get_key(ty.untyped())
    }

    pub fn add_variable(&mut self, variable: Variable) -> VarId {
        self.variables.push_and_get_key(variable)
    }

    /// Replaces each instruction with those that `expand` pushes for it.
    ///
    /// `expand` may add registers and variables, but sees the current block as empty.
    pub fn rewrite(
        &mut self,
        mut expand: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>),
    ) {
        for block in self.blocks.keys() {
            let old = std::mem::take(&mut self.blocks[block].body);
            let mut new = Vec::with_capacity(old.len());
            for instruction in old {
                expand(self, instruction, &mut new);
            }
            self.blocks[block].body = new;
        }
    }

    /// Keeps only the blocks in `order`, and renumbers them so. No kept block may branch to a
    /// dropped one.
    pub fn reorder(&mut self, order: &[BlockId]) {
        let mut position = ti_vec![BlockId::from(usize::MAX); self.blocks.len()];
        for (new, &old) in order.iter().enumerate() {
            position[old] = BlockId::from(new);
        }
        let mut old: TiVec<BlockId, _> =
            std::mem::take(&mut self.blocks).into_iter().map(Some).collect();
        self.blocks = order.iter().filter_map(|&block| old[block].take()).collect();
        for target in self.blocks.iter_mut().flat_map(|block| block.end.targets_mut()) {
            *target = position[*target];
        }
    }

    /// Splits blocks so that each instruction for which `ends_block` holds is the last of its
    /// block, and is followed by a jump.
    pub fn split_after(&mut self, ends_block: impl Fn(&Op) -> bool) {
        let mut order = Vec::new();
        for first in self.blocks.keys() {
            let mut current = first;
            order.push(first);
            for instruction in std::mem::take(&mut self.blocks[first].body) {
                let splits = ends_block(&instruction.op);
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
        for var in mentioned.chain(self.signature()) {
            used[var] = true;
        }
        used
    }

    /// Lays out the `.local` variables that are in use.
    pub fn frame(&self) -> Frame {
        let mut frame = Frame { offsets: TiVec::new(), size: 0, align: 1 };
        for (variable, is_used) in self.variables.iter().zip(self.used_variables()) {
            let offset = frame.size.next_multiple_of(variable.align);
            frame.offsets.push(offset);
            if is_used && variable.space == Space::Local {
                frame.size = offset + variable.size.max(1);
                frame.align = frame.align.max(variable.align);
            }
        }
        frame
    }

    /// The result's variable, then the parameters'.
    pub fn signature(&self) -> impl Iterator<Item = VarId> {
        self.result.iter().chain(&self.params).copied()
    }
}
