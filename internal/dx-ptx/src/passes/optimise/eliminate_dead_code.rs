//! Dead code elimination: drops the pure instructions on which no side effect or branch depends.
//!
//! It works on whole registers, so it keeps every write to a register that is needed anywhere.

use crate::analysis::definitions::Definitions;
use crate::ir::{Function, ti_vec};

pub fn run(function: &mut Function) {
    let definitions = Definitions::of(function);
    let effects = function.instructions().filter(|instruction| !instruction.op.is_pure());
    let ends = function.blocks.iter().filter_map(|block| block.end.reads());
    let mut pending: Vec<_> =
        effects.flat_map(|instruction| instruction.reads()).chain(ends).collect();
    let mut needed = ti_vec![false; function.registers.len()];
    while let Some(reg) = pending.pop() {
        if !needed[reg] {
            needed[reg] = true;
            pending.extend(definitions.all(reg).iter().flat_map(|definition| definition.reads()));
        }
    }
    for block in &mut function.blocks {
        block.body.retain(|instruction| {
            !instruction.op.is_pure() || instruction.outputs.iter().any(|reg| needed[*reg])
        });
    }
    function.simplify_cfg();
}
