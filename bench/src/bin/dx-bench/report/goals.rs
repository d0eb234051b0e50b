//! The targets: the greatest acceptable ratio of dx's time to its peer's.

use super::{Group, Peer, Row};

/// The target for one row, if it has one.
pub fn of(row: &Row) -> Option<f64> {
    Some(match (row.group, row.peer, &*row.name) {
        (Group::Other, ..) => return None,
        (Group::Kernel, Peer::CudaCpp, _) => 1.05,
        (Group::Kernel, Peer::OpenClGpu, _) => 1.25,
        (Group::Kernel, Peer::Rayon, "saxpy") => 1.25,
        (Group::Kernel, Peer::Rayon, "n-body" | "sha256" | "hologram") => 1.10,
        (Group::Kernel, ..) => 3.0,
        (Group::Plain, _, "d3q19") if row.backend == "cuda" => 1.03,
        (Group::Plain, ..) if row.backend == "cuda" => 1.25,
        (Group::Plain, ..) => 1.40,
        (Group::Fast, ..) => 1.20,
        (Group::Primitive, Peer::Rayon, name) if name.starts_with("iter ") => 1.25,
        (Group::Primitive, _, name) if name.starts_with("iter ") => 1.02,
        (Group::Primitive, Peer::Rayon, _) => 2.0,
        (Group::Primitive, _, "sum u32") => 1.02,
        (Group::Primitive, _, "sort u32") => 1.20,
        (Group::Primitive, _, "sgemm" | "sort u32 pairs" | "sort u64") => 1.05,
        (Group::Primitive, _, "dgemm") => 1.20,
        (Group::Primitive, _, name) if name.starts_with("gemm ") => 1.15,
        (Group::Primitive, _, "tile product") => 1.7,
        (Group::Primitive, _, "fused attention") => 1.25,
        (Group::Primitive, ..) => 1.10,
        (Group::Launch, _, "enqueue") | (Group::Launch, Peer::CudaGraph, _) => 1.05,
        (Group::Launch, ..) => 1.15,
    })
}

/// The target for the geometric mean of this row's group on its device.
pub fn of_mean(row: &Row) -> f64 {
    match (row.group, row.peer) {
        (Group::Plain, _) if row.backend == "cuda" => 1.05,
        (Group::Plain, _) => 1.10,
        (Group::Fast, _) => 1.02,
        (_, Peer::CudaCpp) => 1.0,
        (_, Peer::OpenClGpu) => 1.05,
        (_, Peer::OpenClCpu) => 1.25,
        _ => 1.5,
    }
}
