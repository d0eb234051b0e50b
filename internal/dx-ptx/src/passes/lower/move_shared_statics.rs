//! Moves the statics under `#[address_space(shared)]` to shared memory.
//!
//! LLVM took them for global, and may have mixed their addresses with other global ones. A global
//! address is also generic, so a function that names one is made generic throughout. Address space
//! inference then finds each access's space again.

use crate::Facts;
use crate::ir::{Function, Instruction, Module, Name, Op, Space, Type};

pub fn run(module: &mut Module, facts: &Facts) {
    let is_shared = |name: &Name| facts.shared_statics.iter().any(|shared| **shared == **name);
    for variable in module.variables.iter_mut().filter(|variable| is_shared(&variable.name)) {
        variable.space = Space::Shared;
        variable.size = variable.size.max(1);
        // Shared memory has no initial value.
        variable.bytes.clear();
        variable.addresses.clear();
    }
    for function in &mut module.functions {
        if function.instructions().flat_map(Instruction::symbols).any(is_shared) {
            make_generic(function, is_shared);
        }
    }
}

fn make_generic(function: &mut Function, is_shared: impl Fn(&Name) -> bool) {
    function.rewrite(|function, mut instruction, code| {
        for input in &mut instruction.inputs {
            if input.symbol().is_some_and(&is_shared) {
                let within = function.add_register(Type::B64);
                let generic = function.add_register(Type::B64);
                let steps = [
                    Instruction::mov(Type::B64, within, std::mem::replace(input, generic.into())),
                    Instruction::new(Op::ToGeneric(Space::Shared), [generic], [within.into()]),
                ];
                code.extend(steps.map(|step| step.at(instruction.loc)));
            }
        }
        if let Op::ToGeneric(Space::Global) | Op::FromGeneric(Space::Global) = instruction.op {
            instruction.op = Op::Mov(Type::B64);
        }
        // An access that still names a static is known to be global.
        let names_static = instruction.inputs.first().is_some_and(|at| at.symbol().is_some());
        if let Some(access) = instruction.op.access_mut()
            && access.space == Space::Global
            && !names_static
        {
            (access.space, access.read_only) = (Space::Generic, false);
        }
        code.push(instruction);
    });
}
