//! The loops of a function.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Graph;
use crate::ir::{BlockId, ti_vec};

#[derive(Default)]
pub struct Loop {
    /// The blocks that jump back to its header.
    pub latches: Vec<BlockId>,
    /// All its blocks, with the header and those of inner loops.
    pub body: BTreeSet<BlockId>,
}

pub struct Loops {
    /// The reachable blocks, each after all that lead to it except by jumping back.
    pub order: Vec<BlockId>,
    pub by_header: BTreeMap<BlockId, Loop>,
}

impl Loops {
    /// Gives nothing if there are no blocks, or some cycle can be entered in two places.
    pub fn of(graph: &Graph) -> Option<Self> {
        graph.0.first()?;
        let order: Vec<_> = graph.postorder(BlockId::ENTRY).into_iter().rev().collect();
        let mut rank = ti_vec![None; graph.0.len()];
        order.iter().enumerate().for_each(|(i, &block)| rank[block] = Some(i));
        let (before, mut by_header) = (graph.reversed(), BTreeMap::<_, Loop>::new());
        for &latch in &order {
            for &header in graph.0[latch].iter().filter(|&&target| rank[target] <= rank[latch]) {
                let Loop { latches, body } = by_header.entry(header).or_default();
                latches.push(latch);
                body.insert(header);
                let mut pending = vec![latch];
                while let Some(block) = pending.pop() {
                    if rank[block].is_some() && body.insert(block) {
                        if block == BlockId::ENTRY {
                            return None;
                        }
                        pending.extend(&before.0[block]);
                    }
                }
            }
        }
        Some(Self { order, by_header })
    }
}
