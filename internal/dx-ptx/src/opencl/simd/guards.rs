//! The run-time tests under which the first lane stands for the whole SIMD group.

use super::Vectoriser;
use crate::analysis::lanes::{Guard, LANES};
use crate::ir::{Comparison, Instruction, Type};
use crate::opencl::arithmetic::compare;
use crate::opencl::operands::c_type;

impl Vectoriser<'_> {
    pub(super) fn guard(&self, guard: Guard, instruction: &Instruction) -> String {
        let first = |i: usize, ty| self.first_lane.value(&instruction.inputs[i], ty);
        let span = |i: usize| {
            self.lanes.stride(instruction.inputs[i].clone()).unwrap_or_default() * (LANES - 1)
        };
        let last = |i: usize, ty: Type| match (span(i), ty.untyped()) {
            (0, _) => first(i, ty),
            (span, bits) => {
                format!("({})({} + ({}){span})", c_type(ty), first(i, bits), c_type(bits))
            }
        };
        let ends = |comparison, ty| {
            let at_first = compare(comparison, ty, &first(0, ty), &first(1, ty));
            (at_first, compare(comparison, ty, &last(0, ty), &last(1, ty)))
        };
        match guard {
            Guard::NoWrap(i, ty) => {
                let order = if span(i) > 0 { Comparison::Lt } else { Comparison::Gt };
                compare(order, ty, &first(i, ty), &last(i, ty))
            }
            Guard::SameOutcome(comparison, ty) => {
                let (at_first, at_last) = ends(comparison, ty);
                format!("({at_first}) == ({at_last})")
            }
            Guard::Holds(comparison, ty) => {
                let (at_first, at_last) = ends(comparison, ty);
                format!("{at_first} && {at_last}")
            }
            Guard::Chooses(i) => {
                format!("{}{}", if i == 0 { "" } else { "!" }, first(2, Type::Pred))
            }
            // The input with the larger stride must not catch up with the other.
            Guard::Unequal(ty) => {
                let (fast, slow) = if span(0) > span(1) { (0, 1) } else { (1, 0) };
                let (ty, gain) = (ty.untyped(), span(fast) - span(slow));
                format!("{} - {} > {gain}", first(slow, ty), first(fast, ty))
            }
        }
    }
}
