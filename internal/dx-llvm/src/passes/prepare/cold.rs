//! Gives `core::hint::cold_path` its effect.
//!
//! rustc weights a branch only if it has inlined that call, which it does not do in the GPU build.

use crate::Result;
use crate::analysis::Graph;
use crate::passes::Unit;

pub fn weight_cold_paths(unit: &mut Unit<'_>) -> Result<()> {
    let hints = unit.module.functions().filter(|it| it.name().contains("4core4hint9cold_path"));
    for call in hints.flat_map(|hint| hint.calls()) {
        let graph = Graph::of(call.function());
        // These blocks lead nowhere but to the call. Each has one successor, so none comes twice.
        let mut cold = vec![call.block()];
        while let Some(arm) = cold.pop().filter(|&it| graph.contains(it)) {
            for &above in graph.predecessors(arm) {
                if above.successors().len() > 1 {
                    above.set_unlikely(arm);
                } else if above != call.block() {
                    cold.push(above);
                }
            }
        }
    }
    Ok(())
}
