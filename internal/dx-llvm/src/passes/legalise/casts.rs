//! Lowers a float's `as` cast to PTX's `cvt`, which saturates by itself.
//!
//! The back end assumes nothing of `cvt` outside the integer's range, and follows it with two
//! comparisons and two selections.

use crate::Result;
use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};
use crate::passes::Unit;

pub fn lower_saturating_casts(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for cast in module.instructions() {
        let is_signed = match cast.intrinsic_stem().as_deref() {
            Some("fptosi.sat") => true,
            Some("fptoui.sat") => false,
            _ => continue,
        };
        let float = cast.operand(0);
        let (TypeKind::Float(from @ (32 | 64)), TypeKind::Integer(to @ (8 | 16 | 32 | 64))) =
            (float.ty().kind(), cast.ty().kind())
        else {
            continue;
        };
        let builder = Builder::before(cast);
        let convert = module.intrinsic(&conversion(from, to, is_signed), &[]);
        let mut integer = builder.call(convert.expect("every LLVM has it"), &[float]);
        // Rust gives 0 for a NaN. `cvt` does so only if neither type has 64 bits.
        if from == 64 || to == 64 {
            integer = builder.select(builder.is_nan(float), integer.ty().zero(), integer);
        }
        if to < 32 {
            let clamped = clamp(module, &builder, integer, to, is_signed);
            integer = builder.cast(Opcode::Trunc, clamped, cast.ty());
        }
        module.replace(cast, integer);
    }
    Ok(())
}

/// The intrinsic of the `cvt` that rounds towards zero, and gives at least 32 bits.
fn conversion(from: u32, to: u32, is_signed: bool) -> String {
    let float = if from == 64 { "d" } else { "f" };
    let sign = if is_signed { "" } else { "u" };
    let integer = if to == 64 { "ll" } else { "i" };
    format!("llvm.nvvm.{float}2{sign}{integer}.rz")
}

/// Clamps a 32-bit integer to the range of a narrower one.
fn clamp<'m>(
    module: &'m Module<'_>,
    builder: &Builder<'m>,
    integer: Value<'m>,
    bits: u32,
    is_signed: bool,
) -> Value<'m> {
    let limit = |name, value, limit| {
        builder.integer_intrinsic(module, name, value, integer.ty().signed_constant(limit))
    };
    if is_signed {
        let half = 1 << (bits - 1);
        limit("llvm.smax", limit("llvm.smin", integer, half - 1), -half)
    } else {
        limit("llvm.umin", integer, (1 << bits) - 1)
    }
}
