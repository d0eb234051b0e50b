//! If-conversion: replaces a short branch in an innermost loop with selections.
//!
//! LLVM does that only for a branch that sets up to three variables. A loop that keeps a branch is
//! not unrolled if it has a check, since dx-ptx could not overlap its loads.

use crate::analysis::{Graph, Loop};
use crate::llvm::{Block, Builder, Instruction, Opcode, Value};

/// The most instructions, selections included, that every thread may be made to run for a branch.
const MAX_INSTRUCTIONS: usize = 10;

/// Converts the branches that have no other inside them, and returns whether there were any. Each
/// is left with a constant condition, for SimplifyCFG to remove.
pub fn convert_branches<'m>(graph: &Graph<'m>, own: &Loop<'m>) -> bool {
    let branches = own.blocks.iter().filter_map(|&block| ShortBranch::of(graph, block));
    let branches = Vec::from_iter(branches.filter(|it| it.join != own.header));
    branches.iter().for_each(ShortBranch::convert);
    !branches.is_empty()
}

/// An `if` whose arms have one block at most, and only compute.
struct ShortBranch<'m> {
    start: Block<'m>,
    condition: Value<'m>,
    /// The block from which each arm comes to `join`. That of an empty arm is `start`.
    arms: [Block<'m>; 2],
    join: Block<'m>,
}

impl<'m> ShortBranch<'m> {
    fn of(graph: &Graph<'m>, start: Block<'m>) -> Option<Self> {
        let (condition, [yes, no]) = start.branch()?;
        let follower = |arm: Block<'m>| match arm.successors()[..] {
            [next] if graph.predecessors(arm).len() == 1 => Some(next),
            _ => None,
        };
        let (arms, join) = match (follower(yes), follower(no)) {
            (Some(next), Some(other)) if next == other => ([yes, no], next),
            (Some(next), _) if next == no => ([yes, start], next),
            (_, Some(next)) if next == yes => ([start, no], next),
            _ => return None,
        };
        let branch = Self { start, condition, arms, join };
        let code = branch.code();
        let selections = branch.choices().into_iter().filter(|(_, [a, b])| a != b).count();
        let is_worthwhile = code.len() + selections <= MAX_INSTRUCTIONS
            && code.into_iter().all(can_speculate)
            && start.unlikely_successor().is_none();
        is_worthwhile.then_some(branch)
    }

    /// The instructions of both arms.
    fn code(&self) -> Vec<Instruction<'m>> {
        let arms = self.arms.into_iter().filter(|&arm| arm != self.start);
        arms.flat_map(|arm| arm.instructions().filter(move |&it| it != arm.terminator())).collect()
    }

    /// Each phi of the join, with its value from either arm.
    fn choices(&self) -> Vec<(Instruction<'m>, [Value<'m>; 2])> {
        let choice = |phi: Instruction<'m>| (phi, self.arms.map(|arm| phi.incoming_from(arm)));
        self.join.phis().into_iter().map(choice).collect()
    }

    fn convert(&self) {
        let branch = self.start.terminator();
        let builder = Builder::before(branch);
        self.code().into_iter().for_each(|instruction| builder.take(instruction));
        for (phi, [yes, no]) in self.choices().into_iter().filter(|(_, [a, b])| a != b) {
            let selection = builder.select(self.condition, yes, no);
            phi.set_incoming(self.arms[0], selection);
        }
        branch.set_operand(0, self.condition.ty().constant(1));
    }
}

/// Whether the instruction is cheap, and at worst gives poison whatever its operands are.
fn can_speculate(instruction: Instruction<'_>) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor => instruction.bits() <= Some(64),
        FAdd | FSub | FMul | FNeg | ICmp | FCmp | Select => true,
        Trunc | ZExt | SExt | BitCast | GetElementPtr => true,
        Call => instruction.intrinsic_stem().is_some_and(|name| {
            ["fabs", "fma", "smin", "smax", "umin", "umax"].contains(&name.as_str())
        }),
        _ => false,
    }
}
