//! dx's stage on LLVM IR: rustc's unoptimised bitcode goes in, and PTX comes out.
//!
//! It works through the C API of the shared LLVM that rustc itself uses. It links what the kernels
//! reach, chooses the optimisation pipeline, rewrites whatever LLVM's NVPTX back end is known to
//! miscompile, and generates the code. `passes/mod.rs` lists the steps in order.
//!
//! This crate serves dx-build, which pins its version; it is not an interface for other programs.

mod analysis;
mod error;
mod facts;
mod hazard;
mod libm;
mod link;
mod llvm;
mod options;
mod passes;
mod refusals;
mod rlib;
mod sources;
mod support;

use std::path::PathBuf;

use dx_ptx::Facts;

pub use error::Error;
use error::Result;
pub use llvm::{Llvm, Version};
pub use rlib::Rlib;

/// The crates of one GPU build.
pub struct Input {
    /// The crate whose kernels are wanted.
    pub kernels: Rlib,
    /// The crates that it depends on, dx-std among them.
    pub dependencies: Vec<Rlib>,
    /// `core` and `alloc`. `std` is left out, so that a call of its I/O stays undefined.
    pub standard: Vec<Rlib>,
    /// The names of the crates that the user can edit. An error prefers a line in one of them.
    pub local_crates: Vec<String>,
    /// Whether a version of glam among the dependencies lacks its feature `scalar-math`.
    pub glam_has_simd: bool,
    /// A folder that is to get the IR as it is after each pass.
    pub dump_folder: Option<PathBuf>,
}

/// What [`dx_ptx::compile`] starts from.
pub struct Output {
    /// One module with every kernel, unless there is none. It still has dx-std's markers.
    pub ptx: Option<String>,
    /// What the IR showed and the PTX does not.
    pub facts: Facts,
    /// Messages for the user about code that runs, but perhaps not as they expect.
    pub warnings: Vec<String>,
}

impl Llvm {
    /// Compiles the kernels of `input` to PTX.
    ///
    /// # Errors
    ///
    /// Fails if the bitcode cannot be linked, if a kernel uses what dx refuses, or if LLVM fails.
    pub fn compile(&self, input: Input) -> Result<Output> {
        self.run(move || {
            let context = llvm::Context::new();
            passes::run(link::link(&context, &input)?, &input)
        })
    }
}
