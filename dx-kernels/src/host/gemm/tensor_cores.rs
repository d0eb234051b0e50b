//! Products on tensor cores, and the choice of their tiles.

use core::any::type_name;
use std::collections::HashMap;

use dx_runtime::{Launch, NdView, NdViewMut, Pod, Result};
use dx_std::__private::{Argument, Passed};

use super::{Job, repack};
use crate::host::destination::Target;
use crate::host::scratch::Scratch;
use crate::kernels::gemm::warps::{self, Padded, gemm_large_with, gemm_small_with};
use crate::kernels::gemm::{ClosureOf, tile_count};

/// A product with fewer multiply-adds than this is too short for its tiling to matter.
const MIN_TUNED_STEPS: usize = 1 << 26;
/// With this many large tiles for each compute unit, small tiles are never faster.
const MAX_TUNED_TILES: usize = 3;

/// A kernel for tensor cores. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tiling {
    Small,
    Large,
    #[cfg(feature = "half")]
    Warpgroups,
}

/// The tilings that tuning has chosen. The key is the element types, and the sizes rounded up to
/// powers of two with each factor's storage order.
#[derive(Default)]
pub struct Choices(HashMap<(&'static str, [usize; 6]), Tiling>);

impl Tiling {
    /// `Large` if the device has the shared memory for it, and otherwise `Small`.
    pub fn large<T>(on: &Target<'_>) -> Self {
        let room = on.queue.device().info().max_cuda_only_shared_bytes.unwrap_or(0);
        if room >= warps::large_shared_bytes::<T>() { Self::Large } else { Self::Small }
    }

    /// `large`, unless that would leave half of the device idle.
    pub fn untuned<T>(on: &Target<'_>, shape: [usize; 3], large: Self) -> Self {
        if on.plan.are_too_few(tile_count(shape, warps::large::<T>())) {
            Self::Small
        } else {
            large
        }
    }

    /// The launch shape of `gemm_small` or `gemm_large`.
    pub fn launch<T>(self, shape: [usize; 3]) -> Launch {
        match self {
            Self::Small => Launch::new(tile_count(shape, warps::SMALL), warps::SMALL_THREADS),
            _ => Launch::new(tile_count(shape, warps::large::<T>()), warps::LARGE_THREADS),
        }
    }
}

pub fn multiply<T, U, A>(
    Job { mut on, workspace, a, b, mut c, epilogue, .. }: Job<'_, T, U, A>,
) -> Result<()>
where
    T: Padded,
    U: Pod,
    A: Argument<Parameter: ClosureOf<T::Sum, U>>,
{
    let a = with_aligned_rows(&mut on, &mut workspace.copy, a)?;
    let b = with_aligned_rows(&mut on, &mut workspace.pairs, b)?;
    let (shape, large) = (c.shape(), Tiling::large::<T>(&on));
    run_fastest::<T, U>(&mut on, &mut workspace.tilings, [a, b], shape, large, &mut |on, tiling| {
        launch(on, tiling, [a, b], c.view_mut(), &epilogue)
    })
}

/// Launches `gemm_small_with` or `gemm_large_with`.
pub fn launch<T, U, A>(
    on: &mut Target<'_>,
    tiling: Tiling,
    [a, b]: [NdView<'_, T, 3>; 2],
    c: NdViewMut<'_, U, 3>,
    epilogue: &A,
) -> Result<()>
where
    T: Padded,
    U: Pod,
    A: Argument<Parameter: ClosureOf<T::Sum, U>>,
{
    let (launch, arguments) = (tiling.launch::<T>(c.shape()), (a, b, c, Passed(epilogue)));
    match tiling {
        Tiling::Small => on.launch(launch, gemm_small_with::<T, U, A::Parameter>, arguments),
        _ => on.launch(launch, gemm_large_with::<T, U, A::Parameter>, arguments),
    }
}

/// Runs the product with `large` or with small tiles. Where either could be faster, the first
/// product of its class of sizes tries both.
pub fn run_fastest<T: Pod, U>(
    on: &mut Target<'_>,
    choices: &mut Choices,
    [a, b]: [NdView<'_, T, 3>; 2],
    shape @ [batches, m, n]: [usize; 3],
    large: Tiling,
    run: &mut dyn FnMut(&mut Target<'_>, Tiling) -> Result<()>,
) -> Result<()> {
    let (k, units) = (a.shape()[2], on.queue.device().info().compute_units);
    let is_obvious = (batches * m * n).saturating_mul(k) < MIN_TUNED_STEPS
        || tile_count(shape, warps::large::<T>()) >= MAX_TUNED_TILES * units;
    // Tuning runs the epilogue, and while a recording is built its buffers need not hold valid
    // inputs yet.
    if is_obvious || large == Tiling::Small || on.is_recording() {
        return run(on, Tiling::untuned::<T>(on, shape, large));
    }
    let [a_order, b_order] = [a, b].map(|factor| 1 + usize::from(factor.strides()[2] != 1));
    let class = [batches, m, n, k, a_order, b_order].map(usize::next_power_of_two);
    let key = (type_name::<(T, U)>(), class);
    let tiling = match choices.0.get(&key) {
        Some(&tiling) => tiling,
        None => {
            on.tune(&std::format!("gemm of {}", key.0), &class, &[large, Tiling::Small], run)?
        }
    };
    choices.0.insert(key, tiling);
    run(on, tiling)
}

/// Whether the elements of each row are contiguous, and every row starts on a multiple of 16 bytes.
/// A stride of zero, which a broadcast array has, does not count: TMA does not support one.
pub fn has_aligned_rows<T: Pod>(factor: NdView<'_, T, 3>) -> bool {
    let (shape, strides) = (factor.shape(), factor.strides());
    let is_aligned = |axis: usize| {
        let bytes = strides[axis] * size_of::<T>();
        shape[axis] == 1 || (bytes != 0 && bytes.is_multiple_of(16))
    };
    factor.is_aligned_to(16) && strides[2] == 1 && is_aligned(0) && is_aligned(1)
}

/// The factor, or a copy of it that [has aligned rows](has_aligned_rows).
pub fn with_aligned_rows<'a, T: Pod>(
    on: &mut Target<'_>,
    scratch: &'a mut Scratch,
    factor: NdView<'a, T, 3>,
) -> Result<NdView<'a, T, 3>> {
    if has_aligned_rows(factor) || factor.is_empty() {
        return Ok(factor);
    }
    repack(on, scratch, factor, factor.shape()[2].next_multiple_of(16 / size_of::<T>()))
}
