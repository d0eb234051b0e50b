//! The control flow of the copy that a SIMD group runs.

use std::collections::BTreeMap;

use super::{BARRIER_COST, BUDGET, EXIT_COST, Point, Vectoriser};
use crate::analysis::lanes::uses_thread_state;
use crate::ir::{BlockId, End, InstId, Instruction, Op, Operand, SimdOp, Space, Type};
use crate::passes::opencl::split_at_barriers::{Wait, resume_number};

/// The group's copy of each block that it can reach, and the blocks that are still to be copied.
#[derive(Default)]
struct Copies {
    of: BTreeMap<BlockId, BlockId>,
    pending: Vec<BlockId>,
}

impl Vectoriser<'_> {
    /// Writes the copy, and gives its first block. Returns `None` if it would build too slowly.
    pub(super) fn lockstep(&mut self) -> Option<BlockId> {
        let (split, mut copies) = (self.split, Copies::default());
        let barriers = split.suspensions.iter().filter(|it| it.wait == Wait::Barrier);
        let cases = Vec::from_iter(
            barriers.map(|it| (it.number, self.copy_of(it.resumes_at, &mut copies))),
        );
        self.cost += cases.len() * BARRIER_COST;

        // LLVM's PTX reads registers that nothing wrote.
        let start = self.begin();
        for &reg in self.live.at(self.scalar, split.start, InstId::FIRST).intersection(&split.state)
        {
            let own = self.own(reg);
            self.code.push(Instruction::mov(self.width(reg), own, Operand::Int(0)));
        }
        let first = self.copy_of(split.start, &mut copies);
        self.end(End::Jump(first));
        let [resume, wait] = [split.control.resume, split.control.wait].map(|reg| self.own(reg));
        let dispatch = self.function.add_dispatch(resume, &cases, start);
        let entry = self
            .function
            .add_block([Instruction::set(wait, Wait::Done as i64)], End::Jump(dispatch));

        while let Some(id) = copies.pending.pop() {
            self.current = copies.of[&id];
            self.copy_block(id, &mut copies);
            if self.cost > BUDGET {
                return None;
            }
        }
        Some(entry)
    }

    fn copy_of(&mut self, block: BlockId, copies: &mut Copies) -> BlockId {
        *copies.of.entry(block).or_insert_with(|| {
            copies.pending.push(block);
            self.empty_block()
        })
    }

    fn copy_block(&mut self, id: BlockId, copies: &mut Copies) {
        if !self.returns[id] || self.starts_divergent_gather_loop(id) {
            return self.end_diverged(Point { block: id, index: InstId::FIRST });
        }
        let block = &self.scalar.blocks[id];
        for (index, instruction) in block.instructions() {
            let point = Point { block: id, index };
            if self.is_scalar_only(instruction) {
                return self.end_diverged(point);
            }
            self.widen(instruction, point);
            self.cost += 1;
        }

        // `scalar` has a jump where the function itself returns to the scheduler.
        let mut end = self.function.blocks[id].end.clone();
        let point = Point { block: id, index: block.end_position() };
        if matches!(end, End::Switch(on, _) if self.lanes.stride(on) != Some(0)) {
            return self.end_diverged(point);
        }
        for target in end.targets_mut() {
            *target = self.copy_of(*target, copies);
        }
        if let End::Branch(on, _) | End::Switch(on, _) = &mut end {
            *on = self.own(*on);
        }
        match end {
            End::Branch(on, [yes, no]) if self.vectors.contains(&on) => {
                let any = self.compute(Op::Simd(SimdOp::Any, Type::Pred), Type::Pred, [on.into()]);
                self.go_on_if(any, no);
                let all = self.compute(Op::Simd(SimdOp::All, Type::Pred), Type::Pred, [on.into()]);
                let exit = self.diverge(point);
                self.end(End::Branch(all, [yes, exit]));
            }
            _ => self.end(end),
        }
    }

    /// Whether the block is the header of a loop with gathers and a divergent trip count, which is
    /// faster scalar.
    fn starts_divergent_gather_loop(&self, block: BlockId) -> bool {
        let Some(found) = self.loops.get(&block) else {
            return false;
        };
        let blocks = || found.body.iter().map(|&id| &self.scalar.blocks[id]);
        let gathers = |load: &Instruction| {
            matches!(load.op, Op::Load(access) if access.space == Space::Global)
                && self.lanes.stride(load.inputs[0].clone()).is_none()
        };
        let is_divergent_exit = |end: &End| {
            end.reads().is_some_and(|on| self.lanes.varies(on))
                && end.targets().iter().any(|&to| self.returns[to] && !found.body.contains(&to))
        };
        blocks().flat_map(|block| &block.body).any(gathers)
            && blocks().any(|block| is_divergent_exit(&block.end))
    }

    /// Whether only the scalar copy can run the instruction.
    fn is_scalar_only(&self, instruction: &Instruction) -> bool {
        let starts_warp_collective = instruction.outputs == [self.split.control.wait]
            && instruction.inputs[0] != Operand::Int(Wait::Barrier as i64);
        starts_warp_collective
            || instruction.call().is_some()
            || uses_thread_state(self.scalar, instruction)
    }

    fn end_diverged(&mut self, point: Point) {
        let exit = self.diverge(point);
        self.end(End::Jump(exit));
    }

    /// A new block that saves the live registers, and leaves for the scalar copy at `point`.
    pub(super) fn diverge(&mut self, point: Point) -> BlockId {
        let mut code = vec![Instruction::new(Op::Fallback, [], [])];
        for &reg in
            self.live.at(self.scalar, point.block, point.index).difference(&self.split.state)
        {
            if !self.saved.contains_key(&reg) {
                let field = self.counterpart(reg);
                self.saved.insert(reg, field);
            }
            code.push(Instruction::mov(self.width(reg), self.saved[&reg], self.own(reg)));
        }
        let control = self.split.control;
        code.push(Instruction::set(self.own(control.resume), resume_number(self.exits.len())));
        code.push(Instruction::set(self.own(control.wait), Wait::Diverged as i64));
        self.exits.push(point);
        self.cost += EXIT_COST;
        self.function.add_block(code, End::Return)
    }
}
