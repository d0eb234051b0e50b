//! The cases of dx's conformance suite. The `dx-conformance` program runs each on every device.
//!
//! A file holds one topic. There are two ways to add a case to it:
//!
//! - Write a kernel, and in the file's `check` module a `fn(&Queue) -> Check` that launches it and
//!   asserts on the result. List the function in `cases!`.
//! - For ordinary Rust, write a function that passes its results to `record!`, and list it in
//!   `mirrored!`. It then runs in a kernel and on the host, and the bits must agree.
//!
//! Take inputs from buffers, so that the compiler cannot fold them. Every kernel and block size
//! costs a build on OpenCL, so let cases share them.

#![no_std]
#![allow(unexpected_cfgs, reason = "`inventory::submit!` names systems that rustc does not know")]
// Only the host's checks use the kernels' handles.
#![cfg_attr(target_arch = "nvptx64", allow(dead_code))]

dx_std::dx_host! {
    extern crate std;

    pub use harness::{Case, Check, Child, Stop};
}

// rustfmt would not find a module inside `dx_host!`.
#[cfg(not(target_arch = "nvptx64"))]
#[macro_use]
mod harness;
#[macro_use]
mod mirror;

mod authoring {
    mod constants;
    mod cuda_only;
    mod data;
    pub mod demo;
    mod fast_math;
    mod generics;
    mod indices;
    mod parameters;
    mod params_struct;
    mod printing;
    pub mod split;
    mod unroll;
    mod vectors;
}

mod arrays;
mod probes;
mod tuning;

#[cfg(not(target_arch = "nvptx64"))]
mod runtime {
    mod across;
    mod address_space;
    mod bad_input;
    mod callbacks;
    mod calls;
    mod devices;
    mod drivers;
    mod errors;
    mod events;
    mod functions;
    mod interop;
    mod load;
    mod mock_cuda;
    mod modules;
    mod nvcc;
    mod ordering;
    mod pinned;
    mod pool;
    mod process;
    mod queues;
    mod relaunch;
    mod replay;
    mod sample;
    mod stored_glam;
    mod trace;
    mod transfers;
}

mod panics {
    #[cfg(not(target_arch = "nvptx64"))]
    mod audience;
    mod barriers;
    mod causes;
    mod exit;
    #[cfg(not(target_arch = "nvptx64"))]
    mod model;
    #[cfg(not(target_arch = "nvptx64"))]
    mod poison;
    mod reports;
    #[cfg(not(target_arch = "nvptx64"))]
    mod tasks;
}

mod block {
    mod atomics;
    mod barriers;
    mod collectives;
    mod divergence;
    mod fences;
    mod irregular_barriers;
    mod irregular_warps;
    #[cfg(not(target_arch = "nvptx64"))]
    mod lane_masks;
    mod lockstep;
    mod neighbours;
    mod shapes;
    mod shared;
    mod shuffles;
}

mod tiles {
    mod elementwise;
    mod hardware;
    mod pipelines;
    mod products;
}

mod numbers {
    mod casts;
    mod division;
    mod fast;
    mod floats;
    mod integers;
    mod math;
    mod methods;
}

mod rust {
    mod calls;
    mod control;
    mod iterators;
    mod pointers;
    mod slices;
    mod statics;
    mod text;
}

mod crates {
    mod glam;
    mod hashes;
    mod numeric;
    mod utilities;
}

/// Kernels as they are written for Rust-CUDA, through dx-cuda-std.
mod cuda_std {
    mod atomics;
    mod basics;
    mod floats;
    mod shared;
    mod warps;
}

/// Specialising a kernel for a launch: range analysis, loop versioning and tuning for a GPU.
mod specialisation {
    mod collectives;
    mod conditions;
    mod counted_loops;
    mod counters;
    mod guards;
    mod indices;
    mod loads;
    mod loops;
    mod model;
    #[cfg(not(target_arch = "nvptx64"))]
    mod outcome;
    mod rows;
    mod searches;
    mod steps;
    mod unusual_floats;
}

/// The primitives of dx-kernels.
mod primitives {
    #[cfg(not(target_arch = "nvptx64"))]
    mod counting;
    pub mod gemm_calls;
    #[cfg(not(target_arch = "nvptx64"))]
    mod gemm_nd;
    #[cfg(not(target_arch = "nvptx64"))]
    mod matrices;
    #[cfg(not(target_arch = "nvptx64"))]
    mod misuse;
    mod operators;
    mod random;
    #[cfg(not(target_arch = "nvptx64"))]
    mod recorded;
    #[cfg(not(target_arch = "nvptx64"))]
    mod scatter;
    #[cfg(not(target_arch = "nvptx64"))]
    mod segments;
    #[cfg(not(target_arch = "nvptx64"))]
    pub mod setup;
    #[cfg(not(target_arch = "nvptx64"))]
    mod sorting;
    #[cfg(not(target_arch = "nvptx64"))]
    mod sums;
}

// These two are public because the GPU build makes a closure's kernels only for code that it keeps.
#[doc(hidden)]
pub use primitives::gemm_calls;

#[doc(hidden)]
pub mod closures;

/// Regression tests for bugs that LLVM, drivers and other GPU compilers and runtimes have had.
mod faults {
    mod barriers;
    pub mod blocks;
    mod code;
    #[cfg(not(target_arch = "nvptx64"))]
    mod host;
    mod indices;
    /// Reports from LLVM's bug tracker that safe Rust can reach.
    mod llvm {
        mod offsets;
        mod optimiser;
        mod selection;
        mod speculation;
    }
    mod llvmpipe;
    mod numbers;
    mod ptxas;
    mod ranges;
    mod resources;
    mod shifts;
}

/// Operations that mean one thing in PTX and another in OpenCL C.
mod instructions {
    mod arithmetic;
    mod core_atomics;
    mod memory;
}
