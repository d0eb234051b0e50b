//! Declares the arrays behind the markers of `dx_shared!`, and replaces each marker with an
//! address.
//!
//! LLVM may copy a marker any number of times. All copies with one site and generic instance must
//! lead to one array.

use std::collections::HashMap;

use crate::analysis::definitions::Definitions;
use crate::demangle;
use crate::error::{Error, Result};
use crate::ir::{Function, Instruction, Marker, Module, Name, Op, Operand, Space, Type, Variable};

/// The module's one dynamic shared array.
const DYNAMIC_ARRAY: &str = "dx_launch_shared";

/// What identifies a static shared array.
#[derive(PartialEq, Eq, Hash)]
struct ArrayKey {
    /// A static that belongs to one use of the macro.
    site: Name,
    /// A hash of the generic instance.
    instance: i64,
    size: u64,
    align: u64,
}

pub fn run(module: &mut Module) -> Result<()> {
    let mut dynamic =
        Variable { external: true, ..Variable::new(DYNAMIC_ARRAY, Space::Shared, 0, 16) };
    let mut arrays: HashMap<ArrayKey, Name> = HashMap::new();
    for function in &mut module.functions {
        let unclear = || {
            Error::Unexpected(format!("`{}` has an unclear shared array", demangle(&function.name)))
        };
        let definitions = Definitions::of(function);
        let mut names = Vec::new();
        for instruction in function.instructions() {
            match instruction.op {
                Op::Marker(Marker::DynamicShared) => {
                    let align = instruction.inputs[0].int().ok_or_else(unclear)?;
                    dynamic.align = dynamic.align.max(align as u64);
                    names.push(dynamic.name.clone());
                }
                Op::Marker(Marker::Shared) => {
                    let key = array_key(instruction, &definitions).ok_or_else(unclear)?;
                    let number = arrays.len();
                    let name = arrays.entry(key).or_insert_with_key(|key| {
                        let name = Name::from(format!("dx_shared_{number}"));
                        module.variables.push(Variable::new(
                            name.clone(),
                            Space::Shared,
                            key.size.max(1),
                            key.align,
                        ));
                        name
                    });
                    names.push(name.clone());
                }
                _ => {}
            }
        }
        resolve(function, names.into_iter());
    }
    module.variables.push(dynamic);
    Ok(())
}

/// Returns `None` unless all the marker's inputs are constants.
fn array_key<'a>(marker: &'a Instruction, definitions: &Definitions<'a>) -> Option<ArrayKey> {
    let [site, instance, size, align] = &marker.inputs[..] else { return None };
    let is_copy =
        |instruction: &Instruction| matches!(instruction.op, Op::Mov(_) | Op::ToGeneric(_));
    Some(ArrayKey {
        site: definitions.source(site, is_copy).symbol()?.clone(),
        instance: definitions.source(instance, is_copy).int()?,
        size: definitions.source(size, is_copy).int()? as u64,
        align: align.int()? as u64,
    })
}

/// `names` has an array for each marker, in order.
fn resolve(function: &mut Function, mut names: impl Iterator<Item = Name>) {
    function.rewrite(|function, instruction, code| match instruction.op {
        Op::Marker(Marker::Shared | Marker::DynamicShared) if let Some(name) = names.next() => {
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
