//! The kernels that the program `dx-bench` times, in safe Rust as a user would write them.
//!
//! Each module except `barrier` has a CUDA peer in `peers/`, and all of those except `closures` and
//! `products` also have one in OpenCL C. The hologram and the solver come from dx-examples.

#![no_std]
#![forbid(unsafe_code)]

pub mod barrier;
pub mod closures;
pub mod matmul;
pub mod nbody;
pub mod products;
pub mod repeat;
pub mod sha256;
pub mod spmv;
pub mod stencil;
pub mod stream;
pub mod transpose;
