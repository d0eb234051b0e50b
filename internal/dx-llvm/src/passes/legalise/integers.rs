//! Rewrites the integer instructions that instruction selection combines wrongly.

use crate::Result;
use crate::llvm::{Builder, Opcode, TypeKind};
use crate::passes::Unit;

/// Masks every variable shift amount to its type's width.
///
/// PTX clamps a shift amount, so the back end drops the test from `if n < 64 { x << n } else { 0 }`.
/// But PTX also takes only the low 32 bits of `n` (#172431). A mask changes no amount that is in
/// range, and any other makes the shift poison, so the mask is always valid.
pub fn mask_shifts(unit: &mut Unit<'_>) -> Result<()> {
    let is_shift = |opcode| matches!(opcode, Opcode::Shl | Opcode::LShr | Opcode::AShr);
    for shift in unit.module.instructions().filter(|it| is_shift(it.opcode())) {
        let amount = shift.operands()[1];
        if let TypeKind::Integer(bits) = amount.ty().scalar().kind()
            && !amount.is_constant()
        {
            let mask = amount.ty().constant(u64::from(bits.next_power_of_two() - 1));
            shift.set_operand(1, Builder::before(shift).binary(Opcode::And, amount, mask));
        }
    }
    Ok(())
}

/// Drops the flags that the back end misuses. Dropping such a flag is always valid.
pub fn drop_poison_flags(unit: &mut Unit<'_>) -> Result<()> {
    for instruction in unit.module.instructions() {
        match instruction.opcode() {
            // An extended `shl nsw` by 31 becomes a widening product with -2^31 (#200924).
            Opcode::Shl => instruction.drop_nsw(),
            // A choice between two loads becomes a load through a choice of addresses, where a
            // condition that is poison leads anywhere (#208611).
            Opcode::Trunc => {
                instruction.drop_nsw();
                instruction.drop_nuw();
            }
            // CodeGenPrepare moves a `freeze` through such a comparison (#222309).
            Opcode::ICmp => instruction.drop_samesign(),
            _ => {}
        }
    }
    Ok(())
}

/// Converts a float to `i1` by way of `i32`, because the back end tests it for zero (#200718).
pub fn widen_boolean_casts(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for cast in module.instructions() {
        if let opcode @ (Opcode::FpToSi | Opcode::FpToUi) = cast.opcode()
            && cast.ty().kind() == TypeKind::Integer(1)
        {
            let builder = Builder::before(cast);
            let wide = builder.cast(opcode, cast.operands()[0], cast.ty().sibling_integer(32));
            module.replace(cast, builder.cast(Opcode::Trunc, wide, cast.ty()));
        }
    }
    Ok(())
}

/// Keeps the back end from narrowing `abs(a - b)` of two bytes, as a GPU has only 32-bit arithmetic.
pub fn keep_differences_wide(unit: &mut Unit<'_>) -> Result<()> {
    for call in
        unit.module.instructions().filter(|it| it.intrinsic_stem().as_deref() == Some("abs"))
    {
        call.set_operand(0, Builder::before(call).freeze(call.operand(0)));
    }
    Ok(())
}
