//! Rewrites the shifts by a variable amount, which the back end gets wrong in two ways.

use crate::Result;
use crate::llvm::{Builder, Instruction, Opcode, Predicate, TypeKind, Value};
use crate::passes::Unit;

fn is_variable_shift(it: &Instruction<'_>) -> bool {
    matches!(it.opcode(), Opcode::Shl | Opcode::LShr | Opcode::AShr) && !it.operand(1).is_constant()
}

/// Masks every variable shift amount to its type's width.
///
/// PTX clamps a shift amount, so the back end drops the test from
/// `if n < 64 { x << n } else { 0 }`. But PTX also takes only the low 32 bits of `n` (#172431). A
/// mask changes no amount that is in range, and any other makes the shift poison, so the mask is
/// always valid.
pub fn mask_shifts(unit: &mut Unit<'_>) -> Result<()> {
    for shift in unit.module.instructions().filter(is_variable_shift) {
        let amount = shift.operand(1);
        if let TypeKind::Integer(bits) = amount.ty().scalar().kind() {
            let mask = amount.ty().constant(u64::from(bits.next_power_of_two() - 1));
            shift.set_operand(1, Builder::before(shift).binary(Opcode::And, amount, mask));
        }
    }
    Ok(())
}

/// Makes each variable shift of more than 64 bits from shifts of its halves.
///
/// The back end's own expansion shifts a half by 64 or more, and relies on PTX to give zero. But
/// its combiner takes such an amount as impossible, and draws wrong conclusions about the result's
/// bits.
pub fn split_wide_shifts(unit: &mut Unit<'_>) -> Result<()> {
    for shift in unit.module.instructions().filter(is_variable_shift) {
        let TypeKind::Integer(bits @ 65..=128) = shift.ty().kind() else { continue };
        let builder = Builder::before(shift);
        let [half, whole] = [64, 128].map(|bits| shift.ty().sibling_integer(bits));
        let resize = |opcode, value, ty| match bits {
            128 => value,
            _ => builder.cast(opcode, value, ty),
        };
        let extension = if shift.opcode() == Opcode::AShr { Opcode::SExt } else { Opcode::ZExt };
        let value = resize(extension, shift.operand(0), whole);
        let halves = [value, builder.binary(Opcode::LShr, value, whole.constant(64))];
        let halves = halves.map(|it| builder.cast(Opcode::Trunc, it, half));
        let amount = builder.cast(Opcode::Trunc, shift.operand(1), half);

        let shifted = shift_halves(&builder, shift.opcode(), halves, amount);
        let [low, high] = shifted.map(|it| builder.cast(Opcode::ZExt, it, whole));
        let high = builder.binary(Opcode::Shl, high, whole.constant(64));
        let joined = builder.binary(Opcode::Or, high, low);
        unit.module.replace(shift, resize(Opcode::Trunc, joined, shift.ty()));
    }
    Ok(())
}

/// Shifts a low and a high half by an amount below 128, with no shift by more than 63.
fn shift_halves<'m>(
    builder: &Builder<'m>,
    opcode: Opcode,
    [low, high]: [Value<'m>; 2],
    amount: Value<'m>,
) -> [Value<'m>; 2] {
    let constant = |number| amount.ty().constant(number);
    let within_half = builder.binary(Opcode::And, amount, constant(63));
    let is_short = builder.compare(
        Predicate::Equal,
        builder.binary(Opcode::And, amount, constant(64)),
        constant(0),
    );

    // Bits leave the giving half, and enter the taking one.
    let is_left = opcode == Opcode::Shl;
    let (giver, taker) = if is_left { (low, high) } else { (high, low) };
    let (forwards, backwards) =
        if is_left { (Opcode::Shl, Opcode::LShr) } else { (Opcode::LShr, Opcode::Shl) };
    // This shifts by `64 - within_half` in two steps, since that may be 64.
    let crossing = builder.binary(backwards, giver, constant(1));
    let crossing =
        builder.binary(backwards, crossing, builder.binary(Opcode::Xor, within_half, constant(63)));
    let taken = builder.binary(Opcode::Or, builder.binary(forwards, taker, within_half), crossing);
    let given = builder.binary(opcode, giver, within_half);
    let emptied = match opcode {
        Opcode::AShr => builder.binary(Opcode::AShr, high, constant(63)),
        _ => constant(0),
    };

    let giver = builder.select(is_short, given, emptied);
    let taker = builder.select(is_short, taken, given);
    if is_left { [giver, taker] } else { [taker, giver] }
}
