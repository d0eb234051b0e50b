//! Uses the faster `bar.sync` where all threads that do not panic provably meet at one barrier.

use crate::analysis::uniformity::{Panics, barriers_are_uniform};
use crate::ir::{Function, Op};

pub fn run(function: &mut Function) {
    if !function.instructions().any(|instruction| instruction.op.is_barrier()) {
        return;
    }
    function.split_after(Op::is_barrier);
    let aligned = barriers_are_uniform(function, Panics::Leave);
    for instruction in function.instructions_mut().filter(|instruction| instruction.op.is_barrier())
    {
        instruction.op = Op::Barrier { aligned };
    }
    function.simplify_cfg();
}
