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
        Some((id, condition, meaning(&definitions, condition)?, targets))
    });
    for (id, condition, meaning, [if_set, if_clear]) in Vec::from_iter(guards) {
        let mut code = Vec::new();
        let [fast, checked] = match meaning {
            Meaning::AllHold => [if_set, if_clear],
            Meaning::OneFails => [if_clear, if_set],
        };
        let Some(start) = start_of_copy(function, checked) else { continue };
        let fails = match meaning {
            Meaning::AllHold => {
                let not = Op::Int(IntOp::Not, Type::Pred);
                function.compute(not, Type::Pred, [condition.into()], &mut code)
            }
            Meaning::OneFails => condition,
        };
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
