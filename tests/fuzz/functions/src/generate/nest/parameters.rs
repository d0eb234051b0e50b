//! The values that a nest's prologue draws from the inputs. Most are `isize`s.

use super::{Nest, Type};

/// The start of every prologue. The inputs favour edge values, so it hashes them into random bits:
/// `own` for a thread, and `common` for a launch.
pub const RANDOM_BITS: &str = "    \
    let own = (x.a64 ^ x.b32 as u64 ^ t as u64 ^ 77).wrapping_mul(0x9e37_79b9_7f4a_7c15);\n    \
    let common = (s.a64 ^ s.b32 as u64 ^ 77).wrapping_mul(0x9e37_79b9_7f4a_7c15);\n";

/// Errors in an index that 32-bit or signed arithmetic would overlook.
const FAR: &[&str] = &["1 << 31", "1 << 32", "1 << 32", "-1 << 32", "1 << 62", "isize::MIN"];

impl Nest {
    /// An expression for a random number from 0 to 15.
    pub fn roll(&mut self) -> String {
        let bits = if self.is_uniform || self.one_in(4) { "common" } else { "own" };
        format!("(({bits} >> {}) as isize & 15)", self.rng.u8(16..=60))
    }

    /// An expression that is `rare` for one input in 16, and else `usual`.
    pub fn rarely(&mut self, rare: &str, usual: &str) -> String {
        format!("(if {} == 0 {{ {rare} }} else {{ {usual} }})", self.roll())
    }

    /// An expression that is mostly 0, and else beyond the range of an `i32`.
    pub fn rarely_far(&mut self) -> String {
        let far = self.pick(FAR);
        self.rarely(far, "0isize")
    }

    /// A number from 0 to `max`.
    pub fn count(&mut self, max: usize) -> String {
        let (roll, from) = (self.roll(), if self.is_uniform { 's' } else { 'x' });
        let value = match self.rng.u8(..10) {
            0 => format!("{}isize", max - self.rng.usize(..=2)),
            1 => format!("({from}.a32 % {}) as isize", max + 1),
            2 => format!("{from}.b8.min({max}) as isize"),
            3 => format!("bytes[{roll} as usize] as isize % {}", max + 1),
            4 | 5 => format!("({max} - {roll}).max(0)"),
            _ => {
                let near_multiples = [2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 63, 64, 65];
                let fitting = &near_multiples[..near_multiples.partition_point(|&n| n <= max)];
                let mut counts = vec![0, 1, max, max - 1];
                counts.resize_with(8, || self.pick(fitting));
                format!("{counts:?}[{roll} as usize % 8] as isize")
            }
        };
        self.invariant(value)
    }

    /// The least value of a counter that takes up to `max` steps. `None` stands for 0.
    pub fn low(&mut self, ty: Type, max: usize) -> Option<String> {
        let roll = self.roll();
        let value = match self.rng.u8(..8) {
            0..4 => return None,
            4 => format!("({roll} - {}) as {ty}", if ty.signed { 8 } else { 0 }),
            5 => format!("{}.a{} as {ty}", if self.is_uniform { 's' } else { 'x' }, ty.bits),
            _ => {
                let edge = self.pick(&[ty.max() + 1, ty.max() + 1, 1 << 31, 1 << 32, 1 << 63]);
                let distance = format!("({roll} * {}) as {ty}", max.div_ceil(8));
                format!("{}.wrapping_sub({distance})", ty.literal(edge))
            }
        };
        Some(self.invariant(value))
    }

    /// A step of a loop, from 1 to 4.
    pub fn step(&mut self) -> String {
        if self.rng.bool() {
            return format!("{}isize", self.rng.u8(1..=4));
        }
        let roll = self.roll();
        self.invariant(format!("{roll} % 4 + 1"))
    }

    /// The least of indices that lie within `span` of each other. They mostly end at `len - 1` or
    /// start near 0, and sometimes a part or all of them lie outside `0..len`.
    pub fn position(&mut self, len: &str, span: &str) -> String {
        let (roll, half) = (self.roll(), format!("{span} / 2 + 1"));
        let misses = ["1", "1", "1", "-1", &half, &half, &format!("-({half})"), len];
        let miss = match self.one_in(5) {
            true => self.rarely_far(),
            false => {
                let miss = self.pick(&misses);
                format!("if {} < 7 {{ {miss} }} else {{ 0 }}", self.roll())
            }
        };
        let within = format!("if {roll} < 10 {{ {len} - 1 - {span} }} else {{ {roll} % 2 }}");
        self.invariant(format!("isize::wrapping_add({within}, {miss})"))
    }
}
