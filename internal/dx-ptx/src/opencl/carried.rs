//! Which registers may count the steps of a loop.

use crate::analysis::definitions::Definitions;
use crate::ir::{Function, Reg};

/// Those that are written in several places, and all that is computed from them without memory.
pub fn registers(function: &Function) -> Vec<bool> {
    let definitions = Definitions::of(function);
    let mut readers = vec![Vec::new(); function.registers.len()];
    for instruction in
        function.instructions().filter(|instruction| instruction.op.access().is_none())
    {
        instruction.reads().for_each(|reg| readers[reg.0].push(instruction));
    }
    let all = (0..function.registers.len()).map(Reg);
    let mut pending: Vec<_> = all.filter(|&reg| definitions.all(reg).len() > 1).collect();
    let mut carried = vec![false; function.registers.len()];
    while let Some(reg) = pending.pop() {
        if !std::mem::replace(&mut carried[reg.0], true) {
            pending.extend(readers[reg.0].iter().flat_map(|reader| &reader.outputs));
        }
    }
    carried
}
