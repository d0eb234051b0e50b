//! Replaces the operations that the back end cannot do exactly with calls of dx-std's routines.
//!
//! It expands `frem` to `x - trunc(x / y) * y`, which is wrong for large quotients, and has no
//! conversions between floats and 128-bit integers.

use crate::llvm::{Builder, Instruction, Opcode, TypeKind};
use crate::passes::Unit;
use crate::{Result, support};

pub fn call_exact_arithmetic(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for instruction in module.instructions() {
        if let Some((routine, arity)) = routine(instruction) {
            let routine = support::function(module, &routine)?;
            let result =
                Builder::before(instruction).call(routine, &instruction.operands()[..arity]);
            module.replace(instruction, result);
        }
    }
    // `core` calls these routines of the C library, whose results are the same everywhere.
    for name in ["memcmp", "strlen", "fdim", "fdimf"] {
        if let Some(declared) = module.function(name).filter(|function| !function.is_defined()) {
            declared.replace_uses_with(support::function(module, name)?.value());
        }
    }
    Ok(())
}

/// The support function that does the instruction's work, and how many operands it takes.
fn routine(instruction: Instruction<'_>) -> Option<(String, usize)> {
    use TypeKind::{Float, Integer};
    let to = instruction.ty().kind();
    let is_signed = match instruction.opcode() {
        Opcode::FRem => {
            let Float(bits @ (32 | 64)) = to else { return None };
            return (!instruction.may_approximate()).then(|| (format!("remainder_f{bits}"), 2));
        }
        Opcode::FpToSi | Opcode::SiToFp => true,
        Opcode::FpToUi | Opcode::UiToFp => false,
        // Rust's `as` is the saturating intrinsic.
        Opcode::Call if to == Integer(128) => match instruction.intrinsic()?.split('.').nth(1)? {
            "fptosi" => true,
            "fptoui" => false,
            _ => return None,
        },
        _ => return None,
    };
    let integer = if is_signed { "i128" } else { "u128" };
    match (instruction.operands()[0].ty().kind(), to) {
        (Float(bits @ (32 | 64)), Integer(128)) => Some((format!("f{bits}_to_{integer}"), 1)),
        (Integer(128), Float(bits @ (32 | 64))) => Some((format!("{integer}_to_f{bits}"), 1)),
        _ => None,
    }
}
