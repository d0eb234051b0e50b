//! Joining the segments into the sequence that every thread goes through.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::segments::{SegmentLoop, Segments};
use super::slots::Slots;
use crate::analysis::graph::Graph;
use crate::analysis::liveness::Live;
use crate::analysis::pointers::Spaces;
use crate::ir::{
    BlockId, Comparison, End, Function, InstId, Instruction, IntOp, Op, Operand, Reg, Type,
};
use crate::passes::opencl::split_at_barriers::source_lane;

/// The segment of a thread that has panicked or returned.
const ENDED: i64 = u32::MAX as i64;

pub fn lay_out(function: &mut Function, segments: &Segments, spaces: &Spaces) {
    let live = Live::of(function);
    let live_in = Vec::from_iter(
        segments.sequence.iter().map(|it| live.at(function, it.first, InstId::FIRST)),
    );
    let mut dead = dead_when_skipped(function, segments, &live_in);
    let slots = Slots::assign(function, segments, spaces, &live_in);
    for dead in &mut dead {
        dead.retain(|&reg| !slots.holds(reg));
    }
    let next = function.add_register(Type::B32);
    let numbers =
        segments.sequence.iter().enumerate().map(|(number, segment)| (segment.first, number));
    let mut sequence =
        Sequence { numbers: numbers.collect(), next, slots, current: BlockId::ENTRY, function };

    // Each open loop, with the block at which it repeats and the block that follows it.
    let mut open = Vec::new();
    for (number, segment) in segments.sequence.iter().enumerate() {
        if let Some(found) = segments.loops.iter().find(|it| *it.segments.start() == number) {
            let (top, exit) = (sequence.empty_block(), sequence.empty_block());
            sequence.jump(top, top);
            if found.voting_barrier.is_none() {
                sequence.vote(found, exit);
            }
            open.push((found, top, exit));
        }
        if let Some(&(found, _, exit)) = open.last()
            && found.voting_barrier == Some(number)
        {
            // The vote is that barrier.
            sequence.function.blocks[segment.first].body.clear();
            sequence.vote(found, exit);
        }
        let after = sequence.empty_block();
        sequence.leave_segment(&segment.blocks, after);
        if number != 0 {
            sequence.enter_segment(number, segment.first, &dead[number], after);
        }
        sequence.current = after;
        while let Some((_, top, exit)) = open.pop_if(|(found, ..)| *found.segments.end() == number)
        {
            sequence.jump(top, exit);
        }
    }
    function.simplify_cfg();
    let order = Graph::of(function).reverse_postorder(BlockId::ENTRY);
    function.reorder(&order);
}

struct Sequence<'a> {
    function: &'a mut Function,
    /// The number of each segment, by its first block.
    numbers: BTreeMap<BlockId, usize>,
    /// The number of the segment that the thread runs next.
    next: Reg,
    slots: Slots,
    /// The block at the sequence's end so far.
    current: BlockId,
}

impl Sequence<'_> {
    fn empty_block(&mut self) -> BlockId {
        self.function.add_block([], End::Return)
    }

    fn end_block(&mut self, code: Vec<Instruction>, end: End) {
        let block = &mut self.function.blocks[self.current];
        block.body.extend(code);
        block.end = end;
    }

    /// Ends the current block with a jump, and goes on in the block `then`.
    fn jump(&mut self, to: BlockId, then: BlockId) {
        self.end_block(Vec::new(), End::Jump(to));
        self.current = then;
    }

    /// Goes to `exit` unless some thread is still in the loop.
    fn vote(&mut self, found: &SegmentLoop, exit: BlockId) {
        let mut code = Vec::new();
        let last = Operand::Int(*found.segments.end() as i64);
        let first = Operand::Int(*found.segments.start() as i64);
        let compare = |comparison| Op::Compare(comparison, Type::U32);
        let function = &mut *self.function;
        let tests = [(Comparison::Ge, first), (Comparison::Le, last)].map(|(comparison, bound)| {
            function
                .compute(compare(comparison), Type::Pred, [self.next.into(), bound], &mut code)
                .into()
        });
        let is_inside =
            function.compute(Op::Int(IntOp::And, Type::Pred), Type::Pred, tests, &mut code);
        let repeats =
            function.compute(Op::Vote(found.voters), Type::Pred, [is_inside.into()], &mut code);
        let stay = self.empty_block();
        self.end_block(code, End::Branch(repeats, [stay, exit]));
        self.current = stay;
    }

    /// Runs the segment's collective in all threads, and the rest of it in those whose turn it is.
    fn enter_segment(
        &mut self,
        number: usize,
        first: BlockId,
        dead: &BTreeSet<Reg>,
        after: BlockId,
    ) {
        let (function, mut code) = (&mut *self.function, Vec::new());
        let takes_part = function.test_equal(self.next, number as i64, &mut code);
        if let Some(mut collective) = function.blocks[first].body.pop_if(|it| it.op.is_collective())
        {
            let all_lanes = Operand::Int(-1);
            match collective.op {
                Op::Ballot | Op::Vote(_) => {
                    let both = [collective.inputs[0].clone(), takes_part.into()];
                    let vote = function.compute(
                        Op::Int(IntOp::And, Type::Pred),
                        Type::Pred,
                        both,
                        &mut code,
                    );
                    collective.inputs[0] = vote.into();
                }
                Op::ActiveLanes => {
                    (collective.op, collective.inputs) =
                        (Op::Ballot, vec![takes_part.into(), all_lanes]);
                }
                Op::Butterfly => {
                    collective.inputs[1] = source_lane(function, &collective, &mut code);
                    collective.op = Op::Shuffle;
                }
                _ => {}
            }
            // The result's register may hold a value that the other threads still need.
            for result in &mut collective.outputs {
                let ty = function.registers[*result];
                let received = function.add_register(ty);
                function.blocks[first].body.push(Instruction::mov(ty, *result, received));
                *result = received;
            }
            code.push(collective);
        }
        function.blocks[first].body.splice(..0, self.slots.restore(number));
        let clear = |&reg: &Reg| Instruction::mov(function.registers[reg], reg, Operand::Int(0));
        let clearing = Vec::from_iter(dead.iter().map(clear));
        let skip = function.add_block(clearing, End::Jump(after));
        self.end_block(code, End::Branch(takes_part, [first, skip]));
    }

    /// Sends every way out of a segment to `after`, with the thread's next segment noted.
    fn leave_segment(&mut self, blocks: &BTreeSet<BlockId>, after: BlockId) {
        for &id in blocks {
            let mut end = self.function.blocks[id].end.clone();
            for target in end.targets_mut() {
                if let Some(&number) = self.numbers.get(target) {
                    let mut code = self.slots.save(Some(number));
                    code.push(Instruction::set(self.next, number as i64));
                    *target = self.function.add_block(code, End::Jump(after));
                }
            }
            if matches!(end, End::Return | End::Exit) {
                let body = &mut self.function.blocks[id].body;
                body.extend(self.slots.save(None));
                body.push(Instruction::set(self.next, ENDED));
                end = End::Jump(after);
            }
            self.function.blocks[id].end = end;
        }
    }
}

/// For each segment, the registers that it writes and that no thread which skips it needs.
///
/// A driver cannot tell that such a thread never reads them, and would keep their old values alive.
fn dead_when_skipped(
    function: &Function,
    segments: &Segments,
    live_in: &[BTreeSet<Reg>],
) -> Vec<BTreeSet<Reg>> {
    let numbers = BTreeMap::from_iter(segments.sequence.iter().map(|it| it.first).zip(0..));
    let mut awaited = vec![BTreeSet::new(); segments.sequence.len()];
    let mut dead = Vec::new();
    for (from, segment) in segments.sequence.iter().enumerate() {
        let mut passed_on = BTreeSet::<Reg>::new();
        let targets = segment.blocks.iter().flat_map(|&id| function.blocks[id].end.targets());
        for &to in targets.filter_map(|target| numbers.get(target)) {
            passed_on.extend(&live_in[to]);
            for skipped in skipped_between(segments, from, to).filter(|&it| it != to) {
                awaited[skipped].insert(to);
            }
        }
        let instructions = segment.blocks.iter().flat_map(|&id| &function.blocks[id].body);
        let written = instructions.flat_map(|instruction| instruction.outputs.iter().copied());
        dead.push(BTreeSet::from_iter(written.filter(|reg| passed_on.contains(reg))));
    }
    for (dead, awaited) in dead.iter_mut().zip(awaited) {
        let is_needed = |reg: &Reg| awaited.iter().any(|&to: &usize| live_in[to].contains(reg));
        dead.retain(|reg| function.is_selectable(*reg) && !is_needed(reg));
    }
    dead
}

/// The segments that a thread may walk past on its way from one segment to another.
fn skipped_between(segments: &Segments, from: usize, to: usize) -> RangeInclusive<usize> {
    let loops = || segments.loops.iter().map(|found| &found.segments);
    // A loop that the thread has left may go on repeating for others.
    let left = loops().filter(|range| range.contains(&from) && !range.contains(&to));
    let first = left.map(|range| *range.start()).min().unwrap_or(from + 1);
    let repeated = loops().find(|range| *range.start() == to && range.contains(&from));
    first..=repeated.map_or(to, |range| *range.end())
}
