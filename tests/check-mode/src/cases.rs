//! The kernels with deliberate bugs, each with its launch shape.

use std::vec::Vec;

use dx_runtime::Result;
use dx_runtime::prelude::*;
use dx_std::{DxAtomic, DxCell};

use crate::{buffers, divergence, fences, shared, warps};

/// The length of `data`, which starts as 0, 1, 2 and so on.
pub const LEN: usize = 512;

type Parameters = (bool, &'static [DxCell<u32>], &'static [DxAtomic<u32>]);

/// A kernel with a bug, which its argument `fixed` corrects.
pub struct Case {
    /// The kernel's module.
    pub module: &'static str,
    /// The kernel's name.
    pub name: &'static str,
    launch: Launch,
    kernel: Kernel<Parameters>,
}

impl Case {
    /// Whether the bug is in the use of shared memory.
    pub fn is_in_shared_memory(&self) -> bool {
        matches!(self.module, "shared" | "warps")
    }

    /// Runs the kernel, corrected if `fixed`, and returns `data` followed by `counts`.
    ///
    /// # Errors
    ///
    /// Returns check mode's finding, or any other error of the launch.
    pub fn run(&self, queue: &Queue, fixed: bool) -> Result<Vec<u32>> {
        let mut data = queue.upload(&(0..LEN as u32).collect::<Vec<_>>())?;
        let mut counts = queue.zeros(8)?;
        queue.launch(self.launch, self.kernel, (fixed, &mut data, &mut counts))?;
        queue.wait()?;
        Ok([queue.download(&data)?, queue.download(&counts)?].concat())
    }
}

/// Every case.
pub fn all() -> Vec<Case> {
    macro_rules! cases {
        ($($launch:expr => $($module:ident::$name:ident),+;)*) => {
            std::vec![$($(Case {
                module: stringify!($module),
                name: stringify!($name),
                launch: $launch,
                kernel: Kernel::of($module::$name),
            }),+),*]
        };
    }
    cases! {
        Launch::new(1, 64) =>
            shared::tile_read_early, shared::tile_reused, shared::tree_without_barriers,
            shared::scan_in_place, shared::shared_histogram, shared::counter_never_cleared,
            shared::counter_cleared_late;
        Launch::new(1, (8, 8)) => shared::square_transposed;
        Launch::new(2, 64) => shared::halo_forgotten;
        Launch::new(1, 64).shared::<u32>(192) =>
            shared::dynamic_shared_overlap, shared::cell_over_atomic;
        Launch::new(1, 64) =>
            warps::warp_in_lockstep, warps::sync_for_barrier, warps::mask_too_narrow,
            warps::shuffle_for_sync, warps::relay_out_of_order, warps::writer_returns,
            warps::reader_left_out, divergence::barrier_in_each_branch,
            divergence::reduce_in_a_branch, divergence::mask_too_wide,
            divergence::operations_differ;
        Launch::new(2, 64) =>
            buffers::histogram, buffers::stencil_in_place, buffers::barrier_across_blocks,
            buffers::wrong_index, buffers::vector_overlap, buffers::parameter_cleared;
        Launch::new(4, 64) =>
            fences::no_barrier_before_fence, fences::no_fence_before_atomic,
            fences::no_fence_after_atomic, fences::flag_raised_early,
            fences::unlocked_without_fence, fences::read_after_fence;
    }
}
