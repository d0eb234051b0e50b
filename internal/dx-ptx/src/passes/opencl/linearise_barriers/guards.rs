//! Has the threads vote on the guard of a versioned loop that holds a collective.
//!
//! Each thread tests the guard for itself, so some might wait in the loop's fast copy and others in
//! its checked copy. The latter is right for any thread, so all take it if one must.

use crate::analysis::definitions::Definitions;
use crate::analysis::graph::Graph;
use crate::ir::{BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, Type, Voters};

pub fn vote_on_guards(function: &mut Function) {
    let definitions = Definitions::of(function);
    let guards = function.blocks.keys().filter_map(|id| {
        let End::Branch(condition, targets) = function.blocks[id].end else { return None };
        let (holds_if_set, guard) = guard_of(&definitions, condition)?;
        Some((id, guard, if holds_if_set { targets } else { [targets[1], targets[0]] }))
    });
    for (id, guard, [fast, checked]) in Vec::from_iter(guards) {
        let Some(start) = start_of_copy(function, checked) else { continue };
        let mut code = Vec::new();
        let fails = function.compute(
            Op::Int(IntOp::Not, Type::Pred),
            Type::Pred,
            [guard.into()],
            &mut code,
        );
        let any_fails = if has_own_barrier(function, start) {
            function.compute(Op::Vote(Voters::Block), Type::Pred, [fails.into()], &mut code)
        } else {
            let lanes = function.compute(
                Op::Ballot,
                Type::B32,
                [fails.into(), Operand::Int(-1)],
                &mut code,
            );
            let none = function.test_equal(lanes, 0, &mut code);
            function.compute(Op::Int(IntOp::Not, Type::Pred), Type::Pred, [none.into()], &mut code)
        };
        function.blocks[id].body.extend(code);
        function.blocks[id].end = End::Branch(any_fails, [checked, fast]);
    }
}

/// The guard that a branch's condition is, or is the opposite of. [`GUARD_ASSEMBLY`] marks one.
///
/// [`GUARD_ASSEMBLY`]: crate::GUARD_ASSEMBLY
fn guard_of(definitions: &Definitions<'_>, condition: Reg) -> Option<(bool, Reg)> {
    let Instruction { op, inputs, .. } = definitions.only(&condition.into())?;
    match op {
        Op::Int(IntOp::And, Type::Pred) if inputs[0] == inputs[1] => Some((true, condition)),
        Op::Int(IntOp::Not, Type::Pred) => {
            let made = definitions.only(&inputs[0])?;
            let is_guard =
                made.op == Op::Int(IntOp::And, Type::Pred) && made.inputs[0] == made.inputs[1];
            is_guard.then(|| (false, made.outputs[0]))
        }
        _ => None,
    }
}

/// Whether the checked copy has a barrier, and not just the code that follows both copies.
fn has_own_barrier(function: &Function, start: BlockId) -> bool {
    let dominators = Graph::of(function).reversed().post_dominators(BlockId::ENTRY);
    let is_in_copy = |block: BlockId| {
        let above = |&id: &BlockId| dominators[id].filter(|_| id != BlockId::ENTRY);
        std::iter::successors(Some(block), above).any(|id| id == start)
    };
    let waits = |id: &BlockId| function.blocks[*id].body.iter().any(|it| it.op.is_barrier());
    function.blocks.keys().filter(waits).any(is_in_copy)
}

/// The block with the checked copy's marker, if `target` jumps there.
fn start_of_copy(function: &Function, target: BlockId) -> Option<BlockId> {
    let next = |&id: &BlockId| {
        if let End::Jump(next) = function.blocks[id].end { Some(next) } else { None }
    };
    let mut chain = std::iter::successors(Some(target), next).take(function.blocks.len());
    chain.find(|&id| function.blocks[id].body.iter().any(|it| it.op == Op::Fallback))
}
