//! Kernels on a device: their programs, their arguments, and launching them.

pub mod arguments;
pub mod enqueue;
pub mod launch;
pub mod loaded;
mod programs;
pub mod specialisation;
mod splits;
pub mod strided_copy;
pub mod table;
