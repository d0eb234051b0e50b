//! What dx's own passes need to know about a function. LLVM's C API offers none of its analyses.

pub mod address;
pub mod conditions;
pub mod counters;
pub mod effects;
mod graph;
pub mod linear;
mod loops;
pub mod recurrence;

pub use graph::Graph;
pub use loops::{Loop, LoopId, Loops};
