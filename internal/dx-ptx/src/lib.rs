//! The middle of dx: rustc's PTX goes in, and PTX for CUDA or OpenCL C comes out.
//!
//! [`compile`] runs at build time. [`Plan`] and [`opencl::lower`] run when a kernel is launched.
//! All three run their passes through [`pipeline`], whose dumps for debugging are the crate's only
//! I/O. This crate serves dx-build and dx-runtime, which pin its version; it is not an interface
//! for other programs.

mod analysis;
mod compile;
mod error;
mod facts;
mod file;
pub mod foreign;
mod ir;
mod kernel;
pub mod loops;
mod nvidia;
pub mod opencl;
pub mod overview;
mod passes;
pub mod pipeline;
mod plan;
mod syntax;
mod verify;

pub use compile::{Compiled, compile};
pub use dx_abi::Slot;
pub use error::{Error, demangle};
pub use facts::{Facts, Refusal};
pub use file::{BadFile, File};
pub use ir::Module;
pub use kernel::KernelInfo;
pub use nvidia::{Arch, Nvidia, TensorCores};
pub use plan::{
    GuardSet, Launch, LaunchKind, Plan, Processor, RangeReport, ReportedOperand, Sample,
};
pub use syntax::{COLD_MARKER, FALLBACK_MARKER, GUARD_ASSEMBLY, parse};
