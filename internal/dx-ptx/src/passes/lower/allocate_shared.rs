//! Declares the storage behind the markers of `dx_shared!`.

use std::collections::HashMap;

use crate::analysis::definitions::Definitions;
use crate::error::{Error, Result};
use crate::ir::{Function, Instruction, Marker, Module, Name, Op, Operand, Space, Type, Variable};

/// The one launch-sized array.
const LAUNCH_SIZED: &str = "dx_launch_shared";

pub fn run(module: &mut Module) -> Result<()> {
    let mut launch_sized =
        Variable { external: true, ..Variable::new(LAUNCH_SIZED, Space::Shared, 0, 16) };
    let mut arrays: HashMap<(Name, i64, u64, u64), Name> = HashMap::new();
    for function in &mut module.functions {
        let mut names = Vec::new();
        let definitions = Definitions::of(function);
        for instruction in function.instructions() {
            let unclear = || {
                Error::Unexpected(format!(
                    "`{}` has an unclear shared array",
                    crate::demangle(&function.name)
                ))
            };
            let number = |i: usize| instruction.inputs[i].int().ok_or_else(unclear);
            match instruction.op {
                Op::Marker(Marker::LaunchShared) => {
                    launch_sized.align = launch_sized.align.max(number(0)? as u64);
                    names.push(launch_sized.name.clone());
                }
                Op::Marker(Marker::Shared) => {
                    let copies =
                        |made: &Instruction| matches!(made.op, Op::Mov(_) | Op::ToGeneric(_));
                    let site = definitions
                        .source(&instruction.inputs[0], copies)
                        .symbol()
                        .ok_or_else(unclear)?;
                    let (size, align) = (number(2)? as u64, number(3)? as u64);
                    let fresh: Name = format!("dx_shared_{}", arrays.len()).into();
                    let name = arrays
                        .entry((site.clone(), number(1)?, size, align))
                        .or_insert_with(|| {
                            module.variables.push(Variable::new(
                                fresh.clone(),
                                Space::Shared,
                                size.max(1),
                                align,
                            ));
                            fresh
                        });
                    names.push(name.clone());
                }
                _ => {}
            }
        }
        resolve(function, names.into_iter());
    }
    module.variables.push(launch_sized);
    Ok(())
}

/// `names` has an array for each marker, in order.
fn resolve(function: &mut Function, mut names: impl Iterator<Item = Name>) {
    function.rewrite(|function, instruction, code| match instruction.op {
        Op::Marker(Marker::Shared | Marker::LaunchShared) if let Some(name) = names.next() => {
            let address = function.add_register(Type::B64);
            code.push(
                Instruction::mov(Type::B64, address, Operand::Symbol(name)).at(instruction.loc),
            );
            code.push(Instruction {
                op: Op::ToGeneric(Space::Shared),
                inputs: vec![address.into()],
                ..instruction
            });
        }
        _ => code.push(instruction),
    });
}
