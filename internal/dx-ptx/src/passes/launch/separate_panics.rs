//! Tail duplication: gives a divergent loop its own copy of the code that reports a panic.
//!
//! ptxas treats a block that several panics share as a point of reconvergence. If a loop and the
//! code after it both lead there, it may choose that point in place of the loop's end. The threads
//! that leave the loop at different times then run the rest of the kernel apart.

use std::collections::BTreeSet;

use super::answer_queries::Warps;
use crate::analysis::graph::{Graph, can_return};
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::uniformity::PanickedThreads::AreIgnored;
use crate::analysis::uniformity::{Divergence, InBlock, InWarp};
use crate::ir::{BlockId, Function};

/// The most instructions that all the copies may have. Each adds to the time of a first launch.
const MAX_INSTRUCTIONS: usize = 600;

pub fn run(kernel: &mut Function, warps: Warps) {
    let mut room = MAX_INSTRUCTIONS;
    let loops = divergent_loops(kernel, warps);
    if loops.is_empty() {
        return;
    }
    for (body, panics) in loops {
        let code = || panics.iter().flat_map(|&id| &kernel.blocks[id].body);
        // Threads that meet at a collective may have to do so at the same instruction.
        let is_plain = code().all(|it| !it.op.is_collective());
        let Some(left) = room.checked_sub(code().count()).filter(|_| is_plain) else { break };
        room = left;
        let copies = kernel.copy_blocks(&panics);
        for id in body {
            for target in kernel.blocks[id].end.targets_mut() {
                *target = *copies.get(target).unwrap_or(target);
            }
        }
    }
    kernel.simplify_cfg();
}

/// The outermost loops that threads leave at different times, and that another loop follows. Each
/// comes as its own blocks, and the blocks of its panics.
fn divergent_loops(kernel: &Function, warps: Warps) -> Vec<(BTreeSet<BlockId>, BTreeSet<BlockId>)> {
    let (graph, returns) = (Graph::of(kernel), can_return(kernel));
    let Some(Loops { by_header, .. }) = Loops::of(&graph) else { return Vec::new() };
    let is_outermost =
        |header: &BlockId| by_header.values().filter(|it| it.body.contains(header)).count() == 1;
    let loops = Vec::from_iter(
        by_header.iter().filter(|&(header, _)| returns[*header] && is_outermost(header)),
    );
    let mut candidates = Vec::new();
    for &(&header, own) in &loops {
        let later = graph.reach([header]);
        let is_followed = loops.iter().any(|&(&other, _)| other != header && later[other]);
        let targets = own.body.iter().flat_map(|&id| &graph.0[id]).copied();
        let panics = graph.reach(targets.filter(|&target| !returns[target]));
        let panics = BTreeSet::from_iter(panics.keys().filter(|&id| panics[id]));
        if is_followed && !panics.is_empty() {
            candidates.push((own, panics));
        }
    }
    if candidates.is_empty() {
        return Vec::new();
    }

    let threads = InBlock::new(kernel);
    let lanes = InWarp::new(kernel, &threads, warps.lie_in_rows);
    let divergence = Divergence::until_the_end(kernel, AreIgnored, &lanes);
    let diverges = |own: &Loop| {
        let leaves =
            |id: &&BlockId| graph.0[**id].iter().any(|it| returns[*it] && !own.body.contains(it));
        let mut conditions =
            own.body.iter().filter(leaves).filter_map(|&id| kernel.blocks[id].end.reads());
        conditions.any(|condition| !divergence.is_uniform(condition))
    };
    let chosen = candidates.into_iter().filter(|(own, _)| diverges(own));
    chosen.map(|(own, panics)| (own.body.clone(), panics)).collect()
}
