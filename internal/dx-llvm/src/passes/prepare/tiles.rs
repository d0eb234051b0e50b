//! Inlines the closures that a tile's methods call for each element.
//!
//! LLVM leaves a closure with a hundred callers alone. Its captures would then be on the stack,
//! where dx-ptx cannot tell that all lanes hold the same, and so cannot use `ldmatrix`.

use crate::Result;
use crate::llvm::{Attribute, Callee};
use crate::passes::Unit;

pub fn inline_tile_closures(unit: &mut Unit<'_>) -> Result<()> {
    for caller in unit.module.functions().filter(|it| it.name().contains("6dx_std4tile")) {
        for call in caller.instructions() {
            if let Some(Callee::Function(callee)) = call.callee()
                && callee.is_defined()
                && !callee.has(Attribute::NoInline)
                && dx_ptx::demangle(&callee.name()).contains("{closure")
            {
                callee.add(Attribute::AlwaysInline);
            }
        }
    }
    Ok(())
}
