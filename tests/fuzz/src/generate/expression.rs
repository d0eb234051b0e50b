//! Expressions. None panics, with or without overflow checks, and none shows the bits of a NaN.
//!
//! In a template, `$` is the type, `@` a value of it, `#` a `u32` and `?` a `bool`.

use super::Writer;
use super::types::{Class, Type, U32, USIZE};

#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "@.wrapping_add(@)", "@.wrapping_sub(@)", "@.wrapping_mul(@)", "@.wrapping_neg()",
    "@.wrapping_mul(@).wrapping_add(@)", "(@ >> 1) + (@ >> 1)", "(@ | 1) - (@ & 1)",
    "(@ & 7) * (@ & 15)", "@ & @", "@ | @", "@ ^ @", "!@", "@ / 7", "@ % 10", "@ / 16", "@ >> 7",
    "@ << 3", "@ << (# % $::BITS)", "@ >> (# % $::BITS)", "@.wrapping_shl(#)", "@.wrapping_shr(#)",
    "@.unbounded_shl(# % 160)", "@.unbounded_shr(# % 160)", "@.rotate_left(#)", "@.rotate_right(#)",
    "@.rotate_left(5)", "@.wrapping_div(@ | 1)", "@.checked_rem(@).unwrap_or(3)",
    "@.checked_div_euclid(@).unwrap_or(5)", "@.wrapping_rem_euclid(@ | 1)", "@.saturating_add(@)",
    "@.saturating_sub(@)", "@.saturating_mul(@)", "@.checked_add(@).unwrap_or(@)",
    "@.checked_mul(@).unwrap_or(@)", "@.wrapping_pow(# % 6)", "@.min(@)", "@.max(@)",
    "@.clamp(3, 100)", "@.midpoint(@)", "@.abs_diff(@) as $", "@.count_ones() as $",
    "@.leading_zeros() as $", "@.trailing_zeros() as $", "@.leading_ones() as $", "@.swap_bytes()",
    "@.reverse_bits()", "@.checked_ilog2().unwrap_or(99) as $", "@.cmp(&@) as i8 as $", "? as $",
    "$::try_from(#).unwrap_or(@)", "if ? { @ } else { @ }",
];

#[rustfmt::skip]
const SIGNED: &[&str] = &[
    "-(@ | 1)", "@.wrapping_abs()", "@.saturating_abs()", "@.saturating_neg()", "@.signum()",
    "@.unsigned_abs() as $", "@ / -3",
];

#[rustfmt::skip]
const UNSIGNED: &[&str] = &[
    "@.checked_next_power_of_two().unwrap_or(0)", "@.div_ceil(@ | 1)", "@.carrying_mul(@, @).1",
    "@.carrying_add(@, ?).0", "@.saturating_add_signed(@.cast_signed())",
];

/// Adding zero hides which zero `min` and `max` chose.
#[rustfmt::skip]
const FLOAT: &[&str] = &[
    "@ + @", "@ - @", "@ * @", "@ / @", "@ * @ + @", "@ - @ * @", "-@", "@.abs()", "@.recip()", "@.min(@) + 0.0", "@.max(@) + 0.0",
    "@.clamp(-2.5, 1e9)", "@.copysign(@.tame())", "@.tame().signum()", "math::sqrt(@)",
    "math::mul_add(@, @, @)", "math::floor(@)", "math::ceil(@)", "math::trunc(@)", "math::round(@)",
    "math::round_ties_even(@)", "if ? { @ } else { @ }",
];

/// Operations that dx-llvm legalises: remainders, and casts to and from 128 bits. `d` is input, so
/// LLVM cannot fold it. The factors scale a number to near the limits of 128 bits.
#[rustfmt::skip]
const FLOAT_LEGALISED: &[&str] = &[
    "@ % @", "@ % $::of(d)", "@ % (d as i16 as $)", "@ % 1.0", "@ % -0.375", "@ % $::INFINITY",
    "1e30 % @", "-(@ % @) * @", "@ % @ + math::trunc(@)", "{ let mut r = @; r %= @; r }",
    "(@ * 1e36) as i128 as $", "(@ * 1e36) as u128 as $", "(@ * 1e18) as i128 as i64 as $",
    "((@ * 1e30) as u128 >> 64) as $", "i128::of(d) as $", "u128::of(d) as $",
];

/// The functions that give the same bits everywhere, besides those in `FLOAT`.
#[rustfmt::skip]
const MATH: &[&str] = &[
    "math::abs(@)", "math::copysign(@, @.tame())", "math::min(@, @) + 0.0", "math::max(@, @) + 0.0",
    "math::fmod(@, @)", "math::cbrt(@)", "math::hypot(@, @)", "math::exp(@)", "math::exp2(@)",
    "math::ln(@)", "math::log2(@)", "math::pow(@, @)", "math::sin(@)", "math::cos(@)",
    "math::tan(@)", "{ let (s, c) = math::sincos(@); s - c }",
    "{ let (s, c) = math::sincospi(@); s - c }", "math::asin(@ % 1.0)", "math::acos(@ % 1.0)",
    "math::atan(@)", "math::atan2(@, @)", "math::tanh(@)", "math::erf(@)",
];

const COMPARISON: &[&str] = &["@ < @", "@ <= @", "@ > @", "@ >= @", "@ == @", "@ != @"];
const LOGIC: &[&str] = &["? && ?", "? || ?", "? ^ ?", "!?"];

#[rustfmt::skip]
const INTEGER_TEST: &[&str] = &[
    "@ & 1 == 0", "@ % 3 == 1", "@.overflowing_add(@).1", "@.overflowing_sub(@).1",
    "@.overflowing_mul(@).1", "(5..90).contains(&@)",
];

#[rustfmt::skip]
const FLOAT_TEST: &[&str] = &[
    "@.is_nan()", "@.is_finite()", "@.is_normal()", "@.tame().is_sign_negative()", "!(@ < @)",
    "@.tame().total_cmp(&@.tame()).is_lt()",
];

impl Writer {
    /// Fills in a template with expressions of at most this depth.
    pub fn fill(&mut self, template: &str, ty: Type, depth: u32) -> String {
        let part = |symbol| match symbol {
            '$' => ty.to_string(),
            '@' => self.value(ty, depth),
            '#' => self.value(U32, depth),
            '?' => self.test(depth),
            other => other.to_string(),
        };
        template.chars().map(part).collect()
    }

    pub fn value(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.one_in(4) {
            return self.leaf(ty);
        }
        let templates = match (self.rng.u8(..8), ty.class) {
            (0, _) => {
                let from = Type::any(&mut self.rng);
                return from.cast(&self.value(from, depth), ty);
            }
            (1, Class::Float) => FLOAT_LEGALISED,
            (2 | 3, Class::Float) => MATH,
            (_, Class::Float) => FLOAT,
            (1, Class::Signed) => SIGNED,
            (1, Class::Unsigned) => UNSIGNED,
            _ => INTEGER,
        };
        let template = self.pick(templates);
        format!("({})", self.fill(template, ty, depth - 1))
    }

    /// A `bool` that may differ between threads.
    pub fn test(&mut self, depth: u32) -> String {
        let (_, ty) = self.variable();
        let templates = match (self.rng.u8(..6), ty.class) {
            (0, _) if depth > 0 => LOGIC,
            (1 | 2, Class::Float) => FLOAT_TEST,
            (1 | 2, _) => INTEGER_TEST,
            _ => COMPARISON,
        };
        let template = self.pick(templates);
        format!("({})", self.fill(template, ty, depth.saturating_sub(1)))
    }

    /// An index below `len`.
    pub fn index(&mut self, len: usize) -> String {
        let (name, ty) = self.variable();
        format!("({} ^ id) % {len}", ty.cast(&name, USIZE))
    }

    pub fn variable(&mut self) -> (String, Type) {
        let number = self.rng.usize(..self.variables.len());
        (format!("v{number}"), self.variables[number])
    }

    fn leaf(&mut self, ty: Type) -> String {
        match (self.rng.u8(..12), self.scope.loops.last()) {
            (0 | 1, _) => ty.literal(&mut self.rng),
            (2, _) => {
                let index = self.index(self.array_len);
                self.array_element.cast(&format!("a[{index}]"), ty)
            }
            (3, Some(inner)) => format!("(n{} as {ty})", inner.number),
            // Long chains of operations tend to 0 or NaN, and the hash brings new bits.
            (3 | 4, _) if ty.class == Class::Float => format!("(h as i32 as {ty} / 4096.0)"),
            (3 | 4, _) => format!("{ty}::of(h)"),
            _ => {
                let (first, second) = (self.variable(), self.variable());
                let (name, from) = if first.1 == ty { first } else { second };
                from.cast(&name, ty)
            }
        }
    }
}
