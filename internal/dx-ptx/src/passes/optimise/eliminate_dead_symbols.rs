//! Drops the functions and variables that no kernel reaches.

use crate::ir::Module;

pub fn run(module: &mut Module) {
    *module = module.extract(&module.symbols(), module.kernels());
}
