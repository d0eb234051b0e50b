//! The two factors of a product.

use super::factor::Factor;
use super::layout::{Grid, Lane, Side, Size, eight};
use super::memory::{Readable, Region};
use crate::NdSlice;

/// The left factor of a product: `M` rows of `K`.
#[derive(Clone, Copy)]
pub struct Left<T: Factor, const M: usize, const K: usize>(pub(super) Grid<T::__Fragment, M, K>)
where
    Size<M>: Side,
    Size<K>: Side;

/// The right factor of a product: `K` rows of `N`.
#[derive(Clone, Copy)]
pub struct Right<T: Factor, const K: usize, const N: usize>(pub(super) Left<T, N, K>)
where
    Size<K>: Side,
    Size<N>: Side;

impl<T: Factor, const M: usize, const K: usize> Left<T, M, K>
where
    Size<M>: Side,
    Size<K>: Side,
{
    /// The tile whose element at each `[row, column]` is `f` of that.
    #[inline(always)]
    pub fn from_fn(mut f: impl FnMut([usize; 2]) -> T) -> Self {
        let lane = Lane::current(T::__RUN);
        Self(Grid::from_fn(
            #[inline(always)]
            |row, column| {
                T::__pack(eight(
                    #[inline(always)]
                    |i| f(lane.position([row, column], i)),
                ))
            },
        ))
    }

    /// Loads the elements of `matrix` from `corner` on. For a transposed load, pass
    /// [`matrix.transposed()`](NdSlice::transposed).
    ///
    /// It is fastest from shared memory whose rows and `corner` are aligned to 16 bytes, as those
    /// of a [`Pipeline`](crate::Pipeline) are.
    ///
    /// # Panics
    ///
    /// If any of the tile lies outside `matrix`.
    #[inline(always)]
    #[track_caller]
    pub fn load<'a, E: Readable<T> + 'a>(
        matrix: impl Into<NdSlice<'a, E, 2>>,
        corner: [usize; 2],
    ) -> Self {
        Self::load_region::<E, false>(Region::checked(matrix.into(), corner, [M, K]))
    }

    #[inline(always)]
    fn load_region<E: Readable<T>, const IS_RIGHT: bool>(region: Region<E>) -> Self {
        #[cfg(target_arch = "nvptx64")]
        if const { size_of::<T>() == 2 }
            && let Some(tile) = Self::load_matrices::<E, IS_RIGHT>(&region)
        {
            return tile;
        }
        // SAFETY: each position is within the region, which was checked.
        Self::from_fn(
            #[inline(always)]
            |position| unsafe { &*region.address(position) }.__read(),
        )
    }

    /// Loads with `ldmatrix`, or returns `None` if that would not give the same result as plain
    /// loads.
    #[cfg(target_arch = "nvptx64")]
    #[inline(always)]
    fn load_matrices<E, const IS_RIGHT: bool>(region: &Region<E>) -> Option<Self> {
        use crate::target::native;

        let [down, across] = region.strides;
        let is_transposed = across != 1;
        let strides = if is_transposed { [across, down] } else { [down, across] };
        // Shared memory is small and the address is even, so the address, the stride and the flag
        // fit in one word, and one `lanes_agree` compares all three.
        let is_possible = native::is_present()
            && native::is_shared(region.first)
            && Region { first: region.first, strides }.has_aligned_rows(16)
            && native::lanes_agree(
                region.first.addr() ^ strides[0] << 33 ^ usize::from(is_transposed),
            );
        if !is_possible {
            return None;
        }
        // Each eight lanes name the rows of one quarter of a block. A product takes the two halves
        // of a right factor's row together, and needs no moves if they arrive in neighbouring
        // registers.
        let lane = crate::warp::lane_id();
        let (minor, major, line) = (lane & 8, lane / 16 * 8, lane % 8);
        let [row, column] = if IS_RIGHT { [major, minor] } else { [minor, major] };
        let own = if is_transposed { [row, column + line] } else { [row + line, column] };
        let own = region.starting_at(own);
        Some(Self(Grid::from_fn(
            #[inline(always)]
            |row, column| {
                let address = own.address([16 * row, 16 * column]).cast();
                // SAFETY: `is_possible` covers the conditions of `ldmatrix`, and the region was
                // checked.
                let [a, b, c, d] = unsafe { native::load_matrices(address, is_transposed) };
                let words = if IS_RIGHT { [a, c, b, d] } else { [a, b, c, d] };
                // SAFETY: that is the fragment of a 16-bit type.
                unsafe { core::mem::transmute_copy(&words) }
            },
        )))
    }
}

impl<T: Factor, const K: usize, const N: usize> Right<T, K, N>
where
    Size<K>: Side,
    Size<N>: Side,
{
    /// The tile whose element at each `[row, column]` is `f` of that.
    #[inline(always)]
    pub fn from_fn(mut f: impl FnMut([usize; 2]) -> T) -> Self {
        Self(Left::from_fn(
            #[inline(always)]
            |[column, row]| f([row, column]),
        ))
    }

    /// As [`Left::load`].
    ///
    /// # Panics
    ///
    /// If any of the tile lies outside `matrix`.
    #[inline(always)]
    #[track_caller]
    pub fn load<'a, E: Readable<T> + 'a>(
        matrix: impl Into<NdSlice<'a, E, 2>>,
        [row, column]: [usize; 2],
    ) -> Self {
        let region = Region::checked(matrix.into().transposed(), [column, row], [N, K]);
        Self(Left::load_region::<E, true>(region))
    }
}
