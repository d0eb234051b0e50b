//! Functions.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Block, BlockId, Comparison, End, InstId, Instruction, Name, Op, Operand, Reg, Space, TiVec,
    Type, VarId, Variable, ti_vec,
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

    /// Appends to `code` an instruction whose result goes to a new register as wide as `ty`.
    pub fn compute(
        &mut self,
        op: Op,
        ty: Type,
        inputs: impl Into<Vec<Operand>>,
        code: &mut Vec<Instruction>,
    ) -> Reg {
        let result = self.add_register(ty);
        code.push(Instruction::new(op, [result], inputs));
        result
    }

    /// Appends to `code` a test of whether a 32-bit register holds `value`.
    pub fn test_equal(&mut self, reg: Reg, value: i64, code: &mut Vec<Instruction>) -> Reg {
        let equal = Op::Compare(Comparison::Eq, Type::B32);
        self.compute(equal, Type::Pred, [reg.into(), Operand::Int(value)], code)
    }

    pub fn add_block(&mut self, body: impl Into<Vec<Instruction>>, end: End) -> BlockId {
        self.blocks.push_and_get_key(Block { body: body.into(), end })
    }

    /// Moves the instructions from `position` on, and the terminator, to a new block, to which the
    /// old one then jumps.
    pub fn split_block(&mut self, block: BlockId, position: InstId) -> BlockId {
        let rest = self.blocks[block].body.split_off(position.into());
        let jump = End::Jump(self.blocks.next_key());
        let end = std::mem::replace(&mut self.blocks[block].end, jump);
        self.add_block(rest, end)
    }

    /// Puts an empty block ahead of all others, which is the new entry and has no predecessor.
    pub fn prepend_entry(&mut self) {
        let old = self.blocks.keys();
        let entry = self.add_block([], End::Jump(BlockId::ENTRY));
        self.reorder(&Vec::from_iter([entry].into_iter().chain(old)));
    }

    /// Copies blocks, and gives each one's copy. An edge between two of them joins their copies.
    pub fn copy_blocks(&mut self, blocks: &BTreeSet<BlockId>) -> BTreeMap<BlockId, BlockId> {
        let first = self.blocks.next_key();
        let copies = BTreeMap::from_iter(blocks.iter().enumerate().map(|(i, &id)| (id, first + i)));
        for &id in blocks {
            let mut copy = self.blocks[id].clone();
            for target in copy.end.targets_mut() {
                *target = copies.get(target).copied().unwrap_or(*target);
            }
            self.blocks.push(copy);
        }
        copies
    }

    /// A chain of comparisons that goes to the block whose number `selector` holds, or else to
    /// `default`. Unlike a `Switch`, it takes numbers that are far apart.
    pub fn add_dispatch(
        &mut self,
        selector: Reg,
        cases: &[(i64, BlockId)],
        default: BlockId,
    ) -> BlockId {
        let mut next = default;
        for &(number, target) in cases.iter().rev() {
            let mut code = Vec::new();
            let matches = self.test_equal(selector, number, &mut code);
            next = self.add_block(code, End::Branch(matches, [target, next]));
        }
        next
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
