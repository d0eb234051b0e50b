//! Random kernels, which the build script writes, and the little that they all share.

#![no_std]

mod bits;
mod thread;

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all, reason = "it is random")]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

pub use bits::{Bits, Float, mix};
#[cfg(not(target_arch = "nvptx64"))]
pub use kernels::CASES;
pub use thread::{Input, Row, Thread};

/// The parameters of every kernel: each thread's input, a number for all, and each thread's row.
pub type Parameters = (&'static [Input], u64, &'static [dx_std::DxCell<u64>]);

/// One kernel, and how to launch it.
#[cfg(not(target_arch = "nvptx64"))]
pub struct Case {
    /// What it was made from.
    pub seed: u64,
    /// The blocks of the launch.
    pub grid: dx_std::Dim3,
    /// The threads of each block.
    pub block: dx_std::Dim3,
    /// Gives its handle.
    pub kernel: fn() -> dx_std::Kernel<Parameters>,
    /// Its body, if that is plain Rust that needs no backend.
    pub plain: Option<fn(Thread)>,
}
