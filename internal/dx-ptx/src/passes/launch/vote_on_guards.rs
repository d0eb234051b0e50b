//! Has the threads vote on the guard of a versioned loop that holds a collective.
//!
//! Each thread tests the guard for itself, so some might wait in the loop's fast copy and others in
//! its checked copy. The latter is right for any thread, so all take it if one must. OpenCL C's
//! native barriers need that. Elsewhere it lets the divergence analysis see that the threads stay
//! together, which makes the loop's barriers and reductions cheaper.

use super::answer_queries::Warps;
use super::fold_ballots::{has_only_full_masks, may_be_out_of_step};
use crate::analysis::definitions::{Definitions, readers};
use crate::analysis::graph::{Graph, can_return};
use crate::analysis::uniformity::PanickedThreads::AreIgnored;
use crate::analysis::uniformity::{Divergence, InBlock, InWarp};
use crate::ir::{
    BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, Space, Type, Voters,
};

/// The branch that chooses between the two copies of a loop.
#[derive(Clone, Copy)]
struct LoopGuard {
    /// The block that ends in the branch.
    block: BlockId,
    condition: Reg,
    meaning: Meaning,
    fast: BlockId,
    checked: BlockId,
    /// Whether the loop has a barrier, so that the whole block must agree and not just each warp.
    has_barrier: bool,
}

/// Adds a vote to every guard. The caller must prove that the threads come to each one together.
pub fn vote_on_all(function: &mut Function) {
    for guard in LoopGuard::all(function) {
        guard.add_vote(function);
    }
}

/// Adds a vote to each divergent guard that the threads come to together.
///
/// They may come to an inner loop together only thanks to the vote on an outer one. So the analysis
/// is optimistic: it starts with all the votes, and gives up those that are unsound even then.
pub fn vote_where_converged(kernel: &mut Function, warps: Warps) {
    let mut guards = LoopGuard::all(kernel);
    if guards.is_empty() || !warps.are_full || !has_only_full_masks(kernel) || may_spin(kernel) {
        return;
    }
    // The analysis ignores a thread that is sure to panic, whose collectives could meet a vote.
    let returns = can_return(kernel);
    let mut doomed = kernel.blocks.iter_enumerated().filter(|&(id, _)| !returns[id]);
    if doomed.any(|(_, block)| block.body.iter().any(|it| it.op.is_collective())) {
        return;
    }
    while !guards.is_empty() {
        let mut trial = kernel.clone();
        guards.iter().for_each(|guard| guard.add_vote(&mut trial));
        let kept = sound_and_useful(&trial, &guards, warps);
        if kept.len() == guards.len() {
            *kernel = trial;
            return;
        }
        guards = kept;
    }
}

/// Replaces each block's vote with the outcome that is right for any threads, which is that a guard
/// has failed. A kernel that is split at its barriers has no way to vote.
pub fn take_checked_copies(kernel: &mut Function) {
    for vote in kernel.instructions_mut().filter(|it| it.op == Op::Vote(Voters::Block)) {
        *vote = Instruction::mov(Type::Pred, vote.outputs[0], Operand::Int(-1)).at(vote.loc);
    }
}

/// Whether a thread may be waiting for another block. A vote could then hold back the very thread
/// that this block is waiting for in turn, and neither would go on.
fn may_spin(kernel: &Function) -> bool {
    // The atomic swap with which a panic claims the fault record does not count.
    let (readers, returns) = (readers(kernel), can_return(kernel));
    let returning = kernel.blocks.iter_enumerated().filter(|&(id, _)| returns[id]);
    returning.flat_map(|(_, block)| &block.body).any(|instruction| {
        let sees_other_blocks = match instruction.op {
            Op::Atomic(_, access) => access.space != Space::Shared,
            Op::Load(access) => access.space != Space::Shared && access.order.is_some(),
            _ => false,
        };
        sees_other_blocks && instruction.outputs.iter().any(|&reg| !readers[reg].is_empty())
    })
}

/// Those of `guards` whose votes in `kernel` pair with no other collective, and can change a
/// choice.
fn sound_and_useful(kernel: &Function, guards: &[LoopGuard], warps: Warps) -> Vec<LoopGuard> {
    let threads = InBlock::new(kernel);
    let lanes = InWarp::new(kernel, &threads, warps.lie_in_rows);
    let in_block = Divergence::until_the_end(kernel, AreIgnored, &threads);
    let in_warp = Divergence::until_the_end(kernel, AreIgnored, &lanes);
    let follows_divergent_collective = may_be_out_of_step(kernel, &in_warp, Op::is_collective);
    let follows_divergent_barrier = may_be_out_of_step(kernel, &in_block, Op::is_barrier);
    let keeps = |&LoopGuard { block, condition, has_barrier, .. }: &LoopGuard| {
        let voters = if has_barrier { &in_block } else { &in_warp };
        let is_out_of_step =
            follows_divergent_collective[block] || has_barrier && follows_divergent_barrier[block];
        voters.runs_together(block) && !is_out_of_step && !voters.is_uniform(condition)
    };
    guards.iter().copied().filter(keeps).collect()
}

impl LoopGuard {
    fn all(function: &Function) -> Vec<Self> {
        let definitions = Definitions::of(function);
        let guard_of = |block: BlockId| {
            let End::Branch(condition, [if_set, if_clear]) = function.blocks[block].end else {
                return None;
            };
            let meaning = meaning(&definitions, condition)?;
            let [fast, checked] = match meaning {
                Meaning::AllHold => [if_set, if_clear],
                Meaning::OneFails => [if_clear, if_set],
            };
            let has_barrier = has_own_barrier(function, start_of_copy(function, checked)?);
            Some(Self { block, condition, meaning, fast, checked, has_barrier })
        };
        function.blocks.keys().filter_map(guard_of).collect()
    }

    fn add_vote(self, function: &mut Function) {
        const NOT: Op = Op::Int(IntOp::Not, Type::Pred);
        let mut code = Vec::new();
        let fails = match self.meaning {
            Meaning::AllHold => {
                function.compute(NOT, Type::Pred, [self.condition.into()], &mut code)
            }
            Meaning::OneFails => self.condition,
        };
        let any_fails = if self.has_barrier {
            function.compute(Op::Vote(Voters::Block), Type::Pred, [fails.into()], &mut code)
        } else {
            let inputs = [fails.into(), Operand::Int(-1)];
            let lanes = function.compute(Op::Ballot, Type::B32, inputs, &mut code);
            let none = function.test_equal(lanes, 0, &mut code);
            function.compute(NOT, Type::Pred, [none.into()], &mut code)
        };
        let block = &mut function.blocks[self.block];
        block.body.extend(code);
        block.end = End::Branch(any_fails, [self.checked, self.fast]);
    }
}

/// What it says about guards that a predicate is set.
#[derive(Clone, Copy)]
enum Meaning {
    AllHold,
    OneFails,
}

/// Returns `None` unless `predicate` is made of guards alone, which [`GUARD_ASSEMBLY`] marks. LLVM
/// merges the branches on several.
///
/// [`GUARD_ASSEMBLY`]: crate::GUARD_ASSEMBLY
fn meaning(definitions: &Definitions<'_>, predicate: Reg) -> Option<Meaning> {
    [Meaning::AllHold, Meaning::OneFails]
        .into_iter()
        .find(|&meaning| has_meaning(definitions, predicate, meaning))
}

/// It uses a work list, because a long chain of predicates would overflow the stack.
fn has_meaning(definitions: &Definitions<'_>, predicate: Reg, meaning: Meaning) -> bool {
    use Meaning::{AllHold, OneFails};
    let mut pending = vec![(Operand::Reg(predicate), meaning)];
    while let Some((predicate, meaning)) = pending.pop() {
        let Some(Instruction { op: Op::Int(op, Type::Pred), inputs, .. }) =
            definitions.only(&predicate)
        else {
            return false;
        };
        let of_inputs = match (op, meaning) {
            // This is `GUARD_ASSEMBLY` itself.
            (IntOp::And, AllHold) if inputs[0] == inputs[1] => continue,
            (IntOp::And, AllHold) | (IntOp::Not, OneFails) => AllHold,
            (IntOp::Or, OneFails) | (IntOp::Not, AllHold) => OneFails,
            _ => return false,
        };
        pending.extend(inputs.iter().map(|input| (input.clone(), of_inputs)));
    }
    true
}

/// Whether the checked copy has a barrier, and not just the code that follows both copies.
fn has_own_barrier(function: &Function, start: BlockId) -> bool {
    let dominators = Graph::of(function).reversed().post_dominators(BlockId::ENTRY);
    let is_in_copy = |block: BlockId| {
        let above = |&id: &BlockId| dominators[id].filter(|_| id != BlockId::ENTRY);
        std::iter::successors(Some(block), above).any(|id| id == start)
    };
    let has_barrier = |id: &BlockId| function.blocks[*id].body.iter().any(|it| it.op.is_barrier());
    function.blocks.keys().filter(has_barrier).any(is_in_copy)
}

/// The block with the checked copy's marker, if `target` jumps there.
fn start_of_copy(function: &Function, target: BlockId) -> Option<BlockId> {
    let next = |&id: &BlockId| {
        if let End::Jump(next) = function.blocks[id].end { Some(next) } else { None }
    };
    let mut chain = std::iter::successors(Some(target), next).take(function.blocks.len());
    chain.find(|&id| function.blocks[id].body.iter().any(|it| it.op == Op::Fallback))
}
