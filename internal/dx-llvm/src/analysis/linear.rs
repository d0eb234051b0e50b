//! An integer as a linear combination of other values.

use crate::llvm::{Builder, Opcode, Type, TypeKind, Value};

/// How deep a value is taken apart.
const MAX_DEPTH: usize = 6;

/// `constant + Σ factor * value`, in arithmetic that wraps at the width of `ty`. In a sum of 64
/// bits, a value may be a pointer.
#[derive(Clone)]
pub struct Linear<'m> {
    ty: Type<'m>,
    /// No factor is zero, and no value occurs twice.
    terms: Vec<(Value<'m>, i64)>,
    constant: i64,
}

impl PartialEq for Linear<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.clone().plus_sum(-1, other).as_constant() == Some(0)
    }
}

impl<'m> Linear<'m> {
    pub fn zero(ty: Type<'m>) -> Self {
        Self { ty, terms: Vec::new(), constant: 0 }
    }

    /// `None` unless the value is an integer of up to 64 bits.
    pub fn of(value: Value<'m>) -> Option<Self> {
        (value.bits()? <= 64).then(|| Self::zero(value.ty()).plus(1, value))
    }

    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    pub fn terms(&self) -> &[(Value<'m>, i64)] {
        &self.terms
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * value`, where the value has the same type.
    pub fn plus(mut self, factor: i64, value: Value<'m>) -> Self {
        self.add_expanded(value, factor, MAX_DEPTH);
        self
    }

    /// `self + factor * other`.
    pub fn plus_sum(mut self, factor: i64, other: &Self) -> Self {
        self.add_constant(other.constant.wrapping_mul(factor));
        for &(value, own_factor) in &other.terms {
            self.add_term(value, own_factor.wrapping_mul(factor));
        }
        self
    }

    /// The sum of the other terms.
    pub fn without(mut self, value: Value<'m>) -> Self {
        self.terms.retain(|&(known, _)| known != value);
        self
    }

    /// The sum that gives this one when it is multiplied by `divisor`, if that divides each factor.
    pub fn divided_by(mut self, divisor: i64) -> Option<Self> {
        let factors = self.terms.iter_mut().map(|(_, factor)| factor);
        for number in factors.chain([&mut self.constant]) {
            if number.checked_rem(divisor)? != 0 {
                return None;
            }
            *number /= divisor;
        }
        Some(Self::zero(self.ty).plus_sum(1, &self))
    }

    /// Whether the sum is negative if its values are large and positive.
    pub fn seems_negative(&self) -> bool {
        match self.as_constant() {
            Some(constant) => constant < 0,
            None => self.terms.iter().all(|&(_, factor)| factor < 0),
        }
    }

    /// Computes the sum with no flags, so that it is poison only if one of its values is.
    pub fn build(&self, builder: &Builder<'m>) -> Value<'m> {
        let mut sum = self.ty.signed_constant(self.constant);
        for &(value, factor) in &self.terms {
            let is_pointer = value.ty().kind() == TypeKind::Pointer;
            let value = if is_pointer { builder.pointer_to_int(value, self.ty) } else { value };
            let product = builder.binary(Opcode::Mul, value, self.ty.signed_constant(factor));
            sum = builder.binary(Opcode::Add, product, sum);
        }
        sum
    }

    fn add_expanded(&mut self, value: Value<'m>, factor: i64, depth: usize) {
        if let Some(number) = value.as_signed() {
            return self.add_constant(number.wrapping_mul(factor));
        }
        let Some(it) = value.as_instruction().filter(|_| depth > 0) else {
            return self.add_term(value, factor);
        };
        match (it.opcode(), &it.operands()[..]) {
            (_, &[a, b]) if it.is_sum() => {
                self.add_expanded(a, factor, depth - 1);
                self.add_expanded(b, factor, depth - 1);
            }
            (Opcode::Sub, &[a, b]) => {
                self.add_expanded(a, factor, depth - 1);
                self.add_expanded(b, factor.wrapping_neg(), depth - 1);
            }
            (Opcode::Shl, &[a, bits]) if let Some(bits @ 0..32) = bits.as_number() => {
                self.add_expanded(a, factor << bits, depth - 1);
            }
            (Opcode::Mul, &[a, b]) if let Some(number) = b.as_signed() => {
                self.add_expanded(a, factor.wrapping_mul(number), depth - 1);
            }
            // This is `-1 - a`.
            (Opcode::Xor, &[a, ones]) if ones.as_signed() == Some(-1) => {
                self.add_expanded(ones, factor, 0);
                self.add_expanded(a, factor.wrapping_neg(), depth - 1);
            }
            _ => self.add_term(value, factor),
        }
    }

    fn add_constant(&mut self, number: i64) {
        self.constant = self.wrapped(self.constant.wrapping_add(number));
    }

    fn add_term(&mut self, value: Value<'m>, mut factor: i64) {
        if let Some(position) = self.terms.iter().position(|&(known, _)| known == value) {
            factor = factor.wrapping_add(self.terms.remove(position).1);
        }
        if self.wrapped(factor) != 0 {
            self.terms.push((value, self.wrapped(factor)));
        }
    }

    /// The number's low bits, sign-extended.
    fn wrapped(&self, number: i64) -> i64 {
        let spare = 64 - self.ty.zero().bits().expect("it is an integer");
        number << spare >> spare
    }
}
