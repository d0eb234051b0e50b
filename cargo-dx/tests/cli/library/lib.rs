//! The kernels. This library is compiled for the host and for the GPU.

#![no_std]

use dx_std::prelude::*;

/// Computes `y += a * x`. `Split` gives each element of `y` to one thread.
#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}
