//! Sparse matrices and graphs, in compressed sparse rows: the entries of row `i` are
//! `starts[i]..starts[i + 1]`.

use dx_std::prelude::*;

use super::dx_global;

/// `y = matrix · x`, with a warp for each row.
#[dx_global(block = 256)]
pub fn csr_vector(starts: &[u32], columns: &[u32], values: &[f64], x: &[f64], y: &[DxCell<f64>]) {
    let (row, lane) = (dx_global_idx_x!() / 32, dx_thread_idx_x!() % 32);
    if row >= y.len() {
        return;
    }
    let mut sum = 0.0;
    for i in (starts[row] as usize + lane..starts[row + 1] as usize).step_by(32) {
        sum += values[i] * x[columns[i] as usize];
    }
    let sum = warp::reduce(warp::ALL, sum, |a, b| a + b);
    if lane == 0 {
        y[row].set(sum);
    }
}

/// One round of PageRank, in which each node gathers from the nodes that link to it.
#[dx_global]
pub fn pagerank(starts: &[u32], sources: &[u32], degrees: &[u32], old: &[f32], new: Split<f32>) {
    let teleport = 0.15 / new.len() as f32;
    for (node, new) in new {
        let links = &sources[starts[node] as usize..starts[node + 1] as usize];
        let shares = links.iter().map(|&from| old[from as usize] / degrees[from as usize] as f32);
        *new = teleport + 0.85 * shares.sum::<f32>();
    }
}

/// One level of a breadth-first search: the nodes at `depth` claim their unvisited neighbours.
#[dx_global]
pub fn bfs_level(depth: u32, starts: &[u32], targets: &[u32], levels: &[DxAtomic<u32>]) {
    let node = dx_global_idx_x!();
    if node >= levels.len() || levels[node].load() != depth {
        return;
    }
    for edge in starts[node]..starts[node + 1] {
        levels[targets[edge as usize] as usize].fetch_min(depth + 1);
    }
}
