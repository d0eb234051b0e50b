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

impl Shape {
    /// The same threads with the same global indices, in blocks of at most `max_threads`. It is
    /// `None` if the grid would be too large.
    pub fn split_blocks(mut self, max_threads: usize) -> Option<Self> {
        while count(self.block) > max_threads {
            // Rows stay whole for as long as they can, so that their accesses coalesce.
            let (threads, blocks, max_blocks) = match self.block {
                Dim3 { y: 2.., .. } => (&mut self.block.y, &mut self.grid.y, MAX_GRID.y),
                Dim3 { z: 2.., .. } => (&mut self.block.z, &mut self.grid.z, MAX_GRID.z),
                _ => (&mut self.block.x, &mut self.grid.x, MAX_GRID.x),
            };
            let parts = (2..=*threads).find(|&parts| threads.is_multiple_of(parts))?;
            *threads /= parts;
            *blocks *= parts;
            if *blocks > max_blocks {
                return None;
            }
        }
        Some(self)
    }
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
