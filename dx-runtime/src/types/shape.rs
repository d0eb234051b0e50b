//! The shape of a launch, and the limits on it that hold on every backend.

use dx_std::Dim3;

pub const MAX_THREADS: usize = 1024;
pub const MAX_BLOCK: Dim3 = Dim3::new(MAX_THREADS, MAX_THREADS, 64);
/// The block size that `Launch::cover` starts from.
pub const DEFAULT_THREADS: usize = 256;
pub const MAX_GRID: Dim3 = Dim3::new((1 << 31) - 1, 65535, 65535);
pub const MAX_SHARED_BYTES: usize = 48 << 10;

/// A checked launch with at least one thread.
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: Dim3,
    pub block: Dim3,
    pub offset: Dim3,
    pub shared_bytes: usize,
}

#[inline]
pub fn axes(dim: Dim3) -> [usize; 3] {
    [dim.x, dim.y, dim.z]
}

/// The product of the axes, or `usize::MAX` if that overflows.
#[inline]
pub fn count(dim: Dim3) -> usize {
    dim.x.saturating_mul(dim.y).saturating_mul(dim.z)
}
