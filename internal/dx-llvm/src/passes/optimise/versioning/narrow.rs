//! Gives the fast copy of a loop 32-bit index arithmetic.

use std::collections::HashMap;

use super::arithmetic::Operation;
use super::ranges::{Ranges, Requirements};
use super::terms::Operator;
use crate::analysis::effects::derives_from;
use crate::llvm::{Builder, Instruction, Module, Opcode, Value};
use crate::passes::optimise::casts::{narrow_cast, saturating_cast};

/// Whether an instruction is more likely to mix a hash than to compute an index.
fn may_be_of_hash(it: Instruction<'_>) -> bool {
    let is_large =
        |operand: Value<'_>| operand.as_signed().is_some_and(|it| it.unsigned_abs() > 4096);
    match it.opcode() {
        Opcode::Xor => !it.operand(1).is_constant(),
        Opcode::Mul | Opcode::Add => is_large(it.operand(1)),
        _ => false,
    }
}

impl<'m> Ranges<'_, 'm> {
    /// Requires the instruction's result and operands to fit in an `i32`, if it has a 32-bit form.
    /// Returns the operands that are worth the same treatment.
    pub fn narrowing(
        &mut self,
        it: Instruction<'m>,
        needs: &mut Requirements,
    ) -> Option<Vec<Value<'m>>> {
        let context = self.context(it.block());
        let operands = match (Operation::of(it), it.opcode()) {
            (Some((Operation::Binary(Opcode::URem), operands)), _) => {
                // The remainder of a hash is small though the hash is not, and its guard would
                // fail.
                if derives_from(operands[0], may_be_of_hash) {
                    return None;
                }
                for operand in operands {
                    let interval = self.interval(operand, &context, needs)?;
                    self.non_negative(interval, needs)?;
                }
                return Some(operands.to_vec());
            }
            // The low bits of the result depend on the low bits of the operands alone.
            (Some((Operation::Binary(Opcode::And), _)), _) => Vec::new(),
            (
                Some((Operation::Extreme { operator: Operator::Min, is_signed: false }, operands)),
                _,
            ) if let Some(position) =
                operands.iter().position(|&it| saturating_cast(it).is_some()) =>
            {
                let limit = self.interval(operands[1 - position], &context, needs)?;
                self.non_negative(limit, needs)?;
                return Some(vec![operands[1 - position]]);
            }
            (_, Opcode::UiToFp | Opcode::SiToFp) => {
                let integer = self.interval(it.operand(0), &context, needs)?;
                if it.opcode() == Opcode::UiToFp {
                    self.non_negative(integer, needs)?;
                }
                return Some(Vec::new());
            }
            (Some((Operation::Extreme { .. }, operands)), _) => operands.to_vec(),
            (Some((operation, operands)), _) => {
                self.apply(operation, operands, &context, needs)?;
                operands.to_vec()
            }
            (_, Opcode::ICmp | Opcode::SExt | Opcode::ZExt | Opcode::Trunc) => it.operands(),
            _ if saturating_cast(it.value()).is_some() => Vec::new(),
            (_, Opcode::Phi) => {
                return self.interval(it.value(), &context, needs).map(|_| it.operands());
            }
            (_, Opcode::Select) => {
                return self.interval(it.value(), &context, needs).map(|_| it.operands());
            }
            _ => return None,
        };
        if it.opcode() != Opcode::ICmp {
            self.interval(it.value(), &context, needs)?;
        }
        for &operand in &operands {
            self.interval(operand, &context, needs)?;
        }
        Some(operands)
    }
}

/// Rewrites the instructions for which a guard has met the requirements of [`Ranges::narrowing`].
/// They must be in reverse postorder.
pub fn narrow<'m>(module: &'m Module<'_>, chosen: &[Instruction<'m>]) {
    let mut narrowed = HashMap::new();
    for &wide in chosen {
        // Arithmetic that has 32 bits already is now known not to wrap.
        if wide.bits() == Some(32) {
            wide.set_nsw();
        }
        if let Some(narrow) = build(module, wide, &narrowed) {
            narrowed.insert(wide.value(), narrow);
        }
    }
    for &phi in chosen.iter().filter(|it| it.opcode() == Opcode::Phi) {
        let Some(narrow) = narrowed.get(&phi.value()).and_then(|it| it.as_instruction()) else {
            continue;
        };
        // A predecessor with two edges must give both the same value.
        let mut values = HashMap::new();
        for (value, from) in phi.incoming() {
            let low = || low_word(&Builder::before(from.terminator()), value, &narrowed);
            narrow.add_incoming(*values.entry(from).or_insert_with(low), from);
        }
    }
    for &wide in chosen {
        if let Some(&narrow) = narrowed.get(&wide.value()) {
            let is_index = narrow.ty() != wide.ty();
            let new = if is_index {
                Builder::after(wide).cast(Opcode::SExt, narrow, wide.ty())
            } else {
                narrow
            };
            module.replace(wide, new);
        }
    }
}

/// The 32-bit form of a 64-bit instruction. Sign extension keeps both the signed and the unsigned
/// order, so comparisons keep their predicates.
fn build<'m>(
    module: &'m Module<'_>,
    wide: Instruction<'m>,
    narrowed: &HashMap<Value<'m>, Value<'m>>,
) -> Option<Value<'m>> {
    let builder = Builder::before(wide);
    let low = |value| low_word(&builder, value, narrowed);
    if let Some(predicate) = wide.predicate() {
        let is_wide = wide.operand(0).bits() == Some(64);
        return is_wide
            .then(|| builder.compare(predicate, low(wide.operand(0)), low(wide.operand(1))));
    }
    if matches!(wide.opcode(), Opcode::UiToFp | Opcode::SiToFp) {
        let is_wide = wide.operand(0).bits() == Some(64);
        return is_wide.then(|| builder.cast(Opcode::SiToFp, low(wide.operand(0)), wide.ty()));
    }
    if wide.bits() != Some(64) {
        return None;
    }
    Some(match (Operation::of(wide), wide.opcode()) {
        (Some((Operation::Binary(opcode), [a, b])), _) => {
            let narrow = builder.binary(opcode, low(a), low(b));
            if let Some(instruction) = narrow.as_instruction() {
                instruction.set_nsw();
            }
            narrow
        }
        // Both operands are required not to be negative. In this form, an invariant part of the
        // difference can leave the loop.
        (Some((Operation::SaturatingSubtract, [a, b])), _) => {
            let zero = wide.ty().sibling_integer(32).zero();
            let difference =
                builder.binary(Opcode::Add, low(a), builder.binary(Opcode::Sub, zero, low(b)));
            builder.integer_intrinsic(module, "llvm.smax", difference, zero)
        }
        (Some((_, [a, b])), _) => {
            let name = format!("llvm.{}", wide.intrinsic_stem()?);
            // Under a limit that fits, a cast that saturates at 32 bits gives the same minimum.
            let [a, b] = [a, b].map(|operand| match saturating_cast(operand) {
                Some(float) if name == "llvm.umin" => narrow_cast(module, &builder, float),
                _ => low(operand),
            });
            builder.integer_intrinsic(module, &name, a, b)
        }
        (_, Opcode::Select) => {
            builder.select(wide.operand(0), low(wide.operand(1)), low(wide.operand(2)))
        }
        // The operand is not negative, so this becomes a `sext`. An address is linear through that,
        // since the operand's arithmetic has `nsw` and may lack `nuw`.
        (_, Opcode::ZExt) if wide.operand(0).bits() == Some(32) => wide.operand(0),
        (_, Opcode::Phi) => builder.phi(wide.ty().sibling_integer(32)).value(),
        _ => narrow_cast(module, &builder, saturating_cast(wide.value())?),
    })
}

/// The low 32 bits of an `i64`.
fn low_word<'m>(
    builder: &Builder<'m>,
    value: Value<'m>,
    narrowed: &HashMap<Value<'m>, Value<'m>>,
) -> Value<'m> {
    if let Some(&narrow) = narrowed.get(&value) {
        return narrow;
    }
    let int = value.ty().sibling_integer(32);
    match value.as_instruction().map(|it| (it, it.opcode())) {
        Some((it, opcode @ (Opcode::SExt | Opcode::ZExt))) if it.operand(0).bits() <= Some(32) => {
            builder.cast(opcode, it.operand(0), int)
        }
        _ => builder.cast(Opcode::Trunc, value, int),
    }
}
