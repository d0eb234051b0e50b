//! The integer types, and constants that suit them.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub signed: bool,
    pub bits: u32,
    /// Whether it is `usize` or `isize`.
    is_size: bool,
}

impl Type {
    pub const USIZE: Self = Self { signed: false, bits: 64, is_size: true };

    pub const fn new(signed: bool, bits: u32) -> Self {
        Self { signed, bits, is_size: false }
    }

    /// A type of one of these widths.
    pub fn among(widths: &[u32], rng: &mut Rng) -> Self {
        let bits = widths[rng.usize(..widths.len())];
        Self { signed: rng.bool(), bits, is_size: bits == 64 && rng.u8(..3) == 0 }
    }

    /// A random type. 128-bit ones are rarer, because they are slow to compile.
    pub fn any(rng: &mut Rng) -> Self {
        Self::among(&[8, 8, 8, 16, 16, 32, 32, 32, 32, 64, 64, 64, 128], rng)
    }

    /// Another type, which mostly differs only in sign or by one step in width.
    pub fn related(self, rng: &mut Rng) -> Self {
        let other = match rng.u8(..8) {
            0 | 1 => Self { signed: !self.signed, ..self },
            2..5 if self.bits < 64 => Self::new(self.signed, self.bits * 2),
            2..6 if self.bits > 8 => Self::new(self.signed, self.bits / 2),
            _ => Self::any(rng),
        };
        if other == self { self.related(rng) } else { other }
    }

    pub fn min(self) -> i128 {
        if self.signed { -1 << (self.bits - 1) } else { 0 }
    }

    /// The greatest value, which for `u128` is capped at `i128::MAX`.
    pub fn max(self) -> i128 {
        i128::MAX >> (128 - self.bits).saturating_sub(u32::from(!self.signed))
    }

    /// What a cast to this type leaves of `number`. The upper half of `u128` stays negative.
    pub fn wrap(self, number: i128) -> i128 {
        let unused = 128 - self.bits;
        match self.signed {
            true => number << unused >> unused,
            false => ((number as u128) << unused >> unused) as i128,
        }
    }

    pub fn literal(self, number: i128) -> String {
        match self.wrap(number) {
            number if self.signed && number < 0 => format!("({number}{self})"),
            number => format!("{}{self}", number as u128),
        }
    }

    /// A number that is often at an edge of this type or of a narrower one.
    pub fn edge(self, rng: &mut Rng) -> i128 {
        let near = i128::from(rng.i8(-1..=1));
        let width = (8 << rng.u32(..5)).min(self.bits);
        let power = |exponent: u32| 1i128.wrapping_shl(exponent);
        self.wrap(match rng.u8(..12) {
            0 | 1 => rng.i128(-3..=4),
            2 => rng.i128(0..=130),
            3 => rng.i128(-130..=260),
            4 => power(self.bits - 1).wrapping_add(near),
            5 => power(width - rng.u32(..2)).wrapping_add(near),
            6 => power(rng.u32(..self.bits)).wrapping_add(near),
            7 => power(rng.u32(..self.bits)).wrapping_neg().wrapping_add(near),
            // A small number to whatever ignores the upper bits.
            8 => power(rng.u32(self.bits / 2..self.bits)).wrapping_add(rng.i128(0..8)),
            9 => rng.i128(..) >> rng.u32(128 - self.bits..128),
            _ => rng.i128(..),
        })
    }

    /// An amount to shift by, from 1 to one less than the width.
    pub fn amount(self, rng: &mut Rng) -> i128 {
        i128::from(match rng.u8(..6) {
            0 => self.bits - 1,
            1 => self.bits - rng.u32(2..=4),
            2 => self.bits / 2,
            3 => rng.u32(1..=3),
            _ => rng.u32(1..self.bits),
        })
    }

    /// A difference between related constants: a neighbour, or a power of two that becomes a
    /// multiple of the type's range when it is scaled by the size of an element.
    pub fn step(self, rng: &mut Rng) -> i128 {
        let size = match rng.u8(..8) {
            0 | 1 => rng.i128(1..=3),
            2 => 1 << rng.u32(..self.bits - 1),
            3 => (1i128 << (self.bits - rng.u32(2..=3))) + rng.i128(-1..=1),
            _ => 1 << (self.bits - rng.u32(1..=3)),
        };
        if rng.bool() { size } else { size.wrapping_neg() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.signed { 'i' } else { 'u' };
        if self.is_size { write!(f, "{letter}size") } else { write!(f, "{letter}{}", self.bits) }
    }
}
