//! Replaces each instruction that has a [`Hazard`] with a call of an undefined placeholder.
//!
//! The optimiser could otherwise hide the hazard, by folding a `sin` or using up a fast-math flag,
//! and the back end could crash on it. A placeholder has no side effects, so one whose result is
//! never needed goes away. dx-ptx refuses a kernel that can reach one of the rest.

use crate::Result;
use crate::hazard::Hazard;
use crate::llvm::{Attribute, Builder, TypeKind};
use crate::passes::{Math, Unit};

pub fn mark_hazards(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for instruction in module.instructions().filter(|it| it.ty().kind() != TypeKind::Void) {
        let Some(hazard) = Hazard::of(instruction, module) else { continue };
        if hazard == Hazard::FastMath && unit.math == Math::Fast {
            continue;
        }
        let name = format!("__dx_hazard_{}", unit.placeholders.len());
        let placeholder = module.add_function(&name, instruction.ty().returned_by_function(&[]));
        for attribute in [Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn] {
            placeholder.add(attribute);
        }
        module.replace(instruction, Builder::before(instruction).call(placeholder, &[]));
        unit.placeholders.insert(placeholder.name(), hazard);
    }
    Ok(())
}
