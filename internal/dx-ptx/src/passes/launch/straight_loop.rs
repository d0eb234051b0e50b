//! What `read_ahead` and `unroll_walks` both need to load from a slice earlier than a loop would.

use std::collections::BTreeSet;
use std::iter::successors;

use crate::Slot;
use crate::analysis::graph::Graph;
use crate::analysis::loops::Loop;
use crate::analysis::pointers::{Origin, Pointers};
use crate::ir::{
    Access, BlockId, Comparison, End, Function, Instruction, IntOp, Op, Operand, Reg, Space, Type,
};

/// A cache sector. Loads that are further apart gain nothing from each other.
pub const SECTOR_BYTES: i64 = 32;

/// A block that every iteration of a loop runs, unless the thread leaves.
#[derive(Clone)]
pub struct Link {
    pub block: BlockId,
    /// The blocks that some threads run between it and the next link.
    pub arms: BTreeSet<BlockId>,
}

/// A loop's links in the order they run. It may have inner loops only in arms that are cold.
pub fn chain(function: &Function, header: BlockId, own: &Loop) -> Option<Vec<Link>> {
    let [latch] = own.latches[..] else { return None };
    let mut graph = Graph::of(function);
    for (block, successors) in graph.0.iter_mut_enumerated() {
        successors.retain(|next| own.body.contains(next) && *next != header && block != latch);
    }
    let next_links = graph.post_dominators(latch);
    let mut chain = Vec::new();
    for block in successors(Some(header), |&block| next_links[block].filter(|_| block != latch)) {
        let mut arms = BTreeSet::new();
        let mut pending = graph.0[block].clone();
        while let Some(arm) = pending.pop() {
            if Some(arm) != next_links[block] && arms.insert(arm) {
                pending.extend(&graph.0[arm]);
            }
        }
        chain.push(Link { block, arms });
    }

    let code = |block: &BlockId| &function.blocks[*block].body;
    // `NoUnroll` marks a loop that seldom runs long, such as the checked copy of a versioned one.
    let is_plain = |Instruction { op, outputs, .. }: &Instruction| {
        (op.is_pure() || op.access().is_some() || *op == Op::Cold)
            && !op.uses_carry()
            && outputs.iter().all(|&reg| function.is_selectable(reg))
    };
    let repeating = BTreeSet::from_iter(graph.cycles().into_iter().flatten());
    let is_simple = |Link { block, arms }: &Link| {
        let is_cold = arms.iter().flat_map(code).any(|it| it.op == Op::Cold);
        !repeating.contains(block)
            && (is_cold || arms.is_disjoint(&repeating))
            && matches!(function.blocks[*block].end, End::Jump(_) | End::Branch(..))
    };
    // An inner loop at the latch, or one that has since got another version, breaks the chain.
    let inside = |block: &&BlockId| own.body.contains(block);
    let is_whole = chain.iter().map(|link| 1 + link.arms.len()).sum::<usize>() == own.body.len()
        && function.blocks[latch].end.targets().iter().filter(inside).eq([&header])
        && chain.last()?.block == latch;
    let is_usable =
        is_whole && chain.iter().all(is_simple) && own.body.iter().flat_map(code).all(is_plain);
    is_usable.then_some(chain)
}

/// The `&[T]` that the instruction loads from, if it does.
pub fn slice_of(function: &Function, pointers: &Pointers, load: &Instruction) -> Option<Slot> {
    let Op::Load(Access { read_only: true, .. }) = load.op else { return None };
    let Origin::Buffer(slot) = pointers.get(&load.inputs[0])?.origin else { return None };
    Some(function.kernel.as_ref()?.slots[slot]).filter(Slot::is_read_only)
}

/// Loads of one size from one slice, at constant offsets from one register.
#[derive(Clone, Copy)]
pub struct Walk {
    pub slice: Slot,
    pub base: Reg,
    pub size: i64,
    /// The offsets of the first byte, and of the one after the last.
    pub low: i64,
    pub high: i64,
    /// Whether the loop is sure to load from `low`, so that only the other end needs a test.
    pub starts_inside: bool,
}

/// Writes a block that ends in a test.
pub struct Writer<'a> {
    pub function: &'a mut Function,
    pub code: Vec<Instruction>,
}

impl Writer<'_> {
    pub fn emit(&mut self, op: Op, ty: Type, inputs: &[Operand]) -> Operand {
        self.function.compute(op, ty, inputs, &mut self.code).into()
    }

    fn wide(&mut self, op: IntOp, a: impl Into<Operand>, b: Operand) -> Operand {
        let ty = if op == IntOp::And { Type::B64 } else { Type::U64 };
        self.emit(Op::Int(op, ty), ty, &[a.into(), b])
    }

    /// The predicates that say that a walk's loads are aligned, and inside their slice.
    pub fn tests(&mut self, walk: &Walk) -> Vec<Operand> {
        let &Walk { slice, base, size, low, high, starts_inside } = walk;
        let parameters = Operand::Var(self.function.params[0]);
        let [start, len] = [0, 8].map(|word| {
            let access = Access::plain(Space::Param, Type::B64, i64::from(slice.offset) + word);
            self.emit(Op::Load(access), Type::B64, std::slice::from_ref(&parameters))
        });
        let reach = Operand::Int(high - low - 1);
        let bytes = self.wide(IntOp::MulLo, len, Operand::Int(slice.size.into()));
        if starts_inside {
            // No address has its top bit set, so a signed comparison is right even where the slice
            // is so short and so near address zero that the limit is negative.
            let end = self.wide(IntOp::Add, start, bytes);
            let limit = self.wide(IntOp::Add, end, Operand::Int(1 - high));
            let below = Op::Compare(Comparison::Lt, Type::S64);
            return vec![self.emit(below, Type::Pred, &[base.into(), limit])];
        }
        // The walk is inside if its first byte is among the first `room` of the slice.
        let bytes = self.wide(IntOp::Max, bytes, reach.clone());
        let room = self.wide(IntOp::Sub, bytes, reach);
        let first = self.wide(IntOp::Add, base, Operand::Int(low));
        let below = Op::Compare(Comparison::Lt, Type::U64);
        let distance = self.wide(IntOp::Sub, first.clone(), start);
        let odd = self.wide(IntOp::And, first, Operand::Int(size - 1));
        vec![
            self.emit(below, Type::Pred, &[distance, room]),
            self.emit(Op::Compare(Comparison::Eq, Type::B64), Type::Pred, &[odd, Operand::Int(0)]),
        ]
    }

    /// The block goes on to the next if all the tests hold, and to `fallback` if not.
    pub fn finish(mut self, tests: Vec<Operand>, fallback: BlockId) {
        let mut all = self.emit(Op::Mov(Type::Pred), Type::Pred, &[Operand::Int(-1)]);
        for test in tests {
            all = self.emit(Op::Int(IntOp::And, Type::Pred), Type::Pred, &[all, test]);
        }
        let (all, next) =
            (all.reg().expect("`emit` gives registers"), self.function.blocks.next_key() + 1);
        self.function.add_block(self.code, End::Branch(all, [next, fallback]));
    }
}
