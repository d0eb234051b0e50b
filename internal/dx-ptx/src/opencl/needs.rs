//! The optional features of OpenCL that a kernel depends on.

use crate::ir::{FloatOp, Function, Module, Op, Type};

/// What a device must have to run a kernel exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// `cl_khr_fp64`.
    pub f64: bool,
    /// `f32` subnormals.
    pub f32: bool,
    /// Correctly rounded `f32` division and square root.
    pub f32_division: bool,
    /// `cl_khr_int64_base_atomics` and `cl_khr_int64_extended_atomics`.
    pub atomics64: bool,
}

impl Needs {
    pub(super) fn of(module: &Module) -> Self {
        let mut needs = Self::default();
        for instruction in module.functions.iter().flat_map(Function::instructions) {
            let types = match instruction.op {
                Op::Float(_, ty) | Op::Compare(_, ty) => [ty; 2],
                Op::Atomic(_, access) => [access.ty; 2],
                Op::Convert { to, from, .. } => [to, from],
                _ => [Type::Pred; 2],
            };
            needs.f64 |= types.contains(&Type::F64);
            needs.f32 |= types.contains(&Type::F32);
            needs.f32_division |= matches!(
                instruction.op,
                Op::Float(FloatOp::Div | FloatOp::Recip | FloatOp::Sqrt, Type::F32)
            );
            needs.atomics64 |= super::memory::as_atomic(&instruction.op)
                .is_some_and(|(_, access)| access.ty.bits() == 64);
        }
        needs
    }
}
