//! Removes `noalias` from `&mut` parameters, which is always valid.
//!
//! To LLVM a panic neither returns nor unwinds, so nothing can see what was written through a
//! `noalias` pointer before it. LLVM then drops some of those stores, or lets a callee build its
//! result in place. But the host does read the buffer afterwards, and would find stale values or
//! half of an enum.

use crate::Result;
use crate::llvm::{Attribute, Opcode};
use crate::passes::Unit;

/// A `&T` is never written, and the place for a result is a temporary.
const HARMLESS: &[Attribute] = &[Attribute::ReadOnly, Attribute::StructReturn];

pub fn keep_stores_before_panics(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        function.remove_from_parameters(Attribute::NoAlias, HARMLESS);
        for call in function.instructions().filter(|it| it.opcode() == Opcode::Call) {
            call.remove_from_arguments(Attribute::NoAlias, HARMLESS);
        }
    }
    Ok(())
}
