//! Promotes signed divisions, minima and maxima of 8 or 16 bits to 32 bits.
//!
//! LLVM shrinks arithmetic on bytes, as in `(sum / 16).clamp(0, 255)`, to the fewest bits that hold
//! it. A GPU's registers have 32, so it would extend the operands again at every step.

use crate::Result;
use crate::llvm::{Builder, Instruction, Module, Opcode, Value};
use crate::passes::Unit;

pub fn promote_small_integers(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for small in Vec::from_iter(module.instructions()) {
        if matches!(small.bits(), Some(8 | 16))
            && let Some(promoted) = promoted(module, small)
        {
            module.replace(small, Builder::before(small).cast(Opcode::Trunc, promoted, small.ty()));
        }
    }
    Ok(())
}

/// The same operation in 32 bits. The back end drops each extension of a result that is truncated
/// here, since it can tell that the truncation loses nothing.
fn promoted<'m>(module: &'m Module<'_>, small: Instruction<'m>) -> Option<Value<'m>> {
    let builder = Builder::before(small);
    let int = small.ty().sibling_integer(32);
    let operands = || [0, 1].map(|index| builder.cast(Opcode::SExt, small.operand(index), int));
    if let opcode @ (Opcode::SDiv | Opcode::SRem) = small.opcode() {
        let [a, b] = operands();
        return Some(builder.binary(opcode, a, b));
    }
    let name = small.intrinsic_stem().filter(|name| name == "smin" || name == "smax")?;
    let [a, b] = operands();
    Some(builder.integer_intrinsic(module, &format!("llvm.{name}"), a, b))
}
