//! Merges the bounds checks on the indices that a kernel loads first, as in `x[edge.a] +
//! x[edge.b]`.
//!
//! LLVM and ptxas both move a load down past every check that does not need it. So each index waits
//! for the check of the one before, which is a trip to memory. Here the blocks up to the last load
//! are if-converted into straight-line code, in which a load is skipped unless its block would have
//! been reached. The thread then goes where it would have gone, so the same check fails.

mod elements;
mod region;

use std::collections::{BTreeMap, HashSet};

use crate::analysis::definitions::Definitions;
use crate::analysis::graph::can_return;
use crate::ir::{Block, BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, Space, Type};
use elements::with_whole_elements;

/// The most instructions in a row that ptxas is sure to predicate, and not branch around.
const MAX_GUARDED: usize = 4;

pub fn run(function: &mut Function) {
    let Some(region) = region::find(function) else { return };
    let definitions = Definitions::of(function);
    let redefined =
        function.registers.keys().filter(|&reg| definitions.all(reg).len() > 1).collect();
    let mut bodies = with_whole_elements(function, &region);

    // The merged code starts in the region's first block, and `simplify_cfg` drops the others.
    let mut ends = Vec::new();
    for &id in &region {
        let empty = Block { body: Vec::new(), end: End::Exit };
        ends.push(std::mem::replace(&mut function.blocks[id], empty).end);
    }
    let first_new = function.blocks.next_key();
    let mut merged = Merged { function, redefined, reached: BTreeMap::new(), last: region[0] };
    for (&id, end) in region.iter().zip(ends) {
        merged.add(id, bodies.remove(&id).unwrap_or_default(), end);
    }
    let first_failure = merged.function.blocks.next_key();
    merged.finish();

    // The merged code stands where its blocks did, and the tests for a failure stay out of its way.
    let mut order = Vec::from_iter(function.blocks.keys());
    order.sort_by_key(|&id| if (first_new..first_failure).contains(&id) { region[0] } else { id });
    function.reorder(&order);
    function.simplify_cfg();
}

fn is_global_load(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Load(access) if access.space == Space::Global)
}

/// The merged code so far.
struct Merged<'a> {
    function: &'a mut Function,
    /// The registers with several definitions. Any other may be written speculatively, since it is
    /// read only where its one definition would have run.
    redefined: HashSet<Reg>,
    /// For each block still to come, the predicate that says whether the thread would have reached
    /// it. `None` means always.
    reached: BTreeMap<BlockId, Option<Reg>>,
    /// The block that code is being added to.
    last: BlockId,
}

impl Merged<'_> {
    /// Appends the code of the block `id`, and turns its terminator into predicates.
    fn add(&mut self, id: BlockId, body: Vec<Instruction>, end: End) {
        let reached = self.reached.remove(&id).flatten();
        let needs_guard = |it: &Instruction| {
            is_global_load(it) || it.outputs.iter().any(|reg| self.redefined.contains(reg))
        };
        let runs = body.chunk_by(|a, b| needs_guard(a) == needs_guard(b));
        let runs = Vec::from_iter(runs.map(|run| (run, needs_guard(&run[0]))));
        for (run, needs_guard) in runs {
            match reached {
                Some(reached) if needs_guard => {
                    for code in run.chunks(MAX_GUARDED) {
                        self.add_if(reached, code);
                    }
                }
                _ => self.push(run.to_vec()),
            }
        }
        let edges = match end {
            End::Branch(on, [yes, no]) => {
                vec![(yes, Some(on)), (no, Some(self.logic(IntOp::Not, &[on])))]
            }
            _ => end.targets().iter().map(|&next| (next, None)).collect(),
        };
        for (next, test) in edges {
            // A test's register may be written again before the end, so it is never kept itself.
            let taken = match (reached, test) {
                (_, Some(test)) => Some(self.logic(IntOp::And, &[reached.unwrap_or(test), test])),
                (reached, None) => reached,
            };
            let either = match self.reached.get(&next) {
                Some(&other) => other.zip(taken).map(|(a, b)| self.logic(IntOp::Or, &[a, b])),
                None => taken,
            };
            self.reached.insert(next, either);
        }
    }

    /// Appends `code` behind a branch. A `selp` afterwards would make the thread wait for the load.
    fn add_if(&mut self, reached: Reg, code: &[Instruction]) {
        // OpenCL C may not read a variable that was never written.
        let fresh =
            code.iter().flat_map(|it| &it.outputs).filter(|it| !self.redefined.contains(it));
        let zero =
            |&reg: &Reg| Instruction::mov(self.function.registers[reg], reg, Operand::Int(0));
        self.push(Vec::from_iter(fresh.map(zero)));
        self.end_block(|next| End::Branch(reached, [next, next + 1]));
        self.push(code.to_vec());
        self.end_block(End::Jump);
    }

    /// Branches to whichever block was reached. The failures are told apart last, or ptxas would
    /// move each one's branch back up among the loads.
    fn finish(mut self) {
        let mut exits = Vec::from_iter(std::mem::take(&mut self.reached));
        let returns = can_return(self.function);
        exits.sort_by_key(|&(exit, _)| !returns[exit]);
        for (number, &(exit, reached)) in exits.iter().enumerate() {
            let is_last = number + 1 == exits.len();
            match reached {
                Some(reached) if !is_last => {
                    self.end_block(|next| End::Branch(reached, [exit, next]))
                }
                _ => {
                    self.function.blocks[self.last].end = End::Jump(exit);
                    return;
                }
            }
        }
    }

    fn logic(&mut self, op: IntOp, inputs: &[Reg]) -> Reg {
        let output = self.function.add_register(Type::Pred);
        let inputs = inputs.iter().copied().map(Operand::Reg);
        self.push([Instruction::new(Op::Int(op, Type::Pred), [output], Vec::from_iter(inputs))]);
        output
    }

    fn push(&mut self, code: impl IntoIterator<Item = Instruction>) {
        self.function.blocks[self.last].body.extend(code);
    }

    /// Ends the current block with `end(next)`, and starts the block `next`.
    fn end_block(&mut self, end: impl FnOnce(BlockId) -> End) {
        self.function.blocks[self.last].end = end(self.function.blocks.next_key());
        self.last = self.function.blocks.next_key();
        self.function.blocks.push(Block { body: Vec::new(), end: End::Trap });
    }
}
