//! The kinds of loop. Each ends within its limit of iterations, even if its counter wraps.

use super::{Counter, Nest, Type};

/// A loop without its body.
struct Loop {
    /// What stands before the opening brace.
    head: String,
    counter: Counter,
    /// The first statement of the body, if it is not empty.
    entry: String,
    /// The statement that advances the counter of a `while` loop.
    advance: Option<String>,
}

impl Loop {
    fn new(head: String, counter: Counter) -> Self {
        Self { head, counter, entry: String::new(), advance: None }
    }
}

/// What a counter advances by.
struct Step {
    /// The statements that define `amount`. They may leave the loop.
    prelude: String,
    amount: String,
    /// The greatest `amount`, as an `isize` that the prologue can compute.
    greatest: String,
}

/// The values of a counter, as expressions.
struct Range {
    ty: Type,
    low: Option<String>,
    first: String,
    /// It is at most `len` above `first`, and is below `first` if it has wrapped.
    end: String,
    len: String,
    /// The greatest `end` less `low`, which is invariant in every loop.
    extent: String,
}

impl Range {
    fn counter(&self, name: &str, span: String) -> Counter {
        Counter { name: name.into(), ty: self.ty, low: self.low.clone(), span }
    }

    /// The span of a counter that stops short of `end`.
    fn span(&self, step: &str) -> String {
        match step {
            "1" => format!("({} - 1)", self.extent),
            _ => format!("(({} - 1) / {step} * {step})", self.extent),
        }
    }
}

impl Nest {
    /// Writes a loop for each of the `limits`, one inside the other.
    pub fn repeat(&mut self, limits: &[usize]) {
        let (max, outer_counters) = (limits[0], self.counters.len());
        let Loop { head, counter, entry, advance } = match self.rng.u8(..16) {
            0..7 => self.for_loop(max),
            7..12 => self.while_loop(max),
            12 => self.geometric_loop(max),
            _ => self.iterator_loop(max),
        };
        let (mut advances, mut live_out) = (Vec::from_iter(advance), Vec::new());
        let counter_name = counter.name.clone();
        self.counters.push(counter);
        if self.one_in(4) {
            let (second, advance) = self.second_counter(max);
            advances.push(advance);
            live_out.push(second.name.clone());
            self.counters.push(second);
        }
        if head.starts_with("while") {
            live_out.push(counter_name);
        }

        let carried = if self.one_in(6) { Some(self.declare_carried()) } else { None };
        self.block(&head, |nest| {
            if !entry.is_empty() {
                nest.line(entry);
            }
            if nest.one_in(5) {
                nest.jump(&advances);
            }
            if let Some(carried) = &carried {
                nest.update_carried(carried);
            }
            nest.loop_body(&limits[1..]);
            advances.iter().for_each(|advance| nest.line(advance));
        });
        self.counters.truncate(outer_counters);
        live_out.extend(carried.map(|carried| carried.value()));
        for value in live_out {
            if !self.one_in(3) {
                self.fold(&value);
            }
        }
    }

    fn loop_body(&mut self, inner_limits: &[usize]) {
        if inner_limits.is_empty() {
            self.progress();
            self.access();
        } else if self.one_in(8) {
            let condition = self.condition();
            self.block(&format!("if {condition}"), |nest| nest.repeat(inner_limits));
        } else {
            if self.one_in(5) {
                self.statement();
            }
            self.repeat(inner_limits);
        }
        if self.rng.u8(..8) < if inner_limits.is_empty() { 4 } else { 1 } {
            self.statement();
        }
    }

    /// Writes a conditional `break` or `continue`. A `continue` must first run the `advances` that
    /// end the loop's body.
    pub fn jump(&mut self, advances: &[String]) {
        let condition = self.condition();
        self.block(&format!("if !({condition})"), |nest| {
            if nest.rng.bool() {
                return nest.line("break;");
            }
            advances.iter().for_each(|advance| nest.line(advance));
            nest.line("continue;");
        });
    }

    /// A range of at most `max` values. In an inner loop it may depend on an outer counter.
    fn range(&mut self, max: usize) -> Range {
        let ty = self.integer_type();
        let (low, extent) = (self.low(ty, max), self.count(max));
        let (mut first, mut len) = (low.clone().unwrap_or(ty.literal(0)), extent.clone());
        if !self.counters.is_empty() && self.rng.bool() {
            let outer = self.counter().offset();
            let part = format!("({outer} as usize).min({extent} as usize) as isize");
            match self.rng.u8(..3) {
                0 => len = self.define(part),
                1 => {
                    let skipped = self.define(part);
                    first = self.define(format!("{first}.wrapping_add({skipped} as {ty})"));
                    len = format!("({extent} - {skipped})");
                }
                _ => {
                    len = self.define(format!(
                        "(m.bytes[{outer} as u8 as usize] as isize % {max}).min({extent})"
                    ))
                }
            }
        }
        let add = if low.is_some() && self.rng.bool() { "saturating_add" } else { "wrapping_add" };
        let end = format!("{first}.{add}({len} as {ty})");
        Range { ty, low, first, end, len, extent }
    }

    fn for_loop(&mut self, max: usize) -> Loop {
        let (range, name) = (self.range(max), self.new_name());
        let Range { first, end, extent, .. } = &range;
        let (values, span) = match self.rng.u8(..12) {
            0..4 => (format!("{first}..{end}"), range.span("1")),
            4 | 5 => (format!("{first}..={end}"), extent.clone()),
            6 | 7 => (format!("({first}..{end}).rev()"), range.span("1")),
            8 => (format!("({first}..={end}).rev()"), extent.clone()),
            9 => {
                let step = self.step();
                (format!("({first}..{end}).rev().step_by({step} as usize)"), range.span("1"))
            }
            _ => {
                let step = self.step();
                (format!("({first}..{end}).step_by({step} as usize)"), range.span(&step))
            }
        };
        Loop::new(format!("for {name} in {values}"), range.counter(&name, span))
    }

    fn while_loop(&mut self, max: usize) -> Loop {
        let (range, kind) = (self.range(max), self.rng.u8(..8));
        let Range { ty, first, end, len, extent, .. } = &range;
        let step = if self.rng.bool() { "1".into() } else { self.step() };
        let (typed_step, mut span) = (format!("({step} as {ty})"), range.span(&step));
        let counts_down = kind >= 6;
        let name = self.define(if counts_down { end } else { first });
        let (mut entry, mut advance) = (String::new(), format!("{name} += {typed_step};"));
        let condition = match kind {
            0 | 1 if step == "1" => format!("{name} < {end}"),
            0 => format!("{name} < {end}.min({ty}::MAX - {typed_step} + 1)"),
            // The counter may wrap past `end`, so a second exit limits the iterations.
            1 | 2 => {
                let fuel = self.define(format!("{max}u32"));
                entry = format!("if {fuel} == 0 {{ break; }} {fuel} -= 1;");
                format!("{name} < {end}")
            }
            3 => {
                span = format!("({extent} / {step} * {step})");
                advance = format!("{name} = {name}.checked_add({typed_step}).unwrap();");
                format!("{name} <= {end}")
            }
            4 => {
                span = format!("({extent} / {step} * {step})");
                format!("{name} <= {end}.min({ty}::MAX - {typed_step})")
            }
            5 => {
                span = format!("(({extent} / {step} - 1) * {step})");
                advance = format!("{name} = {name}.wrapping_add({typed_step});");
                format!("{name} != {first}.wrapping_add(({len} / {step} * {step}) as {ty})")
            }
            6 => {
                let head = format!("while {name} > {first}");
                let counter = range.counter(&name, range.span("1"));
                return Loop { entry: format!("{name} -= 1;"), ..Loop::new(head, counter) };
            }
            _ => {
                (span, advance) = (extent.clone(), format!("{name} -= {typed_step};"));
                format!("{name} >= {first}.max({ty}::MIN + {typed_step})")
            }
        };
        let (head, counter) = (format!("while {condition}"), range.counter(&name, span));
        Loop { head, counter, entry, advance: Some(advance) }
    }

    /// A counter that doubles or halves.
    fn geometric_loop(&mut self, max: usize) -> Loop {
        let (ty, count, name) = (self.integer_type(), self.count(max), self.new_name());
        let (first, condition, advance) = match self.rng.bool() {
            true => ("1", format!("<= ({count} as {ty}).min(63)"), self.pick(&["*= 2", "<<= 1"])),
            false => (&*count, "> 0".into(), self.pick(&["/= 2", ">>= 1"])),
        };
        self.line(format!("let mut {name} = {first} as {ty};"));
        let (head, advance) = (format!("while {name} {condition}"), format!("{name} {advance};"));
        let counter = Counter { name, ty, low: None, span: count };
        Loop { advance: Some(advance), ..Loop::new(head, counter) }
    }

    /// A loop over the elements of a sub-slice.
    fn iterator_loop(&mut self, max: usize) -> Loop {
        let (count, name, size) = (self.count(max), self.new_name(), self.rng.u8(2..=3));
        let kind = self.rng.u8(..4);
        let len = if kind == 0 { format!("({count} * {size} + 1)") } else { count.clone() };
        let start = self.position("(words.len() as isize)", &format!("({len} - 1)"));
        let part = format!("words[{start} as usize..][..{len} as usize]");
        let (pattern, items, value) = match kind {
            0 => ("chunk", format!("chunks_exact({size})"), "chunk[0] ^ chunk[chunk.len() - 1]"),
            1 => ("(&word, &byte)", "iter().zip(bytes)".into(), "word ^ byte as u32"),
            2 => ("&word", "iter().rev()".into(), "word"),
            _ => ("&word", "iter()".into(), "word"),
        };
        let direction = if kind == 3 && size == 3 { ".rev()" } else { "" };
        let head = format!("for ({name}, {pattern}) in {part}.{items}.enumerate(){direction}");
        let counter = Counter { name, ty: Type::USIZE, low: None, span: format!("({count} - 1)") };
        let entry = format!("sum = sum.rotate_left(3) ^ ({value}) as u64;");
        Loop { entry, ..Loop::new(head, counter) }
    }

    /// Declares a counter that no exit tests, and gives the statement that advances it.
    fn second_counter(&mut self, max: usize) -> (Counter, String) {
        let (ty, Step { prelude, amount: step, greatest }) = (self.integer_type(), self.any_step());
        let low = self.low(ty, max);
        // The loop's own count may be smaller, but it is often `max` or one less.
        let span = format!("({} * {greatest})", max - self.rng.usize(1..=2));
        let first = low.clone().unwrap_or(ty.literal(0));
        let (first, sign, method) = match self.one_in(3) {
            true => (format!("{first}.wrapping_add({span} as {ty})"), '-', "wrapping_sub"),
            false => (first, '+', "wrapping_add"),
        };
        let name = self.define(first);
        let advance = match self.rng.bool() {
            true => format!("{name} {sign}= {step} as {ty};"),
            false => format!("{name} = {name}.{method}({step} as {ty});"),
        };
        (Counter { name, ty, low, span }, prelude + &advance)
    }

    /// A step that may differ in each iteration, or never be taken.
    fn any_step(&mut self) -> Step {
        let (name, loaded) = (self.new_name(), "m.bytes[sum as u8 as usize]");
        match self.rng.u8(..4) {
            0 => {
                let roll = self.roll();
                let limit = self.invariant(format!("{roll} as usize % 6"));
                let prelude = format!(
                    "let {name} = {loaded} as usize % 4; if {name} >= {limit} {{ break; }} "
                );
                Step { prelude, amount: name, greatest: format!("({limit} as isize - 1).max(0)") }
            }
            1 => {
                let prelude = format!("let {name} = ({loaded} > 9) as isize; ");
                Step { prelude, amount: name, greatest: "1isize".into() }
            }
            _ => {
                let step = self.step();
                Step { prelude: String::new(), amount: step.clone(), greatest: step }
            }
        }
    }
}
