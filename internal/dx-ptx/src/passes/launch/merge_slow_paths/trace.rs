//! Traces: the code that a thread runs while no operand is unusual, as far as it has no effects.

use std::collections::BTreeSet;

use super::sequences;
use crate::Nvidia;
use crate::analysis::graph::Graph;
use crate::ir::{BlockId, End, FloatOp, Function, InstId, Instruction, IntOp, Op, Reg};

/// The most blocks in the cold arm of a branch.
const MAX_COLD_BLOCKS: usize = 64;

/// The place just before an instruction or a terminator.
#[derive(Clone, Copy)]
pub struct Point {
    pub block: BlockId,
    pub position: InstId,
}

/// One instruction, or one branch that has a cold arm, up to where its arms join.
pub struct Step {
    pub start: Point,
    pub end: Point,
    /// The instruction, or those of the usual arm.
    pub code: Vec<Instruction>,
    pub branch: Option<ColdBranch>,
}

pub struct ColdBranch {
    pub on: Reg,
    /// The value of `on` that avoids the cold arm.
    pub usually: bool,
    /// The blocks of both arms.
    pub arms: BTreeSet<BlockId>,
    /// The registers that either arm writes.
    pub written: BTreeSet<Reg>,
}

impl Step {
    pub fn has_slow_path(&self) -> bool {
        self.branch.is_some() || self.code.iter().any(sequences::exists_for)
    }
}

pub struct Tracer<'a> {
    function: &'a Function,
    gpu: Nvidia,
    predecessors: Graph,
}

impl<'a> Tracer<'a> {
    pub fn new(function: &'a Function, gpu: Nvidia) -> Self {
        Self { function, gpu, predecessors: Graph::of(function).reversed() }
    }

    /// The traces that have a slow path. No two overlap, and each can be entered only at its start.
    pub fn traces(&self) -> Vec<Vec<Step>> {
        let (mut traces, mut seen) = (Vec::new(), BTreeSet::new());
        for first in Graph::of(self.function).reverse_postorder(BlockId::ENTRY) {
            let (mut trace, mut next) = (Vec::new(), Some(first));
            while let Some(block) = next.filter(|&block| seen.insert(block)) {
                for (position, instruction) in self.function.blocks[block].instructions() {
                    if !self.can_copy(instruction) {
                        traces.push(std::mem::take(&mut trace));
                        continue;
                    }
                    let [start, end] =
                        [position, position + 1].map(|position| Point { block, position });
                    trace.push(Step { start, end, code: vec![instruction.clone()], branch: None });
                }
                next = match self.function.blocks[block].end {
                    End::Jump(target) => Some(target).filter(|&it| self.has_one_way_in(it)),
                    _ => None,
                };
                if let Some(step) = self.cold_branch(block) {
                    let arms = step.branch.iter().flat_map(|branch| &branch.arms);
                    let sources = BTreeSet::from_iter(arms.copied().chain([block]));
                    next = Some(step.end.block).filter(|&it| self.is_entered_from(it, &sources));
                    seen.extend(sources);
                    trace.push(step);
                }
            }
            traces.push(trace);
        }
        traces.retain(|trace| trace.iter().any(Step::has_slow_path));
        traces
    }

    fn has_one_way_in(&self, block: BlockId) -> bool {
        block != BlockId::ENTRY && self.predecessors.0[block].len() == 1
    }

    fn is_entered_from(&self, block: BlockId, sources: &BTreeSet<BlockId>) -> bool {
        block != BlockId::ENTRY && self.predecessors.0[block].iter().all(|it| sources.contains(it))
    }

    /// Whether running it twice does no harm, and ptxas makes no branch of it that would stay.
    fn can_copy(&self, instruction: &Instruction) -> bool {
        let is_copyable = match instruction.op {
            Op::Float(FloatOp::Div | FloatOp::Recip | FloatOp::Sqrt, _) => {
                self.gpu.has_known_estimates() && sequences::exists_for(instruction)
            }
            Op::Int(IntOp::Div | IntOp::Rem, _) => false,
            ref op => op.is_pure() && !op.uses_carry(),
        };
        is_copyable && instruction.outputs.iter().all(|&reg| self.function.is_selectable(reg))
    }

    /// The branch that ends a block, if its usual arm only computes, and its cold arm rejoins that.
    fn cold_branch(&self, block: BlockId) -> Option<Step> {
        let blocks = &self.function.blocks;
        let End::Branch(on, [yes, no]) = blocks[block].end else { return None };
        let is_cold = |arm: BlockId| {
            self.has_one_way_in(arm) && blocks[arm].body.iter().any(|it| it.op == Op::Cold)
        };
        let (mut join, cold) = if is_cold(no) { (yes, no) } else { (no, yes) };
        if !is_cold(cold) {
            return None;
        }
        let usually = cold == no;

        let (mut arms, mut code) = (BTreeSet::new(), Vec::new());
        while self.has_one_way_in(join) {
            let End::Jump(next) = blocks[join].end else { return None };
            arms.insert(join);
            code.extend(blocks[join].body.iter().cloned());
            join = next;
        }
        // A load may be valid only because of the branch.
        if !code.iter().all(|it| self.can_copy(it) && it.can_speculate()) {
            return None;
        }
        arms.extend(self.cold_arm(cold, join)?);
        let sources = BTreeSet::from_iter(arms.iter().copied().chain([block]));
        if arms.contains(&block) || !arms.iter().all(|&arm| self.is_entered_from(arm, &sources)) {
            return None;
        }
        let in_arms = arms.iter().flat_map(|&arm| &blocks[arm].body);
        let written = in_arms.flat_map(|it| it.outputs.iter().copied()).collect();
        Some(Step {
            start: Point { block, position: blocks[block].end_position() },
            end: Point { block: join, position: InstId::FIRST },
            code,
            branch: Some(ColdBranch { on, usually, arms, written }),
        })
    }

    /// The blocks from `start` up to `join`, unless a thread could end or wait for others in them.
    fn cold_arm(&self, start: BlockId, join: BlockId) -> Option<BTreeSet<BlockId>> {
        let (mut arm, mut pending, mut rejoins) = (BTreeSet::new(), vec![start], false);
        while let Some(id) = pending.pop() {
            rejoins |= id == join;
            if id == join || !arm.insert(id) {
                continue;
            }
            let block = &self.function.blocks[id];
            let waits = block.body.iter().any(|it| it.op.is_collective());
            if waits || block.end.targets().is_empty() || arm.len() > MAX_COLD_BLOCKS {
                return None;
            }
            pending.extend(block.end.targets());
        }
        rejoins.then_some(arm)
    }
}
