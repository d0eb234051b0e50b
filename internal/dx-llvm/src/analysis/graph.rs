//! The control-flow graph of a function, and its dominator tree.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use crate::llvm::{Block, Function, Opcode};

/// A snapshot of the blocks that can run. It does not follow later changes.
pub struct Graph<'m> {
    /// In reverse postorder, so a block comes after those that dominate it.
    pub blocks: Vec<Block<'m>>,
    positions: HashMap<Block<'m>, usize>,
    /// The rest is indexed by position.
    predecessors: Vec<Vec<Block<'m>>>,
    /// The position of the immediate dominator. The entry has itself.
    dominators: Vec<usize>,
    can_return: Vec<bool>,
}

impl<'m> Graph<'m> {
    pub fn of(function: Function<'m>) -> Self {
        let blocks = reverse_postorder(function);
        let positions: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for &block in &blocks {
            for successor in block.successors() {
                predecessors[positions[&successor]].push(block);
            }
        }
        let mut graph = Self {
            blocks,
            positions,
            predecessors,
            dominators: Vec::new(),
            can_return: Vec::new(),
        };
        graph.dominators = graph.find_dominators();
        graph.can_return = graph.find_returning_blocks();
        graph
    }

    /// The iterative algorithm of Cooper, Harvey and Kennedy.
    fn find_dominators(&self) -> Vec<usize> {
        const UNKNOWN: usize = usize::MAX;
        let mut dominators = vec![UNKNOWN; self.blocks.len()];
        dominators[0] = 0;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for position in 1..self.blocks.len() {
                let predecessors = self.predecessors[position].iter().map(|&it| self.position(it));
                let known = predecessors.filter(|&it| dominators[it] != UNKNOWN);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = dominators[a] } else { b = dominators[b] }
                    }
                    a
                });
                let common = common.expect("a predecessor comes earlier in reverse postorder");
                has_changed |= dominators[position] != common;
                dominators[position] = common;
            }
        }
        dominators
    }

    fn find_returning_blocks(&self) -> Vec<bool> {
        let mut can_return = vec![false; self.blocks.len()];
        let mut pending = self.blocks.clone();
        pending.retain(|block| block.terminator().opcode() == Opcode::Return);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut can_return[self.position(block)], true) {
                pending.extend(self.predecessors(block));
            }
        }
        can_return
    }

    pub fn contains(&self, block: Block<'m>) -> bool {
        self.positions.contains_key(&block)
    }

    /// Its index in [`Self::blocks`].
    pub fn position(&self, block: Block<'m>) -> usize {
        self.positions[&block]
    }

    /// One for each edge.
    pub fn predecessors(&self, block: Block<'m>) -> &[Block<'m>] {
        &self.predecessors[self.position(block)]
    }

    /// The block, its immediate dominator, and so on up to the entry.
    pub fn dominators(&self, block: Block<'m>) -> impl Iterator<Item = Block<'m>> {
        let up = |&position: &usize| (position != 0).then(|| self.dominators[position]);
        successors(Some(self.position(block)), up).map(|position| self.blocks[position])
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: Block<'m>, below: Block<'m>) -> bool {
        let limit = self.position(above);
        self.dominators(below).find(|&block| self.position(block) <= limit) == Some(above)
    }

    /// False for a block that can only lead to a panic.
    pub fn can_return(&self, block: Block<'m>) -> bool {
        self.can_return[self.position(block)]
    }

    /// If the block ends in a branch with a panic on one side, the outcome that avoids the panic.
    pub fn passing_outcome(&self, block: Block<'m>) -> Option<bool> {
        let (_, [yes, no]) = block.branch()?;
        (self.can_return(yes) != self.can_return(no)).then(|| self.can_return(yes))
    }
}

fn reverse_postorder(function: Function<'_>) -> Vec<Block<'_>> {
    let entry = function.blocks().next().expect("the function is defined");
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
