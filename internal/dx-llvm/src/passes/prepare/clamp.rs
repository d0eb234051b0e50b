//! Writes the result of an integer's `clamp` as a minimum and a maximum.
//!
//! The two are equal only because `clamp` panics if its limits are out of order. LLVM does not use
//! that, and keeps a comparison and a selection.

use crate::Result;
use crate::llvm::Builder;
use crate::passes::Unit;

pub fn simplify_clamps(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for clamp in module.functions().filter(|function| function.name().contains("5clamp")) {
        let path = dx_ptx::demangle(&clamp.name());
        let sign = match path.strip_suffix(" as core::cmp::Ord>::clamp") {
            Some("<i32" | "<i64" | "<isize") => 's',
            Some("<u32" | "<u64" | "<usize") => 'u',
            _ => continue,
        };
        // The call stays, for its panic.
        for call in clamp.calls() {
            let builder = Builder::after(call);
            let capped = builder.integer_intrinsic(
                module,
                &format!("llvm.{sign}min"),
                call.operand(0),
                call.operand(2),
            );
            call.replace_uses_with(builder.integer_intrinsic(
                module,
                &format!("llvm.{sign}max"),
                capped,
                call.operand(1),
            ));
        }
    }
    Ok(())
}
