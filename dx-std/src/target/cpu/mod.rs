//! The host build, which the CPU backend runs.

mod copies;
mod entry;
mod memory;
mod single;
mod strip;
mod table;
mod team;
mod thread;
#[cfg(dx_check)]
pub mod watch;

pub use copies::run;
pub use entry::{Entry, open_instance};
pub use memory::Raced;
pub(crate) use memory::{load, load_wide, read_wide, store, store_wide};
pub(crate) use single::assume_inside;
pub use strip::{Job, Strip};
pub use table::table;
pub use team::{Answer, On, SharedArray, Team, Wait, Yielder};
pub use thread::{
    active_lanes, barrier, block_dim, block_idx, fence, grid_dim, has_panicked, in_kernel,
    launch_shared, outside_kernel, run_alone, shared_array, thread_idx,
};
pub(crate) use thread::{ballot, header, lane, reserve_in_log, shuffle, warp_barrier};
