//! Lowers the ways in which a float becomes a whole number to PTX's `cvt`.

use crate::Result;
use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};
use crate::passes::Unit;

/// The intrinsics that round a float to a whole number.
const ROUNDINGS: [&str; 5] = ["ceil", "floor", "rint", "roundeven", "trunc"];

/// Writes `round` as `math::round` does. The back end takes ten instructions, and ptxas cannot
/// merge the last of them with a cast.
pub fn expand_round(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for round in module.instructions().filter(|it| it.intrinsic_stem().as_deref() == Some("round"))
    {
        // Adding a full half would carry the number just below 0.5 up to 1.
        let almost_half = match round.ty().kind() {
            TypeKind::Float(32) => 0.5f32.next_down().into(),
            TypeKind::Float(64) => 0.5f64.next_down(),
            _ => continue,
        };
        let (builder, float) = (Builder::before(round), round.operand(0));
        let nudge = [float.ty().float_constant(almost_half), float];
        let nudge = float_intrinsic(module, &builder, "copysign", &nudge);
        let sum = builder.binary(Opcode::FAdd, float, nudge);
        module.replace(round, float_intrinsic(module, &builder, "trunc", &[sum]));
    }
    Ok(())
}

/// Lowers a float's `as` cast to a `cvt`, which saturates by itself. The back end assumes nothing
/// of `cvt` outside the integer's range, and follows it with two comparisons and two selections.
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
        let convert = |float| builder.call(convert.expect("every LLVM has it"), &[float]);
        // ptxas merges a rounding into the `cvt`, so a NaN is dealt with ahead of both.
        let rounding = float.as_instruction().and_then(|it| it.intrinsic_stem());
        let rounding = rounding.filter(|name| ROUNDINGS.contains(&name.as_str()));
        let unrounded = match float.as_instruction() {
            Some(call) if rounding.is_some() => call.operand(0),
            _ => float,
        };
        // Rust gives 0 for a NaN. `cvt` does so only if neither type has 64 bits.
        let mut integer = if from == 32 && to == 64 && !is_signed {
            let number =
                float_intrinsic(module, &builder, "maxnum", &[unrounded, float.ty().zero()]);
            convert(
                rounding.map_or(number, |name| float_intrinsic(module, &builder, &name, &[number])),
            )
        } else if from == 64 || to == 64 {
            let integer = convert(float);
            builder.select(builder.is_nan(unrounded), integer.ty().zero(), integer)
        } else {
            convert(float)
        };
        if to < 32 {
            let clamped = clamp(module, &builder, integer, to, is_signed);
            integer = builder.cast(Opcode::Trunc, clamped, cast.ty());
        }
        module.replace(cast, integer);
    }
    Ok(())
}

fn float_intrinsic<'m>(
    module: &'m Module<'_>,
    builder: &Builder<'m>,
    stem: &str,
    operands: &[Value<'m>],
) -> Value<'m> {
    let intrinsic = module.intrinsic(&format!("llvm.{stem}"), &[operands[0].ty()]);
    builder.call(intrinsic.expect("every LLVM has it"), operands)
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
