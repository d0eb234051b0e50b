//! The examples whose kernels are in their programs, as modules.

#![allow(dead_code, reason = "each has a `main`")]

#[path = "../../src/bin/lattice_boltzmann/main.rs"]
pub mod lattice_boltzmann;
#[path = "../../src/bin/mandelbrot.rs"]
pub mod mandelbrot;
#[path = "../../src/bin/matmul.rs"]
pub mod matmul;
#[path = "../../src/bin/saxpy.rs"]
pub mod saxpy;
#[path = "../../src/bin/sha256.rs"]
pub mod sha256;
