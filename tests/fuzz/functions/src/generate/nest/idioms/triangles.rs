//! Counters whose bounds come from a comparison or a `min`.

use super::{I32, Nest, Type, U32};

impl Nest {
    /// Dynamic programming over intervals, in which some threads skip the inner loop.
    pub(super) fn triangle(&mut self) {
        let ty = self.pick(&[Type::USIZE, Type::USIZE, U32, I32]);
        let (len, spans) =
            (self.one_of(ty, &["0", "1", "5", "9", "10", "11", "16", "17"]), self.size(ty, 9));
        let (lane, flat) = (self.lane(ty, 16), self.table(&format!("{len} * {len}")));
        let own = self.rarely_huge(ty, &lane);
        let array = self.pick(&[None, Some("m.square"), Some("m.square"), Some("m.oblong")]);
        let cell = |nest: &mut Self, row: &str, column: &str| match array {
            Some(array) => nest.fold(&format!("{array}[{row} as usize][{column} as usize]")),
            None => nest.touch(&flat, &format!("({row} * {len} + {column}) as usize")),
        };
        self.each(ty, &format!("1..{spans}"), &spans, |nest, span| {
            let j = nest.define(format!("{own} + {span}"));
            let head = format!("if {j} {} {len}", nest.pick(&["<", "<", "<", "<="]));
            nest.block(&head, |nest| {
                nest.each(ty, &format!("{own}..{j}"), &len, |nest, k| {
                    cell(nest, &own, k);
                    cell(nest, &format!("({k} + 1)"), &j);
                });
            });
        });
    }

    /// A counter below `min(n, 256)`, whose index is perhaps compared with a huge limit.
    pub(super) fn capped_counter(&mut self) {
        let ty = self.pick(&[Type::USIZE, Type::USIZE, U32, I32]);
        let (cap, usual) = (self.pick(&[16, 100, 101, 256, 256, 257]), self.size(ty, 65));
        let n =
            self.one_of(ty, &[&usual, &usual, "255", "256", "257", &format!("{ty}::MAX"), "-1i64"]);
        let (end, start) = (format!("{n}.min({cap})"), self.lane(ty, 4));
        let start = self.rarely_huge(ty, &start);
        let huge = ["1u64 << 31", "1u64 << 32", "(1u64 << 32) + 5", "1u64 << 63", "u64::MAX"];
        let limit = self.one_of(ty, &[&huge[..], &["i32::MAX", "0", &usual]].concat());
        let table = self.table(&format!("({end} as isize).wrapping_add({start} as isize)"));
        self.each(ty, &format!("0..{end}"), &end, |nest, k| {
            if nest.rng.bool() {
                let array = nest.pick(&["m.words", "m.bytes", "m.hundred"]);
                nest.fold(&format!("{array}[{k} as usize]"));
            }
            let (index, test) =
                (nest.define(format!("{start} + {k}")), nest.pick(&["<", "<", "<=", ">=", "!="]));
            let head = format!("if {index} {test} {limit}");
            nest.block(&head, |nest| nest.touch(&table, &format!("{index} as usize")));
        });
    }
}
