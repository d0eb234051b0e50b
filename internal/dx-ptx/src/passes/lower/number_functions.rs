//! Replaces the address of each function with a number. Inlining has turned each indirect call into
//! comparisons with those numbers.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::ir::{FuncId, Module, Operand, TiVec};

/// The number that stands for a function's address. It is not null, and is aligned as code is.
pub fn address_of(module: &Module, function: FuncId) -> i64 {
    if !module.foreign {
        return (usize::from(function) as i64 + 1) * 16;
    }
    // Each foreign kernel is a module of its own, and may call an address that another has stored
    // in a buffer. So the number depends only on the name.
    let mut hasher = DefaultHasher::new();
    module.functions[function].name.hash(&mut hasher);
    (hasher.finish() >> 8 | 1) as i64 * 16
}

pub fn run(module: &mut Module) {
    let symbols = module.symbols();
    let addresses =
        TiVec::<FuncId, _>::from_iter(module.functions.keys().map(|i| address_of(module, i)));
    for function in &mut module.functions {
        let instructions =
            function.instructions_mut().filter(|instruction| instruction.call().is_none());
        for input in instructions.flat_map(|instruction| &mut instruction.inputs) {
            if let Some(index) = input.symbol().and_then(|name| symbols.function(name)) {
                *input = Operand::Int(addresses[index]);
            }
        }
    }
    for variable in &mut module.variables {
        variable.addresses.retain(|address| {
            let Some(index) = symbols.function(&address.of) else { return true };
            variable.bytes[address.at as usize..][..8]
                .copy_from_slice(&addresses[index].to_le_bytes());
            false
        });
    }
}
