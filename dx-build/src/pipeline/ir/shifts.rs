//! Finds the shifts that only happen when a 64-bit amount is in range.

use std::collections::HashMap;

use super::module::{Function, Instruction};

/// Each `select` that chooses a shift or zero by comparing the shift's own 64-bit amount.
pub fn guarded<'a>(function: &'a Function<'a>) -> impl Iterator<Item = &'a Instruction<'a>> {
    let wanted = |made: &&Instruction| matches!(made.opcode, "icmp" | "shl" | "lshr" | "trunc");
    let made: HashMap<_, _> =
        function.body.iter().filter(wanted).map(|made| (made.result, made)).collect();
    function.body.iter().filter(|select| select.opcode == "select").filter(move |select| {
        let operands = |value: &str, opcodes: &[&str]| {
            made.get(value)
                .filter(|made| opcodes.contains(&made.opcode))
                .map_or(Vec::new(), |made| values(made))
        };
        let [test, shift] = values(select)[..] else { return false };
        let ([tested], Some(&amount)) =
            (&operands(test, &["icmp"])[..], operands(shift, &["shl", "lshr"]).last())
        else {
            return false;
        };
        is_range_test(made[test])
            && (amount == *tested || operands(amount, &["trunc"]) == [*tested])
    })
}

fn is_range_test(test: &Instruction) -> bool {
    let words: Vec<_> =
        test.text.split([' ', ',']).filter(|word| !["", "samesign"].contains(word)).collect();
    matches!(
        words[1..],
        ["ult", "i64", _, "16" | "32" | "64", ..] | ["ugt", "i64", _, "15" | "31" | "63", ..]
    )
}

/// The operands that are not constants.
fn values<'a>(instruction: &Instruction<'a>) -> Vec<&'a str> {
    instruction.text.split([' ', ',']).filter(|word| word.starts_with('%')).collect()
}
