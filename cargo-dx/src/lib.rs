//! The kernels that `cargo dx doctor` runs. They are not an interface for other programs.
//!
//! The GPU backends get `squares` from `machine/squares.ptx`, which `cargo dx build-ptx` made from
//! the same function. That file stays as it is, since every later release must load it.

#![cfg(feature = "__devices")]

#[doc(hidden)]
pub mod probes;

use dx_std::prelude::*;

#[doc(hidden)]
#[dx_global]
pub fn squares(out: Split<u32>) {
    for (i, out) in out {
        *out = (i as u32).wrapping_mul(i as u32);
    }
}
