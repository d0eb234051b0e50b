//! The registers that may depend on a loop's induction variable.

use crate::analysis::definitions::{Definitions, readers};
use crate::ir::{Function, Reg, TiVec, ti_vec};

/// For each register, whether it has several definitions, or is computed from such a register other
/// than through memory.
pub fn registers(function: &Function) -> TiVec<Reg, bool> {
    let definitions = Definitions::of(function);
    let readers = readers(function);
    let mut pending =
        Vec::from_iter(function.registers.keys().filter(|&reg| definitions.all(reg).len() > 1));
    let mut is_carried = ti_vec![false; function.registers.len()];
    while let Some(reg) = pending.pop() {
        if !is_carried[reg] {
            is_carried[reg] = true;
            let computations = readers[reg].iter().filter(|reader| reader.op.access().is_none());
            pending.extend(computations.flat_map(|reader| &reader.outputs));
        }
    }
    is_carried
}
