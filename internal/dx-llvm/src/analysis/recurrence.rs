//! Affine recurrences: the integers and the addresses to which each iteration adds the same amount.

use super::Loop;
use super::address::{Address, Index};
use super::counters::{Counter, Step};
use super::linear::Linear;
use crate::llvm::{Module, Opcode, TypeKind, Value};

/// `first + iteration * step`, in arithmetic that wraps. Both are made of invariants.
#[derive(Clone)]
pub struct Recurrence<'m> {
    pub first: Linear<'m>,
    pub step: Linear<'m>,
}

impl<'m> Recurrence<'m> {
    /// An address counts as an integer of 64 bits, and an invariant has a step of zero.
    pub fn of(module: &Module<'_>, own: &Loop<'m>, value: Value<'m>) -> Option<Self> {
        let mut first = match value.ty().kind() {
            TypeKind::Pointer => of_address(module, value),
            _ => Linear::of(value)?,
        };
        let mut step = Linear::zero(first.ty());
        while let Some(&(term, factor)) = first.terms().iter().find(|it| !own.is_invariant(it.0)) {
            let (start, added) = match term.defined_by(Opcode::PtrToInt) {
                Some(cast) if term.bits() == Some(64) => {
                    (of_address(module, cast.operand(0)), Linear::zero(first.ty()))
                }
                _ => of_counter(module, own, term)?,
            };
            first = first.without(term).plus_sum(factor, &start);
            step = step.plus_sum(factor, &added);
        }
        Some(Self { first, step })
    }
}

/// The start and the step, if the value is a counter with an invariant step.
fn of_counter<'m>(
    module: &Module<'_>,
    own: &Loop<'m>,
    value: Value<'m>,
) -> Option<(Linear<'m>, Linear<'m>)> {
    let counter = Counter::of(value.as_instruction()?, own)?;
    let (start, step) = match counter.step {
        Step::Add(by) => (Linear::of(counter.start)?, Linear::of(by)?),
        Step::Subtract(by) => (Linear::of(counter.start)?, Linear::zero(by.ty()).plus(-1, by)),
        Step::Advance => {
            let next = of_address(module, counter.next.value());
            if !next.terms().contains(&(value, 1)) {
                return None;
            }
            (of_address(module, counter.start), next.without(value))
        }
        Step::Double(_) | Step::Shrink => return None,
    };
    step.terms().iter().all(|&(term, _)| own.is_invariant(term)).then_some((start, step))
}

/// An address as a sum, one of whose terms is a pointer.
fn of_address<'m>(module: &Module<'_>, pointer: Value<'m>) -> Linear<'m> {
    let address = Address::of(module, pointer, |_| true);
    let long = pointer.ty().sibling_integer(64);
    let sum =
        Linear::zero(long).plus(1, address.base).plus(1, long.signed_constant(address.offset));
    let add = |sum: Linear<'m>, Index { value, stride }| sum.plus(stride as i64, value);
    address.indices.into_iter().fold(sum, add)
}
