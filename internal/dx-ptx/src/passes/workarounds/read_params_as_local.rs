//! Works round a bug of LLVM: the address of a device function's parameter is a local address,
//! yet LLVM reads through it with `ld.param`. This pass makes that `ld.local`.

use crate::ir::{Function, Op, Space};

pub fn run(function: &mut Function) {
    if function.is_entry {
        return;
    }
    for instruction in function.instructions_mut() {
        if let Op::Load(access) = &mut instruction.op
            && access.space == Space::Param
            && instruction.inputs[0].reg().is_some()
        {
            access.space = Space::Local;
        }
    }
}
