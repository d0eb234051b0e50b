//! Directed graphs: of a function's blocks, or of the calls between functions.

use crate::ir::{BlockId, End, Function, Id, TiVec, ti_vec};

/// For each block, whether some path from it returns. The other blocks lead only to a panic.
pub fn can_return(function: &Function) -> TiVec<BlockId, bool> {
    let returning = function.blocks.keys().filter(|&id| function.blocks[id].end == End::Return);
    Graph::of(function).reversed().reach(returning)
}

/// The successors of each node.
pub struct Graph<N = BlockId>(pub TiVec<N, Vec<N>>);

impl Graph {
    /// The function's control-flow graph.
    pub fn of(function: &Function) -> Self {
        Self(function.blocks.iter().map(|block| block.end.targets().to_vec()).collect())
    }
}

impl<N: Id> Graph<N>
where
    usize: From<N>,
{
    /// The graph with every edge turned round, which lists each node's predecessors.
    pub fn reversed(&self) -> Self {
        let mut predecessors = ti_vec![Vec::new(); self.0.len()];
        for (from, successors) in self.0.iter_enumerated() {
            for &to in successors {
                predecessors[to].push(from);
            }
        }
        Self(predecessors)
    }

    /// For each node, whether it is one of `starts` or can be reached from one.
    pub fn reach(&self, starts: impl IntoIterator<Item = N>) -> TiVec<N, bool> {
        let mut seen = ti_vec![false; self.0.len()];
        let mut pending = Vec::from_iter(starts);
        while let Some(node) = pending.pop() {
            if !seen[node] {
                seen[node] = true;
                pending.extend(&self.0[node]);
            }
        }
        seen
    }

    /// The nodes that `root` reaches, in the postorder of a depth-first search.
    pub fn postorder(&self, root: N) -> Vec<N> {
        let mut order = Vec::new();
        let mut seen = ti_vec![false; self.0.len()];
        let mut path = vec![(root, self.0[root].iter())];
        seen[root] = true;
        while let Some((node, successors)) = path.last_mut() {
            match successors.next() {
                Some(&next) if seen[next] => {}
                Some(&next) => {
                    seen[next] = true;
                    path.push((next, self.0[next].iter()));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order
    }

    /// The nodes that `root` reaches, each ahead of its successors except along back edges.
    pub fn reverse_postorder(&self, root: N) -> Vec<N> {
        let mut order = self.postorder(root);
        order.reverse();
        order
    }

    /// The strongly connected components that have a cycle, each in ascending order. This is
    /// Kosaraju's algorithm.
    pub fn cycles(&self) -> Vec<Vec<N>> {
        // One more node, which leads to all the others, lets a single search finish them all.
        let mut rooted = Self(self.0.clone());
        let root = rooted.0.push_and_get_key(self.0.keys().collect());
        let predecessors = self.reversed();
        let mut is_assigned = ti_vec![false; self.0.len()];
        let mut cycles = Vec::new();
        for start in rooted.reverse_postorder(root).into_iter().skip(1) {
            let (mut component, mut pending) = (Vec::new(), vec![start]);
            while let Some(node) = pending.pop() {
                if !std::mem::replace(&mut is_assigned[node], true) {
                    component.push(node);
                    pending.extend(&predecessors.0[node]);
                }
            }
            if component.len() > 1 || component.len() == 1 && self.0[start].contains(&start) {
                component.sort();
                cycles.push(component);
            }
        }
        cycles
    }

    /// The immediate post-dominator of each node that reaches `exit`.
    ///
    /// This is the iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph.
    pub fn post_dominators(&self, exit: N) -> TiVec<N, Option<N>> {
        let order = self.reversed().postorder(exit);
        let mut rank = ti_vec![0; self.0.len()];
        for (position, &node) in order.iter().enumerate() {
            rank[node] = position;
        }
        let mut parent = ti_vec![None; self.0.len()];
        parent[exit] = Some(exit);
        let mut changed = true;
        while changed {
            changed = false;
            for &node in order.iter().rev().skip(1) {
                let common_ancestor = |mut a: N, mut b: N| {
                    while a != b {
                        let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                        *lower = parent[*lower].unwrap_or(exit);
                    }
                    a
                };
                let visited = self.0[node].iter().copied().filter(|&next| parent[next].is_some());
                let new = visited.reduce(common_ancestor);
                changed |= parent[node] != new;
                parent[node] = new;
            }
        }
        parent
    }
}
