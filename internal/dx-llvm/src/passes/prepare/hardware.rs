//! Replaces the software routines of the crates libm and half with the GPU's instructions.
//!
//! IEEE 754 defines each of these results exactly, so the bits stay the same, but for those of a
//! NaN. Other crates gain through them: glam's `length` is libm's `sqrtf`, and half's arithmetic
//! converts to `f32` and back.

use crate::llvm::{Builder, Function};
use crate::passes::Unit;
use crate::{Result, support};

/// dx-std has a support function of each name.
const LIBM: &[&str] = &[
    "sqrt", "fma", "floor", "ceil", "trunc", "round", "rint", "sqrtf", "fmaf", "floorf", "ceilf",
    "truncf", "roundf", "rintf",
];

pub fn use_hardware(unit: &mut Unit<'_>) -> Result<()> {
    for software in unit.module.functions() {
        let Some(name) = replacement(software) else { continue };
        let hardware = support::function(&unit.module, name)?;
        if hardware.value_type() == software.value_type() {
            for call in software.calls() {
                let arguments = &call.operands()[..software.parameters().len()];
                unit.module.replace(call, Builder::before(call).call(hardware, arguments));
            }
        }
    }
    Ok(())
}

fn replacement(function: Function<'_>) -> Option<&'static str> {
    let symbol = function.name();
    if !symbol.contains("4libm") && !symbol.contains("4half") {
        return None;
    }
    let path = dx_ptx::demangle(&symbol);
    match path.split("::").collect::<Vec<_>>()[..] {
        ["libm", "math", _, "roundeven"] => Some("rint"),
        ["libm", "math", _, "roundevenf"] => Some("rintf"),
        ["libm", "math", _, name] => LIBM.iter().copied().find(|&known| known == name),
        ["half", "binary16", _, "f16_to_f32_fallback"] => Some("f16_to_f32"),
        ["half", "binary16", _, "f32_to_f16_fallback"] => Some("f32_to_f16"),
        ["half", "bfloat", _, "f32_to_bf16"] => Some("f32_to_bf16"),
        _ => None,
    }
}
