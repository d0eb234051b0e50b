//! Turns each `dx.header` marker into a load from the kernel's parameter buffer. `inline` has
//! already put every function that has one into the entry.

use std::collections::BTreeSet;

use crate::ir::{Access, Function, Marker, Op, Operand, Space, Type};

pub fn run(function: &mut Function) {
    let parameters = function.params.first().copied().map(Operand::Var);
    let mut header_reads = BTreeSet::new();
    for marker in function.instructions_mut().filter(|it| it.op == Op::Marker(Marker::Header)) {
        let offset = marker.inputs[0].int().unwrap_or_default();
        header_reads.insert(offset as usize);
        marker.op = Op::Load(Access::plain(Space::Param, Type::B64, offset));
        marker.inputs = parameters.iter().cloned().collect();
    }
    if let Some(kernel) = &mut function.kernel {
        kernel.header_reads = header_reads.into_iter().collect();
    }
}
