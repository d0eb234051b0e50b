//! Analyses of the IR. None of them changes it.

pub mod block_size;
pub mod calls;
pub mod definitions;
pub mod graph;
pub mod lanes;
pub mod liveness;
pub mod loops;
pub mod pointers;
pub mod sources;
pub mod uniformity;
pub mod values;
