//! Compiles a crate's dx kernels for the GPU.
//!
//! List it under `[build-dependencies]`, and call [`build`] from `build.rs`:
//!
//! ```no_run
//! fn main() {
//!     dx_build::build()
//! }
//! ```

#![allow(unexpected_cfgs, reason = "`dx_gpu_build` is set by this crate's own call of cargo")]
#![allow(clippy::needless_doctest_main, reason = "the example is a whole build script")]

#[cfg(not(dx_gpu_build))]
mod pipeline;

/// Has this package's kernels and closures compiled to PTX, in whichever of its targets they are.
///
/// It does so only when dx-runtime's `cuda` or `opencl` feature is on, and then needs the
/// `rust-src` component. A failure is reported to cargo, which stops the build.
///
/// It tells cargo which files the kernels depend on, so a build script that does other work too
/// must name its own with `cargo::rerun-if-changed`.
#[inline(always)] // `checks_overflow` must be compiled as part of the build script's own crate.
pub fn build() {
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    #[cfg(not(dx_gpu_build))]
    pipeline::script::run(pipeline::checks::checks_overflow);
    #[cfg(dx_gpu_build)]
    println!("cargo::rustc-env=DX_PTX_DIR=");
}

/// For dx's own tools. Nothing here is stable.
#[cfg(not(dx_gpu_build))]
#[doc(hidden)]
pub mod __private {
    pub use crate::pipeline::tools::*;
}
