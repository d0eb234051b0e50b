//! Inlines the functions that pass two 32-bit integers in an `i64`, before LLVM optimises them.
//!
//! That is how rustc passes glam's `IVec2`, or a `[u32; 2]`. In such a function alone, LLVM would
//! fold the arithmetic on the two halves into 64-bit arithmetic on the pair. It cannot take that
//! apart again, so the coordinates would be slow to compute, and have no range in loop versioning.

use std::collections::HashSet;

use crate::Result;
use crate::llvm::{Attribute, Function, Instruction, Module, Opcode, TargetMachine, Value};
use crate::passes::Unit;

/// The size of the largest function that is inlined, in unoptimised instructions.
const MAX_INSTRUCTIONS: usize = 200;

pub fn inline_pair_functions(unit: &mut Unit<'_>) -> Result<()> {
    let chosen = pair_functions(&unit.module);
    if chosen.is_empty() {
        return Ok(());
    }
    // The other functions that are always inlined wait until LLVM has optimised them.
    let mut waiting = Vec::new();
    for function in unit.module.functions() {
        if chosen.contains(&function) {
            function.add(Attribute::AlwaysInline);
        } else if function.has(Attribute::AlwaysInline) {
            function.remove(Attribute::AlwaysInline);
            for call in function.calls() {
                call.remove_from_call(Attribute::AlwaysInline);
            }
            waiting.push(function.name());
        }
    }
    unit.verify("before inline-pair-functions")?;
    TargetMachine::run_generic_passes(&mut unit.module, "always-inline")?;
    for function in waiting.iter().filter_map(|name| unit.module.function(name)) {
        function.add(Attribute::AlwaysInline);
    }
    Ok(())
}

/// The functions that pack or unpack a pair, and the callers that may pass one on.
fn pair_functions<'m>(module: &'m Module<'_>) -> HashSet<Function<'m>> {
    let has_halves = |function: &Function<'m>| function.instructions().any(accesses_half);
    let candidates = module.functions().filter(|&function| may_pass_pair(function));
    let (mut pending, mut chosen) = (Vec::from_iter(candidates.filter(has_halves)), HashSet::new());
    while let Some(function) = pending.pop() {
        if chosen.insert(function) {
            let callers = function.calls().into_iter().map(Instruction::function);
            pending.extend(callers.filter(|&caller| may_pass_pair(caller)));
        }
    }
    chosen
}

/// Whether it is a small function that has an aggregate of 8 bytes as a parameter or as its result.
fn may_pass_pair(function: Function<'_>) -> bool {
    let converts = |access: Instruction<'_>| {
        let (value, address) = match access.opcode() {
            Opcode::Store if function.parameters().contains(&access.operand(0)) => {
                (access.operand(0), access.operand(1))
            }
            Opcode::Load
                if access.users().iter().any(|it| it.defined_by(Opcode::Return).is_some()) =>
            {
                (access.value(), access.operand(0))
            }
            _ => return false,
        };
        let is_of_aggregate = |user: Instruction<'_>| {
            user.opcode() == Opcode::GetElementPtr
                || user.intrinsic_stem().as_deref() == Some("memcpy")
        };
        value.bits() == Some(64) && is_slot(address) && users(address).any(is_of_aggregate)
    };
    function.is_defined()
        && !function.is_kernel()
        && !function.has(Attribute::NoInline)
        && function.instructions().count() <= MAX_INSTRUCTIONS
        && function.instructions().any(converts)
}

/// Whether the instruction loads or stores a 32-bit integer in a field of a stack slot.
fn accesses_half(access: Instruction<'_>) -> bool {
    let Some(address) = access.address_operand().map(|position| access.operand(position)) else {
        return false;
    };
    let value = if access.opcode() == Opcode::Store { access.operand(0) } else { access.value() };
    let field = address.defined_by(Opcode::GetElementPtr);
    value.bits() == Some(32) && field.is_some_and(|field| is_slot(field.operand(0)))
}

fn is_slot(address: Value<'_>) -> bool {
    address.as_instruction().and_then(Instruction::stack_slot).is_some()
}

fn users(value: Value<'_>) -> impl Iterator<Item = Instruction<'_>> {
    value.users().into_iter().filter_map(Value::as_instruction)
}
