//! Products of 16-bit floats on Hopper.

use dx_runtime::{Backend, Launch, NdView, Pod, Result, Version};
use dx_std::__private::{Argument, Passed};

use super::Job;
use super::tensor_cores::{self, Tiling, has_aligned_rows, with_aligned_rows};
use crate::host::destination::Target;
use crate::host::scratch::Scratch;
use crate::kernels::gemm::warpgroups::{
    CLUSTER, Layout, MAP_WORDS, THREADS, TILE, WgmmaType, describe_factors, gemm_warpgroups_with,
};
use crate::kernels::gemm::warps::Padded;
use crate::kernels::gemm::{ClosureOf, tile_count};

/// The first CUDA whose PTX takes a tensor map's strides in bytes.
const MIN_DRIVER: (u32, u32) = (12, 5);
/// The coordinates of the Tensor Memory Accelerator (TMA) are `i32`, and a tile may reach past the
/// end.
const MAX_SIDE: usize = 1 << 30;

/// Whether the device has `wgmma` and TMA, and the product's sizes are within their limits.
pub fn suits<T: Pod, U: Pod, A>(job: &Job<'_, T, U, A>) -> bool {
    let device = job.on.queue.device();
    let driver = || {
        let (major, minor) = device.info().driver_version.as_ref()?.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    };
    device.backend() == Backend::Cuda
        && device.info().compute_capability == Some(Version { major: 9, minor: 0 })
        && driver() >= Some(MIN_DRIVER)
        && [job.a, job.b].iter().flat_map(NdView::shape).all(|side| (1..=MAX_SIDE).contains(&side))
        && tile_count(job.c.shape(), TILE) <= MAX_SIDE / CLUSTER
}

pub fn multiply<T, U, A>(job: Job<'_, T, U, A>) -> Result<()>
where
    T: WgmmaType + Padded<Sum = f32>,
    U: Pod,
    A: Argument<Parameter: ClosureOf<f32, U>>,
{
    let Job { mut on, workspace, a, b, mut c, epilogue, may_panic } = job;
    let shape = c.shape();
    let (a, a_layout) = describe(&mut on, &mut workspace.copy, a, Factor::A)?;
    let (b, b_layout) = describe(&mut on, &mut workspace.pairs, b, Factor::B)?;
    let layouts = [a_layout, b_layout];
    let mut maps = workspace.partials.array::<u64>(on.queue, 2 * MAP_WORDS)?;
    // SAFETY: `describe` has made the layouts, and scratch memory is aligned to 128 bytes.
    unsafe {
        on.launch_unsafe(Launch::new(2, 32), describe_factors::<T>, (a, b, layouts, &mut maps))
    }?;

    // The kernel is persistent, unless a panic in the epilogue could leave other threads waiting.
    let resident = (on.queue.device().info().compute_units / CLUSTER).max(1);
    let clusters = tile_count(shape, TILE).min(if may_panic { usize::MAX } else { resident });
    let run = &mut |on: &mut Target<'_>, tiling| {
        if tiling == Tiling::Small {
            return tensor_cores::launch(on, tiling, [a, b], c.view_mut(), &epilogue);
        }
        let kernel = gemm_warpgroups_with::<T, U, A::Parameter>;
        let arguments = (a, b, layouts, &maps, c.view_mut(), Passed(&epilogue));
        // SAFETY: `suits` has checked `k`, and the maps and the grid are as it needs.
        unsafe { on.launch_unsafe(Launch::new(CLUSTER * clusters, THREADS), kernel, arguments) }
    };
    let choices = &mut workspace.tilings;
    tensor_cores::run_fastest::<T, U>(&mut on, choices, [a, b], shape, Tiling::Warpgroups, run)
}

#[derive(PartialEq)]
enum Factor {
    A,
    B,
}

/// The factor and its layout for TMA. It is copied if neither its rows nor its columns are aligned.
fn describe<'a, T: Pod>(
    on: &mut Target<'_>,
    scratch: &'a mut Scratch,
    factor: NdView<'a, T, 3>,
    which: Factor,
) -> Result<(NdView<'a, T, 3>, Layout)> {
    let transposed = factor.permuted_axes([0, 2, 1])?;
    let is_by_columns = !has_aligned_rows(factor) && has_aligned_rows(transposed);
    let factor = if is_by_columns { factor } else { with_aligned_rows(on, scratch, factor)? };
    let stored = if is_by_columns { transposed } else { factor };
    let ([batches, outer, inner], strides) = (stored.shape(), stored.strides());
    // An axis of one element may have any stride, and TMA needs a multiple of 16 bytes.
    let bytes = |axis: usize| (strides[axis] * size_of::<T>()).next_multiple_of(16) as u64;
    let layout = Layout {
        sizes: [inner, outer, batches].map(|size| size as u32),
        is_transposed: (is_by_columns == (which == Factor::A)).into(),
        strides: [bytes(1), bytes(0)],
    };
    Ok((factor, layout))
}
