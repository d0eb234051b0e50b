//! Whole nests in the shapes of real kernels, which dx's range analysis has rules for.
//!
//! Each indexes a [`Table`] that is mostly just long enough.

mod adaptors;
mod coordinates;
mod counters;
mod differences;
mod intervals;
mod locals;
mod neighbours;
mod quotients;
mod rows;
mod signed;
mod strides;
mod triangles;

use super::{Counter, Nest, Type};

const U32: Type = Type::new(false, 32);
const I32: Type = Type::new(true, 32);
const I64: Type = Type::new(true, 64);

/// A slice whose length the prologue computes.
struct Table {
    slice: String,
    /// The type of an element, if the nest stores to the slice.
    stored: Option<&'static str>,
}

/// The span of a counter that runs from 0 to just below `end`.
fn last_below(end: &str) -> String {
    format!("({end} as isize).wrapping_sub(1)")
}

impl Nest {
    pub fn idiom(&mut self) {
        match self.rng.u8(..36) {
            0..4 => self.gathered_rows(),
            4 | 5 => self.difference(),
            6 => self.anti_diagonals(),
            7 | 8 => self.skip_and_step(),
            9 | 10 => self.shifted_range(),
            11 => self.triangle(),
            12 => self.capped_counter(),
            13 | 14 => self.quotient_indices(),
            15 => self.narrow_arithmetic(),
            16..23 => self.adaptor_chain(),
            23..26 => self.stepped_counter(),
            26..28 => self.wrapping_counter(),
            28..31 => self.signed_indices(),
            31 => self.guarded_neighbour(),
            32 => self.periodic_edge(),
            33 => self.counter_differences(),
            34 => self.coordinates(),
            _ => self.partly_written_array(),
        }
    }

    /// Writes a `for` loop over `values`, which are mostly below `end`. `body` gets the counter.
    fn each(&mut self, ty: Type, values: &str, end: &str, body: impl FnOnce(&mut Self, &str)) {
        let name = self.new_name();
        let counter = Counter { name: name.clone(), ty, low: None, span: last_below(end) };
        self.block(&format!("for {name} in {values}"), |nest| {
            nest.iteration(counter, |nest| body(nest, &name));
        });
    }

    /// Writes the `body` of a loop with this counter, and sometimes another statement.
    fn iteration(&mut self, counter: Counter, body: impl FnOnce(&mut Self)) {
        self.counters.push(counter);
        self.progress();
        body(self);
        if self.one_in(8) {
            self.statement();
        }
        self.counters.pop();
    }

    /// An invariant of type `ty`, which the input picks from the `choices`.
    fn one_of(&mut self, ty: Type, choices: &[&str]) -> String {
        let (roll, len) = (self.roll(), choices.len());
        let choices: Vec<_> = choices.iter().map(|choice| format!("({choice}) as {ty}")).collect();
        self.invariant(format!("[{}][{roll} as usize % {len}]", choices.join(", ")))
    }

    /// An invariant of type `ty`, from 0 to `max`.
    fn size(&mut self, ty: Type, max: usize) -> String {
        let count = self.count(max);
        self.invariant(format!("{count} as {ty}"))
    }

    /// An invariant of type `ty` that stands for a thread's index, and is below `end`.
    fn lane(&mut self, ty: Type, end: usize) -> String {
        let value = match self.one_in(3) {
            true => format!("{} as usize % {end}", self.roll()),
            false => format!("t % {end}"),
        };
        self.invariant(format!("({value}) as {ty}"))
    }

    /// An invariant of type `ty` that is mostly `usual`, and else near an edge of 32 or 64 bits.
    fn rarely_huge(&mut self, ty: Type, usual: &str) -> String {
        let (edge, roll) = (self.pick(&[1 << 31, 1 << 32, 1 << 63, ty.max() + 1]), self.roll());
        let huge = format!("{}.wrapping_add(({roll} - 12) as {ty})", ty.literal(edge));
        let value = self.rarely(&huge, usual);
        self.invariant(value)
    }

    /// A `usize` up to `max` that is mostly `needed`, and else too small by one, a half or all.
    fn length(&mut self, needed: &str, max: &str) -> String {
        let (needed, roll) = (self.invariant(format!("({needed}) as isize")), self.roll());
        let lens = format!(
            "0..3 => {needed}.wrapping_sub(1), 3 => {needed} / 2, 4 => 0, \
             5 => {needed}.wrapping_add(3), _ => {needed}"
        );
        self.invariant(format!("(match {roll} {{ {lens} }}).clamp(0, {max} as isize) as usize"))
    }

    /// A table that mostly has just the `needed` elements.
    fn table(&mut self, needed: &str) -> Table {
        if self.has_stores && self.rng.bool() {
            let len = self.length(needed, "256");
            return Table { slice: format!("r.bytes[..{len}]"), stored: Some("u8") };
        }
        let whole = self.pick(&["words", "words", "bytes", "m.large"]);
        let len = self.length(needed, &format!("{whole}.len()"));
        Table { slice: self.invariant(format!("&{whole}[..{len}]")), stored: None }
    }

    /// Loads or updates an element of the table.
    fn touch(&mut self, table: &Table, index: &str) {
        let element = format!("{}[{index}]", table.slice);
        let Some(ty) = table.stored else { return self.fold(&element) };
        let operator = self.pick(&["=", "^="]);
        self.line(format!("{element} {operator} sum as {ty} | 1;"));
        self.line("sum = sum.wrapping_mul(5).wrapping_add(2);");
    }
}
