//! How registers pass from a SIMD group to its threads when they diverge, and back when they
//! reconverge.

use std::collections::{BTreeMap, BTreeSet};

use super::{HANDOVER, Point, Vectoriser};
use crate::analysis::lanes::LANES;
use crate::ir::{
    BlockId, Comparison, End, InstId, Instruction, IntOp, Op, Operand, Reg, Special, Type,
};
use crate::passes::opencl::split_at_barriers::{Wait, resume_number};

impl Vectoriser<'_> {
    /// The thread's lane in its SIMD group.
    fn lane(&mut self) -> Operand {
        let x = self.compute(Op::Mov(Type::B32), Type::B32, [Operand::Special(Special::ThreadX)]);
        self.compute(Op::Int(IntOp::And, Type::B32), Type::B32, [x.into(), Operand::Int(LANES - 1)])
            .into()
    }

    /// Lets a thread of the scalar copy take over from its group, and gives that copy's new first
    /// block.
    pub(super) fn hand_over(&mut self) -> BlockId {
        let entry = self.function.blocks[BlockId::ENTRY].clone();
        let mut next = entry.end.targets()[0];
        let cases = self.exit_blocks().into_iter().enumerate();
        let cases = Vec::from_iter(cases.map(|(index, block)| (resume_number(index), block)));
        if let Some((&(_, last), others)) = cases.split_last() {
            let takeover = self.begin();
            let lane = self.lane();
            for (reg, field) in self.kept() {
                let value = self.in_lane(field.into(), self.lanes.stride(reg), lane.clone());
                self.code.push(Instruction::mov(self.width(reg), reg, value));
            }
            let (resume, exit) = (self.split.control.resume, self.own(self.split.control.resume));
            let dispatch = self.function.add_dispatch(exit, others, last);
            self.end(End::Jump(dispatch));
            next = self.function.add_dispatch(resume, &[(HANDOVER, takeover)], next);
        }
        self.function.add_block(entry.body, End::Jump(next))
    }

    /// The block of the scalar copy that starts at each exit.
    fn exit_blocks(&mut self) -> Vec<BlockId> {
        let mut starts = BTreeMap::new();
        // From the end of a block, so that the earlier positions stay valid.
        for &point in BTreeSet::from_iter(&self.exits).into_iter().rev() {
            let is_inside = point.index != InstId::FIRST;
            let block = if is_inside {
                self.function.split_block(point.block, point.index)
            } else {
                point.block
            };
            starts.insert(point, block);
        }
        // A copy of a loop's body finishes the iteration, and then goes to the real header. A jump
        // into the real loop would cost each of its iterations a dispatch.
        for (&header, found) in &self.loops {
            let top = Point { block: header, index: InstId::FIRST };
            let is_inside = |point: &Point| found.body.contains(&point.block) && *point != top;
            let inside = Vec::from_iter(starts.keys().copied().filter(is_inside));
            if inside.is_empty() {
                continue;
            }
            let mut rest = found.body.clone();
            rest.extend(inside.iter().map(|point| starts[point]));
            rest.remove(&header);
            let copies = self.function.copy_blocks(&rest);
            for point in inside {
                starts.insert(point, copies[&starts[&point]]);
            }
        }
        self.exits.iter().map(|point| starts[point]).collect()
    }

    /// Writes [`Routine::Rejoin`](super::Routine::Rejoin), and gives its first block. A thread fits
    /// in if it waits at the first lane's barrier, and its linear registers still have their
    /// strides.
    pub(super) fn rejoin(&mut self) -> BlockId {
        let (split, control) = (self.split, self.split.control);
        let (resume, wait) = (self.own(control.resume), self.own(control.wait));
        let misfit =
            self.function.add_block([Instruction::set(wait, Wait::Diverged as i64)], End::Return);
        let (varying, linear): (Vec<Reg>, Vec<Reg>) =
            split.state.iter().partition(|&&reg| self.lanes.varies(reg));

        let entry = self.begin();
        let lane = self.lane();
        let check = self.empty_block();
        let is_first = self.compare(Comparison::Eq, Type::B32, [lane.clone(), Operand::Int(0)]);
        self.go_on_if(is_first, check);
        for reg in linear.into_iter().chain([control.resume, control.wait]) {
            let own = self.own(reg);
            self.code.push(Instruction::mov(self.width(reg), own, reg));
        }
        self.end(End::Jump(check));

        let take = self.begin();
        for reg in varying {
            let own = self.own(reg);
            self.insert(own, reg, lane.clone());
        }
        self.end(End::Return);

        let mut cases = Vec::new();
        for barrier in split.suspensions.iter().filter(|it| it.wait == Wait::Barrier) {
            cases.push((barrier.number, self.begin()));
            let mut fits =
                self.compare(Comparison::Eq, Type::B32, [resume.into(), control.resume.into()]);
            for reg in self.live.at(self.scalar, barrier.resumes_at, InstId::FIRST) {
                if let Some(stride) = self.lanes.stride(reg) {
                    let own = self.own(reg);
                    let expected = self.in_lane(own.into(), Some(stride), lane.clone());
                    let is_equal = self.is_equal(reg, expected);
                    fits = self.logic(IntOp::And, &[fits, is_equal]);
                }
            }
            self.end(End::Branch(fits, [take, misfit]));
        }

        self.current = check;
        let waits = self.compare(
            Comparison::Eq,
            Type::B32,
            [control.wait.into(), Operand::Int(Wait::Barrier as i64)],
        );
        let dispatch = self.function.add_dispatch(control.resume, &cases, misfit);
        self.end(End::Branch(waits, [dispatch, misfit]));
        entry
    }

    fn is_equal(&mut self, reg: Reg, other: Operand) -> Reg {
        match self.width(reg) {
            Type::Pred => {
                let differs =
                    self.compute(Op::Int(IntOp::Xor, Type::Pred), Type::Pred, [reg.into(), other]);
                self.logic(IntOp::Not, &[differs])
            }
            ty => self.compare(Comparison::Eq, ty, [reg.into(), other]),
        }
    }
}
