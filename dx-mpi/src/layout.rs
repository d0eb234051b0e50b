//! How an array is split into one box of cells for each rank. Nothing here needs MPI.

use std::array;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use dx_runtime::Result;

use crate::refuse;

/// A box of cells: a range along each axis.
pub type Cells<const N: usize> = [Range<usize>; N];

/// The shape of a global array and of its halos, for [`World::grid`](crate::World::grid).
///
/// # Examples
///
/// ```
/// // A channel that wraps around along x, for a stencil that reaches two cells.
/// let layout = dx_mpi::Layout::new([64, 256]).halo([2, 2]).periodic([false, true]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Layout<const N: usize> {
    pub(crate) shape: [usize; N],
    pub(crate) halo: [usize; N],
    periodic: [bool; N],
    ranks: [usize; N],
    sends_to_self: bool,
}

impl<const N: usize> Layout<N> {
    /// An array of this many cells, not counting halos. It has a halo of one cell and is not
    /// periodic.
    pub fn new(shape: [usize; N]) -> Self {
        Self { shape, halo: [1; N], periodic: [false; N], ranks: [0; N], sends_to_self: false }
    }

    /// Sets the halo's width at both ends of each axis.
    pub fn halo(self, halo: [usize; N]) -> Self {
        Self { halo, ..self }
    }

    /// Sets which axes wrap around.
    pub fn periodic(self, periodic: [bool; N]) -> Self {
        Self { periodic, ..self }
    }

    /// Sets the number of ranks along each axis. Where that is 0, as it is by default, dx chooses
    /// the number that gives the smallest halos.
    pub fn ranks(self, ranks: [usize; N]) -> Self {
        Self { ranks, ..self }
    }

    /// Makes a rank that is its own neighbour send its halos through MPI, and not copy them on its
    /// device. A job of one rank then does all the work of a rank in a large job, which lets you
    /// time that work.
    pub fn send_to_self(self) -> Self {
        Self { sends_to_self: true, ..self }
    }

    pub(crate) fn fingerprint(self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    /// The domain decomposition over `size` ranks that has the smallest halos.
    pub(crate) fn partition(self, size: usize) -> Result<Partition<N>> {
        let Self { shape, halo, ranks, .. } = self;
        let local_len = |len: usize, axis: usize| {
            len.checked_mul(halo[axis].checked_mul(2)?.checked_add(shape[axis])?)
        };
        if (0..N).try_fold(1, local_len).is_none() {
            return refuse(format_args!(
                "a grid of {shape:?} cells with halos of {halo:?} is too large"
            ));
        }
        let fixed =
            ranks.iter().fold(1, |product: usize, &count| product.saturating_mul(count.max(1)));
        if !size.is_multiple_of(fixed) || (!ranks.contains(&0) && fixed != size) {
            return refuse(format_args!(
                "the job's size is {size}, which cannot be laid out as `ranks({ranks:?})`; start \
                 another number of ranks, or write 0 for an axis to let dx choose"
            ));
        }
        // Among equally good splits, the first divides the outer axes most, whose faces are
        // contiguous in memory.
        let best =
            self.factorisations(0, size).into_iter().min_by_key(|&ranks| self.halo_cells(ranks));
        match best {
            Some(ranks) => Ok(Partition { layout: self, ranks }),
            None => refuse(format_args!(
                "a grid of {shape:?} cells with halos of {halo:?} cannot be split over {size} \
                 ranks{}. Along each axis a rank needs a cell, and as many as its neighbour's halo \
                 is wide; use another number of ranks, or a larger grid",
                if ranks == [0; N] { String::new() } else { format!(" as {ranks:?}") }
            )),
        }
    }

    /// Each allowed way to spread `size` ranks over the axes from `axis` on.
    fn factorisations(&self, axis: usize, size: usize) -> Vec<[usize; N]> {
        if axis == N {
            return if size == 1 { vec![[1; N]] } else { Vec::new() };
        }
        let mut all = Vec::new();
        for count in (1..=size).rev().filter(|&count| size.is_multiple_of(count)) {
            let has_neighbours = count > 1 || self.periodic[axis];
            let least_cells = if has_neighbours { self.halo[axis].max(1) } else { 1 };
            if self.shape[axis] / count < least_cells || ![0, count].contains(&self.ranks[axis]) {
                continue;
            }
            for mut ranks in self.factorisations(axis + 1, size / count) {
                ranks[axis] = count;
                all.push(ranks);
            }
        }
        all
    }

    /// How many cells of faces cross from one rank to another in one direction.
    fn halo_cells(&self, ranks: [usize; N]) -> u128 {
        let cells: usize = self.shape.iter().product();
        let across = |axis: usize| {
            let wraps = self.periodic[axis] && ranks[axis] > 1;
            let cuts = ranks[axis] - 1 + usize::from(wraps);
            cuts as u128 * (cells / self.shape[axis] * self.halo[axis]) as u128
        };
        (0..N).map(across).sum()
    }
}

/// A layout, with its number of ranks along each axis. Ranks are numbered in row-major order.
#[derive(Clone, Copy, Debug)]
pub struct Partition<const N: usize> {
    pub layout: Layout<N>,
    pub ranks: [usize; N],
}

impl<const N: usize> Partition<N> {
    fn coordinates(&self, rank: usize) -> [usize; N] {
        array::from_fn(|axis| {
            rank / self.ranks[axis + 1..].iter().product::<usize>() % self.ranks[axis]
        })
    }

    /// The cells that a rank owns, in the global array. The first ranks along an axis get one more
    /// where it does not divide evenly.
    pub fn global_cells(&self, rank: usize) -> Cells<N> {
        let coordinates = self.coordinates(rank);
        array::from_fn(|axis| {
            let (len, count) = (self.layout.shape[axis], self.ranks[axis]);
            let start = |index: usize| index * (len / count) + index.min(len % count);
            start(coordinates[axis])..start(coordinates[axis] + 1)
        })
    }

    /// The cells that a rank owns, in its own array.
    pub fn owned_cells(&self, rank: usize) -> Cells<N> {
        let (global, halo) = (self.global_cells(rank), self.layout.halo);
        array::from_fn(|axis| halo[axis]..halo[axis] + global[axis].len())
    }

    /// The rank that is a step of -1, 0 or 1 away along each axis, unless that is past an edge.
    pub fn neighbour(&self, rank: usize, step: [isize; N]) -> Option<usize> {
        let mut neighbour = 0;
        for (axis, index) in self.coordinates(rank).into_iter().enumerate() {
            let (count, moved) = (self.ranks[axis] as isize, index as isize + step[axis]);
            if !self.layout.periodic[axis] && !(0..count).contains(&moved) {
                return None;
            }
            neighbour = neighbour * count + moved.rem_euclid(count);
        }
        Some(neighbour as usize)
    }

    /// Whether the cells that `rank` has for this neighbour need no message.
    pub fn wraps_on_device(&self, rank: usize, neighbour: usize) -> bool {
        rank == neighbour && !self.layout.sends_to_self
    }

    /// The rank across the lower or the upper face along one axis.
    pub fn face_neighbour(&self, rank: usize, axis: usize, step: isize) -> Option<usize> {
        self.neighbour(rank, array::from_fn(|other| if other == axis { step } else { 0 }))
    }
}

pub fn count<const N: usize>(cells: &Cells<N>) -> usize {
    cells.iter().map(|range| range.len()).product()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks<const N: usize>(layout: Layout<N>, size: usize) -> Option<[usize; N]> {
        layout.partition(size).ok().map(|partition| partition.ranks)
    }

    #[test]
    fn the_split_has_the_smallest_halos() {
        assert_eq!(ranks(Layout::new([256; 3]), 2), Some([2, 1, 1]));
        assert_eq!(ranks(Layout::new([256; 3]), 1000), Some([10, 10, 10]));
        assert_eq!(ranks(Layout::new([2, 96, 384]), 4), Some([1, 1, 4]));
        assert_eq!(ranks(Layout::new([100, 100]).ranks([0, 3]), 6), Some([2, 3]));
        assert_eq!(ranks(Layout::new([100, 100]).halo([3, 1]), 2), Some([1, 2]));
    }

    #[test]
    fn a_rank_needs_enough_cells() {
        assert_eq!(ranks(Layout::new([3, 3]), 5), None);
        assert_eq!(ranks(Layout::new([5]).halo([3]), 2), None);
        assert_eq!(ranks(Layout::new([2]).halo([3]), 1), Some([1]));
        assert_eq!(ranks(Layout::new([2]).halo([3]).periodic([true]), 1), None);
        assert_eq!(ranks(Layout::new([0, 4]), 1), None);
        assert_eq!(ranks(Layout::new([8, 8]).ranks([3, 0]), 4), None);
        assert_eq!(ranks(Layout::new([usize::MAX, 2]), 1), None);
    }

    #[test]
    fn uneven_parts_differ_by_one_cell() {
        let partition = Layout::new([11]).partition(4).unwrap();
        let parts = [0, 1, 2, 3].map(|rank| partition.global_cells(rank)[0].clone());
        assert_eq!(parts, [0..3, 3..6, 6..9, 9..11]);
    }
}
