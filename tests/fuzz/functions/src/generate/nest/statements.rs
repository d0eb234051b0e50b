//! What the loops of a nest do: accesses, explicit checks, and updates of loop-carried values.

use super::Nest;

/// A variable that holds an index from one iteration to the next.
pub enum Carried {
    Option(String),
    Enum(String),
}

impl Carried {
    /// The variable as an integer.
    pub fn value(&self) -> String {
        match self {
            Self::Option(name) => format!("{name}.unwrap_or(7)"),
            Self::Enum(name) => {
                let arms = "State::Start => 7, State::At(i) => i, State::Got(b) => b as usize";
                format!("(match {name} {{ {arms} }})")
            }
        }
    }
}

impl Nest {
    pub fn statement(&mut self) {
        match self.rng.u8(..10) {
            0..5 => self.access(),
            5..9 => self.explicit_check(),
            _ => self.local_array(),
        }
    }

    /// Counts the iterations in the row, which shows the one in which a thread panics.
    pub fn progress(&mut self) {
        if self.has_stores && self.rng.bool() {
            self.line("r.out[2] += 1;");
        }
    }

    /// A load or a store, perhaps under a condition.
    pub fn access(&mut self) {
        match self.rng.u8(..10) {
            0 | 1 => {
                let condition = self.condition();
                self.block(&format!("if {condition}"), Self::load_or_store);
                if self.one_in(4) {
                    self.block("else", Self::load_or_store);
                }
            }
            // The test keeps an index in bounds, or just fails to.
            2 => {
                let index = self.index("(words.len() as isize + 2)");
                let (index, test) = (self.define(index), self.pick(&["<", "<", "<="]));
                let head = format!("if {index} {test} words.len()");
                self.block(&head, |nest| nest.fold(&format!("words[{index}]")));
            }
            _ => self.load_or_store(),
        }
    }

    fn load_or_store(&mut self) {
        if !self.has_stores || self.one_in(3) {
            let value = self.load();
            return self.fold(&value);
        }
        let (table, ty) = self.pick(&[("r.words", "u32"), ("r.bytes", "u8")]);
        let target = match self.one_in(6) {
            true => format!("{table}[{} as usize % 129]", self.element("bytes")),
            false => self.element(table),
        };
        let value = if self.rng.bool() { self.load() } else { self.counter().name };
        let operator = self.pick(&["=", "^="]);
        self.line(format!("{target} {operator} !({value} as {ty});"));
    }

    /// A condition that mostly holds. It is invariant, or depends on a counter or on loaded data.
    pub fn condition(&mut self) -> String {
        let (counter, roll) = (self.counter(), self.roll());
        let (offset, span) = (format!("({} as isize)", counter.offset()), counter.span);
        match self.rng.u8(..8) {
            0 | 1 => self.invariant(format!("{roll} > 3")),
            2 => format!("{offset} < {span}"),
            3 => format!("{offset} > 0"),
            4 => format!("{offset} != {roll}"),
            5 => format!("{} & 3 != {}", counter.name, self.rng.u8(..4)),
            6 => "sum & 7 != 0".into(),
            _ => format!("m.bytes[{offset} as u8 as usize] > {roll} as u8 * 4"),
        }
    }

    /// An overflow check, a division or an assertion, which for most inputs only just passes.
    fn explicit_check(&mut self) {
        let counter = self.counter();
        let (ty, offset, span) = (counter.ty, counter.offset(), counter.span);
        let miss =
            self.pick(&["1", "1", &format!("{span} / 2"), &format!("{span} + 1")]).to_owned();
        let miss = self.rarely(&miss, "0");
        // The offset exceeds this only if the check is to fail.
        let limit = self.invariant(format!("({span} - {miss}).max(0) as {ty}"));
        let value = match self.rng.u8(..7) {
            0 => format!("{offset}.checked_add({ty}::MAX - {limit}).unwrap()"),
            1 => format!("{ty}::MIN.wrapping_add({limit}).checked_sub({offset}).unwrap()"),
            2 => {
                let factor = self.invariant(format!("{ty}::MAX / {limit}.max(1)"));
                format!("{offset}.checked_mul({factor}).unwrap()")
            }
            3 => format!("({offset} + ({ty}::MAX - {limit}))"),
            4 => {
                let operator = self.pick(&['/', '%']);
                format!("(sum as {ty} {operator} {offset}.wrapping_sub({limit}).wrapping_sub(1))")
            }
            5 => return self.line(format!("assert!({offset} <= {limit});")),
            _ => {
                let total = format!("(sum as u32 >> {})", self.rng.u8(4..10));
                format!("{total}.checked_add({} as u32).unwrap()", self.element("words"))
            }
        };
        self.fold(&value);
    }

    /// A short loop with a constant trip count, which a compiler unrolls completely.
    fn local_array(&mut self) {
        let (len, counter) = (self.rng.u8(2..=4), self.counter().name);
        let array = self.define(format!("[sum as u32; {len}]"));
        let start = self.index(&format!("(words.len() as isize - {})", len - 1));
        self.line(format!("for k in 0..{len} {{ {array}[k] ^= words[({start}) + k]; }}"));
        self.fold(&format!("{array}[{counter} as usize % {len}]"));
    }

    pub fn declare_carried(&mut self) -> Carried {
        if self.rng.bool() {
            return Carried::Option(self.define("None::<usize>"));
        }
        const ENUM: &str = "    enum State { Start, At(usize), Got(u8) }\n";
        if !self.prologue.contains(ENUM) {
            self.prologue += ENUM;
        }
        Carried::Enum(self.define("State::Start"))
    }

    /// Loads at the index that an earlier iteration left, and leaves another.
    pub fn update_carried(&mut self, carried: &Carried) {
        let index = self.index("(bytes.len() as isize)");
        match carried {
            Carried::Option(name) => {
                self.block(&format!("if let Some(i) = {name}"), |nest| nest.fold("bytes[i]"));
                let condition = self.condition();
                self.line(format!("{name} = if {condition} {{ Some({index}) }} else {{ None }};"));
            }
            Carried::Enum(name) => self.block(&format!("match {name}"), |nest| {
                nest.line(format!("State::Start => {name} = State::At({index}),"));
                nest.line(format!("State::At(i) => {name} = State::Got(bytes[i]),"));
                nest.line(format!(
                    "State::Got(b) => (sum, {name}) = (sum ^ b as u64, State::Start),"
                ));
            }),
        }
    }
}
