//! Recognises the loop over a `Split` or a `Split2`.
//!
//! In most launches that loop runs once, and dx-ptx then removes it. Versioning or unrolling it
//! would only add code.

use std::collections::HashSet;
use std::mem::offset_of;

use dx_abi::Header;

use crate::analysis::Loop;
use crate::llvm::{Callee, Opcode, Value};

/// Whether a value that the loop carries is chosen by the header's word `single`.
pub fn is_over_split(own: &Loop<'_>) -> bool {
    let carried = own.header.phis().into_iter().flat_map(|phi| phi.incoming());
    let mut pending: Vec<_> =
        carried.filter(|&(_, from)| own.contains(from)).map(|it| it.0).collect();
    pending.extend(own.exits().filter_map(|(from, _)| Some(from.branch()?.0)));
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        if tests_single(value) {
            return true;
        }
        if let Some(it) = value.as_instruction().filter(|&it| seen.insert(it))
            && (it.bits() == Some(1) || own.contains(it.block()))
            && matches!(
                it.opcode(),
                Opcode::Select | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Freeze
            )
        {
            pending.extend(it.operands());
        }
    }
    false
}

fn tests_single(condition: Value<'_>) -> bool {
    let Some(comparison) = condition.defined_by(Opcode::ICmp) else { return false };
    let mut word = comparison.operand(0);
    if let Some(frozen) = word.defined_by(Opcode::Freeze) {
        word = frozen.operand(0);
    }
    let offset = format!(", {};", offset_of!(Header, single));
    matches!(
        word.as_instruction().and_then(|call| call.callee()),
        Some(Callee::Assembly { text, .. }) if text.starts_with("dx.header") && text.ends_with(&offset)
    )
}
