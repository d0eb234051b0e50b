//! Indices next to a counter, which a test of another neighbour or an outer counter keeps in range.

use super::Nest;

impl Nest {
    /// `if k + 1 <= n { x[k - 1] }`, for neighbours up to two apart from the counter.
    pub(super) fn guarded_neighbour(&mut self) {
        let ty = self.counter_type();
        let (n, tested, used) = (self.size(ty, 33), self.rng.i8(-2..=2), self.rng.i8(-2..=2));
        let (relation, spare) = self.pick(&[("<", 0), ("<=", 1)]);
        let safe = (-tested.min(used)).max(0).into();
        let first = self.number(ty, &[safe, safe, safe, safe, safe, safe, safe, safe - 1]);
        let values = format!("{first}..{n} + {}", self.rng.u8(..4));
        let values = if self.one_in(4) { format!("({values}).rev()") } else { values };
        let shift = if self.one_in(3) { Some(self.rarely_huge(ty, "0")) } else { None };
        let table = self.table(&format!("{n} as isize + {}", used - tested + spare));
        self.each(ty, &values, &n, |nest, k| {
            let k = match shift {
                Some(shift) => nest.define(format!("{k}.wrapping_add({shift})")),
                None => k.into(),
            };
            let [tested, used] = [tested, used].map(|distance| match (distance, nest.one_in(4)) {
                (0, _) => k.clone(),
                (_, true) => format!("{k}.wrapping_add({})", ty.literal(distance.into())),
                (..0, false) => format!("{k} - {}", -distance),
                (1.., false) => format!("{k} + {distance}"),
            });
            let head = format!("if {tested} {relation} {n}");
            nest.block(&head, |nest| nest.touch(&table, &format!("({used}) as usize")));
        });
    }

    /// `if k == n - 1 { 0 } else { k + 1 }`, where `k` rarely goes past the edge.
    pub(super) fn periodic_edge(&mut self) {
        let ty = self.counter_type();
        let (n, beyond) = (self.size(ty, 33), self.rarely("2", "0"));
        let end =
            if self.rng.bool() { self.invariant(format!("{n} + {beyond}")) } else { n.clone() };
        let table = self.table(&n);
        self.each(ty, &format!("0..{end}"), &end, |nest, k| {
            let index = match nest.rng.u8(..5) {
                0 => format!("if {k} == {n} - 1 {{ 0 }} else {{ {k} + 1 }}"),
                1 => format!("if {k} + 1 == {n} {{ 0 }} else {{ {k} + 1 }}"),
                2 => format!("if {k} == 0 {{ {n} - 1 }} else {{ {k} - 1 }}"),
                3 => format!("if {k} + 2 >= {n} {{ {k} + 2 - {n} }} else {{ {k} + 2 }}"),
                _ => format!("({k} + {n} - 1) % {n}"),
            };
            nest.touch(&table, &format!("({index}) as usize"));
        });
    }

    /// A triangular nest whose index is a difference of its counters, such as `i - 1 - k`.
    pub(super) fn counter_differences(&mut self) {
        let ty = self.counter_type();
        let (n, rounds) = (self.size(ty, 17), self.size(ty, 9));
        // The inner loop rarely goes one step too far.
        let extra = if self.rng.bool() { self.rarely("1", "0") } else { "0".into() };
        let (extra, first) = (self.invariant(format!("{extra} as {ty}")), self.rng.u8(..2));
        self.each(ty, &format!("{first}..{rounds}"), &rounds, |nest, i| {
            // The index stays below `len - unused`, and has `#` for the inner counter.
            let (values, index, len, unused) = match nest.rng.u8(..6) {
                0 | 1 => (format!("{i} - {extra}..{n}"), format!("# - {i}"), &n, first),
                2 | 3 => (format!("0..{i} + {extra}"), format!("{i} - 1 - #"), &rounds, 1),
                4 => (format!("0..={i} + {extra}"), format!("{i} - #"), &rounds, 0),
                _ => (format!("{i} + 1..{n} + {extra}"), format!("{n} - 1 - # + {i}"), &n, 1),
            };
            let values = if nest.one_in(3) { format!("({values}).rev()") } else { values };
            let table = nest.table(&format!("{len} as isize - {unused}"));
            nest.each(ty, &values, len, |nest, k| {
                nest.touch(&table, &format!("({}) as usize", index.replace('#', k)));
            });
        });
    }
}
