//! Says why a thread failed where its panic cannot, and turns each `trap` into a reported failure.

use dx_abi::Cause;

use super::find_kernels::Support;
use crate::demangle;
use crate::ir::{
    Access, Block, End, Function, Instruction, Marker, Module, Op, Operand, Space, Type, ti_vec,
};
use crate::passes::call_helper;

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

/// These take their location last. Reporting it at once leaves their other arguments unused, so a
/// bounds check keeps no index alive and needs no stack.
const CHECKS: [&str; 2] =
    ["core::panicking::panic_bounds_check", "core::slice::index::slice_index_fail"];

fn report_at_once(function: &mut Function, support: &Support) {
    let Some(&last) = function.params.last().filter(|_| !function.blocks.is_empty()) else {
        return;
    };
    let location = function.add_register(Type::B64);
    let load = Op::Load(Access::plain(Space::Param, Type::B64, 0));
    let mut body = vec![Instruction::new(load, [location], [Operand::Var(last)])];
    let arguments = [location.into(), Operand::Int(0), Operand::Int(0)];
    body.extend(call_helper(function, &support.fail, Type::B64, None, &arguments));
    function.blocks = ti_vec![Block { body, end: End::Exit }];
}

pub fn run(module: &mut Module, support: &Support) {
    let set = |cause: Cause| {
        Instruction::new(Op::Marker(Marker::SetCause), [], [Operand::Int(cause as i64)])
    };
    for function in &mut module.functions {
        let path = demangle(&function.name);
        if CHECKS.contains(&&*path) {
            report_at_once(function, support);
        }
        let cause = CAUSES.iter().find(|(prefix, _)| path.starts_with(prefix));
        if let (Some(&(_, cause)), Some(first)) = (cause, function.blocks.first_mut()) {
            first.body.insert(0, set(cause));
        }

        for block in function.blocks.keys() {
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
