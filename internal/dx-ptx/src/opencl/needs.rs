//! The optional features of OpenCL that a kernel depends on.

use crate::ir::{FloatOp, Function, Module, Op, Scope, Type};

/// What a device must have to run a kernel exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// `cl_khr_fp64`.
    pub f64: bool,
    /// `f32` subnormals.
    pub f32: bool,
    /// `f32` division or square root, by the [`Division`](super::Division) that was asked for.
    pub f32_division: bool,
    /// `cl_khr_int64_base_atomics` and `cl_khr_int64_extended_atomics`.
    pub atomics64: bool,
    /// Fences that order memory for other work-groups. Any GPU but NVIDIA's needs OpenCL C 2.0 or
    /// 3.0 for them, with `memory_scope_device`.
    pub device_fence: bool,
    /// The [`SubGroups`](super::SubGroups) that were offered, and work-groups that extend along x
    /// alone.
    pub sub_groups: bool,
    /// Blocks whose width is a multiple of 32.
    pub whole_warps: bool,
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
            needs.device_fence |= super::memory::fence_scope(&instruction.op)
                .is_some_and(|scope| scope != Scope::Block);
        }
        needs
    }
}
