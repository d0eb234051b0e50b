//! Sparse matrices and graphs.

use super::kernels::graphs;
use crate::work::plain::prelude::*;

rows![csr_vector, pagerank, bfs_level];

fn csr_vector(on: &Trial) -> Result<Times> {
    let [rows] = on.sizes([1 << 18], [21]);
    let starts = on.starts(rows, 16..=240);
    let (entries, starts) = (starts[rows] as usize, on.upload(&starts)?);
    let (columns, values) = (on.indices(entries, rows)?, on.doubles(entries, -1.0..1.0)?);
    let (x, y) = (on.doubles(rows, -1.0..1.0)?, on.output::<f64>(rows, 1e-12)?);
    race!(on, warps(rows), graphs::csr_vector(starts, columns, values, x, y), [rows])
}

fn pagerank(on: &Trial) -> Result<Times> {
    let [nodes] = on.sizes([1 << 21], [300]);
    let starts = on.starts(nodes, 0..=32);
    let (sources, starts) = (on.indices(starts[nodes] as usize, nodes)?, on.upload(&starts)?);
    let degrees = on.random(nodes, |rng| rng.u32(1..=32))?;
    let (old, new) = (on.floats(nodes, 0.0..2.0 / nodes as f32)?, on.output::<f32>(nodes, 1e-5)?);
    race!(on, Shape::line(nodes), graphs::pagerank(starts, sources, degrees, old, new), [nodes])
}

fn bfs_level(on: &Trial) -> Result<Times> {
    let [nodes] = on.sizes([1 << 22], [300]);
    let (depth, starts) = (3u32, on.starts(nodes, 0..=32));
    let (targets, starts) = (on.indices(starts[nodes] as usize, nodes)?, on.upload(&starts)?);
    // A quarter of the nodes are the frontier, and half are unvisited.
    let levels = on.random(nodes, |rng| [depth - 1, depth, u32::MAX, u32::MAX][rng.usize(..4)])?;
    let levels = on.in_place(levels, EXACT)?;
    race!(on, Shape::line(nodes), graphs::bfs_level(depth, starts, targets, levels), [nodes])
}
