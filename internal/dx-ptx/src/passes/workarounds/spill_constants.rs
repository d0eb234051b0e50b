//! Moves a module's constants to global memory if they do not fit in constant memory together.
//!
//! The limit is a module's, so kernels that each keep to it may exceed it once they are in one
//! file.

use crate::ir::{Function, Module, Space};
use crate::passes::refuse::MAX_CONSTANT_BYTES;

pub fn run(module: &mut Module) {
    let constants: Vec<_> =
        module.variables.iter_mut().filter(|variable| variable.space == Space::Const).collect();
    let bytes = constants
        .iter()
        .fold(0, |end: u64, constant| end.next_multiple_of(constant.align) + constant.size);
    if bytes <= MAX_CONSTANT_BYTES {
        return;
    }
    for constant in constants {
        constant.space = Space::Global;
    }
    let instructions = module.functions.iter_mut().flat_map(Function::instructions_mut);
    for access in instructions.filter_map(|instruction| instruction.op.access_mut()) {
        if access.space == Space::Const {
            (access.space, access.read_only) = (Space::Global, true);
        }
    }
}
