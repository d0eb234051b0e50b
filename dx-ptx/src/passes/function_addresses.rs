//! Replaces the address of each function with a number, which inlining has made calls test for.

use crate::ir::{Module, Operand};

/// Not null, and as aligned as code.
pub fn address_of(function: usize) -> i64 {
    (function as i64 + 1) * 16
}

pub fn run(module: &mut Module) {
    let symbols = module.symbols();
    for function in &mut module.functions {
        let instructions =
            function.instructions_mut().filter(|instruction| instruction.call().is_none());
        for input in instructions.flat_map(|instruction| &mut instruction.inputs) {
            if let Some(index) = input.symbol().and_then(|name| symbols.function(name)) {
                *input = Operand::Int(address_of(index));
            }
        }
    }
    for variable in &mut module.variables {
        variable.addresses.retain(|address| {
            let Some(index) = symbols.function(&address.of) else { return true };
            variable.bytes[address.at as usize..][..8]
                .copy_from_slice(&address_of(index).to_le_bytes());
            false
        });
    }
}
