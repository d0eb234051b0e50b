//! Indices that signed arithmetic folds into a table: magnitudes, mirrors, quotients and shifts.

use super::{I32, I64, Nest, Type};

impl Nest {
    /// An invariant moves the counter, so that it starts below 0, or rarely at the type's edge.
    pub(super) fn signed_indices(&mut self) {
        let ty = self.pick(&[I32, I32, I32, I64, Type::new(true, 16), Type::new(true, 8)]);
        let (n, radius) = (self.size(ty, 17), self.number(ty, &[0, 1, 2, 3, 8]));
        let shift = match self.rng.bool() {
            true => self.rarely_huge(ty, &format!("-{radius}")),
            false => format!("(-{radius})"),
        };
        let divisor = self.number(ty, &[1, 2, 3, 7, 8, -1, -3, -8]);
        let odd = self.one_of(ty, &["0", "-1", &format!("{ty}::MIN"), &format!("{ty}::MAX")]);
        let d = if self.rng.bool() { self.rarely(&odd, &divisor) } else { divisor.clone() };
        let (d, amount) = (self.invariant(d), self.number(ty, &[0, 1, 1, 2, 3]));
        let bits = i128::from(ty.bits);
        let too_far = self.number(ty, &[bits - 1, bits, bits + 1, -1]);
        let amount = if self.rng.bool() { self.rarely(&too_far, &amount) } else { amount };
        let (amount, end) = (self.invariant(amount), format!("({n} + 2 * {radius})"));
        // No usual value of `k` has a greater magnitude than `far`.
        let far = self.invariant(format!("({n} + {radius} - 1).max({radius}) as isize"));
        let size = format!("({divisor} as isize).abs()");
        let (quotient, all) = (format!("({far} / {size})"), format!("{far} + 1"));
        self.each(ty, &format!("0..{end}"), &end, |nest, i| {
            let k = match nest.rng.bool() {
                true => nest.define(format!("{i} + {shift}")),
                false => nest.define(format!("{i}.wrapping_add({shift})")),
            };
            for _ in 0..=u8::from(nest.one_in(4)) {
                let abs = nest.pick(&["abs()", "unsigned_abs()", "wrapping_abs()"]);
                let upper = format!("if {k} >= {n} {{ 2 * {n} - 1 - {k} }} else {{ {k} }}");
                let (index, needed) = match nest.rng.u8(..14) {
                    0 | 1 => (format!("{k}.{abs}"), all.clone()),
                    2 => (format!("if {k} < 0 {{ -{k} - 1 }} else {upper}"), n.clone()),
                    3 => (format!("{n} - 1 - ({n} - 1 - {k}.abs()).abs()"), n.clone()),
                    4 => (format!("{k}.rem_euclid({d})"), size.clone()),
                    5 => (format!("{k}.rem_euclid({n})"), n.clone()),
                    6 => (format!("({k} % {d}).{abs}"), size.clone()),
                    7 => (format!("({k} % {d} + {d}.abs()) % {d}"), size.clone()),
                    8 => (format!("({k} + {n}) % {n}"), n.clone()),
                    9 => (format!("{k} / {d} + {quotient} as {ty}"), format!("2 * {quotient} + 1")),
                    10 => (format!("{k}.div_euclid({d}).{abs}"), format!("{quotient} + 1")),
                    11 => (
                        format!("({k} >> {amount}).{abs}"),
                        format!("({far} >> ({amount} & 3)) + 1"),
                    ),
                    12 => (
                        format!("{i} << {amount}"),
                        format!("(({end} as isize - 1) << ({amount} & 3)) + 1"),
                    ),
                    _ => (format!("{k}.wrapping_shr({amount} as u32) + {radius}"), end.clone()),
                };
                let table = nest.table(&needed);
                nest.touch(&table, &format!("({index}) as usize"));
            }
        });
    }
}
