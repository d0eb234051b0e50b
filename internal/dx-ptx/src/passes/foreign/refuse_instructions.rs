//! Refuses what OpenCL C cannot do as PTX defines it.

use crate::analysis::calls::{Calls, is_indirect};
use crate::error::Result;
use crate::ir::{Function, Instruction, Module, Op, Operand, Space, Type};
use crate::passes::refuse::{describe_unknown, refusal};

/// Each kernel is lowered alone, so a function's address means nothing to another.
const NO_TARGET: &str = "it calls through a pointer to a function whose address it does not take";

/// The error names a function, so this pass must come before inlining.
pub fn run(module: &Module) -> Result<()> {
    let calls = &Calls::of(module);
    for kernel in &calls.kernels {
        let entry = &module.functions[kernel.entry];
        for function in kernel.order.iter().map(|&id| &module.functions[id]) {
            for instruction in function.instructions() {
                let has_no_target = is_indirect(instruction)
                    && calls.targets(module, kernel, function, instruction).is_empty();
                let reason = match objection(module, calls, function, instruction) {
                    Some(reason) => reason,
                    None if has_no_target => NO_TARGET.to_owned(),
                    None => continue,
                };
                let location = module.source_location(instruction.loc);
                return Err(refusal(entry, function, location, reason + "; run it on CUDA"));
            }
        }
    }
    Ok(())
}

/// Why the instruction cannot be lowered, if it cannot.
fn objection(
    module: &Module,
    calls: &Calls,
    function: &Function,
    instruction: &Instruction,
) -> Option<String> {
    // The emulated `activemask` counts lanes in other branches too, which only dx-cuda-std
    // corrects.
    if let Op::Unknown(_) | Op::Marker(_) | Op::ActiveLanes = instruction.op {
        return Some(format!(
            "the PTX instruction `{}` has no form in OpenCL C",
            describe_unknown(instruction)
        ));
    }
    let is_narrow = instruction.op.access().is_none()
        && instruction.outputs.iter().any(|reg| function.registers[*reg] != Type::B64);
    instruction.inputs.iter().find_map(|input| {
        let variable = match input {
            Operand::Var(var) => &function.variables[*var],
            Operand::Symbol(name) if let Some(i) = calls.symbols.function(name) => {
                let reason = format!("it calls `{name}`, which the PTX does not define");
                return module.functions[i].blocks.is_empty().then_some(reason);
            }
            _ => &module.variables[calls.symbols.variable(input.symbol()?)?],
        };
        let name = &variable.name;
        match variable.space {
            Space::Shared => None,
            _ if variable.external => {
                Some(format!("it uses `{name}`, which the PTX does not define"))
            }
            _ => is_narrow.then(|| format!("it keeps the address of `{name}` in under 64 bits")),
        }
    })
}
