//! Which lane holds which element of a tile. It is the layout of PTX's `mma`, on every backend.
//!
//! A tile is a grid of *blocks* of 16 by 16, and each lane has eight elements of every block. They
//! lie in two rows that are 8 apart, which the four lanes of a *quad* share.

use crate::warp;

/// The side of a block.
pub(super) const BLOCK: usize = 16;

/// The length of a tile's side, as a type.
pub struct Size<const N: usize>;

/// A [`Size`] that a tile may have. Generic code needs the bound `Size<N>: Side`. The trait is
/// sealed.
#[diagnostic::on_unimplemented(
    message = "a tile cannot have a side of `{Self}`",
    note = "each side is 16, 32, 48, 64, 96, 128 or 256"
)]
pub trait Side: Sealed {}

pub trait Sealed {
    /// An array with one `B` for each block along the side.
    #[doc(hidden)]
    type __Blocks<B: Copy>: Copy;
}

macro_rules! sides {
    ($($side:literal)*) => {$(
        impl Side for Size<$side> {}
        impl Sealed for Size<$side> {
            type __Blocks<B: Copy> = [B; $side / BLOCK];
        }
    )*};
}

sides!(16 32 48 64 96 128 256);

/// A lane's part, `B`, of each block of a tile of `M` by `N`. Any bits must make a `B`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Grid<B: Copy, const M: usize, const N: usize>(
    <Size<M> as Sealed>::__Blocks<<Size<N> as Sealed>::__Blocks<B>>,
)
where
    Size<M>: Side,
    Size<N>: Side;

impl<B: crate::Pod, const M: usize, const N: usize> Grid<B, M, N>
where
    Size<M>: Side,
    Size<N>: Side,
{
    const COLUMNS: usize = N / BLOCK;
    const LEN: usize = M / BLOCK * Self::COLUMNS;

    /// Calls `f` with the row and column of each block, in the order of a product's steps.
    #[inline(always)]
    pub fn from_fn(mut f: impl FnMut(usize, usize) -> B) -> Self {
        // SAFETY: any bits make a `Pod`.
        let mut grid: Self = unsafe { core::mem::zeroed() };
        repeat!(for i in 0..(M / BLOCK * (N / BLOCK)) {
            let (row, column) = (i % (M / BLOCK), i / (M / BLOCK));
            grid.blocks_mut()[row * Self::COLUMNS + column] = f(row, column);
        });
        grid
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> B {
        self.blocks()[row * Self::COLUMNS + column]
    }

    /// The blocks, row after row.
    #[inline(always)]
    pub fn blocks(&self) -> &[B] {
        // SAFETY: the grid is a nested array of that many.
        unsafe { core::slice::from_raw_parts(core::ptr::from_ref(self).cast(), Self::LEN) }
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self) -> &mut [B] {
        // SAFETY: as above.
        unsafe { core::slice::from_raw_parts_mut(core::ptr::from_mut(self).cast(), Self::LEN) }
    }
}

/// A lane's eight elements of one block.
#[inline(always)]
pub(super) fn eight<T>(mut f: impl FnMut(usize) -> T) -> [T; 8] {
    [f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)]
}

/// A copy of `value` that LLVM cannot replace with the original. Indexing at run time forces only
/// the copy into local memory, and the original stays in registers.
#[inline(always)]
pub(super) fn spilled<T: crate::Pod>(mut value: T) -> T {
    // SAFETY: the pointer comes from a reference.
    if cfg!(target_arch = "nvptx64") { unsafe { crate::target::load(&mut value) } } else { value }
}

/// The elements that one lane holds.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub quad: usize,
    pub in_quad: usize,
    /// How many consecutive elements of the lane are adjacent in a row.
    run: usize,
}

impl Lane {
    /// The `run` of a tile of sums.
    pub const PAIRS: usize = 2;

    #[inline(always)]
    pub fn current(run: usize) -> Self {
        let lane = warp::lane_id();
        Self { quad: lane / 4, in_quad: lane % 4, run }
    }

    /// The row and column in the tile of its element number `i` of a block.
    #[inline(always)]
    pub fn position(self, [row, column]: [usize; 2], i: usize) -> [usize; 2] {
        let run = i / self.run;
        let constant =
            [BLOCK * row + run % 2 * 8, BLOCK * column + run / 2 * 4 * self.run + i % self.run];
        [
            self.quad.wrapping_add(constant[0]),
            self.in_quad.wrapping_mul(self.run).wrapping_add(constant[1]),
        ]
    }
}

/// Returns the lane of a quad that holds column `k` of a block, and the index of that element among
/// the lane's eight. `lower` is 0 for the quad's upper row and 1 for its lower.
#[inline(always)]
pub(super) fn holder(run: usize, lower: usize, k: usize) -> (usize, usize) {
    (k / run % 4, (k / (4 * run) * 2 + lower) * run + k % run)
}
