//! The ends and steps of counters, which are often at the edges of their type.

use super::{Counter, I32, I64, Nest, Type, U32, last_below};

/// The values from `first` to `end`, which is at most `len` above it, and is rarely below it.
pub struct Interval {
    pub counter: Counter,
    pub first: String,
    pub end: String,
    pub len: String,
}

/// The upper four bits of a value of type `ty`, as an index.
pub fn upper_bits(ty: Type, value: &str) -> String {
    format!("(({value} as u{} >> {}) as usize)", ty.bits, ty.bits - 4)
}

impl Nest {
    pub(super) fn counter_type(&mut self) -> Type {
        let narrow = Type::among(&[8, 16], &mut self.rng);
        self.pick(&[I32, I32, U32, U32, I64, Type::USIZE, Type::USIZE, narrow, narrow])
    }

    /// One of the `numbers`, as a constant or as an invariant that the input picks.
    pub(super) fn number(&mut self, ty: Type, numbers: &[i128]) -> String {
        if self.rng.bool() {
            return ty.literal(self.pick(numbers));
        }
        let literals: Vec<_> = numbers.iter().map(|&number| ty.literal(number)).collect();
        self.one_of(ty, &literals.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// A step of type `ty` that crosses all integers of `bits` bits in at most 16 iterations.
    pub(super) fn huge_step(&mut self, ty: Type, bits: u32) -> String {
        let unit = 1 << (bits - 4);
        let steps = [unit, unit + 1, 2 * unit - 1, 2 * unit + 3, 3 * unit + 5, 4 * unit - 1];
        let greater = self.pick(&[8 * unit - 1, 8 * unit, 8 * unit + 1, 16 * unit - 1]);
        self.number(ty, &[&steps[..], &[greater]].concat())
    }

    pub(super) fn interval(&mut self, ty: Type) -> Interval {
        let (len, (min, max)) = (self.size(ty, 33), (ty.min(), ty.max()));
        let (low, end) = match self.rng.u8(..6) {
            0 | 1 => {
                let end = self.number(ty, &[max, max, max - 1, max - 3]);
                (Some(self.invariant(format!("{end} - {len}"))), Some(end))
            }
            2 => (Some(self.number(ty, &[min, min, min + 1, min + 3])), None),
            _ => (self.low(ty, 33), None),
        };
        let mut end = end.unwrap_or_else(|| match &low {
            Some(low) => self.invariant(format!("{low}.saturating_add({len})")),
            None => len.clone(),
        });
        let first = low.clone().unwrap_or(ty.literal(0));
        if self.one_in(4) {
            let rarely_below = self.rarely(&format!("{first}.saturating_sub(2)"), &end);
            end = self.invariant(rarely_below);
        }
        let counter = Counter { name: self.new_name(), ty, low, span: last_below(&len) };
        Interval { counter, first, end, len }
    }
}
