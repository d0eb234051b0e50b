//! Chains of iterator adaptors on ranges and slices, consumed by `for`, `fold` or `sum`.

use super::intervals::{Interval, upper_bits};
use super::{Counter, I64, Nest, Type, last_below};

/// An iterator of at most 34 items.
struct Items {
    text: String,
    pattern: String,
    /// The integers that the `pattern` gives access to.
    values: Vec<String>,
    /// A `usize` that is computed from the `pattern`, and is below the invariant `len`.
    index: String,
    len: String,
    is_double_ended: bool,
    is_exact_size: bool,
    /// Whether it has a `step_by`, whose `nth` takes very long if its argument is huge too.
    is_stepped: bool,
}

impl Items {
    fn new(text: String, pattern: &str, value: String, index: String, len: String) -> Self {
        let (pattern, values) = (pattern.into(), vec![value]);
        let (is_double_ended, is_exact_size, is_stepped) = (true, true, false);
        Self { text, pattern, values, index, len, is_double_ended, is_exact_size, is_stepped }
    }

    /// Adds an adaptor that can be reversed only if it knows the number of items.
    fn adapt(&mut self, call: String) {
        self.text += &format!(".{call}");
        self.is_double_ended &= self.is_exact_size;
    }

    fn step_by(&mut self, step: &str) {
        self.adapt(format!("step_by({step})"));
        self.is_stepped = true;
    }
}

impl Nest {
    pub(super) fn adaptor_chain(&mut self) {
        let mut items = if self.one_in(3) { self.slice_items() } else { self.range_items() };
        for _ in 0..self.rng.u8(..4) {
            self.add_adaptor(&mut items);
        }
        let Items { mut text, pattern, values, index, len, .. } = items;
        let (table, kind) = (self.table(&len), self.rng.u8(..6));
        let rest = if self.one_in(3) { Some(self.define(&text)) } else { None };
        if let Some(rest) = &rest {
            text = format!("{rest}.by_ref()");
            if self.rng.bool() {
                text += &format!(".take({})", self.size(Type::USIZE, 9));
            }
        }
        let body = |nest: &mut Self, may_jump: bool| {
            let (name, span) = (nest.define(&index), last_below(&len));
            nest.iteration(
                Counter { name: name.clone(), ty: Type::USIZE, low: None, span },
                |nest| {
                    if may_jump && nest.rng.bool() {
                        nest.jump(&[]);
                    }
                    nest.touch(&table, &name);
                    values.iter().for_each(|value| nest.fold(value));
                },
            );
        };
        if kind < 4 {
            self.block(&format!("for {pattern} in {text}"), |nest| body(nest, true));
        } else {
            let (head, result, tail) = match kind {
                4 => (format!("sum = {text}.fold(sum, |mut sum, {pattern}|"), "sum", ");"),
                _ => (format!("sum ^= {text}.map(|{pattern}|"), "sum >> 8", ").sum::<u64>();"),
            };
            self.block(&head, |nest| {
                body(nest, false);
                nest.line(result);
            });
            self.line(tail);
        }
        if let Some(rest) = rest {
            let next = format!("next().map_or(77, |{pattern}| {} as u64)", values[0]);
            let call = self.pick(&[&*next, &next, "count()", "size_hint().0"]);
            self.fold(&format!("{rest}.{call}"));
        }
    }

    fn range_items(&mut self) -> Items {
        let (ty, is_inclusive, kind) = (self.counter_type(), self.rng.bool(), self.rng.u8(..8));
        let Interval { counter, mut first, mut end, mut len } = self.interval(ty);
        let (name, mut index) = (&counter.name, format!("({} as usize)", counter.offset()));
        match kind {
            0 | 1 => {
                first = self.number(ty, &[ty.min(), ty.min() + 1, 0, 5]);
                end = self.number(ty, &[ty.max(), ty.max(), ty.max() - 1, ty.max() / 2 + 1]);
                (index, len) =
                    (upper_bits(ty, &format!("{name}.wrapping_sub({first})")), "16".into());
            }
            2 => end = ty.literal(ty.max()),
            _ => len = format!("({len} as usize + {})", u8::from(is_inclusive)),
        }
        let text = format!("({first}{}{end})", if is_inclusive { "..=" } else { ".." });
        let mut items = Items::new(text, name, name.clone(), index, len.clone());
        items.is_exact_size = ty.bits < 32 || !is_inclusive && ty != I64;
        match kind {
            0 | 1 => {
                if self.one_in(3) {
                    items.text += ".rev()";
                }
                items.step_by(&self.huge_step(Type::USIZE, ty.bits));
            }
            2 => items.adapt(format!("take({len} as usize)")),
            // The table ends at the last value that the steps reach.
            3 | 4 => {
                let step = self.stride();
                items.step_by(&step);
                let step = format!("usize::max({step}, 1)");
                items.len = self.invariant(format!("({len}.max(1) - 1) / {step} * {step} + 1"));
            }
            _ => {}
        }
        items
    }

    fn slice_items(&mut self) -> Items {
        let (len, name) = (self.size(Type::USIZE, 33), self.new_name());
        let slice = self.invariant(format!("&words[2..][..{len}]"));
        let (call, pattern, value) = if self.one_in(3) {
            ("iter()".into(), format!("&{name}"), name)
        } else {
            let mut size = self.number(Type::USIZE, &[1, 2, 3, 4, 8]);
            if self.one_in(3) {
                let rarely_zero = self.rarely("0", &size);
                size = self.rarely_huge(Type::USIZE, &rarely_zero);
            }
            // The last of `chunks` may be too short for all but the first two of these.
            let at =
                ["0", &format!("{name}.len() - 1"), &format!("{size} - 1"), &format!("{size} / 2")];
            let value = format!("{name}[{}]", self.pick(&at));
            (format!("{}({size})", self.pick(&["chunks", "chunks_exact", "windows"])), name, value)
        };
        let index = format!("({value} as usize % {len})");
        let mut items = Items::new(format!("{slice}.{call}"), &pattern, value, index, len);
        if self.rng.bool() {
            self.pair_with_index(&mut items, "enumerate()".into(), true);
        }
        items
    }

    fn add_adaptor(&mut self, items: &mut Items) {
        let (pattern, index) = (items.pattern.clone(), items.index.clone());
        match self.rng.u8(..12) {
            0..3 if items.is_double_ended => items.text += ".rev()",
            0..4 if !items.is_stepped => items.step_by(&self.stride()),
            0..5 => {
                let count = self.size(Type::USIZE, 17);
                items.adapt(format!("take({})", self.rarely_huge(Type::USIZE, &count)));
            }
            5 => items.adapt(format!("skip({})", self.number(Type::USIZE, &[0, 1, 2, 3, 9]))),
            6 => self.pair_with_index(items, "enumerate()".into(), true),
            7 => {
                let len = self.length(&items.len, "40");
                self.pair_with_index(items, format!("zip(0..{len})"), false);
            }
            8 => {
                let (len, name) = (self.length(&items.len, "40"), self.new_name());
                items.adapt(format!("zip(&bytes[..{len}])"));
                items.pattern = format!("({pattern}, &{name})");
                items.values.push(name);
            }
            9 => {
                let (name, less) = (self.new_name(), self.rng.u8(1..4));
                items.text += &format!(".filter_map(|{pattern}| {index}.checked_sub({less}))");
                items.len = format!("({} as isize - {less})", items.len);
                (items.pattern, items.index, items.values) =
                    (name.clone(), name.clone(), vec![name]);
                items.is_exact_size = false;
            }
            kind => {
                let (adaptor, limit) =
                    (if kind == 10 { "filter" } else { "take_while" }, self.size(Type::USIZE, 33));
                let test = match self.rng.u8(..4) {
                    0 => format!("{} % 5 != 3", items.values[0]),
                    1 => format!("bytes[{index}] > 30"),
                    _ => format!("{index} {} {limit}", self.pick(&["<", "<=", "!="])),
                };
                items.text += &format!(".{adaptor}(|&{pattern}| {test})");
                items.is_double_ended &= adaptor == "filter";
                items.is_exact_size = false;
            }
        }
    }

    /// Adds an adaptor that pairs each item with its position, which mostly becomes the index.
    fn pair_with_index(&mut self, items: &mut Items, call: String, is_index_first: bool) {
        let (name, pattern) = (self.new_name(), &items.pattern);
        items.pattern = match is_index_first {
            true => format!("({name}, {pattern})"),
            false => format!("({pattern}, {name})"),
        };
        items.adapt(call);
        if !self.one_in(3) {
            items.index = name.clone();
        }
        items.values.push(name);
    }
}
