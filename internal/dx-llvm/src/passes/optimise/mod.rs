//! dx's own optimisations, which run after LLVM's.

mod offsets;
mod split;
mod unroll;
mod versioning;

pub use offsets::split_constant_offsets;

use crate::Result;
use crate::analysis::{Graph, Loops};
use crate::llvm::TargetMachine;
use crate::passes::Unit;

fn functions_with_loops(unit: &Unit<'_>) -> Vec<String> {
    let defined = unit.module.functions().filter(|function| function.is_defined());
    let looping = defined.filter(|&function| Loops::of(&Graph::of(function)).ids().next().is_some());
    looping.map(|function| function.name()).collect()
}

pub fn version_loops(unit: &mut Unit<'_>) -> Result<()> {
    for name in functions_with_loops(unit) {
        unit.machine.run_passes_on(&mut unit.module, &name, "loop-simplify,lcssa")?;
        let function = unit.module.function(&name).expect("no function pass removes one");
        versioning::run(&unit.module, function);
    }
    Ok(())
}

pub fn choose_unrolling(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        unroll::run(function);
    }
    Ok(())
}

/// LLVM's O3, as for no target in particular. For a GPU it would leave out jump threading, without
/// which the `Option` that an iterator returns stays in every loop.
pub fn run_o3(unit: &mut Unit<'_>) -> Result<()> {
    unit.verify("optimise")?;
    unit.machine.run_passes(&mut unit.module, "function(nvvm-intr-range)")?;
    TargetMachine::run_generic_passes(&mut unit.module, "default<O3>")
}
