//! The number types.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    name: &'static str,
    pub class: Class,
    pub bits: u32,
}

const fn of(name: &'static str, class: Class, bits: u32) -> Type {
    Type { name, class, bits }
}

pub const U32: Type = of("u32", Class::Unsigned, 32);
pub const U64: Type = of("u64", Class::Unsigned, 64);
pub const USIZE: Type = of("usize", Class::Unsigned, 64);

const INTEGERS: [Type; 12] = [
    of("u8", Class::Unsigned, 8),
    of("i8", Class::Signed, 8),
    of("u16", Class::Unsigned, 16),
    of("i16", Class::Signed, 16),
    U32,
    of("i32", Class::Signed, 32),
    U64,
    of("i64", Class::Signed, 64),
    USIZE,
    of("isize", Class::Signed, 64),
    of("u128", Class::Unsigned, 128),
    of("i128", Class::Signed, 128),
];

impl Type {
    pub fn any(rng: &mut Rng) -> Self {
        if rng.u8(..4) == 0 { Self::float(rng) } else { Self::integer(rng) }
    }

    pub fn integer(rng: &mut Rng) -> Self {
        // The last four are rarer: two repeat others, and two are slow to compile.
        let choices = if rng.bool() { 8 } else { INTEGERS.len() };
        INTEGERS[rng.usize(..choices)]
    }

    fn float(rng: &mut Rng) -> Self {
        if rng.bool() { of("f32", Class::Float, 32) } else { of("f64", Class::Float, 64) }
    }

    pub fn literal(self, rng: &mut Rng) -> String {
        let mut one = |choices: &[&str]| choices[rng.usize(..choices.len())].to_owned();
        let limit = match self.class {
            Class::Float => one(&["MAX", "MIN_POSITIVE", "INFINITY", "NEG_INFINITY", "NAN"]),
            _ => one(&["MAX", "MIN"]),
        };
        let float = one(&["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "0.1", "1e-40", "3e9"]);
        match (rng.u8(..6), self.class) {
            (0, _) => format!("{self}::{limit}"),
            (1..4, Class::Float) => format!("({float}{self})"),
            (_, Class::Float) => format!("({:.3}{self})", rng.f64() * 600.0 - 300.0),
            (1, _) => format!("(1{self} << {})", rng.u32(..self.bits)),
            (2, _) => format!("({:#x}u128 as {self})", rng.u128(..) >> (128 - self.bits)),
            (_, Class::Signed) => format!("({}{self})", rng.i8(-9..33)),
            _ => format!("{}{self}", rng.u8(..33)),
        }
    }

    /// Casts `value` to the type `to`.
    pub fn cast(self, value: &str, to: Self) -> String {
        if self == to { value.to_owned() } else { format!("({value} as {to})") }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
