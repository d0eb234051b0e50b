//! The matrix product. Each element is one chain of steps over `k` in order, from zero, so every
//! kernel gives the same bits.
//!
//! | Kernels | Types | Device |
//! |---|---|---|
//! | `chunks` | `f32`, `f64` | A CPU |
//! | `tiles` | `f32`, `f64` | A GPU |
//! | `elements` | `f16`, `bf16`, `i8` | Any with no tensor cores |
//! | `warps` | All but `f32` | Any with tensor cores |
//! | `warpgroups` | `f16`, `bf16` | Hopper, through CUDA |
//!
//! An entry whose name ends in `_with` takes a closure, and is compiled in the program that uses
//! it.

pub mod chunks;
pub mod elements;
pub mod tiles;
#[cfg(feature = "half")]
pub mod warpgroups;
pub mod warps;

use dx_std::__private::{Closure, Code, Env, Parameter};
use dx_std::prelude::*;

use super::tree::Static;
use crate::FromSum;

/// One element of a matrix product, as the closure of
/// [`gemm_nd_with`](crate::Primitives::gemm_nd_with) gets it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Product<S, U> {
    /// The row of `a` times the column of `b`.
    pub sum: S,
    /// What `c` held before. It is loaded only if the closure uses it.
    pub old: U,
    /// The number of its matrix in the batch.
    pub batch: usize,
    /// Its row in `c`.
    pub row: usize,
    /// Its column in `c`.
    pub column: usize,
}

/// What makes an element of `c` from its sum.
pub trait Epilogue<S, U>: Copy {
    fn apply(self, sum: S, old: impl FnOnce() -> U, index: [usize; 3]) -> U;
}

/// `alpha * sum + beta * old`.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Scale<T> {
    pub alpha: T,
    pub beta: T,
}

impl<T: Real> Epilogue<T, T> for Scale<T> {
    /// With a `beta` of zero the old value plays no part, even if it is a NaN.
    #[inline(always)]
    fn apply(self, sum: T, old: impl FnOnce() -> T, _: [usize; 3]) -> T {
        let product = self.alpha * sum;
        if self.beta == T::ZERO { product } else { math::mul_add(self.beta, old(), product) }
    }
}

/// The type of a kernel's parameter for a closure that is an [`Epilogue`].
pub trait ClosureOf<S, U>: Parameter {
    fn call(closure: Self::Value<'_>, product: Product<S, U>) -> U;
}

impl<S, U, P, F> ClosureOf<S, U> for Closure<P, F>
where
    P: Parameter,
    F: Code + Fn(Env<'_, P>, Product<S, U>) -> U,
{
    #[inline(always)]
    fn call(closure: Self::Value<'_>, product: Product<S, U>) -> U {
        closure.call(product)
    }
}

/// The epilogue that only converts. As a closure it would be another type for each caller.
pub type Convert = Static<()>;

impl<S, U: FromSum<S>> ClosureOf<S, U> for Convert {
    #[inline(always)]
    fn call((): (), product: Product<S, U>) -> U {
        U::__from_sum(product.sum)
    }
}

impl<S, U, E: ClosureOf<S, U>> Epilogue<S, U> for Env<'_, E> {
    #[inline(always)]
    fn apply(self, sum: S, old: impl FnOnce() -> U, [batch, row, column]: [usize; 3]) -> U {
        E::call(self.0, Product { sum, old: old(), batch, row, column })
    }
}

/// A batch of matrices that any thread may write.
pub type Output<'a, U> = NdSlice<'a, DxCell<U>, 3>;

/// Two batches whose elements are in row-major order. A batch of one serves every product.
#[derive(DxParams)]
pub struct Dense<'a, T> {
    pub a: &'a [T],
    pub b: &'a [T],
    pub k: usize,
    /// The elements from one matrix of `a` to the next, and the same for `b`.
    pub steps: [usize; 2],
}

/// Block swizzling: blocks go down a band of this many tiles before they go across, so that those
/// that run together share more of what they read in the L2 cache.
const BAND: usize = 8;

/// How many tiles of `height` by `width` cover a batch of this shape.
#[dx_device]
pub fn tile_count([batches, m, n]: [usize; 3], [height, width]: [usize; 2]) -> usize {
    batches * m.div_ceil(height) * n.div_ceil(width)
}

/// The batch, the first row and the first column of tile `number`. The grid has one dimension,
/// because only x may have over 65,535 blocks.
#[dx_device]
fn tile_corner(number: usize, [_, m, n]: [usize; 3], [height, width]: [usize; 2]) -> [usize; 3] {
    // A launch has fewer than 2^31 tiles, and a GPU divides 32 bits far faster than 64. No divisor
    // is zero, which `max` tells the compiler.
    let [down, across] = [m.div_ceil(height), n.div_ceil(width)].map(|count| (count as u32).max(1));
    let in_matrix = down.wrapping_mul(across).max(1);
    let (batch, number) = (number as u32 / in_matrix, number as u32 % in_matrix);
    let top = number / across / BAND as u32 * BAND as u32;
    let in_band = number.wrapping_sub(top.wrapping_mul(across));
    let tall = down.wrapping_sub(top).clamp(1, BAND as u32);
    let row = top.wrapping_add(in_band % tall);
    [batch as usize, row as usize * height, (in_band / tall) as usize * width]
}

/// The matrix of a factor that product number `batch` takes.
#[dx_device]
fn factor<T>(matrices: NdSlice<'_, T, 3>, batch: usize) -> NdSlice<'_, T, 2> {
    matrices.matrix(if matrices.shape()[0] == 1 { 0 } else { batch })
}

/// Sets one element of `c`.
#[dx_device]
fn store<S, U: Pod>(c: Output<'_, U>, index: [usize; 3], sum: S, epilogue: impl Epilogue<S, U>) {
    let cell = &c[index];
    cell.set(epilogue.apply(sum, || cell.get(), index));
}
