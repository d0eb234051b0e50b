//! The sources of divergence between the threads of a block.

use std::collections::BTreeSet;

use super::{Threads, Variation};
use crate::analysis::graph::Graph;
use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::ir::{
    BlockId, Function, Instruction, Name, Native, Op, Operand, Reg, Space, Special, TiVec, ti_vec,
};

pub struct InBlock<'a> {
    function: &'a Function,
    /// The shared loads, by their block and first output, that no thread's write can race with.
    race_free: BTreeSet<(BlockId, Reg)>,
}

impl<'a> InBlock<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, race_free: BTreeSet::new() }
    }

    /// Like [`new`](Self::new), and also takes a load from a uniform shared address as uniform if
    /// nothing writes its array between the barriers around the load. Each barrier must end its
    /// block.
    pub fn with_shared_loads(function: &'a Function, spaces: &Spaces) -> Self {
        let pointers = Pointers::of(function, spaces);
        let array = |access: &Instruction| match pointers.get(&access.inputs[0])?.origin {
            Origin::Symbol(name) if spaces.are_disjoint() => Some(name),
            _ => None,
        };
        let mut loads = Vec::new();
        let mut writes = Vec::new();
        for (id, block) in function.blocks.iter_enumerated() {
            for instruction in &block.body {
                match (&instruction.op, instruction.op.access().map(|access| access.space)) {
                    (Op::Load(_), Some(Space::Shared)) => {
                        loads.push((array(instruction), id, instruction.outputs[0]));
                    }
                    (Op::Store(_) | Op::Atomic(..), Some(Space::Shared | Space::Generic)) => {
                        writes.push((array(instruction), id));
                    }
                    (Op::Call { .. } | Op::Unknown(_) | Op::Native(Native::CopyAsync), _) => {
                        writes.push((None, id))
                    }
                    _ => {}
                }
            }
        }

        let intervals = Intervals::of(function);
        let arrays: BTreeSet<&Option<Name>> = loads.iter().map(|(array, ..)| array).collect();
        let (mut race_free, mut racing) = (BTreeSet::new(), BTreeSet::new());
        for read in arrays {
            let may_alias =
                |written: &Option<Name>| written.is_none() || read.is_none() || written == read;
            let writers = writes.iter().filter(|(written, _)| may_alias(written));
            let may_race = intervals.around(writers.map(|&(_, block)| block));
            for &(_, block, output) in loads.iter().filter(|(array, ..)| array == read) {
                let set = if may_race[block] { &mut racing } else { &mut race_free };
                set.insert((block, output));
            }
        }
        Self { function, race_free: &race_free - &racing }
    }
}

/// The control-flow graph without the edges that follow barriers.
struct Intervals {
    successors: Graph,
    predecessors: Graph,
    /// For each block, whether it is the entry or follows a barrier.
    is_start: TiVec<BlockId, bool>,
}

impl Intervals {
    fn of(function: &Function) -> Self {
        let mut successors = Graph::of(function);
        let mut is_start = ti_vec![false; function.blocks.len()];
        is_start[BlockId::ENTRY] = true;
        for id in function.blocks.keys().filter(|&id| function.blocks[id].ends_in_barrier()) {
            for next in std::mem::take(&mut successors.0[id]) {
                is_start[next] = true;
            }
        }
        Self { predecessors: successors.reversed(), successors, is_start }
    }

    /// For each block, whether a thread may run it between the same two barriers as one of
    /// `blocks`.
    fn around(&self, blocks: impl Iterator<Item = BlockId>) -> TiVec<BlockId, bool> {
        let leads_there = self.predecessors.reach(blocks);
        self.successors.reach(leads_there.keys().filter(|&id| leads_there[id] && self.is_start[id]))
    }
}

impl Threads for InBlock<'_> {
    fn source(&self, block: BlockId, instruction: &Instruction) -> Variation {
        use Special::{Lane, ThreadX, ThreadY, ThreadZ};
        let is_thread_index =
            |input: &Operand| matches!(input, Operand::Special(ThreadX | ThreadY | ThreadZ | Lane));
        let differs = match &instruction.op {
            _ if instruction.inputs.iter().any(is_thread_index) => true,
            // The kernel's own parameters are uniform, and the results of its calls are not.
            Op::Load(access) if access.space == Space::Param => {
                instruction.inputs[0].var().is_some_and(|var| !self.function.params.contains(&var))
            }
            Op::Load(access) if access.space == Space::Shared => {
                !self.race_free.contains(&(block, instruction.outputs[0]))
            }
            Op::Load(access) => access.space != Space::Const && !access.read_only,
            Op::Int(op, _) => op.reads_carry(),
            Op::Vote(_) | Op::Query(_) => false,
            op => !op.is_pure(),
        };
        if differs { Variation::Divergent } else { Variation::Uniform }
    }

    fn transfer(&self, instruction: &Instruction, _: &TiVec<Reg, Variation>) -> Variation {
        match instruction.op {
            Op::Vote(_) | Op::Query(_) => Variation::Uniform,
            _ => Variation::Divergent,
        }
    }
}
