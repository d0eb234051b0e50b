//! The natural loops of a function.

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::ops::Index;

use super::Graph;
use super::conditions::Condition;
use crate::llvm::{Block, Instruction, Opcode, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopId(pub usize);

pub struct Loop<'m> {
    pub header: Block<'m>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block<'m>>,
    members: HashSet<Block<'m>>,
    /// The sources of the back edges.
    pub latches: Vec<Block<'m>>,
    /// The header's one predecessor outside the loop, if that leads nowhere else.
    pub preheader: Option<Block<'m>>,
    pub parent: Option<LoopId>,
    pub children: Vec<LoopId>,
}

impl<'m> Loop<'m> {
    pub fn contains(&self, block: Block<'m>) -> bool {
        self.members.contains(&block)
    }

    /// Whether the value is defined outside the loop.
    pub fn is_invariant(&self, value: Value<'m>) -> bool {
        value.as_instruction().is_none_or(|instruction| !self.contains(instruction.block()))
    }

    /// The source of the back edge, if there is just one.
    pub fn latch(&self) -> Option<Block<'m>> {
        if let [latch] = self.latches[..] { Some(latch) } else { None }
    }

    /// The condition on which its one latch goes back to the header, if that latch branches.
    pub fn goes_on(&self) -> Option<Condition<'m>> {
        let (value, [yes, _]) = self.latch()?.branch()?;
        Some(Condition { value, holds: yes == self.header })
    }

    /// What a phi of the header is in the first iteration, and what it becomes in the next.
    pub fn first_and_next(&self, value: Value<'m>) -> Option<(Value<'m>, Value<'m>)> {
        let phi = value.defined_by(Opcode::Phi).filter(|phi| phi.block() == self.header)?;
        match phi.incoming()[..] {
            [(a, from), (b, _)] if Some(from) == self.preheader => Some((a, b)),
            [(a, _), (b, from)] if Some(from) == self.preheader => Some((b, a)),
            _ => None,
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// The blocks that an iteration can reach without taking an unlikely branch.
    pub fn hot_blocks(&self) -> HashSet<Block<'m>> {
        let (mut hot, mut pending) = (HashSet::new(), vec![self.header]);
        while let Some(block) = pending.pop() {
            if self.contains(block) && hot.insert(block) {
                let unlikely = block.unlikely_successor();
                pending.extend(block.successors().into_iter().filter(|&it| Some(it) != unlikely));
            }
        }
        hot
    }

    /// Whether it has no inner loop, other than on a cold path such as that of a partial warp.
    pub fn is_innermost(&self, graph: &Graph<'m>) -> bool {
        let is_header =
            |block| graph.predecessors(block).iter().any(|&it| graph.dominates(block, it));
        self.children.is_empty()
            || self.hot_blocks().into_iter().all(|it| it == self.header || !is_header(it))
    }

    /// The edges that leave the loop.
    pub fn exits(&self) -> impl Iterator<Item = (Block<'m>, Block<'m>)> {
        let edges = |&from: &Block<'m>| from.successors().into_iter().map(move |to| (from, to));
        self.blocks.iter().flat_map(edges).filter(|&(_, to)| !self.contains(to))
    }
}

pub struct Loops<'m> {
    /// A loop comes before those that it contains.
    loops: Vec<Loop<'m>>,
    innermost: HashMap<Block<'m>, LoopId>,
}

impl<'m> Loops<'m> {
    pub fn of(graph: &Graph<'m>) -> Self {
        let mut found = Self { loops: Vec::new(), innermost: HashMap::new() };
        for &header in &graph.blocks {
            let (latches, entries): (Vec<_>, Vec<_>) =
                graph.predecessors(header).iter().partition(|&&from| graph.dominates(header, from));
            if latches.is_empty() {
                continue;
            }
            let (mut members, mut pending) = (HashSet::from([header]), latches.clone());
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(graph.predecessors(block));
                }
            }
            let mut blocks = Vec::from_iter(members.iter().copied());
            blocks.sort_by_key(|&block| graph.position(block));
            let preheader = match entries[..] {
                [entry] if entry.successors().len() == 1 => Some(entry),
                _ => None,
            };

            let (id, parent) = (LoopId(found.loops.len()), found.around(header));
            if let Some(parent) = parent {
                found.loops[parent.0].children.push(id);
            }
            found.innermost.extend(blocks.iter().map(|&block| (block, id)));
            let children = Vec::new();
            found.loops.push(Loop {
                header,
                blocks,
                members,
                latches,
                preheader,
                parent,
                children,
            });
        }
        found
    }

    /// Outer loops come first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        (0..self.loops.len()).map(LoopId)
    }

    /// The innermost loop that contains the block.
    pub fn around(&self, block: Block<'m>) -> Option<LoopId> {
        self.innermost.get(&block).copied()
    }

    /// The number of loops that contain the block.
    pub fn depth(&self, block: Block<'m>) -> usize {
        successors(self.around(block), |&id| self[id].parent).count()
    }
}

impl<'m> Index<LoopId> for Loops<'m> {
    type Output = Loop<'m>;

    fn index(&self, id: LoopId) -> &Loop<'m> {
        &self.loops[id.0]
    }
}
