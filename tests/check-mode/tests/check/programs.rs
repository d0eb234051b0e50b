//! The examples that are one file each, as modules.

#![allow(dead_code, reason = "each has a `main`")]

#[path = "../../../../examples/src/bin/mandelbrot.rs"]
pub mod mandelbrot;
#[path = "../../../../examples/src/bin/matmul.rs"]
pub mod matmul;
#[path = "../../../../examples/src/bin/saxpy.rs"]
pub mod saxpy;
#[path = "../../../../examples/src/bin/sha256.rs"]
pub mod sha256;
