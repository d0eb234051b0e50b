//! Finds the shifts that only happen when a 64-bit amount is in range.

use std::collections::HashMap;

use super::module::{Function, Instruction};

/// Each `select` that chooses a shift or zero by comparing the shift's own 64-bit amount.
pub fn guarded<'a>(function: &'a Function<'a>) -> impl Iterator<Item = &'a Instruction<'a>> {
    let wanted = |made: &&Instruction| matches!(made.opcode, "icmp" | "shl" | "lshr" | "trunc");
    let made: HashMap<_, _> =
        function.body.iter().filter(wanted).map(|made| (made.result, made)).collect();
    function.body.iter().filter(|select| select.opcode == "select").filter(move |select| {
        let operands = values(select);
        let made = |value: &str| made.get(value).copied();
        let Some(test) = operands
            .first()
            .and_then(|&test| made(test))
            .filter(|test| test.text.contains(" i64 "))
        else {
            return false;
        };
        let amount = |shift: &'a Instruction<'a>| {
            let amount = *values(shift).last()?;
            let uncut = made(amount)
                .filter(|cut| cut.opcode == "trunc")
                .and_then(|cut| values(cut).first().copied());
            Some(uncut.unwrap_or(amount))
        };
        let shifts = operands[1..]
            .iter()
            .filter_map(|&arm| made(arm))
            .filter(|arm| matches!(arm.opcode, "shl" | "lshr"));
        shifts.filter_map(amount).any(|amount| values(test).first() == Some(&amount))
    })
}

/// The operands that are not constants.
fn values<'a>(instruction: &Instruction<'a>) -> Vec<&'a str> {
    instruction.text.split([' ', ',']).filter(|word| word.starts_with('%')).collect()
}
