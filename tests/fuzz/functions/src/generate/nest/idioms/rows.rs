//! Gathered rows: `table[ids[k] as usize * width + column]`.

use super::{Nest, Type, U32};

impl Nest {
    pub(super) fn gathered_rows(&mut self) {
        let ty = self.pick(&[Type::USIZE, Type::USIZE, U32]);
        let (count, kind) = (self.size(Type::USIZE, 9), self.rng.u8(..6));
        let mut width = match (self.one_in(6), kind) {
            (true, _) => ty.literal(self.pick(&[1, 3, 8, 33])),
            (false, 0 | 1) => self.one_of(ty, &["0", "1", "2", "3", "4", "7", "8", "17"]),
            (false, _) => self.one_of(ty, &["0", "1", "7", "31", "32", "33", "40", "65"]),
        };
        let (ids, rows) = self.ids(&count, &width);
        let partial = self.one_of(Type::USIZE, &["0", "0", "1", &format!("{width} / 2")]);
        let table = self.table(&format!("{rows} * {width} as usize + {partial}"));
        if kind >= 4 && self.rng.bool() {
            width = self.rarely_huge(ty, &width);
        }

        let access = |nest: &mut Self, k: &str, column: &str| {
            let index = match nest.rng.u8(..8) {
                0 => format!("({ids}[{k}] as {ty} * {width} + {column}) as usize"),
                1 => format!("{column} as usize + {width} as usize * {ids}[{k}] as usize"),
                _ => format!("{ids}[{k}] as usize * {width} as usize + {column} as usize"),
            };
            nest.touch(&table, &index);
        };
        let all_ids = format!("0..{count}");
        let gather = |nest: &mut Self, column: &str| {
            nest.each(Type::USIZE, &all_ids, &count, |nest, k| access(nest, k, column));
        };
        let lane = self.lane(ty, 32);
        let columns = match kind {
            0 | 1 => format!("0..{width}"),
            2 | 3 => format!("({lane}..{width}).step_by(32)"),
            4 => {
                let column = self.define(format!("t as {ty} % {width}"));
                return gather(self, &column);
            }
            _ => {
                let head = format!("if {lane} {} {width}", self.pick(&["<", "<", "<", "<="]));
                if self.rng.bool() {
                    return self.block(&head, |nest| gather(nest, &lane));
                }
                return self.each(Type::USIZE, &all_ids, &count, |nest, k| {
                    nest.block(&head, |nest| access(nest, k, &lane));
                });
            }
        };
        if self.rng.bool() {
            return self.each(ty, &columns, &width, gather);
        }
        self.each(Type::USIZE, &all_ids, &count, |nest, k| {
            nest.each(ty, &columns, &width, |nest, column| access(nest, k, column));
        });
    }

    /// A slice of `count` ids, and the number of rows that most of them are below.
    fn ids(&mut self, count: &str, width: &str) -> (String, String) {
        let roll = self.roll();
        if self.one_in(4) {
            let ids = self.invariant(format!("&m.bytes[{roll} as usize * 9..][..{count}]"));
            let greatest = format!("{ids}.iter().fold(0, |max, &id| max.max(id as usize))");
            let whole = self.rarely("0", "1");
            return (ids, self.invariant(format!("{greatest} + {whole}")));
        }
        let rows = self.one_of(Type::USIZE, &["1", "2", "3", "3"]);
        // The first row past the whole ones, and one that starts near 0 in 32-bit arithmetic.
        let wraps = format!("(1u64 << 32).div_ceil(({width} as u64).max(2))");
        let bad = self.one_of(U32, &[&rows, &rows, &rows, &wraps, "u32::MAX", "1u32 << 31"]);
        let (middle, last) = (format!("{count} / 2"), format!("{count}.max(1) - 1"));
        let at = self.one_of(Type::USIZE, &["0", &middle, &last, "9", "9", "9", "9", "9"]);
        self.line(format!(
            "for k in 0..{count} {{ r.words[k] = m.words[k + {roll} as usize] % {rows} as u32; }}"
        ));
        self.line(format!("r.words[{at}] = {bad};"));
        (format!("r.words[..{count}]"), rows)
    }
}
