//! Says why a thread failed where its panic cannot, and turns each `trap` into a reported failure.

use super::call_helper;
use super::entries::Support;
use crate::abi::Cause;
use crate::demangle;
use crate::ir::{End, Instruction, Marker, Module, Op, Operand, Type};

/// core's functions that panic with a formatted message.
const CAUSES: [(&str, Cause); 7] = [
    ("core::panicking::panic_bounds_check", Cause::Index),
    ("core::slice::index::slice_", Cause::Range),
    ("core::str::slice_error_fail", Cause::Range),
    ("core::slice::copy_from_slice_impl::len_mismatch_fail", Cause::Range),
    ("core::panicking::assert_failed", Cause::Comparison),
    ("core::result::unwrap_failed", Cause::Unwrap),
    ("core::option::expect_failed", Cause::Unwrap),
];

pub fn run(module: &mut Module, support: &Support) {
    let set = |cause: Cause| {
        Instruction::new(Op::Marker(Marker::SetCause), [], [Operand::Int(cause as i64)])
    };
    for function in &mut module.functions {
        let path = demangle(&function.name);
        let cause = CAUSES.iter().find(|(prefix, _)| path.starts_with(prefix));
        if let (Some(&(_, cause)), Some(first)) = (cause, function.blocks.first_mut()) {
            first.body.insert(0, set(cause));
        }

        for block in 0..function.blocks.len() {
            if function.blocks[block].end == End::Trap {
                let call = call_helper(
                    function,
                    &support.fail,
                    Type::B64,
                    None,
                    &[const { Operand::Int(0) }; 3],
                );
                let block = &mut function.blocks[block];
                block.body.push(set(Cause::Abort));
                block.body.extend(call);
                block.end = End::Exit;
            }
        }
    }
}
