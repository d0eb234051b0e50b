//! Speculation: runs the usual case of several operations with no branch, and then tests them all.
//!
//! A division, a square root and a function such as `exp` each branch to a slow path for unusual
//! operands. Such a branch takes three instructions, and ptxas overlaps no work across it. So a
//! *region* with several gets a straight copy, which writes only new registers. A thread that fails
//! the one test at its end runs the original code instead.

mod fast_copy;
mod region;
mod sequences;
mod trace;

use std::collections::BTreeSet;

use crate::Nvidia;
use crate::analysis::graph::Graph;
use crate::analysis::liveness::Live;
use crate::ir::{BlockId, End, Function, Layout};
use crate::passes::optimise::eliminate_dead_code;
use fast_copy::FastCopy;
use region::Region;
use trace::{Point, Step, Tracer};

/// The most regions that are copied. Each adds to the code, and to the time to build it.
const MAX_REGIONS: usize = 128;

pub fn run(function: &mut Function, gpu: Nvidia) {
    let traces = Tracer::new(function, gpu).traces();
    if traces.is_empty() {
        return;
    }
    let live = Live::of(function);
    let regions = traces.iter().flat_map(|trace| region::choose(function, &live, trace));
    let regions = Vec::from_iter(regions.take(MAX_REGIONS));

    let (mut layout, mut slow) = (Layout::of(function), BTreeSet::new());
    // Splitting a block changes the positions after the split, so the later regions come first.
    for region in regions.iter().rev() {
        slow.extend(speculate(function, region, &mut layout));
    }
    layout.place_last(|block| slow.contains(&block));
    layout.apply(function);
    eliminate_dead_code::run(function);
}

/// Adds a region's fast copy, and returns the blocks of its original code.
fn speculate(function: &mut Function, region: &Region<'_>, layout: &mut Layout) -> Vec<BlockId> {
    let (first, last) = (&region.steps[0], &region.steps[region.steps.len() - 1]);
    let join = add_join(function, last);
    layout.place_after(last.start.block, join);
    let Point { block: head, position } = first.start;
    let original = function.split_block(head, position);
    layout.place_after(head, original);

    let mut graph = Graph::of(function);
    graph.0[join].clear();
    let mut slow = graph.postorder(original);
    slow.retain(|&block| block != join);

    let copy = FastCopy::of(function, region);
    let commit = function.add_block(copy.speculated_results, End::Jump(join));
    layout.place_after(head, commit);
    function.blocks[head].body.extend(copy.code);
    function.blocks[head].end = End::Branch(copy.is_valid, [commit, original]);
    function.blocks[join].body.splice(..0, copy.certain_results);
    slow
}

/// A new block that only the end of this step leads to.
fn add_join(function: &mut Function, step: &Step) -> BlockId {
    let Some(branch) = &step.branch else {
        return function.split_block(step.end.block, step.end.position);
    };
    let join = function.add_block([], End::Jump(step.end.block));
    for &block in branch.arms.iter().chain([&step.start.block]) {
        function.blocks[block].end.redirect(step.end.block, join);
    }
    join
}
