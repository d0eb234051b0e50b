//! The host build, which the CPU backend runs.

mod entry;
mod memory;
mod thread;

pub use entry::{Entry, Instance, run};
pub use memory::Raced;
pub(crate) use memory::{load, load4, read4, store, store4};
pub use thread::{
    Job, SharedKey, Team, WarpOp, barrier, block_dim, block_idx, fence, grid_dim, in_kernel,
    thread_idx,
};
pub(crate) use thread::{
    ballot, header, lane, launch_shared, reserve_in_log, shared_array, shuffle, warp_barrier,
};
