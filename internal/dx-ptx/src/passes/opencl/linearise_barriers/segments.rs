//! Cutting a kernel into segments, and putting those in order.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::{Convergence, Shape, has_barrier};
use crate::analysis::graph::{Graph, can_return};
use crate::ir::{BlockId, Function, Instruction, Op, TiVec, Voters, ti_vec};

/// Past this many copied instructions, a driver builds the state machine much sooner.
const MAX_COPIED: usize = 20_000;

/// A region with a single entry, and with no collective but in its first block.
pub struct Segment {
    pub first: BlockId,
    pub blocks: BTreeSet<BlockId>,
}

/// A loop that holds a collective.
pub struct SegmentLoop {
    /// Its segments, of which the first is its header.
    pub segments: RangeInclusive<usize>,
    pub voters: Voters,
    /// The segment whose barrier also serves as the vote. It is the loop's first collective, unless
    /// that is a warp's or lies in an inner loop.
    pub voting_barrier: Option<usize>,
}

pub struct Segments {
    /// Every edge between them leads forward, but for the back edges of `loops`.
    pub sequence: Vec<Segment>,
    pub loops: Vec<SegmentLoop>,
}

impl Segments {
    /// Returns `None` if too much code would have to be copied.
    pub fn cut(function: &mut Function, shape: &Shape, convergence: &Convergence) -> Option<Self> {
        let returns = can_return(function);
        // A thread that leaves the others behind must end before they pass their next barrier. So
        // the code beyond such an *early exit* is copied into the segment that takes it.
        let is_early_exit = |function: &Function, from: BlockId, to: BlockId| {
            let is_alone =
                shape.leads_to_collective[from] && !convergence.leaves_together(function, from);
            !shape.leads_to_collective[to] && (is_alone || !returns[to])
        };
        let mut graph = Graph::of(function);
        for (from, successors) in graph.0.iter_mut_enumerated() {
            successors.retain(|&to| !is_early_exit(function, from, to));
        }
        let mut sequence = regions(function, shape, &graph);

        copy_early_exits(function, &graph, &mut sequence)?;

        let loops = shape.loops.values().filter_map(|found| {
            let is_inside = |segment: &Segment| found.body.contains(&segment.first);
            let segments =
                sequence.iter().position(is_inside)?..=sequence.iter().rposition(is_inside)?;
            let voters = if has_barrier(function, found) { Voters::Block } else { Voters::Team };
            let block = |number: usize| &function.blocks[sequence[number].first];
            let is_stop = |&number: &usize| {
                block(number).final_collective().is_some()
                    || shape.loops.contains_key(&sequence[number].first)
            };
            let first_stop = segments.clone().skip(1).find(is_stop);
            let voting_barrier = first_stop.filter(|&number| {
                matches!(block(number).body[..], [Instruction { op: Op::Barrier { .. }, .. }])
            });
            Some(SegmentLoop { segments, voters, voting_barrier })
        });
        Some(Self { loops: loops.collect(), sequence })
    }
}

/// Gives each segment its own copy of what lies beyond those of its edges that `graph` lacks.
fn copy_early_exits(
    function: &mut Function,
    graph: &Graph,
    sequence: &mut [Segment],
) -> Option<()> {
    let (whole, mut size) = (Graph::of(function), 0);
    let mut all_copies = Vec::new();
    for segment in &*sequence {
        let exits =
            |&from: &BlockId| whole.0[from].iter().filter(move |to| !graph.0[from].contains(to));
        let is_beyond = whole.reach(segment.blocks.iter().flat_map(exits).copied());
        let beyond = BTreeSet::from_iter(is_beyond.keys().filter(|&id| is_beyond[id]));
        size += beyond.iter().map(|&id| function.blocks[id].body.len()).sum::<usize>();
        if size > MAX_COPIED {
            return None;
        }
        all_copies.push(function.copy_blocks(&beyond));
    }
    // The edges change last, since one segment's blocks may lie beyond another's exit.
    for (segment, copies) in sequence.iter_mut().zip(all_copies) {
        for &from in &segment.blocks {
            let targets = function.blocks[from].end.targets_mut().iter_mut();
            for target in targets.filter(|to| !graph.0[from].contains(to)) {
                *target = copies[target];
            }
        }
        segment.blocks.extend(copies.into_values());
    }
    Some(())
}

/// The segments of `graph`, in an order that keeps each loop's together.
fn regions(function: &Function, shape: &Shape, graph: &Graph) -> Vec<Segment> {
    // The headers of the loops around a block, from the outside in.
    let mut nests: TiVec<BlockId, Vec<BlockId>> = ti_vec![Vec::new(); graph.0.len()];
    for &header in shape.order.iter().filter(|id| shape.loops.contains_key(id)) {
        shape.loops[&header].body.iter().for_each(|&id| nests[id].push(header));
    }

    let (predecessors, is_reached) = (graph.reversed(), graph.reach([BlockId::ENTRY]));
    let mut owners: TiVec<BlockId, Option<BlockId>> = ti_vec![None; graph.0.len()];
    let mut segments = BTreeMap::<BlockId, BTreeSet<BlockId>>::new();
    for &id in shape.order.iter().filter(|&&id| is_reached[id]) {
        // The source of a back edge has no owner yet. In a loop with no collective it gets this
        // one.
        let before =
            BTreeSet::from_iter(predecessors.0[id].iter().filter_map(|&from| owners[from]));
        let owner = match Vec::from_iter(before)[..] {
            [only]
                if nests[only] == nests[id] && function.blocks[id].final_collective().is_none() =>
            {
                only
            }
            _ => id,
        };
        owners[id] = Some(owner);
        segments.entry(owner).or_default().insert(id);
    }

    let rank = BTreeMap::from_iter(shape.order.iter().zip(0..));
    let mut sequence =
        Vec::from_iter(segments.into_iter().map(|(first, blocks)| Segment { first, blocks }));
    sequence.sort_by_cached_key(|Segment { first, .. }| {
        Vec::from_iter(nests[*first].iter().chain([first]).map(|id| rank[id]))
    });
    sequence
}
