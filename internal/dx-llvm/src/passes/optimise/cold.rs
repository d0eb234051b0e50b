//! Marks the arm of a branch on a float that `cold_path` or a `#[cold]` function makes unlikely,
//! since PTX has no branch weights. dx-ptx then merges the tests of neighbouring ones, such as
//! those in several `exp`s.

use crate::Result;
use crate::analysis::Graph;
use crate::analysis::effects::derives_from;
use crate::llvm::{Builder, Opcode};
use crate::passes::Unit;

pub fn mark_cold_paths(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        let graph = Graph::of(function);
        for &block in &graph.blocks {
            if let Some(arm) = block.unlikely_successor()
                && graph.predecessors(arm) == [block]
                && graph.can_return(arm)
                && derives_from(block.terminator().operand(0), |it| it.opcode() == Opcode::FCmp)
                && let Some(first) = arm.instructions().find(|it| it.opcode() != Opcode::Phi)
            {
                Builder::before(first).marker(dx_ptx::COLD_MARKER, arm.value().ty());
            }
        }
    }
    Ok(())
}
