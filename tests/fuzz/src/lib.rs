//! Random kernels, which the build script generates, and the code that they share.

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

/// The parameters of every kernel: each thread's input, a random salt, and the output.
pub type Parameters = (&'static [Input], u64, &'static [dx_std::DxCell<u64>]);

/// One kernel, and how to launch it.
#[cfg(not(target_arch = "nvptx64"))]
pub struct Case {
    /// The seed that generated it.
    pub seed: u64,
    /// The blocks of the launch.
    pub grid: dx_std::Dim3,
    /// The threads of each block.
    pub block: dx_std::Dim3,
    /// Returns the kernel's handle.
    pub kernel: fn() -> dx_std::Kernel<Parameters>,
    /// The kernel's body, if it has no barrier or warp collective and so can run as plain Rust.
    pub plain: Option<fn(Thread)>,
}
