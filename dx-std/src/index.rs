//! Where a thread is in its launch.

use core::mem::offset_of;

use dx_abi::Header;

use crate::dim::mad;
use crate::{Dim3, target};

/// The position of one thread in its launch.
///
/// Each `along` method returns the first index and the step of a grid-stride loop, such that the
/// threads of a launch take every index, or pair of indices, exactly once.
#[derive(Clone, Copy)]
pub(crate) struct ThreadPosition {
    pub thread: Dim3,
    pub block: Dim3,
    pub block_dim: Dim3,
    pub grid_dim: Dim3,
}

impl ThreadPosition {
    /// The loop over one dimension, which all axes of the launch share, block by block.
    #[inline(always)]
    pub fn along_line(&self) -> (usize, usize) {
        let threads = self.block_dim.count();
        let block = self.block.number_in(self.grid_dim);
        let first = mad(block, threads, self.thread.number_in(self.block_dim));
        (first, self.grid_dim.count().wrapping_mul(threads))
    }

    /// The loop over an image's columns, which uses the launch's x axis.
    #[inline(always)]
    pub fn along_columns(&self) -> (usize, usize) {
        self.along(|dim| dim.x)
    }

    /// The loop over an image's rows, which uses the launch's y and z axes together.
    #[inline(always)]
    pub fn along_rows(&self) -> (usize, usize) {
        let ((y, rows), (z, layers)) = (self.along(|dim| dim.y), self.along(|dim| dim.z));
        (mad(z, rows, y), rows.wrapping_mul(layers))
    }

    /// The loop that uses the one axis of the launch which `axis` selects.
    #[inline(always)]
    pub fn along(&self, axis: impl Fn(Dim3) -> usize) -> (usize, usize) {
        let size = axis(self.block_dim);
        (mad(axis(self.block), size, axis(self.thread)), axis(self.grid_dim).wrapping_mul(size))
    }
}

/// The running thread's linear index in its block.
#[inline(always)]
pub(crate) fn number_in_block() -> usize {
    target::thread_idx().number_in(target::block_dim())
}

/// See `dx_global_offset!`.
#[inline(always)]
#[track_caller]
pub fn global_offset() -> Dim3 {
    Dim3::new(
        target::header::<{ offset_of!(Header, offset) }>(),
        target::header::<{ offset_of!(Header, offset) + 8 }>(),
        target::header::<{ offset_of!(Header, offset) + 16 }>(),
    )
}

/// See `dx_global_idx!`.
#[inline(always)]
#[track_caller]
pub fn global_idx() -> Dim3 {
    let (offset, size) = (global_offset(), target::block_dim());
    let (block, thread) = (target::block_idx(), target::thread_idx());
    Dim3::new(
        mad(block.x, size.x, thread.x).wrapping_add(offset.x),
        mad(block.y, size.y, thread.y).wrapping_add(offset.y),
        mad(block.z, size.z, thread.z).wrapping_add(offset.z),
    )
}
