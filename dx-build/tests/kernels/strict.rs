//! Ordinary kernels under the strictest lints.

#![no_std]
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused_qualifications)]
#![deny(clippy::pedantic, clippy::undocumented_unsafe_blocks)]

use dx_std::prelude::*;

/// A weighted value.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Sample<T> {
    /// The value.
    pub value: T,
    /// Its weight.
    pub weight: u8,
}

/// The parameters of [`weigh`].
#[derive(DxParams)]
pub struct Scene<'a> {
    /// The input.
    pub samples: &'a [Sample<f32>],
    /// The output.
    pub out: Split<'a, f32>,
}

#[dx_constant]
static GAINS: [f32; 4] = [1.0, 2.0, 4.0, 8.0];

#[dx_device]
fn gain(sample: Sample<f32>) -> f32 {
    GAINS[usize::from(sample.weight) % 4]
}

/// Applies each sample's gain.
#[dx_global]
pub fn weigh(scene: Scene) {
    for (i, out) in scene.out {
        *out = scene.samples[i].value * gain(scene.samples[i]);
    }
}

/// Reverses each tile.
#[dx_global(block = N, T = [u32, f32], N = [64, 256])]
pub fn reverse<T: Pod, const N: usize>(x: &[T], out: &[DxCell<T>]) {
    let tile = dx_shared!([T; N]);
    let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(x[i]);
    dx_syncthreads!();
    out[i].set(tile[N - 1 - t].get());
}

/// Adds up the first four values.
#[dx_global]
pub fn total(x: &[u32], sum: &[DxAtomic<u32>]) {
    dx_unroll!(for i in 0..4 {
        sum[0].fetch_add(x[i]);
    });
    dx_threadfence!();
}

/// Does nothing.
#[dx_global]
pub fn idle() {}

/// An enum in a buffer.
#[derive(Clone, Copy, Debug, DxData)]
#[non_exhaustive]
pub enum Reading<T> {
    /// Nothing.
    Missing,
    /// Something.
    Found([Option<T>; 2], bool),
}

/// An enum with one variant.
#[derive(Clone, Copy, Debug, DxData)]
#[non_exhaustive]
pub enum Single {
    /// The variant.
    Only(char),
}
