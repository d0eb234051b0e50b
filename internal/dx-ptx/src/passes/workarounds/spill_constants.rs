//! The limit on constant memory is a module's, so kernels that each keep to it may break it when
//! they are joined. They then read the same data from global memory.

use crate::ir::{Function, Module, Space};
use crate::passes::refuse::MAX_CONSTANT_BYTES;

pub fn run(module: &mut Module) {
    let mut constants: Vec<_> =
        module.variables.iter_mut().filter(|variable| variable.space == Space::Const).collect();
    let bytes = constants
        .iter()
        .fold(0, |end: u64, constant| end.next_multiple_of(constant.align) + constant.size);
    if bytes <= MAX_CONSTANT_BYTES {
        return;
    }
    constants.iter_mut().for_each(|constant| constant.space = Space::Global);
    let instructions = module.functions.iter_mut().flat_map(Function::instructions_mut);
    for access in instructions.filter_map(|instruction| instruction.op.access_mut()) {
        if access.space == Space::Const {
            (access.space, access.read_only) = (Space::Global, true);
        }
    }
}
