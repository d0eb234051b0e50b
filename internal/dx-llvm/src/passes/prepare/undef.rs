//! Removes the `noundef` attribute from calls and functions, which is always valid.
//!
//! The attribute makes it undefined behaviour to pass or return an undefined value. Several of
//! LLVM's passes forget to drop it when they execute an intrinsic speculatively (#210137, #137582).
//! The `max` in `best.map_or(x, |best| max(best, x))` then runs on the payload of a `None`, and LLVM
//! deletes the code around it. An intrinsic inherits the attribute from a function that is inlined.

use crate::Result;
use crate::llvm::{Attribute, Opcode};
use crate::passes::Unit;

pub fn allow_undefined_values(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        function.remove_from_values(Attribute::NoUndef);
        for call in function.instructions().filter(|it| it.opcode() == Opcode::Call) {
            call.remove_from_values(Attribute::NoUndef);
        }
    }
    Ok(())
}
