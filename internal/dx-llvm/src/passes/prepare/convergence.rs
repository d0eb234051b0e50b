//! Marks whatever may wait for other threads as `convergent`, as Clang does for CUDA.
//!
//! LLVM could otherwise copy a call that holds a barrier or a shuffle into both arms of a branch
//! (rust-lang/rust#137086). It takes the mark off again from the functions that hold none.

use crate::Result;
use crate::analysis::effects::is_thread_local_ptx;
use crate::llvm::{Attribute, Callee};
use crate::passes::Unit;

pub fn mark_convergent(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        function.add(Attribute::Convergent);
        for call in function.instructions() {
            let may_wait = match call.callee() {
                Some(Callee::Pointer) => true,
                Some(Callee::Assembly { text, has_side_effects: true }) => {
                    !is_thread_local_ptx(&text)
                }
                _ => false,
            };
            if may_wait {
                call.add_to_call(Attribute::Convergent);
            }
        }
    }
    Ok(())
}
