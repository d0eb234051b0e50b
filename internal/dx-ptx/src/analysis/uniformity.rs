//! Whether the threads of a block always meet at the same barrier.
//!
//! The graph is cut at each barrier. They meet if the arms of every branch on a value that differs
//! between threads join again before they reach one.

use super::graph::Graph;
use crate::ir::{BlockId, End, Function, Instruction, Op, Operand, Reg, Space, Special, ti_vec};

/// What becomes of a thread that panics. One that returns is always missed: NVIDIA's compilers
/// take an aligned barrier to mean that its loop runs equally often in all threads, and then hang.
#[derive(Clone, Copy, PartialEq)]
pub enum Panics {
    /// It no longer counts, as on NVIDIA's hardware.
    Leave,
    /// The others would wait for it.
    AreMissed,
}

/// Each barrier must end its block.
pub fn barriers_are_uniform(function: &Function, panics: Panics) -> bool {
    let (graph, sink) = cut(function, panics);
    let joins = graph.post_dominators(sink);

    let mut readers = ti_vec![Vec::new(); function.registers.len()];
    let mut branches = ti_vec![Vec::new(); function.registers.len()];
    let mut pending: Vec<Reg> = Vec::new();
    for (id, block) in function.blocks.iter_enumerated() {
        for instruction in &block.body {
            instruction.reads().for_each(|reg| readers[reg].push(instruction));
            if varies(function, instruction) {
                pending.extend(&instruction.outputs);
            }
        }
        block.end.reads().iter().for_each(|reg| branches[*reg].push(id));
    }

    let mut varying = ti_vec![false; function.registers.len()];
    let mut visited = ti_vec![None; graph.0.len()];
    while let Some(reg) = pending.pop() {
        if std::mem::replace(&mut varying[reg], true) {
            continue;
        }
        pending.extend(readers[reg].iter().flat_map(|reader| &reader.outputs));
        for &branch in &branches[reg] {
            let Some(join) = joins[branch] else { continue };
            if join == sink {
                return false;
            }
            // What only some threads write, or write a differing number of times, varies too.
            let mut region = graph.0[branch].clone();
            while let Some(node) = region.pop() {
                if node != join
                    && joins[node].is_some()
                    && visited[node].replace(branch) != Some(branch)
                {
                    let body = function.blocks.get(node).into_iter().flat_map(|block| &block.body);
                    pending.extend(
                        body.flat_map(|instruction| &instruction.outputs)
                            .filter(|&reg| !varying[*reg]),
                    );
                    region.extend(&graph.0[node]);
                }
            }
        }
    }
    true
}

fn ends_in_barrier(function: &Function, block: BlockId) -> bool {
    function.blocks[block].body.last().is_some_and(|last| last.op.is_barrier())
}

/// The blocks, a node for having ended, and a sink that barriers lead to.
fn cut(function: &Function, panics: Panics) -> (Graph, BlockId) {
    let mut graph = Graph::of(function);
    let (ended, sink) = (graph.0.next_key(), graph.0.next_key() + 1);
    for (block, targets) in graph.0.iter_mut_enumerated() {
        if ends_in_barrier(function, block) {
            *targets = vec![sink];
        } else if targets.is_empty()
            && (function.blocks[block].end == End::Return || panics == Panics::AreMissed)
        {
            targets.push(ended);
        }
    }
    graph.0.push(vec![sink]);
    graph.0.push(Vec::new());
    (graph, sink)
}

/// Whether the result may differ between threads although the input registers do not.
fn varies(function: &Function, instruction: &Instruction) -> bool {
    use Special::{Lane, ThreadX, ThreadY, ThreadZ};
    let own =
        |input: &Operand| matches!(input, Operand::Special(ThreadX | ThreadY | ThreadZ | Lane));
    instruction.inputs.iter().any(own)
        || match &instruction.op {
            Op::Load(access) => match access.space {
                Space::Param => {
                    instruction.inputs[0].var().is_some_and(|var| !function.params.contains(&var))
                }
                space => space != Space::Const && !access.read_only,
            },
            Op::Int(op, _) => op.reads_carry(),
            op => !op.is_pure(),
        }
}
