//! Divergence analysis: whether the threads of a block always meet at the same barrier.
//!
//! The control-flow graph is cut at each barrier. The threads meet if the arms of every divergent
//! branch reconverge before they reach a barrier. A branch is divergent if its condition may differ
//! between threads.

use super::definitions::readers;
use super::graph::Graph;
use crate::ir::{BlockId, End, Function, Instruction, Op, Operand, Reg, Space, Special, ti_vec};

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

/// Each barrier must be the last instruction of its block.
pub fn barriers_are_uniform(function: &Function, panicked: PanickedThreads) -> bool {
    let (graph, sink) = cut_at_barriers(function, panicked);
    let post_dominators = graph.post_dominators(sink);
    let readers = readers(function);
    let mut branches_on = ti_vec![Vec::new(); function.registers.len()];
    for (id, block) in function.blocks.iter_enumerated() {
        if let Some(condition) = block.end.reads() {
            branches_on[condition].push(id);
        }
    }

    let sources = function.instructions().filter(|it| is_divergence_source(function, it));
    let mut pending: Vec<Reg> = sources.flat_map(|source| source.outputs.iter().copied()).collect();
    let mut is_divergent = ti_vec![false; function.registers.len()];
    // For each node, the last branch whose region has been found to hold it.
    let mut visited = ti_vec![None; graph.0.len()];
    while let Some(reg) = pending.pop() {
        if is_divergent[reg] {
            continue;
        }
        is_divergent[reg] = true;
        pending.extend(readers[reg].iter().flat_map(|reader| &reader.outputs));
        for &branch in &branches_on[reg] {
            let Some(join) = post_dominators[branch] else { continue };
            if join == sink {
                return false;
            }
            // Between the branch and the join, only some threads write a register, or they write it
            // different numbers of times. It is then divergent too.
            let mut region = graph.0[branch].clone();
            while let Some(node) = region.pop() {
                if node == join || post_dominators[node].is_none() || visited[node] == Some(branch)
                {
                    continue;
                }
                visited[node] = Some(branch);
                region.extend(&graph.0[node]);
                if let Some(block) = function.blocks.get(node) {
                    let written = block.body.iter().flat_map(|instruction| &instruction.outputs);
                    pending.extend(written.filter(|&&reg| !is_divergent[reg]));
                }
            }
        }
    }
    true
}

/// The control-flow graph with two more nodes, and the second of those: one for a thread that has
/// ended, and a sink that every barrier and that node lead to.
fn cut_at_barriers(function: &Function, panicked: PanickedThreads) -> (Graph, BlockId) {
    let mut graph = Graph::of(function);
    let ended = graph.0.next_key();
    let sink = ended + 1;
    for (block, successors) in function.blocks.iter().zip(&mut graph.0) {
        let is_awaited = block.end == End::Return || panicked == PanickedThreads::AreAwaited;
        if block.ends_in_barrier() {
            *successors = vec![sink];
        } else if successors.is_empty() && is_awaited {
            successors.push(ended);
        }
    }
    graph.0.extend([vec![sink], Vec::new()]);
    (graph, sink)
}

/// Whether the result may differ between threads although the input registers do not.
fn is_divergence_source(function: &Function, instruction: &Instruction) -> bool {
    use Special::{Lane, ThreadX, ThreadY, ThreadZ};
    let is_thread_index =
        |input: &Operand| matches!(input, Operand::Special(ThreadX | ThreadY | ThreadZ | Lane));
    if instruction.inputs.iter().any(is_thread_index) {
        return true;
    }
    match &instruction.op {
        // The kernel's own parameters are uniform, and the results of its calls are not.
        Op::Load(access) if access.space == Space::Param => {
            instruction.inputs[0].var().is_some_and(|var| !function.params.contains(&var))
        }
        Op::Load(access) => access.space != Space::Const && !access.read_only,
        Op::Int(op, _) => op.reads_carry(),
        op => !op.is_pure(),
    }
}
