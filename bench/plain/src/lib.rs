//! The kernels of the benchmark's group `plain`, written as a user would after reading the manual.
//!
//! They measure what dx makes of ordinary code, so none uses `dx_unroll!`, `mul_add`, `math::fast`
//! or `unsafe`. **Their source is frozen.** A slow row is fixed in the compiler, because a kernel
//! that was rewritten to suit dx would no longer measure anything.
//!
//! Each file in `kernels/` has a file of the same name in `twins/`, which holds the same algorithms
//! in CUDA C++, except that an array form shares the twin of its flat form. Matrices and images are
//! in row-major order.

#![no_std]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, reason = "indexed loops are part of what is measured")]

/// The kernels with default settings.
#[path = "."]
pub mod exact {
    use dx_std::prelude::dx_global;

    pub mod kernels;
}

/// The same kernels with `fast_math`.
#[path = "."]
#[allow(clippy::duplicate_mod, reason = "the same source is compiled with other options")]
pub mod fast {
    use dx_bench_fast_attribute::dx_global;

    pub mod kernels;
}
