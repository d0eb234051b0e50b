//! Kernels with deliberate bugs, which test check mode.
//!
//! Those that [`cases`] lists all take the same parameters. The first, `fixed`, corrects the bug.

#![no_std]
#![forbid(unsafe_code)]

use dx_std::prelude::*;

#[dx_host]
extern crate std;

mod buffers;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cases;
mod divergence;
mod fences;
pub mod others;
mod shared;
mod warps;
