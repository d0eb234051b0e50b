//! Replaces each instruction that has a [`Hazard`] with a call of an undefined placeholder.
//!
//! The optimiser could otherwise hide the hazard, by folding a `sin` or using up a fast-math flag,
//! and the back end could crash on it. A placeholder has no side effects, so one whose result is
//! never needed goes away. dx-ptx refuses a kernel that can reach one of the rest.

use crate::Result;
use crate::hazard::Hazard;
use crate::llvm::{Attribute, Builder, Function, Opcode, TypeKind};
use crate::passes::{Math, Unit};

pub fn mark_hazards(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    let checks_glam = unit.input.glam_has_simd && unit.math == Math::Exact;
    for instruction in module.instructions().filter(|it| it.ty().kind() != TypeKind::Void) {
        let is_sum = matches!(instruction.opcode(), Opcode::FAdd | Opcode::FSub);
        let in_glam = is_sum && checks_glam && is_simd_on_host(instruction.function());
        let hazard = Hazard::of(instruction, module).or(in_glam.then_some(Hazard::GlamSimd));
        let Some(hazard) = hazard else { continue };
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

/// Whether it is a method of `Vec4`, `Quat` or their like, other than the operators `+` and `-`,
/// which work on each element alone.
fn is_simd_on_host(function: Function<'_>) -> bool {
    let symbol = function.name();
    if !symbol.contains("4glam") {
        return false;
    }
    let path = dx_ptx::demangle(&symbol);
    path.starts_with("<glam::f32::scalar::")
        && !path.contains("::arith::Add")
        && !path.contains("::arith::Sub")
}
