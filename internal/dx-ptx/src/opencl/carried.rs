//! Which registers may count the steps of a loop.

use crate::analysis::definitions::Definitions;
use crate::ir::{Function, Reg, TiVec, ti_vec};

/// Those that are written in several places, and all that is computed from them without memory.
pub fn registers(function: &Function) -> TiVec<Reg, bool> {
    let definitions = Definitions::of(function);
    let mut readers = ti_vec![Vec::new(); function.registers.len()];
    for instruction in
        function.instructions().filter(|instruction| instruction.op.access().is_none())
    {
        instruction.reads().for_each(|reg| readers[reg].push(instruction));
    }
    let all = function.registers.keys();
    let mut pending: Vec<_> = all.filter(|&reg| definitions.all(reg).len() > 1).collect();
    let mut carried = ti_vec![false; function.registers.len()];
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut carried[reg], true) {
            pending.extend(readers[reg].iter().flat_map(|reader| &reader.outputs));
        }
    }
    carried
}
