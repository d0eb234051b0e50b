//! Basic blocks, the branches between them, and phis.

use std::marker::PhantomData;

use super::{Builder, Function, Instruction, Module, Opcode, Value, ffi, list};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m> {
    pub(super) raw: ffi::BlockRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Block<'m> {
    /// # Safety
    ///
    /// `raw` must be a block that lives for `'m`.
    unsafe fn new(raw: ffi::BlockRef) -> Self {
        Self { raw, module: PhantomData }
    }

    /// The block as the operand of a terminator.
    pub fn value(self) -> Value<'m> {
        // SAFETY: the block is alive.
        unsafe { Value::new(ffi::LLVMBasicBlockAsValue(self.raw)) }
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        // SAFETY: the block is alive, and nothing is freed while its module is borrowed.
        unsafe {
            list(ffi::LLVMGetFirstInstruction(self.raw), |raw| ffi::LLVMGetNextInstruction(raw))
                .map(|raw| Instruction(Value::new(raw)))
        }
    }

    pub fn first(self) -> Instruction<'m> {
        self.instructions().next().expect("a finished block has at least its terminator")
    }

    pub fn phis(self) -> Vec<Instruction<'m>> {
        self.instructions().take_while(|it| it.opcode() == Opcode::Phi).collect()
    }

    /// # Panics
    ///
    /// If the block is still being built.
    pub fn terminator(self) -> Instruction<'m> {
        // SAFETY: the block is alive, and the result is null or its last instruction.
        unsafe {
            let raw = ffi::LLVMGetBasicBlockTerminator(self.raw);
            assert!(!raw.is_null(), "the block has no terminator");
            Instruction(Value::new(raw))
        }
    }

    /// One for each edge.
    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().raw;
        // SAFETY: it is a terminator, and each index is below the count.
        unsafe {
            let indices = 0..ffi::LLVMGetNumSuccessors(terminator);
            indices.map(|index| Self::new(ffi::LLVMGetSuccessor(terminator, index))).collect()
        }
    }

    /// If it ends in a conditional branch: the condition, and the targets for true and for false.
    pub fn branch(self) -> Option<(Value<'m>, [Self; 2])> {
        // LLVM 23 gives branches new opcodes, so this goes by their shape.
        let targets = <[Self; 2]>::try_from(self.successors()).ok()?;
        let terminator = self.terminator();
        let condition = terminator.operand(0);
        (terminator.opcode() != Opcode::Switch && condition.bits() == Some(1))
            .then_some((condition, targets))
    }

    /// The target of its conditional branch that the weights say is almost never taken.
    pub fn unlikely_successor(self) -> Option<Self> {
        // `llvm.expect` gives 2000 to 1, and LLVM's own guesses are far less sure.
        const ODDS: u64 = 500;
        let (_, [yes, no]) = self.branch()?;
        match self.terminator().branch_weights()[..] {
            [taken, other] if taken * ODDS < other => Some(yes),
            [other, taken] if taken * ODDS < other => Some(no),
            _ => None,
        }
    }

    /// Weights its terminator as `llvm.expect` would, against this successor.
    pub fn set_unlikely(self, successor: Self) {
        let weight = |target| if target == successor { 1 } else { 2000 };
        self.terminator().set_branch_weights(self.successors().into_iter().map(weight));
    }

    /// Makes its edges to `old` lead to `new`. The phis of both are the caller's to update.
    pub fn redirect(self, old: Self, new: Self) {
        for (index, _) in (0..).zip(self.successors()).filter(|&(_, target)| target == old) {
            // SAFETY: the terminator has that successor.
            unsafe { ffi::LLVMSetSuccessor(self.terminator().raw, index, new.raw) }
        }
    }

    /// An empty block, just ahead of this one in the function's layout.
    pub fn insert_before(self) -> Self {
        let context = self.value().ty().context();
        // SAFETY: the block is alive, and in that context.
        unsafe { Self::new(ffi::LLVMInsertBasicBlockInContext(context, self.raw, c"".as_ptr())) }
    }

    /// Moves the instructions ahead of `first_kept`, and the incoming edges, to a new block. That
    /// block has no terminator yet. The phis of the successors stay valid.
    pub fn split_before(self, first_kept: Instruction<'m>) -> Self {
        let body = self.insert_before();
        for branch in self.value().users().into_iter().filter_map(Value::as_instruction) {
            branch.block().redirect(self, body);
        }
        let builder = Builder::at_end(body);
        let moved: Vec<_> = self.instructions().take_while(|&it| it != first_kept).collect();
        moved.into_iter().for_each(|instruction| builder.take(instruction));
        body
    }
}

impl Module<'_> {
    /// Puts an empty block on the one edge between two blocks. The C API cannot change the blocks
    /// of a phi, so those of `to` are replaced, and the old ones discarded.
    pub fn split_edge<'m>(&'m self, from: Block<'m>, to: Block<'m>) -> Block<'m> {
        let between = to.insert_before();
        Builder::at_end(between).jump(to);
        from.redirect(to, between);
        for old in to.phis() {
            let new = Builder::before(old).phi(old.ty());
            for (value, source) in old.incoming() {
                new.add_incoming(value, if source == from { between } else { source });
            }
            self.replace(old, new.value());
        }
        between
    }
}

impl<'m> Function<'m> {
    /// The entry comes first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        // SAFETY: it is a function, and nothing is freed while its module is borrowed.
        unsafe {
            list(ffi::LLVMGetFirstBasicBlock(self.raw), |raw| ffi::LLVMGetNextBasicBlock(raw))
                .map(|raw| Block::new(raw))
        }
    }
}

impl<'m> Instruction<'m> {
    pub fn block(self) -> Block<'m> {
        // SAFETY: every instruction that has a handle is in a block.
        unsafe { Block::new(ffi::LLVMGetInstructionParent(self.raw)) }
    }

    /// A phi's values, each with the predecessor that it comes from.
    pub fn incoming(self) -> Vec<(Value<'m>, Block<'m>)> {
        assert_eq!(self.opcode(), Opcode::Phi);
        // SAFETY: it is a phi, and each index is below the count.
        let blocks = unsafe {
            (0..ffi::LLVMCountIncoming(self.raw))
                .map(|index| Block::new(ffi::LLVMGetIncomingBlock(self.raw, index)))
        };
        self.operands().into_iter().zip(blocks).collect()
    }

    /// A phi's value from one of its predecessors.
    pub fn incoming_from(self, predecessor: Block<'m>) -> Value<'m> {
        self.operand(self.incoming_position(predecessor))
    }

    pub fn set_incoming(self, predecessor: Block<'m>, value: Value<'m>) {
        self.set_operand(self.incoming_position(predecessor), value);
    }

    /// Which of a phi's operands comes from `predecessor`.
    ///
    /// # Panics
    ///
    /// If none does.
    fn incoming_position(self, predecessor: Block<'m>) -> usize {
        let position = self.incoming().into_iter().position(|(_, from)| from == predecessor);
        position.expect("a phi has a value for each predecessor")
    }

    pub fn add_incoming(self, value: Value<'m>, from: Block<'m>) {
        assert!(self.opcode() == Opcode::Phi && self.ty() == value.ty());
        // SAFETY: it is a phi of the value's type, and each array has one element.
        unsafe { ffi::LLVMAddIncoming(self.raw, &value.raw, &from.raw, 1) }
    }
}
