//! Chooses how far to unroll each innermost loop whose trip count is known only at run time.

use super::{split, versioning};
use crate::analysis::{Graph, Loops};
use crate::llvm::{Function, Instruction, Opcode, Unrolling};

/// The factor for a body of at most so many instructions.
const FACTORS: [(usize, u32); 2] = [(64, 4), (128, 2)];

pub fn run(function: Function<'_>) -> bool {
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    let mut has_changed = false;
    for own in loops.ids().map(|id| &loops[id]).filter(|own| own.children.is_empty()) {
        let Some(latch) = own.latch() else { continue };
        if versioning::checks(&graph, own).next().is_some() || split::is_over_split(own) || !graph.can_return(latch) {
            continue;
        }
        let size: usize = own.instructions().map(cost).sum();
        if let Some(&(_, factor)) = FACTORS.iter().find(|&&(most, _)| size <= most) {
            latch.terminator().set_unrolling(Unrolling::By(factor));
            has_changed = true;
        }
    }
    has_changed
}

/// Roughly, the machine instructions that it takes.
fn cost(instruction: Instruction<'_>) -> usize {
    use Opcode::*;
    match instruction.opcode() {
        Phi | BitCast | Freeze | Trunc | GetElementPtr => 0,
        FDiv | UDiv | SDiv | URem | SRem => 8,
        _ => 1,
    }
}
