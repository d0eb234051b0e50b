//! Kernels: where their code comes from, their programs, their arguments, and launching them.

pub mod arguments;
pub mod call;
pub mod code;
mod enqueue;
pub mod function;
pub mod launch;
pub mod loaded;
pub mod module;
pub mod numbers;
pub mod parameter;
mod programs;
pub mod specialisation;
