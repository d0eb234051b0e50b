//! One value for each row of a tile.

use super::layout::{BLOCK, Grid, Lane, Side, Size};
use crate::{Pod, warp};

/// One value for each of a tile's `M` rows, as [`Tile::reduce_rows`](super::Tile::reduce_rows)
/// gives.
#[derive(Clone, Copy)]
pub struct Column<T: Pod, const M: usize>(pub(super) Grid<[T; 2], M, BLOCK>)
where
    Size<M>: Side;

impl<T: Pod, const M: usize> Column<T, M>
where
    Size<M>: Side,
{
    /// The column that has `value` in every row.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self(Grid::<_, M, BLOCK>::from_fn(
            #[inline(always)]
            |_, _| [value; 2],
        ))
    }

    /// Applies `f` to each value.
    #[inline(always)]
    pub fn map<U: Pod>(&self, f: impl Fn(T) -> U) -> Column<U, M> {
        self.zip(
            self,
            #[inline(always)]
            |value, _| f(value),
        )
    }

    /// Applies `f` to each value and that of `other` in the same row.
    #[inline(always)]
    pub fn zip<U: Pod, R: Pod>(&self, other: &Column<U, M>, f: impl Fn(T, U) -> R) -> Column<R, M> {
        Column(Grid::<_, M, BLOCK>::from_fn(
            #[inline(always)]
            |row, _| {
                let (own, other) = (self.0.get(row, 0), other.0.get(row, 0));
                [f(own[0], other[0]), f(own[1], other[1])]
            },
        ))
    }

    /// Whether `test` holds for any value. Every lane gets the same answer.
    ///
    /// # Panics
    ///
    /// If a lane of the warp is missing.
    #[inline(always)]
    #[track_caller]
    pub fn any(&self, test: impl Fn(T) -> bool) -> bool {
        super::require_whole_warp();
        let mut is_found = false;
        repeat!(for i in 0..(M / 8) {
            is_found |= test(self.0.get(i / 2, 0)[i % 2]);
        });
        warp::any(warp::ALL, is_found)
    }

    /// Calls `f` with each row's number and value, in one lane for each row.
    ///
    /// # Panics
    ///
    /// If a lane of the warp is missing.
    #[inline(always)]
    #[track_caller]
    pub fn for_each(&self, mut f: impl FnMut(usize, T)) {
        super::require_whole_warp();
        let lane = Lane::current(Lane::PAIRS);
        if lane.in_quad == 0 {
            repeat!(for i in 0..(M / 8) {
                f(8 * i + lane.quad, self.0.get(i / 2, 0)[i % 2]);
            });
        }
    }
}
