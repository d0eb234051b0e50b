//! The predicates of comparisons.

use super::{Instruction, Opcode, Value, ffi};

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

/// What a comparison says of two floats, unless one is a NaN.
pub struct FloatOrder<'m> {
    pub lesser: Value<'m>,
    pub greater: Value<'m>,
    pub is_strict: bool,
}

impl<'m> Instruction<'m> {
    /// `None` unless it is an `fcmp` that orders its operands when it has this outcome.
    pub fn float_order(self, outcome: bool) -> Option<FloatOrder<'m>> {
        // In an `LLVMRealPredicate`, each relation for which it holds has a bit.
        const EQUAL: u32 = 1;
        const GREATER: u32 = 2;
        const LESS: u32 = 4;
        if self.opcode() != Opcode::FCmp {
            return None;
        }
        // SAFETY: it is an `fcmp`.
        let predicate = unsafe { ffi::LLVMGetFCmpPredicate(self.raw) };
        let relations = if outcome { predicate } else { !predicate };
        let (lesser, greater) = match relations & (GREATER | LESS) {
            LESS => (self.operand(0), self.operand(1)),
            GREATER => (self.operand(1), self.operand(0)),
            _ => return None,
        };
        Some(FloatOrder { lesser, greater, is_strict: relations & EQUAL == 0 })
    }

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
