//! Rewrites the integer instructions that instruction selection combines wrongly.

use crate::Result;
use crate::llvm::{Builder, Opcode, TypeKind};
use crate::passes::Unit;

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

/// Makes `abs(a - b)` the one instruction `sad`. The back end would narrow it to 16 bits if `a` and
/// `b` are bytes, which takes a GPU eight.
pub fn use_absolute_differences(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for call in module.instructions().filter(|it| it.intrinsic_stem().as_deref() == Some("abs")) {
        let Some(difference) = call.operand(0).defined_by(Opcode::Sub) else { continue };
        if call.bits() == Some(32) && difference.is_exact(true) {
            let sad = module.intrinsic("llvm.nvvm.sad.i", &[]).expect("every LLVM has it");
            let operands = [difference.operand(0), difference.operand(1), call.ty().zero()];
            module.replace(call, Builder::before(call).call(sad, &operands));
        }
    }
    Ok(())
}
