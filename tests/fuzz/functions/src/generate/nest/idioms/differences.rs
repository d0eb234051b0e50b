//! Differences that only their own condition keeps from being negative.

use super::{I32, Nest, Type, U32};

impl Nest {
    /// `if i >= d { a[d * n + i - d] + p[i - d] }`, where `i`, `d` or both are counters.
    pub(super) fn difference(&mut self) {
        let ty = self.pick(&[Type::USIZE, Type::USIZE, U32, I32, I32]);
        let (n, depth) = (self.size(ty, 17), self.size(ty, 9));
        let a = self
            .table(&format!("({depth}.min({n}) as isize - 1) * ({n} as isize - 1) + {n} as isize"));
        let p = self.table(&n);
        let access = |nest: &mut Self, i: &str, d: &str| {
            let (condition, less) = match nest.rng.u8(..9) {
                0 => (format!("{i} > {d}"), ""),
                1 => (format!("{i} > {d}"), " - 1"),
                2 => (format!("{d} <= {i}"), ""),
                3 => (format!("{i}.wrapping_sub({d}) as i32 >= 0"), ""),
                // These two admit a difference of -1.
                4 => (format!("{i} >= {d}"), " - 1"),
                5 => (format!("{i} + 1 >= {d}"), ""),
                _ => (format!("{i} >= {d}"), ""),
            };
            nest.block(&format!("if {condition}"), |nest| {
                if !nest.one_in(4) {
                    nest.touch(&a, &format!("({d} * {n} + {i} - {d}) as usize"));
                }
                nest.touch(&p, &format!("({i} - {d}{less}) as usize"));
            });
            if nest.one_in(5) {
                let (from, to) = nest.pick(&[(d, i), (d, i), (i, d)]);
                nest.block("else", |nest| nest.touch(&p, &format!("({from} - {to}) as usize")));
            }
        };
        let first = if ty.signed { self.one_of(ty, &["0", "0", "0", "-2"]) } else { ty.literal(0) };
        let (all_i, all_d) = (format!("0..{n}"), format!("{first}..{depth}"));
        let lane = self.lane(ty, 16);
        let own = self.rarely_huge(ty, &format!("{lane}.min({n}.max(1) - 1)"));
        match self.rng.u8(..5) {
            0 | 1 => self.each(ty, &all_d, &depth, |nest, d| access(nest, &own, d)),
            2 => self.each(ty, &all_i, &n, |nest, i| access(nest, i, &own)),
            3 => self.each(ty, &all_d, &depth, |nest, d| {
                nest.each(ty, &all_i, &n, |nest, i| access(nest, i, d));
            }),
            _ => self.each(ty, &all_i, &n, |nest, i| {
                nest.each(ty, &all_d, &depth, |nest, d| access(nest, i, d));
            }),
        }
    }

    /// `m[k * n + (diagonal - k)]`, for each anti-diagonal of a square.
    pub(super) fn anti_diagonals(&mut self) {
        let ty = self.pick(&[Type::USIZE, U32, I32]);
        let n = self.size(ty, 9);
        let (square, end) = (self.table(&format!("{n} * {n}")), format!("(2 * {n})"));
        self.each(ty, &format!("0..{end}"), &end, |nest, diagonal| {
            let access = |nest: &mut Self, k: &str| {
                nest.touch(&square, &format!("({k} * {n} + ({diagonal} - {k})) as usize"));
            };
            if nest.one_in(3) {
                let first = format!("({diagonal} + 1).max({n}) - {n}");
                return nest.each(ty, &format!("{first}..({diagonal} + 1).min({n})"), &n, access);
            }
            let (above, below) = (nest.pick(&[">=", ">=", ">"]), nest.pick(&["<", "<", "<="]));
            nest.each(ty, &format!("0..{n}"), &n, |nest, k| {
                let head = format!("if {diagonal} {above} {k} && {diagonal} - {k} {below} {n}");
                nest.block(&head, |nest| access(nest, k));
            });
        });
    }
}
