//! Reads from the finished IR what dx-ptx needs to know and the PTX will not show.

use std::collections::HashMap;

use dx_ptx::Facts;
use dx_ptx::loops::LoopReport;

use crate::hazard::Hazard;
use crate::llvm::{Callee, Instruction, Module, Variable};
use crate::passes::SHARED_SECTION;
use crate::refusals::refusals;
use crate::sources::Sources;

/// `#[dx_constant]` puts a static in this section.
const CONSTANT_SECTION: &str = ".dx_constant";
/// The comment that dx-cuda-std leaves as inline assembly.
const TAKES_TURNS: &str = "// dx.takes_turns";

/// `placeholders` has the hazard that each placeholder function stands for, by its name.
pub fn collect<'m>(
    module: &'m Module<'_>,
    sources: &Sources<'m>,
    placeholders: &HashMap<String, Hazard>,
    loops: Vec<(String, LoopReport)>,
) -> Facts {
    let statics = |wanted: &dyn Fn(&Variable<'_>) -> bool| {
        module.variables().filter(wanted).map(|variable| variable.name()).collect()
    };
    let turn_takers = module.instructions().filter(|&call| is_assembly(call, TAKES_TURNS));
    Facts {
        constants: statics(&|variable| variable.section().as_deref() == Some(CONSTANT_SECTION)),
        shared_statics: statics(&|variable| variable.section().as_deref() == Some(SHARED_SECTION)),
        mutable_statics: statics(&|variable| variable.is_mutable()),
        turn_takers: turn_takers.map(|call| call.function().name()).collect(),
        refusals: refusals(module, sources, placeholders),
        loops,
    }
}

fn is_assembly(instruction: Instruction<'_>, start: &str) -> bool {
    matches!(instruction.callee(), Some(Callee::Assembly { text, .. }) if text.starts_with(start))
}
