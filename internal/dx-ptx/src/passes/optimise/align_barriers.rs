//! Makes a kernel's barriers aligned, which is the faster `bar.sync`, if divergence analysis shows
//! that all threads that do not panic meet at the same instruction.

use crate::analysis::uniformity::{PanickedThreads, barriers_are_uniform};
use crate::ir::{Function, Op};

pub fn run(function: &mut Function) {
    if !function.instructions().any(|instruction| instruction.op.is_barrier()) {
        return;
    }
    function.split_after(Op::is_barrier);
    let aligned = barriers_are_uniform(function, PanickedThreads::AreIgnored);
    for instruction in function.instructions_mut() {
        if let Op::Barrier { .. } = instruction.op {
            instruction.op = Op::Barrier { aligned };
        }
    }
    function.simplify_cfg();
}
