//! Widths, and the operations that the analysis follows.

use crate::ir::Type;

/// The number of bits in a value.
///
/// The analysis writes a value as the signed number that its bits stand for in two's complement,
/// so the 32-bit value `0xffff_ffff` is -1. A predicate is the exception: it is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Width {
    Predicate = 1,
    W8 = 8,
    W16 = 16,
    W32 = 32,
    W64 = 64,
}

impl Width {
    /// The width of a type, or `None` for 128 bits, which the analysis does not follow.
    pub fn of(ty: Type) -> Option<Self> {
        let all = [Self::Predicate, Self::W8, Self::W16, Self::W32, Self::W64];
        all.into_iter().find(|width| width.bits() == ty.bits())
    }

    pub const fn bits(self) -> u32 {
        self as u32
    }

    /// The value that the low bits of `number` stand for.
    #[inline]
    pub fn wrap(self, number: i64) -> i64 {
        let spare = 64 - self.bits();
        match self {
            Self::Predicate => number & 1,
            _ => number << spare >> spare,
        }
    }
}

/// How an operation reads the top bit of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signed,
    Unsigned,
}

impl Signedness {
    /// PTX treats the untyped `.bN` as unsigned.
    pub fn of(ty: Type) -> Self {
        if ty.is_signed() { Self::Signed } else { Self::Unsigned }
    }
}

/// A binary operator. Those with no [`Signedness`] give the same bits for both.
///
/// Arithmetic wraps. A shift takes an unsigned 32-bit amount and, as in PTX, clamps it to the
/// width. The result of a division by zero may be any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    /// An unsigned difference that stops at zero.
    SaturatingSubtract,
    Multiply,
    /// The upper half of the full product, which an overflow check tests.
    MultiplyHigh(Signedness),
    And,
    Or,
    ShiftLeft,
    ShiftRight(Signedness),
    Divide(Signedness),
    Remainder(Signedness),
    Min(Signedness),
    Max(Signedness),
    Less(Signedness),
    Equal,
}

/// An operator at the width of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub operator: Operator,
    pub width: Width,
}

impl Operation {
    pub fn second_operand_width(self) -> Width {
        match self.operator {
            Operator::ShiftLeft | Operator::ShiftRight(_) => Width::W32,
            _ => self.width,
        }
    }

    pub fn result_width(self) -> Width {
        match self.operator {
            Operator::Less(_) | Operator::Equal => Width::Predicate,
            _ => self.width,
        }
    }
}
