//! Elements of slices and arrays, at indices that are computed from a nest's counters.

use super::{Counter, Nest, Type};

const READ_ONLY: &[&str] =
    &["bytes", "bytes", "words", "words", "words", "m.words", "m.longs", "m.hundred", "m.large"];

/// One `counter * stride` of an affine index.
struct Term {
    counter: Counter,
    /// An invariant `isize`.
    stride: String,
    may_be_negative: bool,
}

fn len_of(table: &str) -> String {
    format!("({table}.len() as isize)")
}

impl Nest {
    /// An expression that loads an element.
    pub fn load(&mut self) -> String {
        match self.rng.u8(..12) {
            0 | 1 => self.fitted_slice_element(),
            2..5 => self.gather(),
            5 if self.has_stores => {
                let table = self.pick(&["r.words", "r.bytes"]);
                self.element(table)
            }
            6 => {
                let row = self.index("26isize");
                format!("m.oblong[{row}][{} as usize % 10]", self.counter().name)
            }
            _ => {
                let table = self.pick(READ_ONLY);
                self.element(table)
            }
        }
    }

    pub fn element(&mut self, table: &str) -> String {
        format!("{table}[{}]", self.index(&len_of(table)))
    }

    /// A bare counter indexes a sub-slice that is mostly just long enough.
    fn fitted_slice_element(&mut self) -> String {
        let (counter, table, roll) = (self.counter(), self.pick(&["bytes", "words"]), self.roll());
        let len = format!("({} + [0, 1, 1, 1, 1, 1, 1, 9][{roll} as usize % 8])", counter.span);
        let slice = self.invariant(format!("&{table}[3..][..{len}.clamp(0, 190) as usize]"));
        format!("{slice}[{} as usize]", counter.offset())
    }

    /// An element whose index was itself loaded.
    fn gather(&mut self) -> String {
        let byte = self.element("bytes");
        match self.rng.u8(..6) {
            0 => format!("m.hundred[{byte} as usize % 101]"),
            1 => format!("words[bytes[{byte} as usize] as usize]"),
            2 => format!("words[({byte} ^ sum as u8) as usize]"),
            3 => {
                let roll = self.roll();
                let slice = self.invariant(format!("&m.words[{roll} as usize / 3..]"));
                format!("{slice}[{byte} as usize]")
            }
            _ => format!("words[{byte} as usize]"),
        }
    }

    /// A `usize` that is below the invariant `isize` `len` for most inputs.
    pub fn index(&mut self, len: &str) -> String {
        let ty = if self.rng.bool() { self.counter().ty } else { self.integer_type() };
        let (size, k) = (format!("({len} as usize)"), self.rng.u8(2..=4));
        // `end` is the limit of the affine part, which stands for `{i}` in the `form`.
        let (end, form) = match self.rng.u8(..24) {
            0 => (format!("({len} + {k})"), format!("({{i}} as usize).min({size} - 1)")),
            1 => (len.into(), format!("({{i}} as usize).min({size})")),
            2 => (
                format!("({len} + {k})"),
                format!("({{i}} as i32 - 2).clamp(0, {len} as i32 - 1) as usize"),
            ),
            3 => (format!("({len} + {k})"), format!("({{i}} as isize - {k}).max(0) as usize")),
            4 => (format!("({len} + {k})"), format!("{{i}}.saturating_sub({k}) as usize")),
            5 => (format!("({len} * {k})"), format!("({{i}} / {k}) as usize")),
            6 => (format!("({len} * 2)"), "({i} >> 1) as usize".into()),
            7 => (len.into(), format!("{{i}} as usize & {}", self.pick(&[63, 127, 255, 254]))),
            8 => (format!("({len} + {k})"), format!("{{i}} as usize % {size}")),
            9 => (len.into(), format!("({{i}} % {}) as usize", self.pick(&[7, 101, 127]))),
            10 => {
                let (condition, other) = (self.condition(), self.index(len));
                (len.into(), format!("if {condition} {{ {{i}} as usize }} else {{ {other} }}"))
            }
            _ => (len.into(), "{i} as usize".into()),
        };
        form.replace("{i}", &self.affine(ty, &end))
    }

    /// `base + counter * stride + ...` in type `ty`, which mostly stays in `0..end`.
    pub fn affine(&mut self, ty: Type, end: &str) -> String {
        let mut terms = vec![self.term()];
        for _ in 1..self.counters.len().min(3) {
            let term = self.term();
            if terms.iter().all(|other| other.counter.name != term.counter.name) {
                terms.push(term);
            }
        }
        let reach = |term: &Term| format!("({} * {})", term.counter.span, term.stride);
        let spans: Vec<_> = terms.iter().map(|term| reach(term) + ".abs()").collect();
        let span = self.invariant(spans.join(" + "));
        // In a narrow type, an index that is out of bounds wraps.
        let end = if ty.bits < 32 { format!("{end}.min({})", ty.max() + 1) } else { end.into() };
        let mut base = self.position(&end, &span);

        let mut sum = "{base}".to_owned();
        for term in &terms {
            let (Counter { name, low, .. }, mut stride) = (&term.counter, term.stride.clone());
            let (mut value, mut wraps) = (term.counter.offset(), self.one_in(4));
            if term.may_be_negative {
                base += &format!(".wrapping_sub({}.min(0))", reach(term));
                wraps |= !ty.signed;
            }
            if self.one_in(10) {
                let far = self.rarely_far();
                stride = self.invariant(format!("{stride}.wrapping_add({far})"));
            }
            // The base may cancel the counter's start instead, which is often a large number.
            if let Some(low) = low.as_ref().filter(|_| self.rng.bool()) {
                base += &format!(".wrapping_sub(({low} as isize).wrapping_mul({stride}))");
                value = name.clone();
                wraps |= self.rng.bool();
            }
            let (value, stride) = (format!("({value} as {ty})"), format!("({stride} as {ty})"));
            sum = match wraps {
                true => format!("{sum}.wrapping_add({value}.wrapping_mul({stride}))"),
                false => format!("({sum} + {value} * {stride})"),
            };
        }
        sum.replace("{base}", &self.invariant(format!("{base} as {ty}")))
    }

    fn term(&mut self) -> Term {
        let (counter, roll) = (self.counter(), self.roll());
        let (stride, may_be_negative) = match self.rng.u8(..10) {
            0..4 => ("1isize".into(), false),
            4 => (format!("{}isize", self.rng.u8(2..=4)), false),
            5 => (format!("(-{}isize)", self.rng.u8(1..=2)), true),
            6 | 7 => (self.invariant(format!("{roll} % 4")), false),
            _ => (self.invariant(format!("{roll} % 5 - 2")), true),
        };
        Term { counter, stride, may_be_negative }
    }
}
