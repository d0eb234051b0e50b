//! `while` and `loop` with counters that rise, fall, meet or wrap around.

use super::intervals::{Interval, upper_bits};
use super::{Counter, Nest, Table, last_below};

impl Nest {
    /// A counter that crosses an interval. If it misses its exit, it leaves the table and panics.
    pub(super) fn stepped_counter(&mut self) {
        let (ty, rises, is_strict) = (self.counter_type(), self.rng.bool(), self.rng.bool());
        let Interval { counter, first, end, len } = self.interval(ty);
        let (k, step) = (counter.name.clone(), self.number(ty, &[1, 1, 2, 3, 4, 7]));
        let (start, limit, sign, against, relation) =
            if rises { (&first, &end, '+', '-', '<') } else { (&end, &first, '-', '+', '>') };
        let relation = format!("{relation}{}", if is_strict { "" } else { "=" });
        self.line(format!("let mut {k} = {start};"));
        let mut advances = vec![self.advance(&k, sign, &step)];
        let (mut test, mut margin) = (format!("{k} {relation} {limit}"), 0);
        match self.rng.u8(..8) {
            0 | 1 => {
                margin = self.rng.u8(1..=4);
                test = match self.rng.bool() {
                    true => format!("{k} {sign} {margin} {relation} {limit}"),
                    false => format!("{k} {relation} {limit} {against} {margin}"),
                };
            }
            2 => {
                let part = self.size(ty, 33);
                test += &format!(" && {k} {relation} {start}.wrapping_{}({part})", method(sign));
            }
            3 => {
                let other = self.define(limit);
                let other_step = self.number(ty, &[0, 1, 1, 2]);
                advances.push(self.advance(&other, against, &other_step));
                test = format!("{k} {} {other}", self.pick(&[&*relation, &relation, "!="]));
            }
            4 => {
                let whole = self.rarely(&len, &format!("{len} / {step} * {step}"));
                let last = self.invariant(format!("{start}.wrapping_{}({whole})", method(sign)));
                test = format!("{k} != {last}");
            }
            _ => {}
        }
        // The index rises or falls, and the table ends at the last value that the steps reach.
        let reach = format!("({len} as isize - {})", margin + u8::from(is_strict));
        let (index, needed) = match (rises, self.one_in(3)) {
            (true, false) => {
                (counter.offset(), format!("{reach} / {step} as isize * {step} as isize + 1"))
            }
            (false, false) => (counter.offset(), format!("{len} as isize + 1")),
            (_, true) => (format!("{end}.wrapping_sub({k})"), format!("{len} as isize + 1")),
        };
        let table = self.table(&needed);
        self.repeat_while(&test, advances, counter, &table, &format!("{index} as usize"));
        self.fold(&k);
    }

    /// A counter that may wrap around and go on. It starts `count` steps before a value that ends
    /// the loop. In one loop of six it may start elsewhere, and a second counter limits the loop.
    pub(super) fn wrapping_counter(&mut self) {
        let (ty, sign, count) = (self.counter_type(), self.pick(&['+', '-']), self.count(17));
        let (count, has_fuel) = (self.invariant(format!("{count}.max(1)")), self.one_in(6));
        let is_small = self.one_in(3);
        let step =
            if is_small { self.number(ty, &[1, 3, 7, 29]) } else { self.huge_step(ty, ty.bits) };
        let (min, max) = (ty.min(), ty.max());
        let (relation, edge, inward) = match self.rng.u8(..if is_small { 8 } else { 5 }) {
            0 => ("<", max, -1),
            1 => ("<=", max, -1),
            2 => (">", min, 1),
            3 => (">=", min, 1),
            _ if sign == '+' => ("!=", min, 1),
            _ => ("!=", max, -1),
        };
        let last = self.number(ty, &[0, 0, 1, 2, 9].map(|distance| edge + inward * distance));
        let slack = if relation == "!=" { 0 } else { self.pick(&[0, 0, 3]) };
        let slack = inward * (slack + i128::from(matches!(relation, "<=" | ">=")));
        let limit = self.invariant(format!("{last}.wrapping_add({})", ty.literal(slack)));
        let back = method(if sign == '+' { '-' } else { '+' });
        let k =
            self.define(format!("{last}.wrapping_{back}({step}.wrapping_mul({count} as {ty}))"));
        let position_type = self.counter_type();
        let position = self.define(position_type.literal(0));
        let mut test = format!("{k} {relation} {limit}");
        if has_fuel {
            let roll = self.roll();
            self.line(format!("{k} ^= {roll} as {ty};"));
            test += &format!(" && {position} < {count} as {position_type}");
        }
        let advances = vec![
            format!("{k} = {k}.wrapping_{}({step});", method(sign)),
            format!("{position} += 1;"),
        ];
        let (table, index) = match self.one_in(3) {
            true => (self.table("16"), upper_bits(ty, &k)),
            false => (self.table(&count), format!("{position} as usize")),
        };
        let counter =
            Counter { name: position, ty: position_type, low: None, span: last_below(&count) };
        self.repeat_while(&test, advances, counter, &table, &index);
        self.fold(&k);
    }

    /// A statement that moves a counter in the direction of `sign`.
    fn advance(&mut self, name: &str, sign: char, step: &str) -> String {
        match self.rng.bool() {
            true => format!("{name} {sign}= {step};"),
            false => format!("{name} = {name}.wrapping_{}({step});", method(sign)),
        }
    }

    /// Writes a loop with its `test` at the top or the bottom. Every iteration indexes the table.
    fn repeat_while(
        &mut self,
        test: &str,
        mut advances: Vec<String>,
        counter: Counter,
        table: &Table,
        index: &str,
    ) {
        let (kind, exit) = (self.rng.u8(..5), format!("if !({test}) {{ break; }}"));
        let head = if kind < 2 { "loop".into() } else { format!("while {test}") };
        self.block(&head, |nest| {
            match kind {
                0 => nest.line(exit),
                1 => advances.push(exit),
                _ => {}
            }
            nest.iteration(counter, |nest| {
                nest.touch(table, index);
                if nest.one_in(4) {
                    nest.jump(&advances);
                }
                let name = nest.counter().name;
                nest.fold(&name);
            });
            advances.iter().for_each(|advance| nest.line(advance));
        });
    }
}

/// What follows `wrapping_` in the name of the method for an operator.
fn method(sign: char) -> &'static str {
    if sign == '+' { "add" } else { "sub" }
}
