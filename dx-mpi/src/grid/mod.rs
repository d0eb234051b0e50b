//! An array that is split over the ranks, as one of them sees it.

mod exchange;
mod fields;
mod gather;
mod routes;
mod staging;

use std::any::type_name;
use std::ops::Range;
use std::{array, fmt};

use dx_runtime::{NdView, Queue, QueueOptions, Result};

use crate::layout::{Cells, Partition};
use crate::transport::Call;
use crate::{Float, World, refuse};
pub use fields::{Fields, Populations};
use routes::Routes;
use staging::Staging;

/// One rank's part of a global array of `N` axes, made by [`World::grid`].
///
/// A *field* is an array on the rank's device whose last `N` axes have the
/// [`local_shape`](Self::local_shape): the rank's own cells, and a halo around them. Any axes
/// before those are components of a cell, as in a struct of arrays.
///
/// An exchange fills the halo with the neighbours' cells, edges and corners included. Past an end
/// of an axis that is not periodic, the halo is yours for boundary values. The ranks along that end
/// exchange those too.
pub struct Grid<'w, const N: usize> {
    world: &'w World,
    /// The grid's number among those of its world, which is the same on every rank.
    number: usize,
    partition: Partition<N>,
    routes: Routes<N>,
    /// The queue for packing, copies and unpacking, which overlap with the kernels of the world's
    /// queue.
    transfers: Queue,
    /// The memory of earlier exchanges, to be used again.
    spare_staging: Vec<Box<dyn Staging>>,
}

impl<'w, const N: usize> Grid<'w, N> {
    pub(crate) fn new(world: &'w World, number: usize, partition: Partition<N>) -> Result<Self> {
        let device = world.device();
        // Without priority, packing would wait for every block of the interior's kernel to start.
        let priority = device.info().max_queue_priority.unwrap_or(0);
        Ok(Self {
            world,
            number,
            partition,
            routes: Routes::new(&partition, world.rank(), device.is_gpu()),
            transfers: device.queue_with(QueueOptions::new().priority(priority))?,
            spare_staging: Vec::new(),
        })
    }

    /// The shape of the global array, without halos.
    pub fn shape(&self) -> [usize; N] {
        self.partition.layout.shape
    }

    /// The number of ranks along each axis.
    pub fn ranks(&self) -> [usize; N] {
        self.partition.ranks
    }

    /// The shape of this rank's fields, with their halos.
    pub fn local_shape(&self) -> [usize; N] {
        let (owned, halo) = (self.owned_cells(), self.partition.layout.halo);
        array::from_fn(|axis| owned[axis].end + halo[axis])
    }

    /// This rank's own cells, as indices of a field.
    pub fn owned_cells(&self) -> [Range<usize>; N] {
        self.partition.owned_cells(self.world.rank())
    }

    /// The same cells, as indices of the global array.
    pub fn global_cells(&self) -> [Range<usize>; N] {
        self.partition.global_cells(self.world.rank())
    }

    /// The global index of a field's first element. Add it to a local index to get the global one,
    /// which for a halo may lie outside the array.
    pub fn origin(&self) -> [isize; N] {
        let (global, halo) = (self.global_cells(), self.partition.layout.halo);
        array::from_fn(|axis| global[axis].start as isize - halo[axis] as isize)
    }

    /// [`World::sum`] over all ranks' own cells of a field, without the halos. It is collective.
    ///
    /// # Errors
    ///
    /// Those of `World::sum`, and [`InvalidArgument`](dx_runtime::ErrorKind::InvalidArgument) if
    /// the view is not a field of this grid.
    pub fn sum<T: Float, const M: usize>(&self, field: NdView<'_, T, M>) -> Result<T> {
        self.world.collective(Call::Sum, || {
            self.check_field::<T, M>(field.shape())?;
            let owned = field.slice(with_components(field.shape(), &self.owned_cells()))?;
            let mut packed = self.world.queue().zeros(owned.len())?;
            self.world.queue().copy(owned, &mut packed)?;
            self.world.exact_sum(&packed)
        })
    }

    /// Checks the shape of a field, adds it to what the ranks must agree on, and returns how many
    /// elements it has for each cell.
    fn check_field<T, const M: usize>(&self, shape: [usize; M]) -> Result<usize> {
        let components = self.components(shape)?;
        self.world.transport.describe((self.number, type_name::<T>(), components));
        Ok(components)
    }

    fn components<const M: usize>(&self, shape: [usize; M]) -> Result<usize> {
        let local_shape = self.local_shape();
        match shape.strip_suffix(&local_shape) {
            Some(leading) => Ok(leading.iter().product()),
            None => refuse(format_args!(
                "an array of shape {shape:?} is not a field of this grid; make its last axes \
                 `grid.local_shape()`, which is {local_shape:?} on this rank"
            )),
        }
    }
}

/// The ranges of some cells in a field of this shape, with all their components.
fn with_components<const M: usize, const N: usize>(
    shape: [usize; M],
    cells: &Cells<N>,
) -> Cells<M> {
    array::from_fn(|axis| match (axis + N).checked_sub(M) {
        Some(grid_axis) => cells[grid_axis].clone(),
        None => 0..shape[axis],
    })
}

impl<const N: usize> fmt::Debug for Grid<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid")
            .field("shape", &self.shape())
            .field("ranks", &self.ranks())
            .field("global_cells", &self.global_cells())
            .finish()
    }
}
