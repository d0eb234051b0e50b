//! The predicates of integer comparisons.

use super::{Instruction, Opcode, ffi};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal,
    NotEqual,
    Less(Order),
    Greater(Order),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub is_signed: bool,
    /// Whether equal operands give false.
    pub is_strict: bool,
}

impl Order {
    const fn new(is_signed: bool, is_strict: bool) -> Self {
        Self { is_signed, is_strict }
    }
}

/// In the order of `LLVMIntPredicate`, whose numbers start at [`FIRST_NUMBER`].
const PREDICATES: [Predicate; 10] = [
    Predicate::Equal,
    Predicate::NotEqual,
    Predicate::Greater(Order::new(false, true)),
    Predicate::Greater(Order::new(false, false)),
    Predicate::Less(Order::new(false, true)),
    Predicate::Less(Order::new(false, false)),
    Predicate::Greater(Order::new(true, true)),
    Predicate::Greater(Order::new(true, false)),
    Predicate::Less(Order::new(true, true)),
    Predicate::Less(Order::new(true, false)),
];
const FIRST_NUMBER: u32 = 32;

impl Predicate {
    /// Unsigned `<`.
    pub const BELOW: Self = Self::Less(Order::new(false, true));
    /// Unsigned `>`.
    pub const ABOVE: Self = Self::Greater(Order::new(false, true));

    /// The predicate that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        let flip = |order: Order| Order::new(order.is_signed, !order.is_strict);
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less(order) => Self::Greater(flip(order)),
            Self::Greater(order) => Self::Less(flip(order)),
        }
    }

    /// The predicate that means the same when the operands change places.
    pub fn swapped(self) -> Self {
        match self {
            Self::Less(order) => Self::Greater(order),
            Self::Greater(order) => Self::Less(order),
            symmetric => symmetric,
        }
    }

    pub(super) fn number(self) -> u32 {
        FIRST_NUMBER + PREDICATES.iter().position(|&it| it == self).expect("all are listed") as u32
    }
}

impl Instruction<'_> {
    /// `None` unless it is an `icmp`.
    pub fn predicate(self) -> Option<Predicate> {
        if self.opcode() != Opcode::ICmp {
            return None;
        }
        // SAFETY: it is an `icmp`.
        let number = unsafe { ffi::LLVMGetICmpPredicate(self.raw) };
        Some(PREDICATES[(number - FIRST_NUMBER) as usize])
    }
}
