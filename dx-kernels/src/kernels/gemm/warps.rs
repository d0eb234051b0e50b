//! A block computes a tile of the product on tensor cores, with a part of it for each warp.

use dx_std::__private::Env;
use dx_std::prelude::*;
use dx_std::tile::{Factor, Left, Right, Side, Size, Tile};
use dx_std::{Pipeline, Window};

use super::{ClosureOf, Epilogue, Output, Scale, factor, tile_corner};

pub const SMALL: [usize; 2] = [64, 64];
pub const SMALL_THREADS: usize = 128;
pub const LARGE_THREADS: usize = 128;

/// The rows and columns of a large tile. Two of them fill the registers of a multiprocessor, so one
/// block multiplies while the other is at its barrier.
pub const fn large<T>() -> [usize; 2] {
    [128, if size_of::<T>() == 8 { 64 } else { 128 }]
}

/// An upper bound on the shared memory of `gemm_large` and `gemm_large_with`.
pub const fn large_shared_bytes<T>() -> usize {
    if size_of::<T>() == 8 { 88 << 10 } else { 57 << 10 }
}

/// A type that tensor cores multiply.
pub trait Padded: Factor<Sum: Default> {
    /// What stands in `a` past the end of `k`, where `b` has zeros. Their product must change no
    /// sum, and a sum of `f64` may be -0.
    const PADDING: Self;
}

impl Padded for f64 {
    const PADDING: Self = -0.0;
}

impl Padded for i8 {
    const PADDING: Self = 0;
}

#[cfg(feature = "half")]
impl Padded for half::f16 {
    const PADDING: Self = Self::ZERO;
}

#[cfg(feature = "half")]
impl Padded for half::bf16 {
    const PADDING: Self = Self::ZERO;
}

#[dx_global(block = SMALL_THREADS)]
pub fn gemm_small(a: NdSlice<f64, 3>, b: NdSlice<f64, 3>, c: Output<'_, f64>, scale: Scale<f64>) {
    small_product(a, b, c, scale);
}

#[dx_global(block = SMALL_THREADS)]
pub fn gemm_small_with<T: Padded, U: Pod, E: ClosureOf<T::Sum, U>>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    c: Output<'_, U>,
    epilogue: Env<'_, E>,
) {
    small_product(a, b, c, epilogue);
}

#[dx_global(block = LARGE_THREADS, registers = 255, cuda_only)]
pub fn gemm_large(a: NdSlice<f64, 3>, b: NdSlice<f64, 3>, c: Output<'_, f64>, scale: Scale<f64>) {
    large_product(a, b, c, scale);
}

#[dx_global(block = LARGE_THREADS, registers = 255, cuda_only)]
pub fn gemm_large_with<T: Padded, U: Pod, E: ClosureOf<T::Sum, U>>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    c: Output<'_, U>,
    epilogue: Env<'_, E>,
) {
    large_product(a, b, c, epilogue);
}

#[dx_device]
fn small_product<T: Padded, U: Pod>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    c: Output<'_, U>,
    epilogue: impl Epilogue<T::Sum, U>,
) {
    if const { size_of::<T>() == 8 } {
        product::<T, U, 64, 64, 16, 2, 32, 32>(a, b, c, epilogue)
    } else {
        product::<T, U, 64, 64, 32, 3, 32, 32>(a, b, c, epilogue)
    }
}

#[dx_device(cuda_only)]
fn large_product<T: Padded, U: Pod>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    c: Output<'_, U>,
    epilogue: impl Epilogue<T::Sum, U>,
) {
    if const { size_of::<T>() == 8 } {
        product::<T, U, 128, 64, 16, 3, 64, 32>(a, b, c, epilogue)
    } else {
        product::<T, U, 128, 128, 32, 3, 64, 64>(a, b, c, epilogue)
    }
}

/// A block's tile is `HEIGHT` by `WIDTH`, and a warp's `M` by `N`. A stage holds `DEPTH` steps of
/// `k`.
#[dx_device]
fn product<
    T: Padded,
    U: Pod,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const STAGES: usize,
    const M: usize,
    const N: usize,
>(
    a: NdSlice<T, 3>,
    b: NdSlice<T, 3>,
    c: Output<'_, U>,
    epilogue: impl Epilogue<T::Sum, U>,
) where
    Size<M>: Side,
    Size<N>: Side,
    Size<DEPTH>: Side,
{
    let [batch, top, left] = tile_corner(dx_block_idx_x!(), c.shape(), [HEIGHT, WIDTH]);
    let (a, b, c) = (factor(a, batch), factor(b, batch), c.matrix(batch));
    let (row, column) = (warp::id() % (HEIGHT / M) * M, warp::id() / (HEIGHT / M) * N);

    let mut stages = Pipeline::<STAGES, _>::new(a.shape()[1].div_ceil(DEPTH), |step| {
        let k = step.wrapping_mul(DEPTH);
        let a = Window::<T, HEIGHT, DEPTH>::new(a, [top, k]).fill(T::PADDING);
        (a, Window::<T, DEPTH, WIDTH>::new(b, [k, left]))
    });
    let mut sums = Tile::<T::Sum, M, N>::splat(Default::default());
    while let Some((a, b)) = stages.next() {
        sums.add_product(&Left::<T, M, DEPTH>::load(a, [row, 0]), &Right::load(b, [0, column]));
    }
    store_tile(&sums, c, [batch, top + row, left + column], epilogue);
}

/// Sets the elements of `c` that a warp's sums cover.
#[dx_device]
pub fn store_tile<S: Pod, U: Pod, const M: usize, const N: usize>(
    sums: &Tile<S, M, N>,
    c: NdSlice<DxCell<U>, 2>,
    [batch, top, left]: [usize; 3],
    epilogue: impl Epilogue<S, U>,
) where
    Size<M>: Side,
    Size<N>: Side,
{
    sums.store_clipped(
        c,
        [top, left],
        #[inline(always)]
        |index @ [row, column], sum| {
            // SAFETY: `store_clipped` passes only indices within `c`.
            let old = || unsafe { c.get_unchecked(index) }.get();
            epilogue.apply(sum, old, [batch, row, column])
        },
    );
}
