//! Branch folding, which cleans up after a pass has put constants in place of a launch's numbers or
//! of a query.

use crate::analysis::values::{BlockValues, Values, Width};
use crate::ir::{End, Function, Op};
use crate::passes::optimise::eliminate_dead_code;

/// Resolves the branches and selections whose predicate is known.
pub fn fold_conditions(function: &mut Function) {
    let values = Values::of(function, |executor, instruction| {
        let Op::Select(_) = instruction.op else { return None };
        let condition = executor.operand(&instruction.inputs[2], Width::Predicate);
        executor.decide(condition)
    });
    let Some(Values { expressions, blocks, .. }) = values else { return };
    for (block, values) in function.blocks.iter_mut().zip(blocks) {
        let Some(BlockValues { notes: decided, branch, .. }) = values else { continue };
        for (position, holds) in decided {
            let select = &mut block[position];
            if let Op::Select(ty) = select.op {
                let value = select.inputs.swap_remove(usize::from(!holds));
                (select.op, select.inputs) = (Op::Mov(ty), vec![value]);
            }
        }
        let holds = branch.and_then(|branch| expressions.as_constant(branch));
        if let (Some(holds), End::Branch(_, targets)) = (holds, &block.end) {
            block.end = End::Jump(targets[usize::from(holds == 0)]);
        }
    }
    function.simplify_cfg();
    eliminate_dead_code::run(function);
}
