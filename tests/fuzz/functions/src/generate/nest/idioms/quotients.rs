//! Indices from divisions, joins and narrow signed arithmetic.

use super::{I32, Nest, Type, U32};

impl Nest {
    /// Indices from `i / w` and `i % w`, and from an `if` that chooses between them.
    pub(super) fn quotient_indices(&mut self) {
        let ty = self.pick(&[Type::USIZE, Type::USIZE, U32, I32]);
        let (n, lane) = (self.size(ty, 65), self.lane(ty, 4));
        let first = if ty.signed { self.one_of(ty, &["0", "0", &lane, "-3"]) } else { lane };
        let w = match self.one_in(3) {
            true => ty.literal(self.pick(&[1, 3, 8, 10])),
            false => self.one_of(ty, &["1", "2", "3", "7", "8", "16", "0", "-1i64"]),
        };
        let width = format!("({w} as isize).clamp(1, 65)");
        let height = self.invariant(format!("(({n} as isize + {width} - 1) / {width}) as {ty}"));
        let (rows, columns) = (self.table(&height), self.table(&width));
        let image = self.table(&format!("{height} as isize * {width}"));
        self.each(ty, &format!("{first}..{n}"), &n, |nest, i| {
            let (y, x) = (nest.define(format!("{i} / {w}")), nest.define(format!("{i} % {w}")));
            for _ in 0..2 {
                let (table, index) = match nest.rng.u8(..8) {
                    0 => (&rows, y.clone()),
                    1 => (&columns, x.clone()),
                    2 => (&image, format!("{x} * {height} + {y}")),
                    3 => (&image, format!("{y} * {w} + ({w} - 1 - {x})")),
                    4 => (&columns, format!("if {x} == 0 {{ {w} - 1 }} else {{ {x} - 1 }}")),
                    5 => (&image, format!("if {x} + 1 < {w} {{ {i} + 1 }} else {{ {y} * {w} }}")),
                    6 => (&image, format!("if {y} > 0 {{ {i} - {w} }} else {{ {i} + {w} }}")),
                    _ => (&columns, format!("if {} {{ {x} }} else {{ {y} }}", nest.condition())),
                };
                nest.touch(table, &format!("({index}) as usize"));
            }
        });
    }

    /// Division, remainder, `min`, `max` and `clamp` of `i8` or `i16`, as values and as indices.
    pub(super) fn narrow_arithmetic(&mut self) {
        let ty = Type::new(true, self.pick(&[8, 16]));
        let (n, table) = (self.size(Type::USIZE, 33), self.table("15"));
        let (min, max) = (format!("{ty}::MIN"), format!("{ty}::MAX"));
        let b = self.one_of(ty, &["-1", "0", "3", "7", "-7", "8", &min, &max]);
        self.each(Type::USIZE, &format!("0..{n}"), &n, |nest, k| {
            let a = match nest.rng.u8(..3) {
                0 => format!("words[{k}] as {ty}"),
                1 => format!("(x.a{} as {ty}).wrapping_add({k} as {ty})", ty.bits),
                _ => format!("({k} as {ty}).wrapping_sub({n} as {ty} / 2).wrapping_add({min})"),
            };
            let a = nest.define(a);
            for _ in 0..3 {
                let b = if nest.rng.bool() {
                    b.clone()
                } else {
                    ty.literal(nest.pick(&[-8, -3, 7, 8, 9]))
                };
                let value = match nest.rng.u8(..7) {
                    0 => format!("{a} / {b}"),
                    1 | 2 => format!("{a} % {b}"),
                    3 => format!("{a}.min({b}).max(-7)"),
                    4 => format!("{a}.max({b}).min(7)"),
                    5 => format!("{a}.clamp(-7, {b})"),
                    _ => format!("{a}.wrapping_div({b}).clamp(-7, 8)"),
                };
                let value = nest.define(value);
                nest.fold(&value);
                if nest.one_in(3) {
                    nest.touch(&table, &format!("({value} as isize + 7) as usize"));
                }
            }
        });
    }
}
