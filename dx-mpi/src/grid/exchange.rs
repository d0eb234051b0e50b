//! Exchanging halos, through pinned memory so that any MPI can send them.

use std::any::Any;
use std::ops::Range;
use std::{mem, slice};

use dx_runtime::{Buffer, NdViewMut, Pinned, Pod, Queue, Result};

use super::fields::Visitor;
use super::routes::{Routes, packed_len};
use super::{Fields, Grid, with_components};
use crate::transport::{Byte, Call, Incoming, Outgoing, bytes, bytes_mut};

impl<const N: usize> Grid<'_, N> {
    /// Fills the halos of one field or [several](Fields) with the neighbours' cells. It is collective.
    ///
    /// It returns when the messages have arrived. Later work on the fields, on any queue, is ordered
    /// after the copies to the device.
    ///
    /// # Errors
    ///
    /// [`Panic`](dx_runtime::ErrorKind::Panic) if the cells that it sends come from a kernel that
    /// panicked, and [`InvalidArgument`](dx_runtime::ErrorKind::InvalidArgument) if an array is not
    /// a field of this grid.
    pub fn exchange(&mut self, fields: &mut impl Fields) -> Result<()> {
        self.update(fields, |_, _| Ok(()))
    }

    /// Has `compute` write the rank's own cells of the fields, and exchanges their halos meanwhile.
    /// It is collective.
    ///
    /// `compute` is called with boxes that cover those cells, each once, and should launch a kernel
    /// on that window. The slabs that other ranks need come first, and travel while the device
    /// computes the interior. It must write nothing else of the fields, and must not read them
    /// outside its box. Ranks have different numbers of boxes, so it must make no collective call.
    ///
    /// # Errors
    ///
    /// Those of [`exchange`](Self::exchange) and of `compute`.
    pub fn update<F: Fields>(
        &mut self,
        fields: &mut F,
        mut compute: impl FnMut(&mut F, [Range<usize>; N]) -> Result<()>,
    ) -> Result<()> {
        self.world.collective(Call::Exchange, || {
            fields.__visit(&mut CheckShape(self))?;
            for slab in &self.routes.boundary {
                compute(fields, slab.clone())?;
            }
            let mut staging = Vec::new();
            if !self.routes.outgoing.is_empty() {
                fields.__visit(&mut Pack { grid: self, staging: &mut staging })?;
            }
            if let Some(interior) = &self.routes.interior {
                compute(fields, interior.clone())?;
            }
            fields.__visit(&mut WrapAround(self))?;
            if !staging.is_empty() {
                self.send_and_receive(&mut staging)?;
                fields.__visit(&mut Unpack { grid: self, staging: staging.iter_mut() })?;
            }
            self.spare_staging.append(&mut staging);
            Ok(())
        })
    }

    fn send_and_receive(&self, staging: &mut [Box<dyn Staging>]) -> Result<()> {
        let (mut outgoing, mut incoming) = (Vec::new(), Vec::new());
        for field in staging {
            let cell_bytes = field.cell_bytes();
            let (mut sent, mut received) = field.on_host()?;
            for message in &self.routes.outgoing {
                let data;
                (data, sent) = sent.split_at(message.packed.len() * cell_bytes);
                outgoing.push(Outgoing { to: message.rank, data });
            }
            for message in &self.routes.incoming {
                let data;
                (data, received) =
                    mem::take(&mut received).split_at_mut(message.packed.len() * cell_bytes);
                incoming.push(Incoming { from: message.rank, data });
            }
        }
        self.world.transport.transfer(outgoing, incoming);
        Ok(())
    }
}

/// The packed messages of one field, whatever its element type.
pub trait Staging: Any {
    fn cell_bytes(&self) -> usize;

    /// Waits for the copies with the device, and gives the outgoing and the incoming bytes.
    fn on_host(&mut self) -> Result<(&[Byte], &mut [Byte])>;
}

struct StagingOf<T> {
    components: usize,
    outgoing: Buffer<T>,
    incoming: Buffer<T>,
    pinned_outgoing: Pinned<T>,
    pinned_incoming: Pinned<T>,
}

impl<T: Pod> StagingOf<T> {
    fn new<const N: usize>(queue: &Queue, routes: &Routes<N>, components: usize) -> Result<Self> {
        let sent = packed_len(&routes.outgoing) * components;
        let received = packed_len(&routes.incoming) * components;
        Ok(Self {
            components,
            outgoing: queue.zeros(sent)?,
            incoming: queue.zeros(received)?,
            pinned_outgoing: queue.device().pinned(sent)?,
            pinned_incoming: queue.device().pinned(received)?,
        })
    }

    fn of(staging: &mut Box<dyn Staging>) -> Option<&mut Self> {
        (&mut **staging as &mut dyn Any).downcast_mut()
    }

    fn elements(&self, cells: &Range<usize>) -> Range<usize> {
        cells.start * self.components..cells.end * self.components
    }
}

impl<T: Pod> Staging for StagingOf<T> {
    fn cell_bytes(&self) -> usize {
        self.components * size_of::<T>()
    }

    fn on_host(&mut self) -> Result<(&[Byte], &mut [Byte])> {
        let (sent, received) =
            (self.pinned_outgoing.slice(..)?, self.pinned_incoming.slice_mut(..)?);
        // SAFETY: the other ranks send elements of the same field.
        Ok((bytes(sent), unsafe { bytes_mut(received) }))
    }
}

struct CheckShape<'a, 'w, const N: usize>(&'a Grid<'w, N>);

impl<const N: usize> Visitor for CheckShape<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(&mut self, field: NdViewMut<'_, T, M>) -> Result<()> {
        self.0.check_field::<T, M>(field.shape()).map(drop)
    }
}

/// Queues the packing of each field's outgoing cells, and their copy to the host.
struct Pack<'a, 'w, const N: usize> {
    grid: &'a mut Grid<'w, N>,
    staging: &'a mut Vec<Box<dyn Staging>>,
}

impl<const N: usize> Visitor for Pack<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(&mut self, field: NdViewMut<'_, T, M>) -> Result<()> {
        let components = self.grid.components(field.shape())?;
        let Grid { routes, transfers, spare_staging, .. } = &mut *self.grid;
        let fits =
            |spare: &mut _| StagingOf::<T>::of(spare).is_some_and(|it| it.components == components);
        let mut boxed = match spare_staging.iter_mut().position(fits) {
            Some(index) => spare_staging.remove(index),
            None => Box::new(StagingOf::<T>::new(transfers, routes, components)?),
        };
        let staging = StagingOf::<T>::of(&mut boxed).expect("it was chosen by its type");
        for message in &routes.outgoing {
            let cells = field.view().slice(with_components(field.shape(), &message.cells))?;
            let elements = staging.elements(&message.packed);
            transfers.copy(cells, staging.outgoing.view_mut(elements)?)?;
        }
        transfers.read_async(&staging.outgoing, &mut staging.pinned_outgoing, ..)?;
        self.staging.push(boxed);
        Ok(())
    }
}

/// Queues the copy of each field's incoming cells to the device, and their unpacking.
struct Unpack<'a, 'w, const N: usize> {
    grid: &'a Grid<'w, N>,
    staging: slice::IterMut<'a, Box<dyn Staging>>,
}

impl<const N: usize> Visitor for Unpack<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(&mut self, mut field: NdViewMut<'_, T, M>) -> Result<()> {
        let staging = self.staging.next().and_then(StagingOf::<T>::of);
        let staging = staging.expect("the fields come in the order in which they were packed");
        let Grid { routes, transfers, .. } = self.grid;
        transfers.write_async(&mut staging.incoming, &staging.pinned_incoming, ..)?;
        for message in &routes.incoming {
            let ranges = with_components(field.shape(), &message.cells);
            let packed = staging.incoming.view(staging.elements(&message.packed))?;
            transfers.copy(packed, field.view_mut().slice(ranges)?)?;
        }
        Ok(())
    }
}

/// Queues the copies along periodic axes that have only this rank.
struct WrapAround<'a, 'w, const N: usize>(&'a Grid<'w, N>);

impl<const N: usize> Visitor for WrapAround<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(&mut self, mut field: NdViewMut<'_, T, M>) -> Result<()> {
        let shape = field.shape();
        for wrap in &self.0.routes.wraps {
            let (from, to) = (with_components(shape, &wrap.from), with_components(shape, &wrap.to));
            let (from, to) = field.view_mut().slices(from, to)?;
            self.0.world.queue().copy(from, to)?;
        }
        Ok(())
    }
}
