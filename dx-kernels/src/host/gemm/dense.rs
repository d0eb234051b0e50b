//! Products of `f32` and `f64` with no tensor cores, whose kernels need dense factors.

use dx_runtime::{Launch, NdView, Pod, Result, View};
use dx_std::__private::{Argument, Passed};
use dx_std::Scalar;
use dx_std::math::Real;

use super::{Job, repack};
use crate::host::destination::Target;
use crate::host::scratch::Scratch;
use crate::kernels::gemm::chunks::{SIDE, gemm_chunks_with};
use crate::kernels::gemm::tiles::{self, DEPTH, HEIGHT, THREADS, gemm_tiles_with};
use crate::kernels::gemm::{ClosureOf, DenseArgs, tile_count};

pub enum Kernel {
    /// `gemm_tiles` with `WHOLE`, which has vector loads and stores.
    WholeTiles,
    /// `gemm_tiles` for any size and alignment.
    Tiles,
    /// `gemm_chunks`, for a CPU.
    Chunks,
}

/// The kernel that suits the device and the operands' alignment, and its launch.
pub fn choose<T: Pod, U: Pod>(
    on: &Target<'_>,
    factors: [View<'_, T>; 2],
    k: usize,
    c: NdView<'_, U, 3>,
) -> (Kernel, Launch) {
    if !on.plan.gpu {
        return (Kernel::Chunks, Launch::new(tile_count(c.shape(), [SIDE; 2]), 1));
    }
    let (n, [between_batches, between_rows, between_columns]) = (c.shape()[2], c.strides());
    let is_whole = factors.iter().all(|factor| factor.is_aligned_to(16))
        && c.is_aligned_to(16)
        && between_columns == 1
        && k.is_multiple_of(DEPTH)
        && [n, between_batches, between_rows].iter().all(|count| count.is_multiple_of(4));
    let launch = Launch::new(tile_count(c.shape(), [HEIGHT, tiles::width::<T>()]), THREADS);
    (if is_whole { Kernel::WholeTiles } else { Kernel::Tiles }, launch)
}

pub fn multiply<T, U, A>(
    Job { mut on, workspace, a, b, c, epilogue, .. }: Job<'_, T, U, A>,
) -> Result<()>
where
    T: Real + Scalar,
    U: Pod,
    A: Argument<Parameter: ClosureOf<T, U>>,
{
    let k = a.shape()[2];
    let steps = [a, b].map(|it| if it.shape()[0] == 1 { 0 } else { it.len() / it.shape()[0] });
    let a = flat(&mut on, &mut workspace.copy, a)?;
    let b = flat(&mut on, &mut workspace.pairs, b)?;
    let (kernel, launch) = choose(&on, [a, b], k, c.view());
    let arguments = (DenseArgs { a, b, k, steps }, c, Passed(&epilogue));
    match kernel {
        Kernel::WholeTiles => {
            on.launch(launch, gemm_tiles_with::<T, U, A::Parameter, true>, arguments)
        }
        Kernel::Tiles => on.launch(launch, gemm_tiles_with::<T, U, A::Parameter, false>, arguments),
        Kernel::Chunks => on.launch(launch, gemm_chunks_with::<T, U, A::Parameter>, arguments),
    }
}

/// The factor's elements in row-major order. They are copied to `scratch` unless they are already
/// contiguous in that order.
fn flat<'a, T: Pod>(
    on: &mut Target<'_>,
    scratch: &'a mut Scratch,
    factor: NdView<'a, T, 3>,
) -> Result<View<'a, T>> {
    if let Some(elements) = factor.as_flat() {
        return Ok(elements);
    }
    let copy = repack(on, scratch, factor, factor.shape()[2])?;
    Ok(copy.as_flat().expect("its rows have no gaps"))
}
