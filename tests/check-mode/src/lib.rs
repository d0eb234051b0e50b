//! Kernels with planted faults, which test check mode.
//!
//! Those that [`cases`] lists take the same parameters, and `fixed` makes each its correct twin.

#![no_std]
#![forbid(unsafe_code)]

use dx_std::prelude::*;

#[dx_host]
extern crate std;

mod buffers;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cases;
mod fences;
pub mod others;
mod shared;
mod waits;
mod warps;
