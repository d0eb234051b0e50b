//! Marks whatever may wait for other threads as `convergent`, as Clang does for CUDA.
//!
//! LLVM could otherwise copy a call that holds a barrier or a shuffle into both arms of a branch
//! (rust-lang/rust#137086). It takes the mark off again from the functions that hold none.

use crate::Result;
use crate::llvm::{Attribute, Callee};
use crate::passes::Unit;

pub fn mark_convergent(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        function.add(Attribute::Convergent);
        for call in function.instructions() {
            if let Some(Callee::Pointer | Callee::Assembly { has_side_effects: true, .. }) =
                call.callee()
            {
                call.add_to_call(Attribute::Convergent);
            }
        }
    }
    Ok(())
}
