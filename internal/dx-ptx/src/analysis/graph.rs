//! Directed graphs over blocks or functions.

use crate::ir::{BlockId, End, Function, Id, TiVec, ti_vec};

/// For each block, whether a return lies ahead of it. The others lead only to a panic.
pub fn can_return(function: &Function) -> TiVec<BlockId, bool> {
    let ends = function.blocks.keys().filter(|&id| function.blocks[id].end == End::Return);
    Graph::of(function).reversed().reach(ends)
}

/// The successors of each node.
pub struct Graph<N = BlockId>(pub TiVec<N, Vec<N>>);

impl Graph {
    /// The control flow between a function's blocks.
    pub fn of(function: &Function) -> Self {
        Self(function.blocks.iter().map(|block| block.end.targets().to_vec()).collect())
    }
}

impl<N: Id> Graph<N>
where
    usize: From<N>,
{
    pub fn reversed(&self) -> Self {
        let mut edges = ti_vec![Vec::new(); self.0.len()];
        for (from, targets) in self.0.iter_enumerated() {
            targets.iter().for_each(|&to| edges[to].push(from));
        }
        Self(edges)
    }

    /// Which nodes can be reached from these, which count themselves.
    pub fn reach(&self, starts: impl IntoIterator<Item = N>) -> TiVec<N, bool> {
        let mut seen = ti_vec![false; self.0.len()];
        let mut pending: Vec<_> = starts.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                pending.extend(&self.0[node]);
            }
        }
        seen
    }

    /// The nodes that `root` reaches, each after all that it leads to, cycles aside.
    pub fn postorder(&self, root: N) -> Vec<N> {
        let (mut order, mut seen) = (Vec::new(), ti_vec![false; self.0.len()]);
        let mut path = vec![(root, self.0[root].iter())];
        seen[root] = true;
        while let Some((node, targets)) = path.last_mut() {
            match targets.next() {
                Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                    path.push((next, self.0[next].iter()))
                }
                Some(_) => {}
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order
    }

    /// For each node that reaches `exit`, the nearest other node on all its paths there.
    ///
    /// This is the iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph.
    pub fn post_dominators(&self, exit: N) -> TiVec<N, Option<N>> {
        let order = self.reversed().postorder(exit);
        let mut rank = ti_vec![0; self.0.len()];
        order.iter().enumerate().for_each(|(i, &node)| rank[node] = i);
        let mut parent = ti_vec![None; self.0.len()];
        parent[exit] = Some(exit);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in order.iter().rev().skip(1) {
                let meet = |mut a: N, mut b: N| {
                    while a != b {
                        let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                        *lower = parent[*lower].unwrap_or(exit);
                    }
                    a
                };
                let new = self.0[node]
                    .iter()
                    .copied()
                    .filter(|&next| parent[next].is_some())
                    .reduce(meet);
                changed |= std::mem::replace(&mut parent[node], new) != new;
            }
        }
        parent
    }
}
