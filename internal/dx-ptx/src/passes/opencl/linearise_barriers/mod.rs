//! Linearises the control flow around barriers, so that every thread runs every one of them.
//!
//! The kernel is cut into *segments*, which lie in one sequence. Each starts with a barrier, a warp
//! collective or a join, and a thread holds in a register the number of the segment that it runs
//! next. All threads go through the sequence and run each collective, but a thread takes part in
//! it, and runs the rest of the segment, only if the number is its own. One that has panicked or
//! returned has no segment's number. A loop with a collective repeats for as long as a vote finds a
//! thread in it.
//!
//! That keeps the kernel's meaning only if the threads that are still running meet at one barrier,
//! and the lanes of a warp at one warp collective. [`convergence`] proves it.

mod convergence;
mod segments;
mod sequence;
mod slots;

use std::collections::BTreeMap;

use crate::analysis::graph::Graph;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::pointers::Spaces;
use crate::ir::{BlockId, Function, InstId, Op, TiVec};
use crate::passes::launch::vote_on_guards;
use convergence::Convergence;
use segments::Segments;

pub struct Linearised {
    /// Whether it is right only for blocks whose width is a multiple of 32.
    pub assumes_whole_warps: bool,
}

/// Returns `None`, and leaves the function as it was, if its threads may wait at different
/// collectives.
pub fn run(
    function: &mut Function,
    spaces: &Spaces,
    may_assume_whole_warps: bool,
) -> Option<Linearised> {
    let mut copy = function.clone();
    vote_on_guards::vote_on_all(&mut copy);
    let shape = Shape::prepare(&mut copy)?;
    let width = copy.kernel.as_ref().and_then(|kernel| kernel.block).map(|[width, ..]| width);
    let prove = |has_whole_warps| Convergence::prove(&copy, &shape, spaces, has_whole_warps);
    let (convergence, assumes_whole_warps) = match prove(width.is_some_and(|width| width % 32 == 0))
    {
        Some(convergence) => (convergence, false),
        None if width.is_none() && may_assume_whole_warps => (prove(true)?, true),
        None => return None,
    };
    let segments = Segments::cut(&mut copy, &shape, &convergence)?;
    sequence::lay_out(&mut copy, &segments, spaces);
    *function = copy;
    Some(Linearised { assumes_whole_warps })
}

/// Where a function's collectives are. Each is alone in its block.
struct Shape {
    /// The reachable blocks, in reverse postorder.
    order: Vec<BlockId>,
    /// The loops that hold a collective, by their headers, which are empty blocks.
    loops: BTreeMap<BlockId, Loop>,
    /// For each block, whether it leads to a collective.
    leads_to_collective: TiVec<BlockId, bool>,
}

impl Shape {
    /// Returns `None` if the function is irreducible.
    fn prepare(function: &mut Function) -> Option<Self> {
        function.simplify_cfg();
        function.split_after(Op::is_collective);
        function.prepend_entry();
        for id in function.blocks.keys() {
            if function.blocks[id].final_collective().is_some() {
                function.split_block(id, (function.blocks[id].body.len() - 1).into());
            }
        }
        let with_collectives = Self::of(function)?.loops;
        for header in Loops::of(&Graph::of(function))?.by_header.into_keys() {
            function.split_block(header, InstId::FIRST);
        }
        // In a loop with no collective the empty block becomes a preheader, since a segment may
        // have to start there, and must not start inside such a loop.
        for (header, found) in Loops::of(&Graph::of(function))?.by_header {
            if with_collectives.contains_key(&header) {
                continue;
            }
            let rest = function.blocks[header].end.targets()[0];
            for latch in found.latches {
                function.blocks[latch].end.redirect(header, rest);
            }
        }
        Self::of(function)
    }

    fn of(function: &Function) -> Option<Self> {
        let graph = Graph::of(function);
        let Loops { order, by_header: mut loops } = Loops::of(&graph)?;
        let has_collective = |id: &BlockId| function.blocks[*id].final_collective().is_some();
        loops.retain(|_, found| found.body.iter().any(has_collective));
        let leads_to_collective =
            graph.reversed().reach(function.blocks.keys().filter(has_collective));
        Some(Self { order, loops, leads_to_collective })
    }
}

fn has_barrier(function: &Function, found: &Loop) -> bool {
    found.body.iter().any(|&id| function.blocks[id].ends_in_barrier())
}
