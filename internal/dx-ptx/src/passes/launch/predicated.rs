//! Predicated unrolling: runs several steps of a loop with no exit branch until the last.
//!
//! ptxas moves a load down to its first use, past any branch that leaves. With no such branch, the
//! loads of all the steps are in flight together. A thread that should have left computes on, in
//! new registers. It touches no memory, and the registers that are read after the loop keep the
//! values that it left with.

use std::collections::BTreeSet;

use super::convert_ifs::set_if;
use crate::ir::{
    Block, BlockId, Comparison, End, Function, Instruction, IntOp, Op, Operand, Reg, Renaming, Type,
};

/// The steps that have been written so far. Code is added to the function's last block.
pub struct Steps<'a> {
    function: &'a mut Function,
    /// Whether the thread is still in the loop.
    stays: Reg,
    /// The number of the block that the thread has left for, if it is not.
    exit: Reg,
    exits: Vec<BlockId>,
    /// The registers that are live at an exit.
    results: BTreeSet<Reg>,
    renaming: Renaming,
}

impl<'a> Steps<'a> {
    /// Starts a new block with `body`. `results` are the registers that are live at an exit.
    pub fn new(
        function: &'a mut Function,
        mut body: Vec<Instruction>,
        results: BTreeSet<Reg>,
    ) -> Self {
        let [stays, exit] = [Type::Pred, Type::B32].map(|ty| function.add_register(ty));
        body.push(Instruction::mov(Type::Pred, stays, Operand::Int(-1)));
        body.push(Instruction::mov(Type::B32, exit, Operand::Int(0)));
        function.blocks.push(Block { body, end: End::Trap });
        Self { function, stays, exit, exits: Vec::new(), results, renaming: Renaming::default() }
    }

    /// Adds a block of the loop, which goes on to `next`.
    pub fn add(&mut self, block: Block, next: BlockId) {
        let mut written = BTreeSet::new();
        for mut instruction in block.body {
            written.extend(instruction.outputs.iter().filter(|it| self.results.contains(it)));
            self.renaming.apply(self.function, &mut instruction);
            let divides = matches!(instruction.op, Op::Int(IntOp::Div | IntOp::Rem, _));
            if divides || instruction.op.access().is_some() {
                self.guarded(instruction);
            } else {
                self.last().body.push(instruction);
            }
        }
        for old in written {
            let set = set_if(self.function, self.stays, old, self.renaming.current(old));
            self.last().body.extend(set);
        }
        if let End::Branch(on, [yes, no]) = block.end {
            let (exit, test) = if yes == next {
                (no, Op::Mov(Type::Pred))
            } else {
                (yes, Op::Int(IntOp::Not, Type::Pred))
            };
            if !self.exits.contains(&exit) {
                self.exits.push(exit);
            }
            let choice =
                [Operand::Int(usize::from(exit) as i64), self.exit.into(), self.stays.into()];
            self.exit = self.emit(Op::Select(Type::B32), Type::B32, &choice);
            let passed = self.emit(test, Type::Pred, &[self.renaming.current(on).into()]);
            let both = [self.stays, passed].map(Operand::Reg);
            self.stays = self.emit(Op::Int(IntOp::And, Type::Pred), Type::Pred, &both);
        }
    }

    /// Sends each thread to where it left for, or else to `again`.
    pub fn finish(mut self, again: BlockId) {
        // The other registers matter only to a thread that has run every step.
        let moves = self.renaming.moves_back(self.function, |old| !self.results.contains(&old));
        self.last().body.extend(moves);
        let (mut on, mut target) = (self.stays, again);
        for exit in std::mem::take(&mut self.exits) {
            self.end_block(|next| End::Branch(on, [target, next]));
            let inputs = [self.exit.into(), Operand::Int(usize::from(exit) as i64)];
            on = self.emit(Op::Compare(Comparison::Eq, Type::B32), Type::Pred, &inputs);
            target = exit;
        }
        self.last().end = End::Jump(target);
    }

    /// Adds an instruction that only the threads still in the loop run.
    fn guarded(&mut self, instruction: Instruction) {
        // OpenCL C may not read a variable that was never written.
        for &output in &instruction.outputs {
            let zero = Instruction::mov(self.function.registers[output], output, Operand::Int(0));
            self.last().body.push(zero);
        }
        let stays = self.stays;
        self.end_block(|next| End::Branch(stays, [next, next + 1]));
        self.last().body.push(instruction);
        self.end_block(End::Jump);
    }

    fn end_block(&mut self, end: impl FnOnce(BlockId) -> End) {
        self.last().end = end(self.function.blocks.next_key());
        self.function.blocks.push(Block { body: Vec::new(), end: End::Trap });
    }

    fn emit(&mut self, op: Op, ty: Type, inputs: &[Operand]) -> Reg {
        let output = self.function.add_register(ty);
        self.last().body.push(Instruction::new(op, [output], inputs));
        output
    }

    fn last(&mut self) -> &mut Block {
        self.function.blocks.last_mut().expect("`new` added a block")
    }
}
