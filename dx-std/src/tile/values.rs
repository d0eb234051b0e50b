//! The tile that holds a product's sums, and whatever is computed from them.

use super::layout::{BLOCK, Grid, Lane, Side, Size, eight, spilled};
use super::memory::{Readable, Region};
use super::{Column, Factor, Left, Right, emulate, require_whole_warp};
use crate::{DxCell, NdSlice, Pod, target, warp};

/// A matrix of `M` rows and `N` columns in the registers of a warp.
///
/// [The module](super) has an example. Closures get each element in the one lane that holds it.
#[derive(Clone, Copy)]
pub struct Tile<T: Pod, const M: usize, const N: usize>(Grid<[T; 8], M, N>)
where
    Size<M>: Side,
    Size<N>: Side;

impl<T: Pod, const M: usize, const N: usize> Tile<T, M, N>
where
    Size<M>: Side,
    Size<N>: Side,
{
    /// The tile whose elements are all `value`.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self::__from_parts(
            #[inline(always)]
            |_, _, _| value,
        )
    }

    /// The tile whose element at each `[row, column]` is `f` of that.
    #[inline(always)]
    pub fn from_fn(mut f: impl FnMut([usize; 2]) -> T) -> Self {
        let lane = Lane::current(Lane::PAIRS);
        Self::__from_parts(
            #[inline(always)]
            |row, column, i| f(lane.position([row, column], i)),
        )
    }

    /// `f` gets the row and column of a block, and the number of one of the lane's elements in it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __from_parts(mut f: impl FnMut(usize, usize, usize) -> T) -> Self {
        Self(Grid::from_fn(
            #[inline(always)]
            |row, column| {
                eight(
                    #[inline(always)]
                    |i| f(row, column, i),
                )
            },
        ))
    }

    /// Loads the elements of `matrix` from `corner` on.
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
        let region = Region::checked(matrix.into(), corner, [M, N]);
        // SAFETY: each position is within the region, which was checked.
        Self::from_fn(
            #[inline(always)]
            |position| unsafe { &*region.address(position) }.__read(),
        )
    }

    /// Adds the matrix product of `left` and `right`.
    ///
    /// Each sum takes one step of [`Factor::add_products`] for every 16 along `K`, in order. So the
    /// bits do not depend on how a long product is divided into tiles.
    ///
    /// # Panics
    ///
    /// If a lane of the warp is missing.
    #[inline(always)]
    #[track_caller]
    pub fn add_product<F: Factor<Sum = T>, const K: usize>(
        &mut self,
        Left(left): &Left<F, M, K>,
        Right(Left(right)): &Right<F, K, N>,
    ) where
        Size<K>: Side,
    {
        require_whole_warp();
        #[cfg(target_arch = "nvptx64")]
        if F::__has_tensor_cores() {
            repeat!(for step in 0..(K / BLOCK) {
                self.0 = Grid::from_fn(
                    #[inline(always)]
                    |row, column| {
                        let (a, b) = (left.get(row, step), right.get(column, step));
                        let [s0, s1, s2, s3, s4, s5, s6, s7] = self.0.get(row, column);
                        // SAFETY: the whole warp is here, and the device has the tensor cores.
                        let ([s0, s1, s2, s3], [s4, s5, s6, s7]) = unsafe {
                            (
                                F::__mma([s0, s1, s2, s3], a, b, 0),
                                F::__mma([s4, s5, s6, s7], a, b, 1),
                            )
                        };
                        [s0, s1, s2, s3, s4, s5, s6, s7]
                    },
                );
            });
            return;
        }
        let mut sums = self.spilled();
        let left = Grid::<_, M, K>::from_fn(
            #[inline(always)]
            |row, step| spilled(left.get(row, step)),
        );
        let right = Grid::<_, N, K>::from_fn(
            #[inline(always)]
            |row, step| spilled(right.get(row, step)),
        );
        let (left, right) = (left.blocks().as_ptr(), right.blocks().as_ptr());
        let blocks = sums.0.blocks_mut().as_mut_ptr();
        // SAFETY: those are the sizes of the three grids.
        unsafe { emulate::add_product::<F>(blocks, left, right, M / BLOCK, N / BLOCK, K / BLOCK) };
        *self = sums.spilled();
    }

    #[inline(always)]
    fn spilled(&self) -> Self {
        Self(Grid::from_fn(
            #[inline(always)]
            |row, column| spilled(self.0.get(row, column)),
        ))
    }

    /// Applies `f` to each element. It may change their type.
    #[inline(always)]
    pub fn map<U: Pod>(&self, f: impl Fn(T) -> U) -> Tile<U, M, N> {
        Tile::__from_parts(
            #[inline(always)]
            |row, column, i| f(self.0.get(row, column)[i]),
        )
    }

    /// Applies `f` to the `[row, column]` and the value of each element, as a mask needs.
    #[inline(always)]
    pub fn map_indexed<U: Pod>(&self, mut f: impl FnMut([usize; 2], T) -> U) -> Tile<U, M, N> {
        let lane = Lane::current(Lane::PAIRS);
        Tile::__from_parts(
            #[inline(always)]
            |row, column, i| f(lane.position([row, column], i), self.0.get(row, column)[i]),
        )
    }

    /// Applies `f` to each element and that of `other` at the same position.
    #[inline(always)]
    pub fn zip<U: Pod, R: Pod>(
        &self,
        other: &Tile<U, M, N>,
        f: impl Fn(T, U) -> R,
    ) -> Tile<R, M, N> {
        Tile::__from_parts(
            #[inline(always)]
            |row, column, i| f(self.0.get(row, column)[i], other.0.get(row, column)[i]),
        )
    }

    /// Applies `f` to each element and the value that `values` has for its row.
    #[inline(always)]
    pub fn zip_rows<U: Pod, R: Pod>(
        &self,
        values: &Column<U, M>,
        f: impl Fn(T, U) -> R,
    ) -> Tile<R, M, N> {
        Tile::__from_parts(
            #[inline(always)]
            |row, column, i| f(self.0.get(row, column)[i], values.0.get(row, 0)[i / 2 % 2]),
        )
    }

    /// Combines the elements of each row.
    ///
    /// `op` must be associative and commutative. The order is fixed, so a float sum has the same
    /// bits on every backend: the columns whose `column / 2 % 4` is equal are folded from left to
    /// right, and the four results are combined as `op(op(a, b), op(c, d))`.
    ///
    /// # Panics
    ///
    /// If a lane of the warp is missing.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_rows(&self, op: impl Fn(T, T) -> T) -> Column<T, M> {
        require_whole_warp();
        let lane = warp::lane_id();
        Column(Grid::<_, M, BLOCK>::from_fn(
            #[inline(always)]
            |row, _| {
                let [upper, _, lower, ..] = self.0.get(row, 0);
                let mut own = [upper, lower];
                repeat!(for i in 0..(N / 4 - 1) {
                    let (block, first) =
                        (self.0.get(row, (i + 1) / 4), (i + 1) % 4 / 2 * 4 + (i + 1) % 2);
                    own = [op(own[0], block[first]), op(own[1], block[first + 2])];
                });
                repeat!(for round in 0..2 {
                    let other = warp::fetch(warp::ALL, own, lane ^ 1 << round);
                    let (a, b) = if lane & 1 << round == 0 { (own, other) } else { (other, own) };
                    own = [op(a[0], b[0]), op(a[1], b[1])];
                });
                own
            },
        ))
    }

    /// Writes the tile into `matrix`, from `corner` on.
    ///
    /// # Panics
    ///
    /// If any of the tile lies outside `matrix`, or a lane of the warp is missing.
    #[inline(always)]
    #[track_caller]
    pub fn store<'a>(&self, matrix: impl Into<NdSlice<'a, DxCell<T>, 2>>, corner: [usize; 2]) {
        let matrix = matrix.into();
        Region::checked(matrix, corner, [M, N]);
        self.store_clipped(
            matrix,
            corner,
            #[inline(always)]
            |_, value| value,
        );
    }

    /// Writes `f` of each element that lies within `matrix`, and leaves out the others. `f` also
    /// gets the element's `[row, column]` in `matrix`.
    ///
    /// # Panics
    ///
    /// If a lane of the warp is missing.
    #[inline(always)]
    #[track_caller]
    pub fn store_clipped<'a, U: Pod>(
        &self,
        matrix: impl Into<NdSlice<'a, DxCell<U>, 2>>,
        corner: [usize; 2],
        mut f: impl FnMut([usize; 2], T) -> U,
    ) {
        require_whole_warp();
        let (matrix, lane) = (matrix.into(), Lane::current(Lane::PAIRS));
        if const { matches!(size_of::<U>(), 2 | 4 | 8) }
            && let Some(region) = Region::inside(matrix, corner, [M, N])
            && region.has_aligned_rows(2 * size_of::<U>())
        {
            // All of `f` comes first, so that its loads need not wait for the stores.
            let values = self.map_indexed(
                #[inline(always)]
                |[row, column], value| {
                    f([corner[0].wrapping_add(row), corner[1].wrapping_add(column)], value)
                },
            );
            let own = Region {
                first: region.address(lane.position([0, 0], 0)),
                strides: [region.strides[0], 1],
            };
            repeat!(for block in 0..(M / BLOCK * (N / BLOCK)) {
                let (row, column) = (block / (N / BLOCK), block % (N / BLOCK));
                let elements = values.0.get(row, column);
                repeat!(for pair in 0..4 {
                    let (lower, right) = (pair / 2, pair % 2);
                    let position = [BLOCK * row + 8 * lower, BLOCK * column + 8 * right];
                    let (at, i) =
                        (own.address(position).cast::<U>().cast_mut(), 4 * right + 2 * lower);
                    watch!(write(at, 2));
                    // SAFETY: the pair is two aligned cells of the region.
                    unsafe { target::store_wide(at.cast(), [elements[i], elements[i + 1]]) };
                });
            });
            return;
        }
        let tile = self.spilled();
        for i in target::keep_rolled(0)..M * N / warp::SIZE {
            let i = target::keep_rolled(i) % (M * N / warp::SIZE);
            let value = tile.0.blocks().as_flattened()[i];
            let [row, column] = lane.position([i / 8 / (N / BLOCK), i / 8 % (N / BLOCK)], i % 8);
            let index = [corner[0].saturating_add(row), corner[1].saturating_add(column)];
            if let Some(cell) = matrix.get(index) {
                cell.set(f(index, value));
            }
        }
    }
}

#[cfg(feature = "half")]
impl<const M: usize, const N: usize> Tile<f32, M, N>
where
    Size<M>: Side,
    Size<N>: Side,
{
    /// Rounds each element to the nearest `f16` or `bf16`.
    #[inline(always)]
    pub fn convert<H: super::Half>(&self) -> Tile<H, M, N> {
        let Left(rounded) = self.to_left::<H>();
        Tile(Grid::from_fn(
            #[inline(always)]
            |row, column| H::__unpack(rounded.get(row, column)),
        ))
    }

    /// As [`convert`](Self::convert), but as the left factor of another product.
    #[inline(always)]
    pub fn to_left<H: super::Half>(&self) -> Left<H, M, N> {
        Left(Grid::from_fn(
            #[inline(always)]
            |row, column| {
                let [a, b, c, d, e, f, g, h] = self.0.get(row, column);
                [
                    H::__from_pair([a, b]),
                    H::__from_pair([c, d]),
                    H::__from_pair([e, f]),
                    H::__from_pair([g, h]),
                ]
            },
        ))
    }
}
