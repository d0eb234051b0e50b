//! `#[dx_global(platform_math)]`: `dx_std::math` takes the place of the platform's libm.

use std::collections::HashSet;

use crate::libm::LibmFunction;
use crate::llvm::{Builder, Callee, Function, Instruction, Module, TypeKind};
use crate::passes::{Math, Unit};
use crate::sources::{Sources, is_in_library};
use crate::{Result, support};

pub fn replace_libm(unit: &mut Unit<'_>) -> Result<()> {
    if unit.math == Math::Exact {
        return Ok(());
    }
    let module = &unit.module;
    for call in module.instructions() {
        let Some(LibmFunction { c_name, .. }) = LibmFunction::called_by(call) else { continue };
        let name = match call.ty().kind() {
            TypeKind::Float(32) => format!("{c_name}f"),
            TypeKind::Float(64) => c_name.to_owned(),
            _ => continue,
        };
        redirect(module, call, support::function(module, &name)?);
    }
    Ok(())
}

/// Gives a call's arguments to `substitute`. A call of another signature stays, and is refused: the
/// user may declare any function under one of libm's names.
pub fn redirect<'m>(module: &'m Module<'_>, call: Instruction<'m>, substitute: Function<'m>) {
    if let Some(Callee::Function(callee)) = call.callee()
        && callee.value_type() == substitute.value_type()
    {
        let arguments = &call.operands()[..substitute.parameters().len()];
        module.replace(call, Builder::before(call).call(substitute, arguments));
    }
}

/// Warns of each line outside `std` from which a ported kernel gets to the platform's libm.
pub fn warn_of_libm(unit: &mut Unit<'_>) -> Result<()> {
    if unit.math != Math::Ported {
        return Ok(());
    }
    let (module, sources) = (&unit.module, Sources::new(&unit.input.local_crates));
    let reached = reached_from(module.functions().filter(|it| unit.kernels.contains(&it.name())));
    let mut pending = Vec::new();
    for call in reached.iter().flat_map(|function| function.instructions()) {
        pending.extend(LibmFunction::called_by(call).map(|function| (call, function.method)));
    }
    let mut followed = HashSet::new();
    while let Some((call, method)) = pending.pop() {
        let caller = call.function();
        if !reached.contains(&caller) {
            continue;
        }
        if caller.scope().is_none_or(is_in_library) {
            if followed.insert((caller, method)) {
                pending.extend(caller.calls().into_iter().map(|call| (call, method)));
            }
        } else if let Some(line) = sources.line_to_blame(call) {
            unit.warnings.insert(format!(
                "{line}: in `{}`, `{method}` is std's on the CPU backend, so its last bits may \
                 differ there; put `#[gpu_only]` on the function or write \
                 `GpuFloat::{method}(...)`, or accept that with `#[kernel(platform_math)]`",
                line.item.function
            ));
        }
    }
    Ok(())
}

/// The functions that these may call, directly or through a pointer, such as one in a vtable.
fn reached_from<'m>(roots: impl Iterator<Item = Function<'m>>) -> HashSet<Function<'m>> {
    let mut pending = Vec::from_iter(roots.map(|function| function.value()));
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        match value.as_function() {
            Some(function) => {
                let operands = function.instructions().flat_map(Instruction::operands);
                pending.extend(operands.filter(|operand| operand.is_constant()));
            }
            None => pending.extend(value.constant_parts()),
        }
    }
    seen.into_iter().filter_map(|value| value.as_function()).collect()
}
