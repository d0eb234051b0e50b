//! Divergence analysis: whether the threads of a block, or of a warp, always meet at the same
//! instruction.
//!
//! The control-flow graph is cut wherever they must meet, as at each barrier. They do meet if the
//! arms of every divergent branch reconverge before they reach a cut. A branch is divergent if its
//! condition may differ between the threads.

mod blocks;
mod warps;

use super::definitions::readers;
use super::graph::Graph;
use crate::ir::{BlockId, End, Function, Instruction, Reg, TiVec, ti_vec};
pub use blocks::InBlock;
pub use warps::InWarp;

/// How a value may differ between threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variation {
    Uniform,
    /// Only so many of its low bits differ, such as five for the indices of a warp's threads.
    LowBits(i64),
    Divergent,
}

/// The threads that are analysed together.
pub trait Threads {
    /// How the results of an instruction of `block` vary although its input registers do not.
    fn source(&self, block: BlockId, instruction: &Instruction) -> Variation;

    /// How the results vary because of the input registers.
    fn transfer(&self, instruction: &Instruction, registers: &TiVec<Reg, Variation>) -> Variation;
}

/// What a barrier does about a thread that has panicked.
///
/// A thread that returns is always awaited. NVIDIA's compilers take an aligned barrier to mean that
/// its loop runs equally often in all threads, and hang if it does not.
#[derive(Clone, Copy, PartialEq)]
pub enum PanickedThreads {
    /// The barrier no longer counts the thread, as on NVIDIA's hardware.
    AreIgnored,
    /// The other threads would wait for it.
    AreAwaited,
}

impl PanickedThreads {
    /// The role of a block that has this terminator, and is not a [`Role::Meeting`].
    fn role(self, end: &End) -> Role {
        let is_awaited = end.targets().is_empty() && self == Self::AreAwaited;
        if *end == End::Return || is_awaited { Role::End } else { Role::Plain }
    }
}

/// Whether all the threads of a block always wait at the same barrier. Each barrier must be the
/// last instruction of its basic block.
pub fn barriers_are_uniform(function: &Function, panicked: PanickedThreads) -> bool {
    let role = |id: BlockId| match &function.blocks[id] {
        block if block.ends_in_barrier() => Role::Meeting,
        block => panicked.role(&block.end),
    };
    Divergence::of(function, role, &InBlock::new(function)).is_some()
}

/// What the analysis asks of the threads at the end of a block. It ignores a thread that can reach
/// neither a `Meeting` nor an `End`.
#[derive(Clone, Copy)]
pub enum Role {
    Plain,
    /// If one thread comes here next, all must.
    Meeting,
    /// A thread may end here, but not while another goes to a `Meeting`.
    End,
}

pub struct Divergence {
    registers: TiVec<Reg, Variation>,
    /// For each block, whether some of the threads may run it while others do not.
    is_partial: TiVec<BlockId, bool>,
    /// For each block, whether it can reach neither a `Meeting` nor an `End`.
    is_ignored: TiVec<BlockId, bool>,
}

impl Divergence {
    /// Returns `None` unless the threads do what the roles of the blocks ask.
    pub fn of(
        function: &Function,
        role: impl Fn(BlockId) -> Role,
        threads: &impl Threads,
    ) -> Option<Self> {
        let (graph, sink) = cut_at_meetings(function, role);
        let post_dominators = graph.post_dominators(sink);
        let readers = readers(function);
        let mut branches_on = ti_vec![Vec::new(); function.registers.len()];
        let mut pending = Vec::new();
        for (id, block) in function.blocks.iter_enumerated() {
            if let Some(condition) = block.end.reads() {
                branches_on[condition].push(id);
            }
            for instruction in &block.body {
                let variation = threads.source(id, instruction);
                pending.extend(instruction.outputs.iter().map(|&reg| (reg, variation)));
            }
        }

        let mut registers = ti_vec![Variation::Uniform; function.registers.len()];
        // For each node, the last branch whose region has been found to hold it.
        let mut visited = ti_vec![None; graph.0.len()];
        while let Some((reg, variation)) = pending.pop() {
            if registers[reg] >= variation {
                continue;
            }
            registers[reg] = variation;
            for reader in &readers[reg] {
                let variation = threads.transfer(reader, &registers);
                pending.extend(reader.outputs.iter().map(|&output| (output, variation)));
            }
            for branch in std::mem::take(&mut branches_on[reg]) {
                let Some(join) = post_dominators[branch] else { continue };
                if join == sink {
                    return None;
                }
                // Between the branch and the join, only some threads write a register, or they
                // write it different numbers of times. It is then divergent too.
                let mut region = graph.0[branch].clone();
                while let Some(node) = region.pop() {
                    let is_ignored = post_dominators[node].is_none();
                    if node == join || is_ignored || visited[node] == Some(branch) {
                        continue;
                    }
                    visited[node] = Some(branch);
                    region.extend(&graph.0[node]);
                    if let Some(block) = function.blocks.get(node) {
                        let written = block.body.iter().flat_map(|it| &it.outputs);
                        let newly_divergent =
                            written.filter(|&&reg| registers[reg] != Variation::Divergent);
                        pending.extend(newly_divergent.map(|&reg| (reg, Variation::Divergent)));
                    }
                }
            }
        }
        Some(Self {
            registers,
            is_partial: visited.iter().map(Option::is_some).collect(),
            is_ignored: post_dominators.iter().map(Option::is_none).collect(),
        })
    }

    /// Which blocks all the threads run together, whatever they do about collectives.
    pub fn until_the_end(
        function: &Function,
        panicked: PanickedThreads,
        threads: &impl Threads,
    ) -> Self {
        let role = |id: BlockId| panicked.role(&function.blocks[id].end);
        Self::of(function, role, threads).expect("there are no meetings to miss")
    }

    /// Whether every thread runs the block if one does, and as often.
    pub fn runs_together(&self, block: BlockId) -> bool {
        !self.is_partial[block] && !self.is_ignored[block]
    }

    pub fn is_uniform(&self, reg: Reg) -> bool {
        self.registers[reg] == Variation::Uniform
    }

    /// Whether all the threads run the block together, and leave it by the same edge.
    pub fn leaves_together(&self, function: &Function, block: BlockId) -> bool {
        let condition = function.blocks[block].end.reads();
        !self.is_partial[block]
            && condition.is_none_or(|reg| self.registers[reg] == Variation::Uniform)
    }
}

/// Adds two nodes to the control-flow graph: one for a thread that has ended, and a sink that this
/// node and every meeting lead to. Returns the graph and the sink.
fn cut_at_meetings(function: &Function, role: impl Fn(BlockId) -> Role) -> (Graph, BlockId) {
    let mut graph = Graph::of(function);
    let ended = graph.0.next_key();
    let sink = ended + 1;
    for (id, successors) in graph.0.iter_mut_enumerated() {
        match role(id) {
            Role::Plain => {}
            Role::Meeting => *successors = vec![sink],
            Role::End => *successors = vec![ended],
        }
    }
    graph.0.extend([vec![sink], Vec::new()]);
    (graph, sink)
}
